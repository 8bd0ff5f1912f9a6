#include "runtime/network/network.hpp"

#include "messages/config_values.hpp"
#include "messages/format.hpp"
#include "messages/owned.hpp"
#include "runtime/network/listener.hpp"
#include "runtime/network/routes.hpp"
#include "runtime/network/tcp_link.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <thread>

namespace regent::network {

/// From the reactor to the gateway.
struct ForwardedCall {
  Call call;
  std::function<void(const Reply&)> on_reply;
};

} // namespace regent::network

REGENT_MESSAGE(regent::network::ForwardedCall)

namespace regent::network {
namespace {

/// Asks the controller for the reactor, which is no actor and cannot.
using Gateway = compat::Actor<void(ForwardedCall)>;

Gateway::behavior_type gateway_actor(Gateway::pointer self, CallHandler handler) {
  return {[self, handler = std::move(handler)](ForwardedCall& forwarded) {
    const auto on_reply = std::move(forwarded.on_reply);
    compat::ask(
        self, handler, std::move(forwarded.call),
        [on_reply](const Reply& reply) { on_reply(reply); },
        [on_reply](const caf::error&) {
          on_reply({Error{ErrorCode::NotController, "this controller has stopped"}});
        });
  }};
}

/// Two thirds of the descriptors are left for ZooKeeper, the connections to the brokers and the
/// host program. Without that, clients could cut the controller off.
void fit_to_descriptors(ServerSetup& setup, spdlog::logger& log) {
  rlimit descriptors{};
  if (setup.listeners.empty() || ::getrlimit(RLIMIT_NOFILE, &descriptors) != 0) {
    return;
  }
  const std::size_t room =
      std::max<std::size_t>(descriptors.rlim_cur / 3 / setup.listeners.size(), 1);
  if (room < setup.limits.connections) {
    log.info("Each listener takes {} connections, not {}, as the process may open only {} files",
             room, setup.limits.connections, descriptors.rlim_cur);
    setup.limits.connections = room;
  }
}

/// The server as it is on the reactor's thread.
class ServerCore {
public:
  ServerCore(Reactor& reactor, std::shared_ptr<spdlog::logger> log, ServerSetup setup)
      : reactor_(&reactor), log_(std::move(log)), setup_(std::move(setup)),
        directory_(reactor, log_, setup_), relay_(reactor, directory_, setup_.relay),
        node_{.id = setup_.id,
              .admission = std::make_shared<Admission>(setup_.calls),
              .directory = &directory_,
              .relay = &relay_,
              .log = log_,
              .guarded_relay = setup_.guarded_relay,
              .rights = setup_.security ? setup_.security->rights() : nullptr} {}

  void add_listener(const std::string& name, Acceptor acceptor, security::DoorPtr door) {
    listeners_.emplace_back(*reactor_, log_, name, std::move(acceptor), setup_.limits,
                            std::move(door));
  }

  void serve(std::shared_ptr<Owned<Gateway>> gateway) {
    if (node_.call) {
      return;
    }
    node_.call = [gateway = std::move(gateway)](Call call, auto on_reply) {
      compat::post(**gateway, ForwardedCall{std::move(call), std::move(on_reply)});
    };
    for (Listener& listener : listeners_) {
      listener.serve([this, &listener] { return open_session(*reactor_, node_, listener.name()); });
    }
  }

  void set_members(const Membership& members) {
    directory_.update(members);
    relay_.follow_directory();
  }

  void set_topic_creation(bool is_automatic) { node_.brokers_create_topics = is_automatic; }

  void set_active(bool active) {
    if (std::exchange(node_.active, active) && !active) {
      close_connections();
    }
  }

  void close_connections() { std::ranges::for_each(listeners_, &Listener::close_connections); }

  [[nodiscard]] bool owes_last_answers() const {
    return std::ranges::any_of(listeners_, &Listener::owes_last_answers);
  }

private:
  Reactor* reactor_;
  std::shared_ptr<spdlog::logger> log_;
  ServerSetup setup_;
  Directory directory_;
  Relay relay_;
  Node node_;
  std::list<Listener> listeners_;
};

} // namespace
} // namespace regent::network

namespace regent {

class Server::State {
public:
  State(std::vector<Endpoint> bound, std::shared_ptr<network::Reactor> reactor,
        std::shared_ptr<network::ServerCore> made)
      : endpoints(std::move(bound)), core(std::move(reactor), std::move(made)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { core.end(); }

  std::vector<Endpoint> endpoints;
  network::Resident<network::ServerCore> core;
};

Server::Server(std::shared_ptr<State> state) : state_(std::move(state)) {}

const std::vector<Endpoint>& Server::endpoints() const {
  return state_->endpoints;
}

void Server::serve(caf::actor_system& system, CallHandler handler) const {
  auto gateway = std::make_shared<Owned<network::Gateway>>(
      system.spawn(network::gateway_actor, std::move(handler)));
  state_->core.post([gateway = std::move(gateway)](auto& core) { core.serve(gateway); });
}

void Server::set_members(MembershipPtr members) const {
  state_->core.post([members = std::move(members)](auto& core) {
    core.set_members(members ? *members : Membership{});
  });
}

void Server::set_broker_config(const ConfigMap& config) const {
  const auto flag = config::parse_bool(config::value_of(config, "auto.create.topics.enable"));
  state_->core.post([flag](auto& core) { core.set_topic_creation(flag.value_or(true)); });
}

void Server::set_active(bool active) const {
  state_->core.post([active](auto& core) { core.set_active(active); });
}

void Server::stop() const {
  // A controller's last answers are still on their way when it reports that it has stopped.
  constexpr int max_pauses = 50;
  state_->core.post([](auto& core) { core.close_connections(); });
  for (int pauses = 0; pauses < max_pauses; ++pauses) {
    const auto owes = std::make_shared<std::atomic<bool>>(false);
    state_->core.post([owes](auto& core) { *owes = core.owes_last_answers(); });
    state_->core.flush();
    if (!*owes) {
      break;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  state_->core.end();
}

Network::Network(std::shared_ptr<spdlog::logger> log)
    : log_(std::move(log)),
      reactor_(std::make_shared<network::Reactor>([log = log_](std::string_view what) {
        log->error("A task on the network thread failed: {}", what);
      })) {}

Network::~Network() {
  reactor_->stop();
}

LinkFactory Network::links(LinkOptions options) const {
  return network::tcp_links(reactor_, std::move(options));
}

Result<Server> Network::listen(ServerSetup setup) const {
  network::fit_to_descriptors(setup, *log_);
  std::vector<Endpoint> endpoints = setup.listeners;
  const security::SecurityPtr security = setup.security;
  auto core = std::make_shared<network::ServerCore>(*reactor_, log_, std::move(setup));
  for (Endpoint& endpoint : endpoints) {
    auto port = network::open_port(*reactor_, endpoint, security);
    if (!port) {
      return port.error();
    }
    core->add_listener(endpoint.listener, std::move(port->acceptor), port->door);
  }
  return Server(std::make_shared<Server::State>(std::move(endpoints), reactor_, std::move(core)));
}

} // namespace regent
