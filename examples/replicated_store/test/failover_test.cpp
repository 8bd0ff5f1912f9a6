// The store's failover, on Regent's test kit: one thread, a virtual clock and no sleeping. Each
// case runs under several seeds, and so under several orders of its messages.
#include "node.hpp"

#include <regent/testkit/cluster.hpp>

#include <algorithm>
#include <array>
#include <functional>
#include <iostream>

namespace {

using namespace std::chrono_literals;
namespace testkit = regent::testkit;

constexpr auto session_timeout = 6s;
constexpr std::uint64_t seeds = 20;

void check(bool holds, const std::string& claim) {
  if (!holds) {
    throw testkit::Failure("it is not so that " + claim);
  }
}

/// One shard on nodes 1, 2 and 3, led by node 1, and two controllers.
struct Store {
  explicit Store(std::uint64_t seed)
      : cluster({.controllers = 2,
                 .settings = {},
                 .broker_config = {},
                 .broker_actor = std::bind_front(&kv::Site::start_node, &site),
                 .seed = seed,
                 .session_timeout = session_timeout}) {
    cluster.create_topic(kv::topic, {{1, 2, 3}});
  }

  testkit::Pending<kv::Value> send(int node, std::optional<std::string> value = {}) {
    return cluster.ask<kv::Value>(caf::actor_cast<kv::Node>(cluster.actor(node)),
                                  kv::Access{regent::PartitionId{0}, "key", std::move(value)});
  }

  bool write(int node, const std::string& value) { return static_cast<bool>(*send(node, value)); }

  bool reads(int node, const std::string& value) {
    const kv::Value answer = *send(node);
    return answer && *answer == value;
  }

  int leader() const { return cluster.leader(kv::topic, 0); }
  bool in_sync(int node) const { return std::ranges::count(cluster.isr(kv::topic, 0), node) == 1; }

  kv::Site site;
  testkit::Cluster cluster;
};

void a_write_outlives_its_leader(Store& store) {
  check(store.write(1, "a"), "the leader takes a write");
  check(!store.write(2, "b"), "a follower refuses one");
  store.cluster.crash(1);
  check(store.leader() == 2, "node 2 leads");
  check(store.reads(2, "a"), "it has the write");
}

void a_node_catches_up_across_a_controller_failover(Store& store) {
  store.cluster.crash(1);
  check(store.write(2, "a"), "two nodes take a write");
  store.cluster.restart(1);
  store.cluster.crash(100);
  store.cluster.advance(2s);
  check(store.in_sync(1), "node 1 is back in the ISR");
  store.cluster.crash(2);
  store.cluster.crash(3);
  check(store.reads(1, "a"), "it has what was written while it was away");
}

void a_frozen_leader_is_fenced_when_it_resumes(Store& store) {
  check(store.write(1, "old"), "the leader takes a write");
  store.cluster.freeze(1);
  const auto late_read = store.send(1);
  const auto late_write = store.send(1, "stale");
  store.cluster.advance(session_timeout + 1s);
  check(store.leader() == 2, "node 2 leads");
  check(store.write(2, "new"), "it takes a write");

  // It resumes with no word from the controller, so only its followers can stop it.
  store.cluster.hold(testkit::Match<regent::LeaderAndIsr>().to(1));
  store.cluster.thaw(1);
  check(!*late_read, "the old leader serves no old value");
  check(!*late_write, "it acknowledges no write");
  check(store.reads(2, "new"), "the new leader's value stands");

  store.cluster.release();
  store.cluster.advance(2s);
  check(store.in_sync(1), "the old leader is back in the ISR");
  store.cluster.crash(2);
  store.cluster.crash(3);
  check(store.reads(1, "new"), "its stale write is gone");
}

void a_node_that_missed_a_deletion_serves_the_new_topic(Store& store) {
  check(store.write(1, "old"), "the leader takes a write");
  store.cluster.freeze(1);
  store.cluster.advance(session_timeout + 1s);
  store.cluster.call(
      regent::AlterPartitionReassignments{{{{kv::topic, {}}, testkit::ids({2, 3})}}});
  store.cluster.call(regent::DeleteTopics{{{kv::topic, {}}}});
  store.cluster.create_topic(kv::topic, {{1}});
  store.cluster.thaw(1);
  store.cluster.advance(2s);
  const kv::Value found = *store.send(1);
  check(found && !*found, "it serves the new topic, and nothing of the old");
}

void a_leader_that_restarts_unseen_takes_writes(Store& store) {
  check(store.write(1, "a") && store.write(1, "b"), "the leader takes writes");
  store.cluster.freeze(101);
  store.cluster.crash(100);
  store.cluster.bounce(1);
  store.cluster.thaw(101);
  check(store.write(store.leader(), "c"), "its followers take its first round");
}

bool passes(const std::string& name, void (*test)(Store&)) {
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    try {
      Store store(seed);
      test(store);
    } catch (const std::exception& failure) {
      std::cout << "FAILED " << name << ", seed " << seed << ": " << failure.what() << '\n';
      return false;
    }
  }
  std::cout << "passed " << name << '\n';
  return true;
}

} // namespace

int main() {
  const std::array results{passes("a write outlives its leader", a_write_outlives_its_leader),
                           passes("a node catches up across a controller failover",
                                  a_node_catches_up_across_a_controller_failover),
                           passes("a frozen leader is fenced when it resumes",
                                  a_frozen_leader_is_fenced_when_it_resumes),
                           passes("a node that missed a deletion serves the new topic",
                                  a_node_that_missed_a_deletion_serves_the_new_topic),
                           passes("a leader that restarts unseen takes writes",
                                  a_leader_that_restarts_unseen_takes_writes)};
  return std::ranges::count(results, false) == 0 ? 0 : 1;
}
