// A tour of a cluster in one process. What it shows is read from the brokers, and checked.
#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "tools/cli/command.hpp"

#include <regent/testkit/cluster.hpp>

#include <cstdio>

namespace regent::cli {
namespace {

using testkit::BrokerView;
using testkit::Failure;
using testkit::Node;

constexpr const char* demo_topic = "orders";
constexpr int demo_brokers = 5;
constexpr int demo_partitions = 5;
constexpr int demo_replicas = 3;

class Demo {
public:
  void play() {
    fmt::print(
        "Five model brokers and two controllers, in this process, on the in-memory store.\n");

    const auto created =
        cluster_.call(CreateTopics{{{demo_topic, demo_partitions, demo_replicas}}});
    if (const Error& error = created->topics.front().error) {
      throw Failure(error.message);
    }
    show(fmt::format("Create the topic \"{}\"", demo_topic));

    const Node victim = shown_.front().leadership.leader;
    cluster_.crash(victim);
    show(fmt::format("Kill broker {}", victim.id()));

    const Node controller = cluster_.active_controller().value();
    cluster_.crash(controller);
    show(fmt::format("Kill controller {}", controller.id()));

    cluster_.restart(victim);
    cluster_.replicate();
    const auto elected = cluster_.call(ElectLeaders{});
    if (const Error error = elected.error()) {
      throw Failure(error.message);
    }
    show(fmt::format("Restart broker {}, let it catch up, and elect the preferred leaders",
                     victim.id()));

    fmt::print("\nAfter each step all live brokers agreed, and every partition had a live leader\n"
               "that held all {} of its acknowledged records.\n",
               steps_);
  }

private:
  void show(const std::string& title) {
    for (int number = 0; number < demo_partitions; ++number) {
      cluster_.produce(demo_topic, number);
    }
    cluster_.replicate();
    ++steps_;

    const BrokerView view = agreed_view();
    fmt::print("\n{}. {}\n   controller {} (epoch {}), live brokers {}\n\n", steps_, title,
               view.controller.value().id(), view.controller_epoch,
               fmt::join(view.live_brokers, " "));
    fmt::print("   {:<11}{:<10}{:<8}{:<7}{}\n", "partition", "replicas", "leader", "epoch", "ISR");
    std::vector<PartitionState> states;
    for (const auto& [id, state] : view.metadata) {
      check(state);
      print_row(state);
      states.push_back(state);
    }
    shown_ = std::move(states);
  }

  void print_row(const PartitionState& state) const {
    const auto spaced = [](const BrokerList& list) {
      return fmt::format("{}", fmt::join(list, " "));
    };
    const Leadership& now = state.leadership;
    const BrokerId before =
        shown_.empty() ? now.leader : shown_.at(state.id.partition.value()).leadership.leader;
    std::string last = spaced(now.isr);
    if (before != now.leader) {
      last = fmt::format("{:<8}<- was led by {}", last, before);
    }
    fmt::print("   {:<11}{:<10}{:<8}{:<7}{}\n", state.id, spaced(state.assignment.replicas),
               now.leader, now.leader_epoch, last);
  }

  [[nodiscard]] BrokerView agreed_view() const {
    std::vector<int> live;
    for (int id = 1; id <= demo_brokers; ++id) {
      if (cluster_.running(id)) {
        live.push_back(id);
      }
    }
    BrokerView first = cluster_.broker(live.front());
    for (const int id : live) {
      const BrokerView view = cluster_.broker(id);
      if (view.live_brokers != live || !view.controller || !cluster_.running(*view.controller) ||
          view.metadata.size() != demo_partitions || view.metadata != first.metadata) {
        throw Failure(fmt::format("broker {} has a wrong picture of the cluster", id));
      }
    }
    return first;
  }

  void check(const PartitionState& state) const {
    const BrokerId leader = state.leadership.leader;
    const BrokerList live =
        only(state.assignment.replicas, [&](BrokerId id) { return cluster_.running(id); });
    if (!contains(live, leader) || !std::ranges::is_permutation(live, state.leadership.isr)) {
      throw Failure(fmt::format("the brokers were told {}", testkit::to_string(state)));
    }
    const BrokerView::Replica replica = cluster_.broker(leader).replicas[state.id];
    if (replica.role != BrokerView::Replica::Role::Leader || replica.high_watermark != steps_) {
      throw Failure(
          fmt::format("broker {} does not lead {} with all its records", leader, state.id));
    }
  }

  testkit::Cluster cluster_{{.brokers = demo_brokers, .controllers = 2}};
  std::size_t steps_ = 0;
  std::vector<PartitionState> shown_;
};

int run_demo() {
  try {
    Demo().play();
    return exit_ok;
  } catch (const Failure& failure) {
    fmt::print(stderr, "regent demo: the outcome is wrong: {}\n", failure.what());
    return exit_failed;
  }
}

const Command demo_command({.name = "demo",
                            .summary = "Show a failover in one process, with no Java or ZooKeeper",
                            .example = "regent demo",
                            .declare = [](Flags&) -> Action { return run_demo; }});

} // namespace
} // namespace regent::cli
