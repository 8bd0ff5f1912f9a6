#include "benchmarks/kafka/plan.hpp"

#include "benchmarks/kafka/operations.hpp"

namespace regent::versus {
namespace {

constexpr int many_brokers = 200;

Operation for_all(std::string name, void (*step)(Contestant&)) {
  return {std::move(name), step, step};
}

std::vector<Operation> middle_operations() {
  return {{.name = "idle", .on_zookeeper = stand_idle, .warms = false},
          {.name = "edit", .on_zookeeper = edit_from_outside, .warms = false},
          {.name = "reconnect", .on_zookeeper = reconnect, .warms = false},
          {"failure", fail_broker, &KraftStage::fail_broker},
          {"shutdown", shut_down_broker, &KraftStage::shut_down_broker},
          for_all("one-isr", change_one_isr),
          for_all("isr", change_many_isrs),
          for_all("one-election", elect_one_leader),
          for_all("elections", elect_many_leaders),
          for_all("one-topic", create_and_delete_one_topic),
          {"listing", list_topics},
          for_all("creations", create_many_topics),
          {"reelection", reelect},
          {.name = "failover", .on_zookeeper = fail_over, .warms = false},
          {"reassign", reassign}};
}

} // namespace

Names operation_names() {
  Names names;
  std::ranges::transform(middle_operations(), std::back_inserter(names), &Operation::name);
  return names;
}

std::vector<Case> all_cases(const Layout& usual, Names wanted) {
  if (has(wanted, "one-election") || has(wanted, "elections")) {
    // It leaves the partitions that need one.
    wanted.emplace_back("failure");
  }
  const auto with = [&](const Names& extra) {
    std::vector<Operation> chosen{{"create", create_topics, &KraftStage::create_topics}};
    const Names always{"failure", "shutdown", "one-isr", "reelection"};
    std::ranges::copy_if(middle_operations(), std::back_inserter(chosen), [&](const auto& each) {
      return has(wanted, each.name) && (has(always, each.name) || has(extra, each.name));
    });
    chosen.push_back({"delete", delete_topics, &KraftStage::delete_topics});
    return chosen;
  };
  const auto times = [&](int factor) {
    return Layout{factor * usual.partitions, factor * usual.topics, usual.brokers};
  };
  const int few = std::max(usual.partitions / 100, usual.brokers);
  return {
      {.name = "standard",
       .layout = usual,
       .operations = with(
           {"isr", "one-election", "elections", "one-topic", "creations", "failover", "reassign"}),
       .is_growth = false},
      {"behind", usual, {{"create", fail_behind_creation}, {"delete", fail_behind_deletion}}},
      {"tenfold", times(10), with({})},
      {.name = "twentyfold", .layout = times(20), .operations = with({}), .runs_once = true},
      {"few-topics", {few, few, usual.brokers}, with({"edit", "one-topic", "listing"})},
      {"small-topics",
       {usual.partitions, usual.partitions, usual.brokers},
       with({"idle", "edit", "reconnect", "one-topic", "listing"})},
      {"many-brokers", {usual.partitions, usual.topics, many_brokers}, with({})},
  };
}

} // namespace regent::versus
