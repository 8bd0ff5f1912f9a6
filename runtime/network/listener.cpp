#include "runtime/network/listener.hpp"

#include "messages/format.hpp"
#include "messages/wire/limits.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <optional>
#include <vector>

namespace regent::network {
namespace {

/// After a failed accept, as when the process is out of descriptors.
constexpr std::chrono::seconds accept_pause{1};

/// A connection that is to close gets this long for the answer that it awaits.
constexpr std::chrono::seconds last_answer_patience{1};

/// As a broker's connection.failed.authentication.delay.ms.
constexpr std::chrono::milliseconds refusal_delay{100};
/// While a listener has its limit of handshakes.
constexpr std::chrono::milliseconds strangers_pause{10};

/// A peer can cause a warning as often as it can connect.
constexpr std::size_t warnings_per_period = 20;
constexpr std::chrono::minutes warning_period{1};

/// The kinds of connection. Of the last, none gives its place up.
enum class Standing : std::uint8_t {
  Stranger,
  IdleClient,
  WaitingClient,
  IdleBroker,
  WaitingBroker
};

} // namespace

class Listener::Connection : public std::enable_shared_from_this<Connection> {
public:
  using Clock = std::chrono::steady_clock;

  Connection(Listener& listener, Stream stream)
      : listener_(&listener), stream_(std::move(stream)), peer_(stream_.peer()),
        service_(listener.open_()), idle_timer_(*listener.reactor_),
        last_answer_timer_(*listener.reactor_), door_timer_(*listener.reactor_) {}

  /// The connection may be gone when it returns.
  void begin() {
    const security::DoorPtr& door = listener_->door_;
    if (!door || (!door->tls && !door->login)) {
      identify({});
      advance();
      return;
    }
    listener_->strangers_.push_back(this);
    door_timer_.start(listener_->limits_.handshake_timeout, [this] {
      close({ErrorCode::RequestTimedOut, "it has not shown in time who it is"});
    });
    if (door->login) {
      login_.emplace(*door->login);
      stream_.limit_frames(security::max_login_frame_bytes);
    }
    if (!door->tls) {
      advance();
      return;
    }
    stream_.secure(door->tls, {}, [this](const Error& error) { on_secured(error); });
  }

  /// Does all that can be done now. The connection may be gone when it returns.
  void advance() {
    while (!writing_ && !turns_.empty() && turns_.front().answer) {
      Result<wire::Payload> answer = *std::move(turns_.front().answer);
      if (!answer) {
        close(answer.error());
        return;
      }
      if (answer->size() == 0 && !turns_.front().login_outcome) {
        retire_turn();
      } else {
        write(*std::move(answer));
      }
    }

    dispatch();

    const ConnectionLimits& limits = listener_->limits_;
    // What a stranger's next frame means depends on the last.
    if (!reading_ && !ending_ && turns_.size() < (sender_ ? limits.requests_in_flight : 1) &&
        bytes_in_flight_ < limits.bytes_in_flight) {
      read();
    }

    active_at_ = Clock::now();
    idle_timer_.start(limits.idle_timeout, [this] {
      if (writing_ || turns_.empty()) {
        close({ErrorCode::RequestTimedOut, "it has been idle too long"});
      }
    });
    account();
  }

  /// Closes it once the request in hand has been answered: its sender would otherwise send again
  /// what has taken effect. The connection may be gone when it returns.
  void wind_down() {
    if (std::exchange(winding_down_, true)) {
      return;
    }
    const Error cause{ErrorCode::NetworkException, "this node has left the role, or is stopping"};
    ending_ = true;
    if (next_turn_ == first_turn_ + turns_.size()) {
      turns_.emplace_back();
    }
    turns_.at(next_turn_ - first_turn_).answer = cause;
    last_answer_timer_.start(last_answer_patience, [this, cause] { close(cause); });
    advance();
  }
  [[nodiscard]] bool is_winding_down() const { return winding_down_; }

  [[nodiscard]] Standing standing() const {
    if (!sender_) {
      return Standing::Stranger;
    }
    if (is_brokers_) {
      return turns_.empty() ? Standing::IdleBroker : Standing::WaitingBroker;
    }
    return turns_.empty() ? Standing::IdleClient : Standing::WaitingClient;
  }
  [[nodiscard]] Clock::time_point active_at() const { return active_at_; }
  [[nodiscard]] Clock::duration age() const { return Clock::now() - opened_at_; }
  [[nodiscard]] std::size_t bytes_held() const { return bytes_held_; }

  /// Destroys the connection. Only a fault in what the peer sent is worth a warning.
  void close(const Error& cause) {
    const bool is_routine = cause.code == ErrorCode::NetworkException ||
                            cause.code == ErrorCode::RequestTimedOut ||
                            cause.code == ErrorCode::BrokerNotAvailable;
    const std::string line = fmt::format("Closed the connection from {} to listener {}: {}", peer_,
                                         listener_->name_, cause.message);
    is_routine ? listener_->log_->debug(line) : listener_->warn(line);
    listener_->bytes_held_ -= std::exchange(bytes_held_, 0);
    listener_->strangers_.remove(this);
    const auto last_owner = listener_->connections_.extract(this);
  }

private:
  /// A request's place in the order of replies.
  struct Turn {
    std::size_t bytes = 0;
    std::size_t reply_bytes = 0;
    /// Until it is dispatched.
    Request request;
    std::optional<Result<wire::Payload>> answer;
    /// Of a step in a login, whose reply is sent even if it has no bytes.
    std::optional<Error> login_outcome;
  };

  void on_secured(const Error& error) {
    if (error) {
      close(error);
      return;
    }
    if (!login_) {
      const auto principal = listener_->door_->principal_of(stream_.peer_subject());
      if (!principal) {
        close(principal.error());
        return;
      }
      identify({*principal});
    }
    advance();
  }

  void identify(security::Identity identity) {
    identity.host = stream_.peer_host();
    sender_ = std::make_shared<const security::Identity>(std::move(identity));
    listener_->strangers_.remove(this);
    door_timer_.cancel();
    stream_.limit_frames(wire::max_frame_bytes);
  }

  /// Anybody can send a broker's request, so where there is an authorizer it takes the right too.
  [[nodiscard]] bool counts_as_brokers(wire::ApiKey key) const {
    const security::DoorPtr& door = listener_->door_;
    return is_from_broker(key) && sender_ &&
           (!door || door->rights->allows(*sender_, security::Operation::ClusterAction,
                                          security::the_cluster));
  }

  /// False if the request is none of the login's business.
  bool log_in(Turn& turn, const Request& request, const Respond& respond) {
    security::Login::Step step = login_->take(*request.payload);
    if (!sender_ && login_->user()) {
      identify({"User:" + *login_->user()});
    }
    if (!step.reply && !step.error) {
      return false;
    }
    turn.login_outcome = step.error;
    ending_ = ending_ || step.error;
    const auto answer = [respond, step] {
      respond(step.reply ? Result<wire::Payload>(*step.reply) : step.error);
    };
    if (step.error.code == ErrorCode::SaslAuthenticationFailed) {
      door_timer_.start(refusal_delay, answer);
    } else {
      answer();
    }
    return true;
  }

  /// Tells the listener what this connection holds. It may be gone when that returns.
  void account() {
    const std::size_t held = bytes_arriving_ + bytes_in_flight_ + reply_bytes_;
    listener_->bytes_held_ += held - std::exchange(bytes_held_, held);
    listener_->shed_bytes();
  }

  void read() {
    reading_ = true;
    const auto on_progress = [this](std::size_t bytes) {
      bytes_arriving_ = bytes;
      account();
    };
    const auto on_read = [this](Result<wire::Bytes> payload) {
      bytes_arriving_ = 0;
      auto header = payload ? wire::decode_request_header(*payload) : payload.error();
      if (payload && login_ && login_->awaits_bare_token()) {
        header = wire::RequestHeader{};
      }
      if (header) {
        const std::size_t bytes = payload->size();
        bytes_in_flight_ += bytes;
        is_brokers_ = counts_as_brokers(header->key);
        turns_.push_back({.bytes = bytes,
                          .request = {*std::move(header),
                                      std::make_shared<const wire::Bytes>(*std::move(payload))}});
        dispatch();
      } else {
        ending_ = true;
        turns_.push_back({.answer = header.error()});
      }
      // This goes behind a refusal made just now, so that nothing is read after a bad request.
      listener_->reactor_->post([weak = weak_from_this()] {
        if (const auto self = weak.lock()) {
          self->reading_ = false;
          self->advance();
        }
      });
    };
    stream_.read(on_read, on_progress);
  }

  /// One at a time, so that they take effect in their order, and none after one that has failed.
  void dispatch() {
    const std::size_t place = next_turn_ - first_turn_;
    if (serving_ || place == turns_.size() || turns_[place].answer) {
      return;
    }
    serving_ = true;
    const std::uint64_t number = next_turn_++;
    Request request = std::exchange(turns_[place].request, {});
    request.sender = sender_;
    const Respond respond = [reactor = listener_->reactor_->shared_from_this(),
                             weak = weak_from_this(), number](Result<wire::Payload> answer) {
      reactor->post([weak, number, answer = std::move(answer)] {
        if (const auto self = weak.lock()) {
          self->take_answer(number, answer);
        }
      });
    };
    if (!login_ || !log_in(turns_[place], request, respond)) {
      service_(request, respond);
    }
  }

  void take_answer(std::uint64_t number, const Result<wire::Payload>& answer) {
    Turn& turn = turns_.at(number - first_turn_);
    ending_ = ending_ || !answer;
    serving_ = !answer || turn.login_outcome.value_or(Error{});
    turn.answer = answer;
    turn.reply_bytes = answer ? answer->size() : 0;
    reply_bytes_ += turn.reply_bytes;
    advance();
  }

  void write(wire::Payload payload) {
    writing_ = true;
    stream_.write(std::move(payload), [this](const Error& error) {
      if (const Error cause = error ? error : turns_.front().login_outcome.value_or(Error{})) {
        close(cause);
        return;
      }
      writing_ = false;
      retire_turn();
      advance();
    });
  }

  void retire_turn() {
    bytes_in_flight_ -= turns_.front().bytes;
    reply_bytes_ -= turns_.front().reply_bytes;
    turns_.pop_front();
    ++first_turn_;
  }

  Listener* listener_;
  Stream stream_;
  std::string peer_;
  Service service_;
  Timer idle_timer_;
  Timer last_answer_timer_;
  /// For the time limit of the handshakes, and for the pause before a refusal.
  Timer door_timer_;
  Clock::time_point opened_at_ = Clock::now();
  Clock::time_point active_at_ = opened_at_;
  std::optional<security::Login> login_;
  /// Null until it is known.
  std::shared_ptr<const security::Identity> sender_;

  std::deque<Turn> turns_;
  std::uint64_t first_turn_ = 0;
  /// The first that has not been dispatched.
  std::uint64_t next_turn_ = 0;
  std::size_t bytes_in_flight_ = 0;
  std::size_t bytes_arriving_ = 0;
  std::size_t reply_bytes_ = 0;
  /// Those three together, as the listener last heard.
  std::size_t bytes_held_ = 0;
  /// By its latest request.
  bool is_brokers_ = false;
  bool reading_ = false;
  bool serving_ = false;
  bool writing_ = false;
  bool winding_down_ = false;
  /// One of the turns will close the connection.
  bool ending_ = false;
};

Result<Port> open_port(Reactor& reactor, Endpoint& endpoint,
                       const security::SecurityPtr& security) {
  Result<security::DoorPtr> door;
  if (security::is_guarded(security ? security->config() : ConfigMap(), {endpoint})) {
    door = security ? security->door(endpoint)
                    : failure(ErrorCode::InvalidConfig, "listener {} has no security settings",
                              endpoint.listener);
  }
  if (!door) {
    return door.error();
  }
  auto acceptor = Acceptor::bind(reactor, endpoint.host, endpoint.port);
  if (!acceptor) {
    return failure(acceptor.error().code, "cannot listen on {}://{}:{}: {}", endpoint.listener,
                   endpoint.host, endpoint.port, acceptor.error().message);
  }
  endpoint.port = acceptor->port();
  return Port{*std::move(acceptor), *door};
}

Listener::Listener(Reactor& reactor, std::shared_ptr<spdlog::logger> log, std::string name,
                   Acceptor acceptor, ConnectionLimits limits, security::DoorPtr door)
    : reactor_(&reactor), log_(std::move(log)), name_(std::move(name)),
      acceptor_(std::move(acceptor)), limits_(limits), door_(std::move(door)), pause_(reactor),
      warning_timer_(reactor) {}

Listener::~Listener() = default;

void Listener::serve(std::function<Service()> open) {
  open_ = std::move(open);
  accept();
}

void Listener::close_connections() {
  std::vector<std::weak_ptr<Connection>> all;
  all.reserve(connections_.size());
  for (const auto& [key, connection] : connections_) {
    all.push_back(connection);
  }
  for (const auto& each : all) {
    if (const auto connection = each.lock()) {
      connection->wind_down();
    }
  }
}

bool Listener::owes_last_answers() const {
  return std::ranges::any_of(connections_,
                             [](const auto& entry) { return entry.second->is_winding_down(); });
}

void Listener::warn(const std::string& line) {
  if (warnings_ == 0) {
    warning_timer_.start(warning_period, [this] {
      if (const std::size_t count = std::exchange(warnings_, 0); count > warnings_per_period) {
        log_->warn("Listener {} left out {} of the last minute's {} warnings", name_,
                   count - warnings_per_period, count);
      }
    });
  }
  log_->log(++warnings_ <= warnings_per_period ? spdlog::level::warn : spdlog::level::debug, line);
}

void Listener::accept() {
  if (!make_room_for_stranger()) {
    pause_.start(strangers_pause, [this] { accept(); });
    return;
  }
  acceptor_.accept([this](Result<Stream> stream) {
    if (!stream) {
      warn(
          fmt::format("Listener {} cannot accept a connection: {}", name_, stream.error().message));
      pause_.start(accept_pause, [this] { accept(); });
      return;
    }
    // First, and so whatever becomes of this one. But the next must find it counted.
    door_ ? pause_.start({}, [this] { accept(); }) : accept();
    admit(*std::move(stream));
  });
}

void Listener::admit(Stream stream) {
  if (connections_.size() >= limits_.connections && !make_room()) {
    warn(fmt::format("Listener {} refused {}: all of its {} connections are busy", name_,
                     stream.peer(), limits_.connections));
    return;
  }
  const auto connection = std::make_shared<Connection>(*this, std::move(stream));
  connections_.emplace(connection.get(), connection);
  connection->begin();
}

/// Those who wait are kept by the system. So a crowd gets in by turns, and those who connect and
/// say nothing keep nobody out for long.
bool Listener::make_room_for_stranger() {
  if (strangers_.size() < limits_.handshakes) {
    return true;
  }
  if (strangers_.front()->age() < limits_.handshake_timeout / 10) {
    return false;
  }
  strangers_.front()->close(failure(ErrorCode::PolicyViolation,
                                    "it was the slowest, at the limit of {} handshakes",
                                    limits_.handshakes));
  return true;
}

/// The most numerous kind gives a place up, and of those the one that has been still for longest.
/// So no flood of one kind pushes the others out, nor a newcomer that has yet to say what it wants.
bool Listener::make_room() {
  std::array<std::vector<Connection*>, static_cast<std::size_t>(Standing::WaitingBroker)> kinds;
  for (const auto& [key, connection] : connections_) {
    if (const Standing standing = connection->standing(); standing != Standing::WaitingBroker) {
      kinds.at(static_cast<std::size_t>(standing)).push_back(connection.get());
    }
  }
  const auto& most = *std::ranges::max_element(kinds, {}, [](auto& kind) { return kind.size(); });
  if (most.empty()) {
    return false;
  }
  Connection* stillest = std::ranges::min(most, {}, &Connection::active_at);
  const bool loses_answer = stillest->standing() == Standing::WaitingClient;
  stillest->close(failure(loses_answer ? ErrorCode::PolicyViolation : ErrorCode::NetworkException,
                          "a new one needed its place, at the limit of {} connections",
                          limits_.connections));
  return true;
}

void Listener::shed_bytes() {
  while (bytes_held_ > limits_.bytes_held && !connections_.empty()) {
    const auto held_by = [](const auto& entry) { return entry.second->bytes_held(); };
    Connection& largest = *std::ranges::max_element(connections_, {}, held_by)->second;
    largest.close(failure(ErrorCode::PolicyViolation,
                          "it held the most, {} bytes, when all together passed the limit of {}",
                          largest.bytes_held(), limits_.bytes_held));
  }
}

} // namespace regent::network
