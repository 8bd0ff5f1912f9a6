#include "tests/network/server_world.hpp"

namespace regent::test {
namespace {

CallHandler::behavior_type fake_controller(CallHandler::pointer self,
                                           const std::shared_ptr<std::atomic<int>>& calls) {
  auto held = std::make_shared<std::vector<caf::typed_response_promise<Reply>>>();
  return {[self, calls, held](const Call& call) {
    ++*calls;
    auto promise = self->make_response_promise<Reply>();
    if (const auto* request = std::get_if<AllocateProducerIds>(&call.request)) {
      promise.deliver(Reply{AllocateProducerIds::Response{request->broker.value(), 1000}});
      for (auto& each : std::exchange(*held, {})) {
        each.deliver(Reply{ControlledShutdown::Response{}});
      }
    } else {
      held->push_back(promise);
    }
    return promise;
  }};
}

} // namespace

void ServerWorld::start(ConnectionLimits limits, RelayOptions relay, CallLimits call_limits) {
  server = *network->listen(
      {own_id, {{"A", loopback, 0}, {"B", loopback, 0}}, limits, relay, call_limits});
  controller = Owned<CallHandler>(system.spawn(fake_controller, calls));
  server->serve(system, *controller);
}

void ServerWorld::set_brokers(std::vector<BrokerInfo> brokers) const {
  server->set_members(
      std::make_shared<const Membership>(Membership{.brokers = std::move(brokers)}));
}

std::map<wire::ApiKey, wire::Versions> ServerWorld::offered() const {
  std::map<wire::ApiKey, wire::Versions> table;
  for (const auto& range : ask<wire::ApiVersionsResponse>(wire::ApiVersionsRequest{}, 3).ranges) {
    table[range.key] = {range.min, range.max};
  }
  return table;
}

} // namespace regent::test
