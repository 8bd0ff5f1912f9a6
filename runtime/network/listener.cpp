#include "runtime/network/listener.hpp"

#include "messages/format.hpp"

#include <deque>
#include <optional>

namespace regent::network {
namespace {

/// After a failed accept, as when the process is out of descriptors.
constexpr std::chrono::seconds accept_pause{1};

} // namespace

class Listener::Connection : public std::enable_shared_from_this<Connection> {
public:
  using Clock = std::chrono::steady_clock;

  Connection(Listener& listener, Stream stream)
      : listener_(&listener), stream_(std::move(stream)), peer_(stream_.peer()),
        service_(listener.open_()), idle_timer_(*listener.reactor_) {}

  /// Does all that can be done now. The connection may be gone when it returns.
  void advance() {
    while (!writing_ && !turns_.empty() && turns_.front().answer) {
      Result<wire::Payload> answer = *std::move(turns_.front().answer);
      if (!answer) {
        close(answer.error());
        return;
      }
      if (answer->size() == 0) {
        retire_turn();
      } else {
        write(*std::move(answer));
      }
    }

    const ConnectionLimits& limits = listener_->limits_;
    if (!reading_ && !ending_ && turns_.size() < limits.requests_in_flight &&
        bytes_in_flight_ < limits.bytes_in_flight) {
      read();
    }

    active_at_ = Clock::now();
    idle_timer_.start(limits.idle_timeout, [this] {
      if (writing_ || turns_.empty()) {
        close({ErrorCode::RequestTimedOut, "it has been idle too long"});
      }
    });
  }

  /// Absent while it has a request in flight.
  [[nodiscard]] std::optional<Clock::time_point> idle_since() const {
    return turns_.empty() ? std::optional(active_at_) : std::nullopt;
  }

  /// Destroys the connection. Only a fault in what the peer sent is worth a warning.
  void close(const Error& cause) {
    const bool is_routine = cause.code == ErrorCode::NetworkException ||
                            cause.code == ErrorCode::RequestTimedOut ||
                            cause.code == ErrorCode::BrokerNotAvailable;
    listener_->log_->log(is_routine ? spdlog::level::debug : spdlog::level::warn,
                         "Closed the connection from {} to listener {}: {}", peer_,
                         listener_->name_, cause.message);
    const auto last_owner = listener_->connections_.extract(this);
  }

private:
  /// A request's place in the order of replies.
  struct Turn {
    std::size_t bytes = 0;
    std::optional<Result<wire::Payload>> answer;
  };

  void read() {
    reading_ = true;
    stream_.read([this](Result<wire::Bytes> payload) {
      auto header = payload ? wire::decode_request_header(*payload) : payload.error();
      if (header) {
        dispatch({*std::move(header), std::make_shared<const wire::Bytes>(*std::move(payload))});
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
    });
  }

  void dispatch(const Request& request) {
    const std::uint64_t number = first_turn_ + turns_.size();
    turns_.push_back({.bytes = request.payload->size()});
    bytes_in_flight_ += request.payload->size();

    service_(request, [reactor = listener_->reactor_->shared_from_this(), weak = weak_from_this(),
                       number](Result<wire::Payload> answer) {
      reactor->post([weak, number, answer = std::move(answer)] {
        if (const auto self = weak.lock()) {
          self->ending_ = self->ending_ || !answer;
          self->turns_.at(number - self->first_turn_).answer = answer;
          self->advance();
        }
      });
    });
  }

  void write(wire::Payload payload) {
    writing_ = true;
    stream_.write(std::move(payload), [this](const Error& error) {
      if (error) {
        close(error);
        return;
      }
      writing_ = false;
      retire_turn();
      advance();
    });
  }

  void retire_turn() {
    bytes_in_flight_ -= turns_.front().bytes;
    turns_.pop_front();
    ++first_turn_;
  }

  Listener* listener_;
  Stream stream_;
  std::string peer_;
  Service service_;
  Timer idle_timer_;
  Clock::time_point active_at_;

  std::deque<Turn> turns_;
  std::uint64_t first_turn_ = 0;
  std::size_t bytes_in_flight_ = 0;
  bool reading_ = false;
  bool writing_ = false;
  /// One of the turns will close the connection.
  bool ending_ = false;
};

Listener::Listener(Reactor& reactor, std::shared_ptr<spdlog::logger> log, std::string name,
                   Acceptor acceptor, ConnectionLimits limits)
    : reactor_(&reactor), log_(std::move(log)), name_(std::move(name)),
      acceptor_(std::move(acceptor)), limits_(limits), pause_(reactor) {}

Listener::~Listener() = default;

void Listener::serve(std::function<Service()> open) {
  open_ = std::move(open);
  accept();
}

void Listener::close_connections() {
  connections_.clear();
}

void Listener::accept() {
  acceptor_.accept([this](Result<Stream> stream) {
    if (!stream) {
      log_->warn("Listener {} cannot accept a connection: {}", name_, stream.error().message);
      pause_.start(accept_pause, [this] { accept(); });
      return;
    }
    accept();
    admit(*std::move(stream));
  });
}

void Listener::admit(Stream stream) {
  if (connections_.size() >= limits_.connections && !close_idlest()) {
    log_->warn("Listener {} refused {}: all of its {} connections are busy", name_, stream.peer(),
               limits_.connections);
    return;
  }
  const auto connection = std::make_shared<Connection>(*this, std::move(stream));
  connections_.emplace(connection.get(), connection);
  connection->advance();
}

bool Listener::close_idlest() {
  Connection* idlest = nullptr;
  for (const auto& [key, connection] : connections_) {
    const auto since = connection->idle_since();
    if (since && (idlest == nullptr || since < idlest->idle_since())) {
      idlest = connection.get();
    }
  }
  if (idlest == nullptr) {
    return false;
  }
  idlest->close({ErrorCode::NetworkException, "it was idle, and a new one needed its place"});
  return true;
}

} // namespace regent::network
