// A controller is lost by stopping its process and removing /controller, so that no session timeout
// is measured. The brokers forget all they know, so that the next controller must tell them again.
#include "benchmarks/kafka/figures.hpp"
#include "benchmarks/kafka/operations.hpp"
#include "messages/znodes/paths.hpp"

namespace regent::versus {
namespace {

constexpr BrokerId second_controller{999};
constexpr BrokerId lost_before_failover{5};

double time_election(const Stage& stage, const std::function<void()>& trigger) {
  const auto before = stage.states();
  for (const BrokerId broker : stage.cluster.brokers().running()) {
    stage.cluster.brokers().wipe(broker);
  }
  return stage.time(trigger, stage.all_partitions([&](int index, const PartitionState& state) {
    const Leadership& was = before[index]->leadership;
    return state.leadership.leader == was.leader && state.leadership.isr == was.isr;
  }));
}

/// The standby becomes the controller, and the controller the standby.
double swap_roles(const Stage& stage, std::unique_ptr<test::ControllerProcess>& standby) {
  const double seconds = time_election(stage, [&] {
    standby->process().resume();
    standby = stage.cluster.replace_controller(std::move(standby));
    standby->process().freeze();
    stage.cluster.force_election();
  });
  standby->process().resume();
  stage.await_quiet(*standby);
  return seconds;
}

} // namespace

void reelect(const Stage& stage) {
  stage.record({figures::reelection},
               time_election(stage, [&] { stage.cluster.force_election(); }));
}

void fail_over(const Stage& stage) {
  test::RecordedCluster& cluster = stage.cluster;
  std::unique_ptr<test::ControllerProcess> standby;
  const double cold = time_election(stage, [&] {
    cluster.controller().process().freeze();
    standby = cluster.replace_controller(cluster.launch(second_controller));
    cluster.force_election();
  });
  standby->process().resume();
  stage.await_quiet(*standby);

  // From here on the first process is the one measured, as it has been warmed up.
  const double warm = swap_roles(stage, standby);
  stage.record({figures::warm_standby}, warm);
  // Kafka's controller keeps nothing between terms, so each of its starts is a cold one. That of a
  // new JVM would be unfair to it, as a cluster has its brokers running.
  stage.record({figures::cold_start}, cluster.kind() == test::ControllerKind::Kafka ? warm : cold);
  std::ignore = swap_roles(stage, standby);

  // Frozen, so that it cannot catch up while the failure's outcome is being checked.
  standby->process().freeze();
  std::ignore = lose_broker(stage, lost_before_failover);
  stage.record({"Failover just after a broker failure"}, swap_roles(stage, standby));
  cluster.brokers().start(lost_before_failover);
  cluster.settle();

  standby.reset();
  if (cluster.znodes().exists(paths::broker(second_controller))) {
    cluster.znodes().remove(paths::broker(second_controller));
  }
  cluster.settle();
}

} // namespace regent::versus
