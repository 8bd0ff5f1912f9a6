#include "actors/controller/rules/preflight.hpp"
#include "actors/controller_actor.hpp"
#include "messages/config_values.hpp"
#include "messages/thrown_by.hpp"
#include "runtime/embed/blocking.hpp"
#include "runtime/embed/broker_host.hpp"
#include "runtime/embed/cluster.hpp"
#include "runtime/metrics/controller_stats.hpp"
#include "runtime/network/gate.hpp"
#include "runtime/node.hpp"
#include "runtime/surroundings.hpp"

namespace regent {
namespace {

/// Passes a controller's role on, and remembers it for other threads.
class RoleBoard {
public:
  explicit RoleBoard(std::function<void(const RoleChange&)> tell) : tell_(std::move(tell)) {}

  /// Nothing follows Stopped, so the callback is never called once stop() has returned.
  void post(const RoleChange& change) {
    const std::scoped_lock telling(telling_);
    if (latest().role == Role::Stopped) {
      return;
    }
    {
      const std::scoped_lock lock(mutex_);
      latest_ = change;
    }
    stats->role_changed(change);
    if (tell_) {
      tell_(change);
    }
  }

  [[nodiscard]] RoleChange latest() const {
    const std::scoped_lock lock(mutex_);
    return latest_;
  }

  const std::shared_ptr<monitor::ControllerStats> stats =
      std::make_shared<monitor::ControllerStats>();

private:
  std::function<void(const RoleChange&)> tell_;
  std::mutex telling_;
  mutable std::mutex mutex_;
  RoleChange latest_;
};

Result<ControllerActor> start_in_memory(const EmbeddedCluster::Impl& cluster,
                                        const EmbeddedControllerOptions& options,
                                        InstrumentsPtr instruments) {
  ControllerSetup setup{.id = options.id,
                        .settings = options.settings,
                        .log = cluster.options.log,
                        .seed = fresh_seed(),
                        .now = time_of_day,
                        .on_role_change = options.on_role_change,
                        .instruments = std::move(instruments),
                        .modules = options.modules};
  if (Error error = check_self(setup)) {
    return error;
  }
  const auto links = [roster = cluster.roster](caf::actor_system& system,
                                               const BrokerInfo& broker) {
    return spawn_local_link(system, roster->find<BrokerLink>(broker.id));
  };
  auto controller =
      spawn_controller(*cluster.system, std::move(setup), cluster.spawn_store(), links);
  cluster.roster->enter(options.id, network::spawn_gate(*cluster.system, CallHandler(controller)));
  return controller;
}

Result<Node> start_on_zookeeper(const EmbeddedCluster::Impl& cluster,
                                EmbeddedControllerOptions options, InstrumentsPtr instruments) {
  auto listeners = cluster.listeners_of(options.listen);
  if (!listeners) {
    return listeners.error();
  }
  for (const auto& [key, value] : options.settings) {
    // Earlier releases took zookeeper.set.acl=false here.
    if (security::is_key(key) && config::parse_bool(value) != false) {
      return failure(ErrorCode::InvalidConfig, "{} belongs in ClusterOptions::security", key);
    }
  }
  for (const auto& [key, value] : cluster.options.security) {
    options.settings[key] = value;
  }
  std::string& protocols = options.settings[security::protocol_map_key];
  for (const Endpoint& each : listeners->bound) {
    protocols += fmt::format(",{}:{}", each.listener, each.security_protocol);
  }
  options.settings.try_emplace("zookeeper.session.timeout.ms",
                               std::to_string(cluster.options.session_timeout.count()));
  return Node::start(*cluster.system, {.zookeeper = cluster.options.zookeeper,
                                       .id = options.id,
                                       .listeners = *std::move(listeners),
                                       .take_over = options.take_over,
                                       .settings = std::move(options.settings),
                                       .log = cluster.options.log,
                                       .on_role_change = std::move(options.on_role_change),
                                       .instruments = std::move(instruments),
                                       .modules = std::move(options.modules)});
}

} // namespace

struct EmbeddedController::Impl {
  Impl() = default;
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() { stop(); }

  void stop() {
    if (node) {
      node->stop(embed::stop_limit);
      node.reset();
    } else if (local) {
      compat::post(*local, Stop{});
      embed::wait_for_end(*local, embed::stop_limit);
      local = {};
    } else {
      return;
    }
    claim.reset();
    if (const auto thrown =
            thrown_by([&] { board->post({Role::Stopped, board->latest().epoch}); })) {
      cluster->options.log->error("on_role_change threw: {}", *thrown);
    }
  }

  std::shared_ptr<EmbeddedCluster::Impl> cluster;
  embed::Roster::Claim claim;
  std::shared_ptr<RoleBoard> board;
  /// One or the other, until it is stopped.
  std::optional<Node> node;
  Owned<ControllerActor> local;
};

EmbeddedController::EmbeddedController(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
EmbeddedController::EmbeddedController(EmbeddedController&& other) noexcept = default;
EmbeddedController& EmbeddedController::operator=(EmbeddedController&& other) noexcept = default;
EmbeddedController::~EmbeddedController() = default;

RoleChange EmbeddedController::role() const {
  return impl_ ? impl_->board->latest() : RoleChange{Role::Stopped};
}

Metrics EmbeddedController::metrics() const {
  return impl_ ? impl_->board->stats->metrics() : Metrics();
}

void EmbeddedController::stop() {
  if (impl_) {
    impl_->stop();
  }
}

Result<EmbeddedController>
EmbeddedCluster::start_controller(EmbeddedControllerOptions options) const {
  auto claim = impl_->fault ? impl_->fault : impl_->roster->claim(options.id);
  if (!claim) {
    return claim.error();
  }
  auto running = std::make_unique<EmbeddedController::Impl>();
  running->cluster = impl_;
  running->claim = *std::move(claim);
  running->board = std::make_shared<RoleBoard>(std::move(options.on_role_change));
  options.on_role_change = std::bind_front(&RoleBoard::post, running->board);

  if (impl_->in_memory()) {
    const auto controller = start_in_memory(*impl_, options, running->board->stats);
    if (!controller) {
      return controller.error();
    }
    running->local = Owned(*controller);
  } else {
    auto node = start_on_zookeeper(*impl_, std::move(options), running->board->stats);
    if (!node) {
      return node.error();
    }
    running->node.emplace(*std::move(node));
  }
  return EmbeddedController(std::move(running));
}

} // namespace regent
