#pragma once

#include "messages/znodes/codecs.hpp"
#include "tests/controller/cluster.hpp"

#include <regent/upkeep.hpp>

#include <catch2/catch.hpp>

namespace regent::test {

struct KeptCluster : TestCluster {
  explicit KeptCluster(int brokers, ConfigMap settings = {})
      : TestCluster({.brokers = brokers, .controllers = 2, .settings = std::move(settings)}) {}

  Error submit(const MovePlan& plan, MoveLimits limits = {}) {
    id = id.next();
    for (const SubmitPlan& page : submissions(plan, limits, id)) {
      if (Error error = call(page).error()) {
        return error;
      }
    }
    return {};
  }

  void start(const PlanGoal& goal, MoveLimits limits = {}) {
    REQUIRE(submit(*make_plan(describe(), goal), limits) == Error());
  }

  void steer(SteerPlan::Order order) {
    REQUIRE(call(SteerPlan{.id = progress().id, .order = order}).error() == Error());
    advance(1s);
  }

  /// Time passes, and replicas catch up.
  void work(std::chrono::seconds time = 20s) {
    for (; time > 0s; --time) {
      replicate();
      advance(1s);
    }
  }

  void fail_over() {
    const Node old = active_controller().value();
    crash(old);
    restart(old);
    advance(1s);
  }

  UpkeepState upkeep() { return *call(DescribeUpkeep{}); }
  PlanProgress progress() { return upkeep().plan.value(); }

  /// By broker, from 1.
  Ids counts(int brokers, bool of_leaders = false) {
    Ids found(brokers);
    for (const PartitionPtr& one : describe().partitions) {
      for (const BrokerId broker :
           of_leaders ? BrokerList{one->leadership.leader} : one->assignment.replicas) {
        ++found.at(broker.value() - 1);
      }
    }
    return found;
  }

  [[nodiscard]] ConfigMap config(const std::string& entity) const {
    return *znodes::decode_config(read("/config/" + entity).value_or(""));
  }

  PlanId id;
};

inline const Layout on_three{{1, 2}, {2, 3}, {3, 1}, {1, 3}, {2, 1}, {3, 2},
                             {1, 2}, {2, 3}, {3, 1}, {1, 3}, {2, 1}, {3, 2}};

} // namespace regent::test
