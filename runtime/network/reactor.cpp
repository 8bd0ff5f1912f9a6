#include "runtime/network/reactor.hpp"

#include "messages/format.hpp"
#include "messages/wire/limits.hpp"
#include "runtime/security/tls.hpp"

#include <asio/bind_executor.hpp>
#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/ip/v6_only.hpp>
#include <asio/post.hpp>
#include <asio/read.hpp>
#include <asio/ssl/error.hpp>
#include <asio/ssl/stream.hpp>
#include <asio/steady_timer.hpp>
#include <asio/thread_pool.hpp>
#include <asio/write.hpp>
#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <set>
#include <thread>

namespace regent::network {
namespace {

using asio::ip::tcp;

constexpr std::chrono::seconds handshake_limit{10};

Error network_error(const std::error_code& code) {
  if (!code) {
    return {};
  }
  if (code.category() == asio::error::get_ssl_category()) {
    return {not_authenticated, "TLS: " + code.message()};
  }
  const bool is_end = code == asio::error::eof || code == asio::ssl::error::stream_truncated;
  return {ErrorCode::NetworkException, is_end ? "the peer closed the connection" : code.message()};
}

/// A child of the host process must not hold a port or a connection open.
void close_on_exec(int descriptor) {
  ::fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

void tune(tcp::socket& socket) {
  std::error_code ignored; // A connection that has failed already says so at its first use.
  std::ignore = socket.set_option(tcp::no_delay(true), ignored);
  std::ignore = socket.set_option(tcp::socket::keep_alive(true), ignored);
  close_on_exec(socket.native_handle());
}

/// As a Kafka broker would, prefers IPv4 for a name that has both kinds of address.
Result<tcp::endpoint> local_endpoint(asio::io_context& context, const std::string& host,
                                     std::uint16_t port) {
  std::error_code code;
  if (host.empty()) {
    std::ignore = tcp::socket(context).open(tcp::v6(), code);
    return tcp::endpoint(code ? tcp::v4() : tcp::v6(), port);
  }
  const auto found =
      tcp::resolver(context).resolve(host, std::to_string(port), tcp::resolver::passive, code);
  if (code) {
    return network_error(code);
  }
  const auto is_v4 = [](const auto& entry) { return entry.endpoint().address().is_v4(); };
  const auto v4 = std::find_if(found.begin(), found.end(), is_v4); // NOLINT(*-ranges)
  return (v4 == found.end() ? found.begin() : v4)->endpoint();
}

} // namespace

Result<std::vector<std::string>> ask_resolver(const std::string& host) {
  asio::io_context context;
  std::error_code code;
  std::vector<std::string> addresses;
  for (const auto& entry :
       tcp::resolver(context).resolve(host, "0", tcp::resolver::numeric_service, code)) {
    addresses.push_back(entry.endpoint().address().to_string());
  }
  if (code) {
    return network_error(code);
  }
  return addresses;
}

struct Reactor::State {
  using Addresses = Result<std::vector<std::string>>;

  /// A look-up cannot be cancelled, so its thread may outlive the reactor.
  struct WayBack {
    std::mutex mutex;
    Reactor* reactor = nullptr;
  };

  /// Each name has a thread, so that one which hangs delays no other. Asio's resolver has only one.
  void find(const std::string& host, std::function<void(const Addresses&)> on_found) {
    if (!seekers.contains(host)) {
      std::thread([this, host, ask = look_up, back = way_back] {
        const Addresses found = ask(host);
        const std::scoped_lock lock(back->mutex);
        if (back->reactor != nullptr) {
          back->reactor->post([this, host, found] {
            const auto waiting = seekers.extract(host);
            for (const auto& tell : waiting.mapped()) {
              tell(found);
            }
          });
        }
      }).detach();
    }
    seekers[host].push_back(std::move(on_found));
  }

  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> work{context.get_executor()};
  std::set<std::shared_ptr<void>, std::owner_less<>> residents;
  /// One thread, from the first handshake on.
  std::optional<asio::thread_pool> handshakes;

  LookUp look_up;
  std::shared_ptr<WayBack> way_back = std::make_shared<WayBack>();
  std::map<std::string, std::vector<std::function<void(const Addresses&)>>> seekers;

  /// Puts every post before the stop, or after it.
  std::mutex mutex;
  bool stopped = false;
  std::thread thread;
};

Reactor::Reactor(std::function<void(std::string_view)> on_exception, LookUp look_up)
    : state_(std::make_unique<State>()) {
  state_->look_up = std::move(look_up);
  state_->way_back->reactor = this;
  state_->thread = std::thread([&context = state_->context, report = std::move(on_exception)] {
    while (!context.stopped()) {
      try {
        context.run();
      } catch (const std::exception& exception) {
        report(exception.what());
      }
    }
  });
}

Reactor::~Reactor() {
  stop();
}

void Reactor::post(Task task) {
  const std::scoped_lock lock(state_->mutex);
  if (!state_->stopped) {
    asio::post(state_->context, std::move(task));
  }
}

void Reactor::flush() {
  if (state_->context.get_executor().running_in_this_thread()) {
    return;
  }
  auto reached = std::make_shared<std::promise<void>>();
  const std::future<void> done = reached->get_future();
  // A dropped task breaks the promise, which ends the wait too.
  post([reached = std::move(reached)] { reached->set_value(); });
  done.wait();
}

void Reactor::adopt(std::shared_ptr<void> object) {
  post([this, object = std::move(object)] { state_->residents.insert(object); });
}

void Reactor::release(std::weak_ptr<void> object) {
  post([this, object = std::move(object)] { state_->residents.erase(object.lock()); });
}

void Reactor::stop() {
  {
    const std::scoped_lock lock(state_->way_back->mutex);
    state_->way_back->reactor = nullptr;
  }
  {
    const std::scoped_lock lock(state_->mutex);
    if (std::exchange(state_->stopped, true)) {
      return;
    }
    // The residents take their timers and sockets along, and the thread runs out of work.
    asio::post(state_->context, [this] {
      state_->residents.clear();
      state_->work.reset();
    });
  }
  state_->thread.join();
}

struct Timer::State {
  asio::steady_timer timer;
  Task task;
};

Timer::Timer(Reactor& reactor) : reactor_(&reactor) {}

void Timer::start(std::chrono::milliseconds delay, Task task) {
  // Asio cannot cancel a wait that has just expired, so each wait has a state of its own to lose.
  state_ = std::make_shared<State>(
      State{asio::steady_timer(reactor_->state_->context, delay), std::move(task)});
  state_->timer.async_wait([weak = std::weak_ptr(state_)](const std::error_code&) {
    if (const auto state = weak.lock()) {
      state->task();
    }
  });
}

void Timer::cancel() {
  state_.reset();
}

struct Stream::State : std::enable_shared_from_this<State> {
  State(Reactor::State& owner, tcp::socket opened)
      : reactor(&owner), socket(std::move(opened)), timer(socket.get_executor()) {}

  void with_transport(const auto& use) { tls ? use(*tls) : use(socket); }

  /// Keeps the socket and the buffers until Asio has done with them, and is silent once closed.
  template <class Handler>
  auto guarded(Handler handler) {
    return [self = shared_from_this(), handler = std::move(handler)](const std::error_code& code,
                                                                     const auto& result) {
      if (!self->closed) {
        handler(*self, code, result);
      }
    };
  }

  void dial(const Result<std::vector<std::string>>& addresses, std::uint16_t port) {
    for (const std::string& text : addresses ? *addresses : std::vector<std::string>()) {
      std::error_code code;
      if (const auto address = asio::ip::make_address(text, code); !code) {
        untried.emplace_back(address, port);
      }
    }
    if (untried.empty()) {
      end_dialling()(addresses ? network_error(asio::error::host_not_found) : addresses.error());
    } else {
      dial_next();
    }
  }

  void dial_next() {
    const auto attempt =
        attempts.emplace_back(std::make_shared<tcp::socket>(socket.get_executor()));
    attempt->async_connect(untried.front(), [self = shared_from_this(), attempt](auto code) {
      self->on_attempt(attempt, code);
    });
    untried.pop_front();
    if (!untried.empty()) {
      timer.expires_after(std::chrono::milliseconds(250));
      timer.async_wait([self = shared_from_this()](const std::error_code& code) {
        if (!code && !self->untried.empty()) {
          self->dial_next();
        }
      });
    }
  }

  void on_attempt(const std::shared_ptr<tcp::socket>& attempt, const std::error_code& code) {
    if (std::erase(attempts, attempt) == 0) {
      return;
    }
    if (!code) {
      socket = std::move(*attempt);
      tune(socket);
      end_dialling()({});
    } else if (!untried.empty()) {
      dial_next();
    } else if (attempts.empty()) {
      end_dialling()(network_error(code));
    }
  }

  /// Returns whoever is to be told.
  OnDone end_dialling() {
    untried.clear();
    timer.cancel();
    for (const auto& attempt : std::exchange(attempts, {})) {
      std::error_code ignored;
      std::ignore = attempt->close(ignored);
    }
    return std::exchange(on_connected, nullptr);
  }

  void shake_hands(security::TlsPtr settings, std::string host, OnDone on_done) {
    on_connected = std::move(on_done);
    shaking_hands = true;
    timer.expires_after(handshake_limit);
    timer.async_wait([self = shared_from_this()](const std::error_code& code) {
      if (!code && self->shaking_hands) {
        const OnDone tell = self->end_dialling();
        self->close();
        if (tell) {
          tell({ErrorCode::RequestTimedOut, "the TLS handshake has taken too long"});
        }
      }
    });
    if (!reactor->handshakes) {
      reactor->handshakes.emplace(1);
    }
    // The state goes from hand to hand, so that it ends on the reactor's thread.
    auto come_back = [self = shared_from_this(), work = asio::make_work_guard(reactor->context)](
                         const std::error_code& code) mutable {
      asio::post(work.get_executor(), [self = std::move(self), code] { self->on_shaken(code); });
    };
    asio::post(*reactor->handshakes, [this, settings = std::move(settings), host = std::move(host),
                                      come_back = std::move(come_back)]() mutable {
      SSL* connection = settings->open(host);
      if (connection == nullptr) {
        come_back(asio::error::no_memory);
        return;
      }
      tls.emplace(socket, connection)
          .async_handshake(host.empty() ? TlsStream::server : TlsStream::client,
                           asio::bind_executor(*reactor->handshakes, std::move(come_back)));
    });
  }

  void on_shaken(const std::error_code& code) {
    shaking_hands = false;
    Error error = network_error(code);
    if (const auto fault = code && tls ? security::certificate_fault(tls->native_handle()) : "";
        !fault.empty()) {
      error = {not_authenticated, "TLS: the peer's certificate is refused: " + fault};
    }
    if (const OnDone tell = end_dialling()) {
      tell(error);
    }
  }

  void copy_to(const std::shared_ptr<State>& other, const OnDone& on_end) {
    const auto on_written = guarded([other, on_end](State& self, auto code, std::size_t) {
      code ? on_end(network_error(code)) : self.copy_to(other, on_end);
    });
    const auto on_read = guarded([=](State& self, auto code, std::size_t count) {
      if (code) {
        on_end(network_error(code));
        return;
      }
      other->with_transport([&](auto& out) {
        asio::async_write(out, asio::buffer(self.incoming.data(), count), on_written);
      });
    });
    incoming.resize(piece);
    with_transport([&](auto& in) { in.async_read_some(asio::buffer(incoming), on_read); });
  }

  /// The buffer grows as bytes arrive, so a size alone claims no memory.
  void read_exactly(std::size_t count, OnRead on_read, OnProgress on_progress = {}) {
    const std::size_t next = std::min(count - incoming.size(), on_progress ? piece : count);
    auto on_piece =
        guarded([count, on_read = std::move(on_read),
                 on_progress = std::move(on_progress)](State& self, auto code, std::size_t) {
          if (code || self.incoming.size() == count) {
            wire::Bytes bytes = std::exchange(self.incoming, {});
            on_read(code ? Result<wire::Bytes>(network_error(code)) : std::move(bytes));
            return;
          }
          on_progress(self.incoming.size());
          if (!self.closed) {
            self.read_exactly(count, on_read, on_progress);
          }
        });
    with_transport([&](auto& in) {
      asio::async_read(in, asio::dynamic_buffer(incoming), asio::transfer_exactly(next),
                       std::move(on_piece));
    });
  }

  void close() {
    closed = true;
    if (shaking_hands) {
      // The socket is the other thread's until this has ended its handshake.
      ::shutdown(socket.native_handle(), SHUT_RDWR);
    } else {
      std::error_code ignored;
      std::ignore = socket.close(ignored);
    }
    end_dialling();
  }

  using TlsStream = asio::ssl::stream<tcp::socket&>;
  static constexpr std::size_t piece = std::size_t{64} << 10U;

  Reactor::State* reactor;
  tcp::socket socket;
  std::optional<TlsStream> tls;
  bool shaking_hands = false;
  std::size_t max_frame_bytes = wire::max_frame_bytes;
  /// For an address's head start, and then for the handshake.
  asio::steady_timer timer;
  std::deque<tcp::endpoint> untried;
  std::vector<std::shared_ptr<tcp::socket>> attempts;
  OnDone on_connected;
  wire::Bytes incoming;
  wire::Payload outgoing;
  bool closed = false;
};

Stream::Stream(const std::shared_ptr<State>& state)
    : state_(state.get(), [state](State* owned) { owned->close(); }) {}

Stream Stream::connect(Reactor& reactor, const std::string& host, std::uint16_t port,
                       OnDone on_done) {
  const auto state = std::make_shared<State>(*reactor.state_, tcp::socket(reactor.state_->context));
  state->on_connected = std::move(on_done);
  std::error_code not_numeric;
  std::ignore = asio::ip::make_address(host, not_numeric);
  if (not_numeric) {
    reactor.state_->find(host, [weak = std::weak_ptr(state), port](const auto& addresses) {
      if (const auto self = weak.lock(); self && !self->closed) {
        self->dial(addresses, port);
      }
    });
  } else {
    state->dial(std::vector{host}, port);
  }
  return Stream(state);
}

void Stream::secure(security::TlsPtr tls, std::string host, OnDone on_done) {
  state_->shake_hands(std::move(tls), std::move(host), std::move(on_done));
}

void Stream::limit_frames(std::size_t max_bytes) {
  state_->max_frame_bytes = max_bytes;
}

void Stream::read(OnRead on_read, OnProgress on_progress) {
  const auto on_size = [state = state_.get(), on_read = std::move(on_read),
                        on_progress = std::move(on_progress)](Result<wire::Bytes> prefix) {
    const auto size = prefix ? wire::decode_size_prefix(*prefix) : prefix.error();
    if (!size) {
      on_read(size.error());
      return;
    }
    if (*size > state->max_frame_bytes) {
      on_read(failure(ErrorCode::InvalidRequest,
                      "a frame claims {} bytes, and before a login the limit is {}", *size,
                      state->max_frame_bytes));
      return;
    }
    state->read_exactly(*size, on_read, on_progress);
  };
  state_->read_exactly(wire::size_prefix_bytes, on_size);
}

void Stream::write(wire::Payload payload, OnDone on_done) {
  payload.head.insert(0, wire::encode_size_prefix(payload.size()));
  state_->outgoing = std::move(payload);
  const auto& [head, tail] = state_->outgoing;
  const std::array<asio::const_buffer, 2> parts{asio::buffer(head),
                                                tail ? asio::buffer(*tail) : asio::const_buffer()};
  auto on_written =
      state_->guarded([on_done = std::move(on_done)](State& self, auto code, std::size_t) {
        self.outgoing = {};
        on_done(network_error(code));
      });
  state_->with_transport([&](auto& out) { asio::async_write(out, parts, std::move(on_written)); });
}

void Stream::copy_to(Stream& other, const OnDone& on_end) {
  state_->copy_to(other.state_->shared_from_this(), on_end);
}

bool Stream::is_quiet() const {
  pollfd watched{.fd = state_->socket.native_handle(), .events = POLLIN};
  return ::poll(&watched, 1, 0) == 0;
}

std::string Stream::peer() const {
  std::error_code code;
  const tcp::endpoint endpoint = state_->socket.remote_endpoint(code);
  return code ? "a peer that has gone"
              : fmt::format("{}:{}", endpoint.address().to_string(), endpoint.port());
}

std::string Stream::peer_host() const {
  std::error_code code;
  const asio::ip::address address = state_->socket.remote_endpoint(code).address();
  if (address.is_v4()) {
    return address.to_string();
  }
  const asio::ip::address_v6 wide = address.to_v6();
  if (wide.is_v4_mapped()) {
    return asio::ip::make_address_v4(asio::ip::v4_mapped, wide).to_string();
  }
  std::vector<int> groups;
  for (std::size_t at = 0; at < wide.to_bytes().size(); at += 2) {
    groups.push_back((256 * wide.to_bytes().at(at)) + wide.to_bytes().at(at + 1));
  }
  return fmt::format("{:x}{}", fmt::join(groups, ":"),
                     wide.scope_id() == 0 ? "" : fmt::format("%{}", wide.scope_id()));
}

std::optional<std::string> Stream::peer_subject() const {
  return state_->tls ? security::peer_subject(state_->tls->native_handle()) : std::nullopt;
}

struct Acceptor::State {
  Reactor::State* reactor;
  tcp::acceptor acceptor;
  std::uint16_t port = 0;
};

Acceptor::Acceptor(std::shared_ptr<State> state) : state_(std::move(state)) {}

Result<Acceptor> Acceptor::bind(Reactor& reactor, const std::string& host, std::uint16_t port) {
  asio::io_context& context = reactor.state_->context;
  const auto endpoint = local_endpoint(context, host, port);
  if (!endpoint) {
    return endpoint.error();
  }
  try {
    tcp::acceptor acceptor(context, endpoint->protocol());
    close_on_exec(acceptor.native_handle());
    acceptor.set_option(tcp::acceptor::reuse_address(true));
    if (endpoint->address().is_v6()) {
      acceptor.set_option(asio::ip::v6_only(false));
    }
    acceptor.bind(*endpoint);
    acceptor.listen();
    const std::uint16_t bound = acceptor.local_endpoint().port();
    return Acceptor(
        std::make_shared<State>(State{reactor.state_.get(), std::move(acceptor), bound}));
  } catch (const std::system_error& error) {
    return network_error(error.code());
  }
}

std::uint16_t Acceptor::port() const {
  return state_->port;
}

void Acceptor::accept(std::function<void(Result<Stream>)> on_accept) {
  state_->acceptor.async_accept(
      [weak = std::weak_ptr(state_), reactor = state_->reactor,
       on_accept = std::move(on_accept)](const std::error_code& code, tcp::socket socket) {
        if (weak.expired()) {
          return;
        }
        if (code) {
          on_accept(network_error(code));
          return;
        }
        tune(socket);
        on_accept(Stream(std::make_shared<Stream::State>(*reactor, std::move(socket))));
      });
}

} // namespace regent::network
