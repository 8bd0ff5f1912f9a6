#include "runtime/shards/tcp_lines.hpp"

#include "messages/format.hpp"
#include "messages/printable.hpp"
#include "messages/znodes/paths.hpp"

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <set>

namespace regent::shard {
namespace {

using network::Reactor;
using network::Stream;

/// A frame takes letters until it has this much.
constexpr std::size_t frame_bytes = std::size_t{1} << 20U;
/// A peer that has left this much unread is hung up on.
constexpr std::size_t most_unsent_bytes = std::size_t{512} << 20U;
/// A connection is not read while the node has yet to look at this much of it.
constexpr std::size_t most_unhandled_bytes = std::size_t{16} << 20U;
constexpr std::size_t most_connections = 4096;
/// One more in its TLS handshake ends the oldest.
constexpr std::size_t most_handshakes = 256;
constexpr std::chrono::milliseconds short_pause{5};

/// Gathers letters from any thread, so that those sent during one write share the next.
class Outbox {
public:
  /// True if the connection must be woken.
  bool add(const Letters& letters) {
    const std::scoped_lock lock(mutex_);
    for (const Letter& letter : letters) {
      if (bytes_ > most_unsent_bytes) {
        return !overflowed_.exchange(true);
      }
      if (frames_.empty() || frames_.back().size() >= frame_bytes) {
        frames_.emplace_back();
      }
      bytes_ -= frames_.back().size();
      append_to(frames_.back(), letter);
      bytes_ += frames_.back().size();
    }
    return !std::exchange(attended_, true);
  }

  /// Empty if there is none, and then the next `add` asks for a waking.
  std::string take() {
    const std::scoped_lock lock(mutex_);
    attended_ = !frames_.empty();
    if (!attended_) {
      return {};
    }
    std::string frame = std::move(frames_.front());
    frames_.pop_front();
    bytes_ -= frame.size();
    return frame;
  }

  [[nodiscard]] bool has_overflowed() const { return overflowed_; }

private:
  std::mutex mutex_;
  std::deque<std::string> frames_;
  std::size_t bytes_ = 0;
  bool attended_ = false;
  std::atomic<bool> overflowed_ = false;
};

/// Either end, on the reactor's thread.
class Connection : public std::enable_shared_from_this<Connection> {
public:
  Connection(Reactor& reactor, std::function<void(const Error&)> on_break)
      : pause_(reactor), on_break_(std::move(on_break)) {}

  /// From any thread.
  [[nodiscard]] Line line(std::weak_ptr<Reactor> reactor) {
    return [reactor = std::move(reactor), box = std::weak_ptr(outbox_),
            weak = weak_from_this()](const Letters& letters) {
      const auto outbox = box.lock();
      if (const auto thread = outbox && outbox->add(letters) ? reactor.lock() : nullptr) {
        thread->post([weak] {
          if (const auto self = weak.lock()) {
            self->write();
          }
        });
      }
    };
  }

  void dial(Reactor& reactor, const std::string& host, std::uint16_t port, security::TlsPtr tls) {
    const auto on_ready = [this](const Error& error) { error ? fail(error) : begin(); };
    stream_ =
        Stream::connect(reactor, host, port, [=, this, tls = std::move(tls)](const Error& error) {
          error || !tls ? on_ready(error) : stream_->secure(tls, host, on_ready);
        });
  }

  /// `vet` is called once it can be known who has connected, and may refuse.
  void take(Stream stream, const security::TlsPtr& tls, std::function<Error(const Stream&)> vet) {
    stream_ = std::move(stream);
    const auto on_ready = [this, vet = std::move(vet)](const Error& error) {
      const Error refusal = error ? error : vet(*stream_);
      refusal ? fail(refusal) : begin();
    };
    tls ? stream_->secure(tls, {}, on_ready) : on_ready({});
  }

  void fail(const Error& error) {
    stream_.reset();
    pause_.cancel();
    if (const auto tell = std::exchange(on_break_, nullptr)) {
      tell(error);
    }
  }

  /// What the first letter must say, if anything.
  std::string greeting;
  std::function<void(Mail)> on_mail;

private:
  void begin() {
    busy_ = false;
    read();
    write();
  }

  void read() {
    if (*unhandled_ > most_unhandled_bytes) {
      pause_.start(short_pause, [this] { read(); });
    } else if (stream_) {
      stream_->read([this](const Result<wire::Bytes>& frame) { on_frame(frame); });
    }
  }

  void on_frame(const Result<wire::Bytes>& frame) {
    auto letters = frame ? decode_letters(*frame) : frame.error();
    if (!letters) {
      fail(letters.error());
      return;
    }
    if (!greeting.empty()) {
      if (letters->empty() || letters->front().body != std::exchange(greeting, {})) {
        fail({ErrorCode::InvalidRequest, "it has dialled another node's address"});
        return;
      }
      letters->erase(letters->begin());
    }
    *unhandled_ += frame->size();
    const auto lighten = [count = unhandled_, bytes = frame->size()](void*) { *count -= bytes; };
    on_mail({*std::move(letters), {}, std::shared_ptr<void>(nullptr, lighten)});
    read();
  }

  void write() {
    if (outbox_->has_overflowed()) {
      fail(failure(ErrorCode::NetworkException, "it has left over {} bytes unread",
                   most_unsent_bytes));
    } else if (std::string frame = stream_ && !busy_ ? outbox_->take() : "";
               stream_ && !frame.empty()) {
      busy_ = true;
      stream_->write({std::move(frame), nullptr}, [this](const Error& error) {
        busy_ = false;
        error ? fail(error) : write();
      });
    }
  }

  std::shared_ptr<Outbox> outbox_ = std::make_shared<Outbox>();
  std::shared_ptr<std::atomic<std::size_t>> unhandled_ =
      std::make_shared<std::atomic<std::size_t>>();
  std::optional<Stream> stream_;
  network::Timer pause_;
  std::function<void(const Error&)> on_break_;
  /// Connecting or writing.
  bool busy_ = true;
};

} // namespace

Dialer tcp_dialer(std::shared_ptr<Reactor> reactor, security::SecurityPtr security) {
  return [reactor = std::move(reactor), security = std::move(security)](const BrokerInfo& node,
                                                                        Caller caller) -> Line {
    auto connection = std::make_shared<Connection>(
        *reactor, [tell = std::move(caller.on_break)](const Error& error) { tell(error.message); });
    connection->on_mail = [tell = std::move(caller.on_letters)](Mail mail) {
      tell(std::move(mail.letters));
    };
    Line line = connection->line(reactor);
    const auto owner =
        std::make_shared<network::Resident<Connection>>(reactor, std::move(connection));
    line(Letters{{.body = node.address}});
    const std::string place = node.address.substr(node.address.find('@') + 1);
    const Endpoint first = node.endpoints.empty() ? Endpoint{} : node.endpoints.front();
    owner->post([thread = reactor.get(), place, security, first](Connection& dialling) {
      const auto tls = security ? security->passport_for_shards(first) : security::TlsPtr();
      if (!tls) {
        dialling.fail(tls.error());
        return;
      }
      const std::size_t colon = place.rfind(':');
      const auto port = paths::number(place.substr(colon + 1)).value_or(0);
      dialling.dial(*thread, place.substr(0, colon), static_cast<std::uint16_t>(port), *tls);
    });
    return [owner, line = std::move(line)](Letters letters) { line(std::move(letters)); };
  };
}

class Port::Listener {
public:
  Listener(Reactor& reactor, std::shared_ptr<spdlog::logger> log, network::Acceptor acceptor,
           security::DoorPtr door)
      : reactor_(reactor), log_(std::move(log)), acceptor_(std::move(acceptor)),
        door_(std::move(door)), pause_(reactor) {}

  void accept() {
    acceptor_.accept([this](Result<Stream> stream) {
      if (!stream) {
        // Most likely there is no file descriptor left.
        pause_.start(20 * short_pause, [this] { accept(); });
        return;
      }
      if (connections_.size() < most_connections) {
        admit(*std::move(stream));
      }
      accept();
    });
  }

  std::string address;
  std::function<void(Mail)> on_mail;

private:
  /// Letters can make a node yield its shards, so they take the right of a broker.
  [[nodiscard]] Error vet(const Stream& stream) const {
    const auto principal = door_ ? door_->principal_of(stream.peer_subject()) : Error{};
    if (!principal) {
      return principal.error();
    }
    return door_->rights->allows({*principal, stream.peer_host()},
                                 security::Operation::ClusterAction, security::the_cluster)
               ? Error{}
               : Error{ErrorCode::ClusterAuthorizationFailed,
                       printable(*principal) + " lacks ClusterAction on the cluster"};
  }

  void admit(Stream stream) {
    if (strangers_.size() >= most_handshakes) {
      connections_.erase(strangers_.extract(strangers_.begin()).value());
    }
    const auto connection = std::make_shared<Connection>(
        reactor_, [this, number = ++admitted_, peer = stream.peer()](const Error& error) {
          log_->debug("The shards' connection from {} has ended: {}", peer, error.message);
          strangers_.erase(number);
          connections_.erase(number);
        });
    connections_.emplace(admitted_, connection);
    connection->on_mail = [this, reply = connection->line(reactor_.weak_from_this())](Mail mail) {
      mail.reply = reply;
      on_mail(std::move(mail));
    };
    connection->greeting = address;
    strangers_.insert(admitted_);
    connection->take(std::move(stream), door_ ? door_->tls : nullptr,
                     [this, number = admitted_](const Stream& ready) {
                       strangers_.erase(number);
                       return vet(ready);
                     });
  }

  Reactor& reactor_;
  std::shared_ptr<spdlog::logger> log_;
  network::Acceptor acceptor_;
  security::DoorPtr door_;
  network::Timer pause_;
  std::map<std::uint64_t, std::shared_ptr<Connection>> connections_;
  /// Those of them that are in their handshake.
  std::set<std::uint64_t> strangers_;
  std::uint64_t admitted_ = 0;
};

Port::Port(const std::shared_ptr<Reactor>& reactor, std::shared_ptr<spdlog::logger> log,
           network::Acceptor acceptor, security::DoorPtr door)
    : listener_(reactor, std::make_shared<Listener>(*reactor, std::move(log), std::move(acceptor),
                                                    std::move(door))) {}

Port::~Port() {
  listener_.end();
}

void Port::serve(std::string address, std::function<void(Mail)> on_mail) const {
  listener_.post([address = std::move(address), on_mail = std::move(on_mail)](Listener& listener) {
    listener.address = address;
    listener.on_mail = on_mail;
    listener.accept();
  });
}

} // namespace regent::shard
