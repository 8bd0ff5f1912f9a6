#include "benchmarks/events/own_brokers.hpp"

#include "messages/format.hpp"

namespace regent::bench {
namespace {

BrokerHost::behavior_type refusing_host(const std::string& cause) {
  const Error refusal{ErrorCode::OperationNotAttempted, cause};
  return {[refusal](const ProposeIsr&) { return Result<ProposeIsr::Response>(refusal); },
          [refusal](PrepareShutdown) { return Result<PrepareShutdown::Response>(refusal); }};
}

} // namespace

OwnBrokers::OwnBrokers(caf::actor_system& system, BrokerFactory factory)
    : system_(&system), factory_(std::move(factory)),
      host_(factory_ ? system.spawn(refusing_host,
                                    std::string("the benchmark makes all requests itself"))
                     : BrokerHost()) {}

bool OwnBrokers::start(BrokerId broker) {
  if (!factory_) {
    return true;
  }
  Owned actor(factory_(*system_, {broker, fmt::format("broker-{}", broker), *host_}));
  const std::scoped_lock lock(mutex_);
  return static_cast<bool>(actors_[broker] = std::move(actor));
}

void OwnBrokers::stop(BrokerId broker) {
  const std::scoped_lock lock(mutex_);
  actors_.erase(broker);
}

BrokerActor OwnBrokers::find(BrokerId broker) const {
  const std::scoped_lock lock(mutex_);
  const auto found = actors_.find(broker);
  return found != actors_.end() ? *found->second : BrokerActor();
}

} // namespace regent::bench
