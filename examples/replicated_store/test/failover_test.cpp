// The store's failover, on Regent's test kit: one thread, a virtual clock and no sleeping. Each
// case runs under several seeds, and so under several orders of its messages.
#include "store.hpp"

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

testkit::Options options_for(kv::Disks& disks, std::uint64_t seed) {
  testkit::Options options;
  options.controllers = 2;
  options.seed = seed;
  options.session_timeout = session_timeout;
  options.shards = {kv::store(disks)};
  return options;
}

/// One shard on nodes 1, 2 and 3, led by node 1, and two controllers.
struct Store {
  explicit Store(std::uint64_t seed) : cluster(options_for(disks, seed)) {
    cluster.create_topic("kv", {{1, 2, 3}});
  }

  /// Gives the key's value, after writing it unless `value` is empty.
  std::string access(const std::string& value = {}) {
    const auto answer = cluster.route(cluster.router("kv"), "key", kv::Access{"key", value});
    cluster.advance(1s);
    return *answer;
  }

  bool in_sync(int node) const { return std::ranges::count(cluster.isr("kv", 0), node) == 1; }

  kv::Disks disks;
  testkit::Cluster cluster;
};

void a_node_catches_up_across_a_controller_failover(Store& store) {
  store.cluster.crash(1);
  check(store.access("a") == "a", "two nodes take a write");
  store.cluster.restart(1);
  store.cluster.crash(100);
  store.cluster.advance(2s);
  check(store.in_sync(1), "node 1 is back in the ISR");
  store.cluster.crash(2);
  store.cluster.crash(3);
  check(store.access() == "a", "it has what was written while it was away");
}

void a_frozen_leader_is_fenced_when_it_resumes(Store& store) {
  check(store.access("old") == "old", "the leader takes a write");
  const regent::Router on_the_leader = store.cluster.router("kv", 1);
  store.cluster.freeze(1);
  const auto late_read = store.cluster.route(on_the_leader, "key", kv::Access{"key"});
  store.cluster.advance(session_timeout + 1s);
  check(store.access("new") == "new", "its successor takes a write");

  store.cluster.thaw(1);
  store.cluster.advance(3s);
  check(*late_read == "new", "the old leader serves no old value");
  check(store.in_sync(1), "it is back in the ISR");
}

void a_node_that_missed_a_deletion_serves_the_new_topic(Store& store) {
  check(store.access("old") == "old", "the leader takes a write");
  store.cluster.freeze(1);
  store.cluster.advance(session_timeout + 1s);
  store.cluster.call(regent::AlterPartitionReassignments{{{{"kv", {}}, testkit::ids({2, 3})}}});
  store.cluster.call(regent::DeleteTopics{{{"kv", {}}}});
  store.cluster.create_topic("kv", {{1}});
  store.cluster.thaw(1);
  store.cluster.advance(2s);
  check(store.access().empty(), "it serves the new topic, and nothing of the old");
}

void a_leader_that_restarts_unseen_takes_writes(Store& store) {
  check(store.access("a") == "a", "the leader takes a write");
  store.cluster.freeze(101);
  store.cluster.crash(100);
  store.cluster.bounce(1);
  store.cluster.thaw(101);
  check(store.access("b") == "b", "its followers take its first round");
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
  const std::array results{passes("a node catches up across a controller failover",
                                  a_node_catches_up_across_a_controller_failover),
                           passes("a frozen leader is fenced when it resumes",
                                  a_frozen_leader_is_fenced_when_it_resumes),
                           passes("a node that missed a deletion serves the new topic",
                                  a_node_that_missed_a_deletion_serves_the_new_topic),
                           passes("a leader that restarts unseen takes writes",
                                  a_leader_that_restarts_unseen_takes_writes)};
  return std::ranges::count(results, false) == 0 ? 0 : 1;
}
