// Two controllers with the module, in memory or on the ZooKeeper that the argument names. Broker 1
// fails twice, the active controller stops, and the other still keeps leaders off that broker.
#include "quarantine.hpp"

#include <regent/regent.hpp>

#include <iostream>

namespace {

using regent::BrokerId;

template <class T>
T value_of(regent::Result<T> result) {
  return result ? *std::move(result) : throw std::runtime_error(to_string(result.error()));
}

regent::BrokerActor::behavior_type acknowledge(BrokerId /*id*/) {
  return {[](const regent::LeaderAndIsr&) { return regent::ControlResponse{}; },
          [](const regent::UpdateMetadata&) { return regent::ControlResponse{}; },
          [](const regent::StopReplica&) { return regent::ControlResponse{}; },
          [](const regent::RegistrationChange&) {}};
}

regent::BrokerActor idle_broker(caf::actor_system& system, const regent::BrokerContext& context) {
  return system.spawn(acknowledge, context.id);
}

void await_brokers(const regent::Admin& admin, std::size_t count) {
  for (auto state = value_of(admin.describe()); state.members->brokers.size() != count;) {
    apply(value_of(admin.call(regent::AwaitUpdate{state.cursor})), state);
  }
}

bool run(const regent::EmbeddedCluster& cluster) {
  const regent::Admin admin = cluster.admin();
  const std::vector modules{regent::make_module<quarantine::Quarantine>("quarantine")};
  auto first = value_of(cluster.start_controller({.id = BrokerId{100}, .modules = modules}));
  const auto sound = value_of(cluster.start_broker({.id = BrokerId{2}}, idle_broker));
  for (int failures = 0; failures < 2; ++failures) {
    auto flapping = value_of(cluster.start_broker({.id = BrokerId{1}}, idle_broker));
    await_brokers(admin, 2);
    flapping.stop();
    await_brokers(admin, 1);
  }
  const auto second = value_of(cluster.start_controller({.id = BrokerId{101}, .modules = modules}));
  const auto back = value_of(cluster.start_broker({.id = BrokerId{1}}, idle_broker));
  await_brokers(admin, 2);
  first.stop();
  await_brokers(admin, 2);

  const regent::NewTopic::Placement on_both{regent::PartitionId{0}, {BrokerId{1}, BrokerId{2}}};
  value_of(admin.call(regent::EnsureTopic{{.name = "jobs", .placements = {on_both}}}));
  const regent::Explanation why = value_of(admin.why("jobs"));
  const int failures = value_of(admin.call(quarantine::Release{BrokerId{1}}));
  std::cout << "jobs-0: " << why.changes.at(0).cause << "\nbroker 1 had " << failures << " marks\n";
  return why.partitions.at(0)->leadership.leader == BrokerId{2} && failures == 2;
}

} // namespace

int main(int argc, char** argv) try {
  caf::actor_system_config config;
  caf::actor_system system(config);
  return run(regent::EmbeddedCluster(system, {.zookeeper = argc > 1 ? argv[1] : ""})) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "custom_controller: " << error.what() << '\n';
  return 1;
}
