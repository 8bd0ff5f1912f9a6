#include "runtime/embed/cluster.hpp"

#include "messages/config_values.hpp"
#include "messages/settings.hpp"
#include "messages/thrown_by.hpp"
#include "runtime/network/tcp_link.hpp"
#include "runtime/shards/courier.hpp"
#include "runtime/shards/lines.hpp"
#include "runtime/shards/tcp_lines.hpp"
#include "runtime/store/memory_store.hpp"
#include "runtime/store/zookeeper_store.hpp"

namespace regent {
namespace {

/// Hands each line to the user's logger, whose level decides. That one reports a fault to its error
/// handler, but lets out what is no std::exception, and whatever the handler throws.
class ShieldedLogger : public spdlog::logger {
public:
  explicit ShieldedLogger(std::shared_ptr<spdlog::logger> theirs)
      : logger("regent"), theirs_(std::move(theirs)) {
    set_level(theirs_ ? spdlog::level::trace : spdlog::level::off);
  }

protected:
  void sink_it_(const spdlog::details::log_msg& line) override {
    std::ignore = thrown_by([&] { theirs_->log(line.source, line.level, line.payload); });
  }

private:
  std::shared_ptr<spdlog::logger> theirs_;
};

Error check_cluster_options(const ClusterOptions& options) {
  if (options.session_timeout.count() <= 0 || options.session_timeout > std::chrono::days{1}) {
    return failure(ErrorCode::InvalidConfig,
                   "the session timeout is {} ms; it must be above zero and at most a day",
                   options.session_timeout.count());
  }
  for (const auto& [key, value] : options.security) {
    if (!security::is_key(key) && key != "inter.broker.listener.name") {
      return failure(ErrorCode::InvalidConfig,
                     "unknown security setting \"{}\"; the nearest known one is {}", key,
                     config::nearest(key, security::keys()));
    }
    if (Error error = check_setting(key, value)) {
      return error;
    }
  }
  if (options.zookeeper.empty()) {
    return {};
  }
  const auto address = parse_zookeeper_address(options.zookeeper);
  return address ? Error{} : address.error();
}

/// Stores alone are enough for mutual TLS throughout. A map of protocols brings Kafka's defaults.
Result<security::SecurityPtr> load_cluster_security(ClusterOptions& options) {
  ConfigMap& config = options.security;
  const bool is_mutual = !config.contains(security::protocol_map_key) &&
                         std::ranges::any_of(config, [](const auto& entry) {
                           return !entry.first.starts_with("zookeeper.") &&
                                  entry.first.find("ssl.") != std::string::npos;
                         });
  if (is_mutual) {
    config.emplace("ssl.client.auth", "required");
  }
  const auto loaded = security::Security::load(config, options.log, is_mutual ? "SSL" : "");
  return loaded ? Result(security::SecurityPtr(*loaded)) : loaded.error();
}

Error not_reachable(const znodes::Controller& controller, std::string_view why) {
  return failure(ErrorCode::NotController, "controller {} {}", controller.id, why);
}

} // namespace

EmbeddedCluster::Impl::Impl(caf::actor_system& actors, ClusterOptions given)
    : system(&actors), options(std::move(given)), fault(check_cluster_options(options)) {
  options.log = std::make_shared<ShieldedLogger>(std::move(options.log));
  if (in_memory()) {
    ensemble = std::make_shared<MemoryEnsemble>();
  } else {
    reactor = std::make_shared<network::Reactor>([log = options.log](std::string_view what) {
      log->error("A task on the network thread failed: {}", what);
    });
    const auto loaded = fault ? fault : load_cluster_security(options);
    fault = loaded ? Error{} : loaded.error();
    security = loaded ? *loaded : nullptr;
  }
}

Result<Listeners> EmbeddedCluster::Impl::listeners_of(const ListenOptions& listen) const {
  auto listeners = resolve_listeners(listen.listeners, listen.advertised, PortZero::MeansAnyFree);
  if (!listeners) {
    return listeners;
  }
  Listeners secured{security->with_protocols(listeners->bound),
                    security->with_protocols(listeners->advertised)};
  const auto asks_for_login = [](const auto& entry) {
    return entry.first.find("sasl.") != std::string::npos;
  };
  if (std::ranges::any_of(options.security, asks_for_login) &&
      std::ranges::none_of(secured.bound, security::uses_sasl)) {
    return Error{ErrorCode::InvalidConfig,
                 "there are SASL settings, and no listener asks for a login; give one SASL_SSL in "
                 "listener.security.protocol.map"};
  }
  return secured;
}

void EmbeddedCluster::Impl::follow_rights(const std::vector<Endpoint>& listeners) {
  if (security->needs_rights(listeners)) {
    std::call_once(rights_followed, [this] {
      rights =
          std::make_unique<store::RightsFollower>(*parse_zookeeper_address(options.zookeeper),
                                                  options.session_timeout, options.log, security);
    });
  }
}

EmbeddedCluster::Impl::~Impl() {
  courier = {};
  admin = {};
  if (reactor) {
    reactor->stop();
  }
}

StoreActor EmbeddedCluster::Impl::spawn_store() const {
  return in_memory() ? spawn_memory_store(*system, ensemble)
                     : spawn_zookeeper_store(*system, {.address = options.zookeeper,
                                                       .session_timeout = options.session_timeout,
                                                       .logger = options.log,
                                                       .access = security->zookeeper()});
}

ControllerDialer EmbeddedCluster::Impl::dialer() const {
  if (in_memory()) {
    return [roster = roster](caf::actor_system&,
                             const znodes::Controller& controller) -> Result<CallHandler> {
      if (auto handler = roster->find<CallHandler>(controller.id)) {
        return handler;
      }
      return not_reachable(controller, "is not running");
    };
  }
  return [reactor = reactor,
          security = security](caf::actor_system& actors,
                               const znodes::Controller& controller) -> Result<CallHandler> {
    if (controller.endpoints.empty()) {
      return not_reachable(controller, "is not a Regent with a listener");
    }
    return network::tcp_call_link(actors, reactor,
                                  {.controller_id = controller.id, .security = security},
                                  {.id = controller.id, .endpoints = controller.endpoints});
  };
}

shard::Dialer EmbeddedCluster::Impl::shard_dialer() const {
  if (!in_memory()) {
    return shard::tcp_dialer(reactor, security);
  }
  return [roster = roster](const BrokerInfo& broker, shard::Caller caller) -> shard::Line {
    const caf::actor_addr node = roster->find<caf::actor>(broker.id).address();
    return [node, caller = std::move(caller)](shard::Letters letters) {
      if (const auto actor = caf::actor_cast<caf::actor>(node)) {
        compat::post(actor, shard::Mail{std::move(letters), caller.on_letters});
      } else {
        caller.on_break("it is not running");
      }
    };
  };
}

EmbeddedCluster::EmbeddedCluster(caf::actor_system& system, ClusterOptions options)
    : impl_(std::make_shared<Impl>(system, std::move(options))) {}

Admin EmbeddedCluster::admin() const {
  Impl& cluster = *impl_;
  std::call_once(cluster.admin_spawned, [&] {
    caf::actor_system& system = *cluster.system;
    cluster.admin = Owned(spawn_admin(
        system, cluster.fault ? Result<ControllerClient>(cluster.fault)
                              : spawn_controller_client(
                                    system, {cluster.spawn_store(), true, cluster.dialer()})));
  });
  return {*cluster.admin, *cluster.admin, impl_};
}

Router EmbeddedCluster::router(std::string topic, RouterOptions options) const {
  Impl& cluster = *impl_;
  std::call_once(cluster.courier_spawned, [&] {
    cluster.courier =
        Owned(shard::spawn_courier(*cluster.system, cluster.shard_dialer(), admin().actor()));
  });
  return shard::Sender::router(*cluster.courier, *cluster.directory, std::move(topic), options,
                               impl_);
}

} // namespace regent
