#include "runtime/node.hpp"

#include "actors/controller/rules/preflight.hpp"
#include "actors/controller_actor.hpp"
#include "messages/config_values.hpp"
#include "messages/format.hpp"
#include "messages/settings.hpp"
#include "runtime/local_hosts.hpp"
#include "runtime/store/zookeeper_store.hpp"
#include "runtime/surroundings.hpp"

namespace regent {
namespace {

ControllerSetup controller_setup(const NodeSetup& setup, std::vector<Endpoint> endpoints) {
  return {.id = setup.id,
          .endpoints = std::move(endpoints),
          .take_over = setup.take_over,
          .hand_over_patience = setup.hand_over_patience,
          .settings = setup.settings,
          .local_hosts = local_hosts(),
          .log = setup.log,
          .seed = fresh_seed(),
          .now = time_of_day,
          .on_stood_down = setup.on_stood_down,
          .instruments = setup.instruments,
          .modules = setup.modules};
}

Error check_all_but_security(const NodeSetup& setup) {
  if (const auto address = parse_zookeeper_address(setup.zookeeper); !address) {
    return address.error();
  }
  // Ports that are yet to be chosen will be distinct and valid.
  auto endpoints = setup.listeners.advertised;
  std::uint16_t stand_in = 0;
  for (auto& endpoint : endpoints) {
    endpoint.port = endpoint.port == 0 ? ++stand_in : endpoint.port;
  }
  return check_self(controller_setup(setup, std::move(endpoints)));
}

/// The listener on which Regent calls brokers in its own name. Empty where nobody asks for a name.
std::string guarded_listener(const NodeSetup& setup) {
  const std::vector<Endpoint>& own = setup.listeners.advertised;
  if (own.empty() || !security::is_guarded(setup.settings, own)) {
    return {};
  }
  if (std::string given = security::inter_broker_listener(setup.settings); !given.empty()) {
    return given;
  }
  return std::ranges::count(own, "PLAINTEXT", &Endpoint::listener) > 0 ? "PLAINTEXT"
                                                                       : own.front().listener;
}

} // namespace

Result<security::SecurityPtr> load_security(const NodeSetup& setup) {
  const std::vector<Endpoint>& own = setup.listeners.advertised;
  const std::string among_brokers = guarded_listener(setup);
  ConfigMap config = setup.settings;
  if (!among_brokers.empty()) {
    config["inter.broker.listener.name"] = among_brokers;
    if (std::ranges::count(own, among_brokers, &Endpoint::listener) == 0) {
      return failure(ErrorCode::InvalidConfig,
                     "the brokers' own listener is given as {}, and Regent has none of that name",
                     among_brokers);
    }
  }
  const auto control =
      config::listener_name(config::value_of(config, "control.plane.listener.name"));
  const auto security = security::Security::load(std::move(config), setup.log);
  if (!security) {
    return security.error();
  }
  for (const Endpoint& listener : own) {
    if (const auto door = (*security)->door(listener); !door) {
      return door.error();
    }
    const bool is_dialled = listener.listener == among_brokers || listener.listener == control;
    if (Error error = is_dialled ? (*security)->check_membership(listener) : Error{}) {
      return error;
    }
  }
  return security::SecurityPtr(*security);
}

Error check_node_setup(const NodeSetup& setup) {
  const Error error = check_all_but_security(setup);
  const auto security = error ? error : load_security(setup);
  return security ? Error{} : security.error();
}

Result<Node> Node::start(caf::actor_system& system, NodeSetup setup) {
  const Error fault = check_all_but_security(setup);
  const auto loaded = fault ? fault : load_security(setup);
  if (!loaded) {
    return loaded.error();
  }
  const security::SecurityPtr& security = *loaded;
  auto network = std::make_unique<Network>(setup.log);
  const auto server = network->listen({.id = setup.id,
                                       .listeners = setup.listeners.bound,
                                       .security = security,
                                       .guarded_relay = guarded_listener(setup)});
  if (!server) {
    return server.error();
  }
  auto endpoints = with_bound_ports(setup.listeners.advertised, server->endpoints());

  auto wiring = controller_setup(setup, endpoints);
  wiring.on_members = [server = *server](const MembershipPtr& members) {
    server.set_members(members);
  };
  wiring.on_broker_config = std::bind_front(&Server::set_broker_config, *server);
  wiring.on_role_change = [server = *server,
                           tell = std::move(setup.on_role_change)](const RoleChange& change) {
    server.set_active(change.role == Role::Active);
    if (tell) {
      tell(change);
    }
  };

  const auto settings = resolve_settings(setup.settings, {});
  const auto reply_limit = setup.settings.contains("request.timeout.ms")
                               ? settings.request_timeout
                               : settings.controller_socket_timeout;
  auto links = network->links(
      {.controller_id = setup.id, .request_timeout = reply_limit, .security = security});
  if (setup.choose_links) {
    links = setup.choose_links(std::move(links));
  }
  ZooKeeperStoreOptions options{.address = setup.zookeeper,
                                .session_timeout = settings.zookeeper_session_timeout,
                                .logger = setup.log,
                                .owner = std::make_shared<Pulse>(),
                                .access = security->zookeeper(),
                                .trusts_own_znodes = true};
  auto rights =
      security->needs_rights(endpoints)
          ? std::make_unique<store::RightsFollower>(*parse_zookeeper_address(setup.zookeeper),
                                                    options.session_timeout, setup.log, security)
          : nullptr;
  if (setup.instruments) {
    options.on_heard = [instruments = setup.instruments] { instruments->store_heard(); };
  }
  const auto make_store = [&system, options] { return spawn_zookeeper_store(system, options); };
  auto controller = spawn_controller(system, std::move(wiring), make_store(), std::move(links),
                                     {options.owner, make_store});
  if (setup.on_end) {
    controller->attach_functor(std::move(setup.on_end));
  }
  server->serve(system, controller);
  return Node(system, std::move(network), *server, std::move(endpoints), std::move(controller),
              std::move(rights));
}

Node::Node(caf::actor_system& system, std::unique_ptr<Network> network, Server server,
           std::vector<Endpoint> endpoints, ControllerActor controller,
           std::unique_ptr<store::RightsFollower> rights)
    : system_(&system), network_(std::move(network)), server_(std::move(server)),
      endpoints_(std::move(endpoints)), controller_(std::move(controller)),
      rights_(std::move(rights)) {}

Node::~Node() {
  if (network_) {
    server_.stop();
  }
}

bool Node::stop(std::chrono::milliseconds limit) {
  bool ended = true;
  if (controller_) {
    const caf::scoped_actor self(*system_);
    // Any other error means that it had ended already.
    compat::request(self, limit, *controller_, Stop{})
        .receive([](Stopped) {},
                 [&](const caf::error& error) { ended = error != caf::sec::request_timeout; });
  }
  controller_ = {};
  server_.stop();
  return ended;
}

} // namespace regent
