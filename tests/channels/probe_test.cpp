#include "actors/channels/probe_actor.hpp"

#include "testkit/scheduler.hpp"

#include <catch2/catch.hpp>

namespace regent::test {
namespace {

using ConfigPromise = caf::typed_response_promise<BrokerConfig>;

/// With `held`, it keeps its promise there and never answers.
BrokerLink::behavior_type describing_link(BrokerLink::pointer self,
                                          std::vector<ConfigPromise>* held) {
  return {[](const Delivery&) { return ControlResponse{}; },
          [self, held](const DescribeBroker&) {
            auto promise = self->make_response_promise<ConfigPromise>();
            if (held != nullptr) {
              held->push_back(promise);
            } else {
              promise.deliver(BrokerConfig{{{"authorizer.class.name", "some.Authorizer"}}});
            }
            return promise;
          }};
}

EventSink::behavior_type keep_config(EventSink::pointer /*self*/,
                                     std::optional<ConfigMap>* config) {
  return {
      [config](const Event& event) { *config = event.body.get_if<event::BrokerProbed>()->config; }};
}

} // namespace

TEST_CASE("a probe whose link dies during its request asks again on another") {
  testkit::Scheduler scheduler;
  const auto settle = [&] {
    while (scheduler.ready() > 0) {
      scheduler.run(0);
    }
  };
  std::vector<ConfigPromise> held;
  std::vector<BrokerLink> links;
  std::optional<ConfigMap> config;
  const auto open = [&](caf::actor_system& system, const BrokerInfo&) {
    links.push_back(system.spawn(describing_link, links.empty() ? &held : nullptr));
    return links.back();
  };
  const ProbeActor probe = spawn_probe(scheduler.system(), {.patience = std::chrono::seconds(1)},
                                       open, scheduler.system().spawn(keep_config, &config));
  settle();
  CHECK(held.size() == 1);
  caf::anon_send_exit(links.at(0), caf::exit_reason::kill);
  settle();
  scheduler.set_time(std::chrono::milliseconds(500));
  settle();
  CHECK(config.value_or(ConfigMap()).contains("authorizer.class.name"));
  scheduler.kill_all();
}

} // namespace regent::test
