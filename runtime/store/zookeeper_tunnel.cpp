#include "runtime/store/zookeeper_tunnel.hpp"

#include "messages/format.hpp"
#include "messages/wire/codec.hpp"
#include "messages/wire/schemas/zookeeper.hpp"
#include "runtime/store/digest_login.hpp"

#include <openssl/crypto.h>

#include <list>

namespace regent::store {
namespace {

constexpr std::size_t password_bytes = 16;
constexpr std::size_t max_opening_bytes = 8192;
/// The client has one connection at a time. Any more are other processes', or have been given up.
constexpr std::size_t most_strangers = 16;
constexpr std::chrono::seconds opening_limit{10};

bool same_password(const std::string& one, const std::string& other) {
  return one.size() == password_bytes && other.size() == password_bytes &&
         CRYPTO_memcmp(one.data(), other.data(), password_bytes) == 0;
}

} // namespace

struct ZooKeeperTunnel::Shared {
  void note(std::string error) {
    const std::scoped_lock lock(mutex);
    last_error = std::move(error);
  }

  security::Passport passport;
  const std::string first_password = security::fresh_password(password_bytes);
  /// For the reactor's thread.
  std::string session_password;

  std::mutex mutex;
  std::string last_error;
};

/// One of the client's connections, and the one to the server that goes with it.
class ZooKeeperTunnel::Passage {
public:
  Passage(network::Reactor& reactor, Shared& shared, ZooKeeperAddress::Server server,
          network::Stream client)
      : reactor_(&reactor), shared_(&shared), server_(std::move(server)),
        client_(std::move(client)), deadline_(reactor) {}

  /// `on_end` destroys this.
  void begin(network::Task on_end) {
    on_end_ = std::move(on_end);
    deadline_.start(opening_limit, [this] { fail("it has not answered in time"); });
    client_.limit_frames(max_opening_bytes);
    client_.read([this](const Result<wire::Bytes>& frame) {
      const auto request =
          frame ? wire::decode<wire::zookeeper::ConnectRequest>(*frame, 0) : frame.error();
      if (request && (same_password(request->password, shared_->first_password) ||
                      same_password(request->password, shared_->session_password))) {
        dial(*frame);
      } else {
        end();
      }
    });
  }

  [[nodiscard]] bool is_stranger() const { return !upstream_; }

private:
  using OnFrame = std::function<void(const wire::Bytes&)>;

  void dial(const wire::Bytes& request) {
    const auto connect = [this, request] {
      upstream_->limit_frames(max_opening_bytes);
      exchange(request, [this](const wire::Bytes& reply) { on_connected(reply); });
    };
    upstream_ =
        network::Stream::connect(*reactor_, server_.host, server_.port, or_fail([this, connect] {
          if (const security::TlsPtr& tls = shared_->passport.tls) {
            upstream_->secure(tls, server_.host, or_fail(connect));
          } else {
            connect();
          }
        }));
  }

  void on_connected(const wire::Bytes& reply) {
    const auto response = wire::decode<wire::zookeeper::ConnectResponse>(reply, 0);
    if (!response) {
      fail(response.error().message);
      return;
    }
    held_reply_ = reply;
    // An expired session's password is all zeros.
    const bool lives = response->timeout_ms > 0;
    if (lives) {
      shared_->session_password = response->password;
    }
    if (lives && shared_->passport.account) {
      login_.emplace(*shared_->passport.account);
      log_in({});
    } else {
      open();
    }
  }

  void log_in(const std::string& token) {
    exchange(*wire::encode(wire::zookeeper::SaslRequest{token}, 0), [this](const auto& reply) {
      const auto response = wire::decode<wire::zookeeper::SaslResponse>(reply, 0);
      const auto next = response && response->error == 0
                            ? login_->answer(response->token)
                            : Error{ErrorCode::SaslAuthenticationFailed, "it is refused"};
      if (!next) {
        fail(next.error().message);
      } else {
        *next ? log_in(**next) : open();
      }
    });
  }

  void open() {
    login_.reset();
    deadline_.cancel();
    shared_->note({});
    client_.write({std::move(held_reply_)}, or_fail([this] {
                    client_.copy_to(*upstream_, [this](const Error&) { end(); });
                    upstream_->copy_to(client_, [this](const Error&) { end(); });
                  }));
  }

  void exchange(const wire::Bytes& request, const OnFrame& on_reply) {
    upstream_->write({request}, or_fail([this, on_reply] {
                       upstream_->read([this, on_reply](const Result<wire::Bytes>& reply) {
                         reply ? on_reply(*reply) : fail(reply.error().message);
                       });
                     }));
  }

  network::Stream::OnDone or_fail(network::Task then) {
    return [this, then = std::move(then)](const Error& error) {
      error ? fail(error.message) : then();
    };
  }

  void fail(std::string_view cause) {
    if (upstream_) {
      shared_->note(fmt::format(
          "{}:{}: {}{}", server_.host, server_.port,
          login_ ? fmt::format("the login as {} has failed: ", shared_->passport.account->user)
                 : "",
          cause));
    }
    end();
  }

  void end() { std::exchange(on_end_, nullptr)(); }

  network::Reactor* reactor_;
  Shared* shared_;
  ZooKeeperAddress::Server server_;
  network::Stream client_;
  std::optional<network::Stream> upstream_;
  network::Timer deadline_;
  network::Task on_end_;
  wire::Bytes held_reply_;
  std::optional<DigestLogin> login_;
};

class ZooKeeperTunnel::Entrance {
public:
  Entrance(network::Reactor& reactor, Shared& shared, ZooKeeperAddress::Server server,
           network::Acceptor acceptor)
      : reactor_(&reactor), shared_(&shared), server_(std::move(server)),
        acceptor_(std::move(acceptor)), pause_(reactor) {}

  void accept() {
    acceptor_.accept([this](Result<network::Stream> stream) {
      if (!stream) {
        pause_.start(std::chrono::milliseconds(100), [this] { accept(); });
        return;
      }
      if (std::cmp_greater_equal(std::ranges::count_if(passages_, &Passage::is_stranger),
                                 most_strangers)) {
        passages_.erase(std::ranges::find_if(passages_, &Passage::is_stranger));
      }
      const auto passage =
          passages_.emplace(passages_.end(), *reactor_, *shared_, server_, *std::move(stream));
      passage->begin([this, passage] { passages_.erase(passage); });
      accept();
    });
  }

private:
  network::Reactor* reactor_;
  Shared* shared_;
  ZooKeeperAddress::Server server_;
  network::Acceptor acceptor_;
  network::Timer pause_;
  std::list<Passage> passages_;
};

ZooKeeperTunnel::ZooKeeperTunnel(const ZooKeeperAddress& address, security::Passport passport)
    : shared_(std::make_shared<Shared>()),
      reactor_(std::make_shared<network::Reactor>(
          [shared = shared_](std::string_view what) { shared->note(std::string(what)); })) {
  constexpr const char* loopback = "127.0.0.1";
  shared_->passport = std::move(passport);
  for (const ZooKeeperAddress::Server& server : address.servers) {
    auto acceptor = network::Acceptor::bind(*reactor_, loopback, 0);
    if (!acceptor) {
      shared_->note("cannot listen on loopback: " + acceptor.error().message);
      continue;
    }
    entrances_.servers.push_back({loopback, acceptor->port()});
    auto entrance = std::make_shared<Entrance>(*reactor_, *shared_, server, *std::move(acceptor));
    reactor_->post([opening = entrance.get()] { opening->accept(); });
    reactor_->adopt(std::move(entrance));
  }
}

ZooKeeperTunnel::~ZooKeeperTunnel() {
  reactor_->stop();
}

const std::string& ZooKeeperTunnel::password() const {
  return shared_->first_password;
}

std::string ZooKeeperTunnel::last_error() const {
  const std::scoped_lock lock(shared_->mutex);
  return shared_->last_error;
}

} // namespace regent::store
