#include "actors/controller/rules/preflight.hpp"
#include "runtime/embed/blocking.hpp"
#include "runtime/embed/broker_host.hpp"
#include "runtime/embed/broker_server.hpp"
#include "runtime/embed/cluster.hpp"
#include "runtime/listeners.hpp"
#include "runtime/shards/lines.hpp"
#include "runtime/shards/node.hpp"
#include "runtime/shards/tcp_lines.hpp"
#include "runtime/surroundings.hpp"

namespace regent {
namespace {

/// Every broker is told every other's address and rack, again and again.
constexpr std::size_t max_label_bytes = 4096;

/// What a broker takes up in its process until its host ends.
struct Berth {
  embed::Roster::Claim claim;
  std::shared_ptr<embed::BrokerServer> server;
};

Error check_labels(const BrokerInfo& broker) {
  if (std::max(broker.address.size(), broker.rack.value_or("").size()) > max_label_bytes) {
    return failure(ErrorCode::InvalidConfig, "broker {} has an address or a rack of over {} bytes",
                   broker.id, max_label_bytes);
  }
  const auto read_back =
      znodes::decode_broker(broker.id, broker.epoch, znodes::encode_broker(broker, {}));
  if (!read_back || read_back->address != broker.address || read_back->rack != broker.rack) {
    return failure(ErrorCode::InvalidConfig,
                   "the address and the rack of broker {} must be UTF-8 text, and not empty",
                   broker.id);
  }
  return {};
}

/// Binds the listeners, and gives the broker its endpoints.
Result<std::shared_ptr<embed::BrokerServer>>
open_listeners(EmbeddedCluster::Impl& cluster, const ListenOptions& options, BrokerInfo& broker) {
  const auto listeners = cluster.listeners_of(options);
  if (!listeners) {
    return listeners.error();
  }
  auto server = embed::BrokerServer::listen(cluster.reactor, cluster.options.log, listeners->bound,
                                            cluster.security);
  if (!server) {
    return server;
  }
  broker.endpoints = with_bound_ports(listeners->advertised, (*server)->endpoints());
  // What makes a controller's endpoints unusable does the same to a broker's.
  if (Error error = check_self({.id = broker.id, .endpoints = broker.endpoints})) {
    return error;
  }
  if (Error error = cluster.security->check_membership(broker.endpoints.front())) {
    return error;
  }
  cluster.follow_rights(broker.endpoints);
  return server;
}

} // namespace

struct EmbeddedBroker::Impl {
  explicit Impl(std::shared_ptr<EmbeddedCluster::Impl> owner) : cluster(std::move(owner)) {}
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  ~Impl() {
    if (!host) {
      return;
    }
    if (time_to_leave) {
      compat::post(caf::actor_cast<caf::actor>(hosted.actor), shard::Leave{});
      embed::wait_for_end(hosted.actor, *time_to_leave);
    }
    caf::anon_send_exit(host, caf::exit_reason::user_shutdown);
    if (!embed::wait_for_end(host, embed::stop_limit) ||
        (hosted.actor && !embed::wait_for_end(hosted.actor, embed::stop_limit))) {
      cluster->options.log->warn("A broker's actor still runs {} s after it was told to exit",
                                 embed::stop_limit.count());
    }
  }

  std::shared_ptr<EmbeddedCluster::Impl> cluster;
  HostedBroker hosted;
  BrokerHost host;
  /// A node's.
  std::optional<std::chrono::milliseconds> time_to_leave;
  std::unique_ptr<shard::Port> port;
};

EmbeddedBroker::EmbeddedBroker(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
EmbeddedBroker::EmbeddedBroker(EmbeddedBroker&& other) noexcept = default;
EmbeddedBroker& EmbeddedBroker::operator=(EmbeddedBroker&& other) noexcept = default;
EmbeddedBroker::~EmbeddedBroker() = default;

Result<std::vector<TopicPartition>>
EmbeddedBroker::prepare_shutdown(std::chrono::milliseconds timeout) const {
  if (!impl_) {
    return Error{ErrorCode::BrokerNotAvailable, "the broker has been stopped"};
  }
  auto response = embed::ask_and_wait(impl_->host, PrepareShutdown{timeout});
  if (!response) {
    return response.error();
  }
  return std::move(response->remaining);
}

void EmbeddedBroker::stop() {
  impl_.reset();
}

namespace {

using StoreUser =
    std::function<BrokerActor(caf::actor_system&, const BrokerContext&, const StoreActor&)>;

Result<std::unique_ptr<EmbeddedBroker::Impl>>
launch(const std::shared_ptr<EmbeddedCluster::Impl>& cluster, EmbeddedBrokerOptions options,
       const StoreUser& factory) {
  auto claim = cluster->fault ? cluster->fault : cluster->roster->claim(options.id);
  if (!claim) {
    return claim.error();
  }
  BrokerInfo broker{.id = options.id,
                    .rack = std::move(options.rack),
                    .address = options.address.empty() ? fmt::format("broker-{}", options.id)
                                                       : std::move(options.address)};
  if (Error error = check_labels(broker)) {
    return error;
  }
  if (options.unresponsive_limit && options.unresponsive_limit->count() <= 0) {
    return failure(ErrorCode::InvalidConfig,
                   "the unresponsive limit of broker {} must be above zero", options.id);
  }
  Berth berth{*std::move(claim)};
  if (!cluster->in_memory()) {
    auto server = open_listeners(*cluster, options.listen, broker);
    if (!server) {
      return server.error();
    }
    berth.server = *std::move(server);
  }

  const auto held = std::make_shared<Berth>(berth);
  HostSetup setup{.broker = std::move(broker),
                  .session_timeout = cluster->options.session_timeout,
                  .dial = cluster->dialer(),
                  .log = cluster->options.log,
                  .now = time_of_day,
                  .on_end = [held] { *held = {}; },
                  .unresponsive_limit = options.unresponsive_limit};
  // However this call ends, the id and the ports are free again by then unless the broker runs.
  auto running = std::make_unique<EmbeddedBroker::Impl>(cluster);
  const StoreActor store = cluster->spawn_store();
  // The host registers once the factory has returned, and must be within reach by then.
  const auto connect_and_spawn = [&](caf::actor_system& system, const BrokerContext& context) {
    running->host = context.host;
    const auto link = caf::actor_cast<BrokerLink>(context.host);
    if (berth.server) {
      berth.server->serve(system, link);
    } else {
      cluster->roster->enter(options.id, link);
    }
    return factory(system, context, store);
  };
  running->hosted = spawn_broker(*cluster->system, std::move(setup), store, connect_and_spawn);
  if (!running->hosted.actor) {
    return failure(ErrorCode::InvalidConfig, "the factory of broker {} gave no actor", options.id);
  }
  return running;
}

/// Binds a node's port for letters, and gives its address.
Result<std::string> open_port(const EmbeddedCluster::Impl& cluster, const NodeOptions& options,
                              std::unique_ptr<shard::Port>& port) {
  if (cluster.in_memory() || cluster.fault) {
    return fmt::format("{}memory", node_scheme);
  }
  const auto listeners = cluster.listeners_of(options.listen);
  const auto door =
      listeners ? cluster.security->door_for_shards(listeners->bound.front()) : listeners.error();
  if (!door) {
    return door.error();
  }
  const std::string& host = listeners->bound.front().host;
  auto acceptor = network::Acceptor::bind(*cluster.reactor, host, options.shard_port);
  if (!acceptor) {
    return failure(acceptor.error().code, "cannot listen for shards on {}:{}: {}", host,
                   options.shard_port, acceptor.error().message);
  }
  const std::uint16_t bound = acceptor->port();
  port = std::make_unique<shard::Port>(cluster.reactor, cluster.options.log, *std::move(acceptor),
                                       *door);
  return fmt::format("{}{:x}@{}:{}", node_scheme, fresh_seed(), listeners->advertised.front().host,
                     bound);
}

} // namespace

Result<EmbeddedBroker> EmbeddedCluster::start_broker(EmbeddedBrokerOptions options,
                                                     const BrokerFactory& factory) const {
  if (!factory) {
    return failure(ErrorCode::InvalidConfig, "broker {} has no factory for its actor", options.id);
  }
  auto running = launch(impl_, std::move(options),
                        [&](caf::actor_system& system, const BrokerContext& context,
                            const StoreActor&) { return factory(system, context); });
  if (!running) {
    return running.error();
  }
  return EmbeddedBroker(*std::move(running));
}

Result<EmbeddedBroker> EmbeddedCluster::start_node(NodeOptions options) const {
  shard::NodeSetup setup{std::move(options.shards), options.handover_timeout, {},
                         impl_->directory,          impl_->shard_dialer(),    impl_->options.log};
  if (Error error = check(setup)) {
    return error;
  }
  std::unique_ptr<shard::Port> port;
  const auto address = open_port(*impl_, options, port);
  if (!address) {
    return address.error();
  }
  const auto spawn = [&](caf::actor_system& system, const BrokerContext& context,
                         const StoreActor& store) {
    setup.store = store;
    BrokerActor actor = shard::spawn_node(system, setup, context);
    const auto node = caf::actor_cast<caf::actor>(actor);
    if (port) {
      port->serve(*address, [node](shard::Mail mail) { compat::post(node, std::move(mail)); });
    } else {
      impl_->roster->enter(context.id, node);
    }
    return actor;
  };
  auto running = launch(
      impl_, {options.id, *address, options.rack, options.listen, options.unresponsive_limit},
      spawn);
  if (!running) {
    return running.error();
  }
  (*running)->port = std::move(port);
  (*running)->time_to_leave = 2 * options.handover_timeout + embed::stop_limit;
  return EmbeddedBroker(*std::move(running));
}

} // namespace regent
