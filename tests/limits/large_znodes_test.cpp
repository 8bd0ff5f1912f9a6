// Clusters past the sizes that ZooKeeper and brokers take by default.
#include "messages/dispatch.hpp"
#include "testkit/world.hpp"

#include <catch2/catch.hpp>
#include <regent/testkit/catch2.hpp>

#include <numeric>

using namespace regent;
using namespace regent::testkit;

TEST_CASE("a topic whose znode is over 1 MB is moved if jute.maxbuffer allows it") {
  const bool raised = GENERATE(false, true);
  Cluster cluster({.settings = raised ? ConfigMap{{"jute.maxbuffer", "4000000"}} : ConfigMap(),
                   .keep_transcript = false});
  // Brokers that are down, with long ids, fill the znode with few partitions.
  std::string data = R"({"version":3,"topic_id":"AAAAAAAAAAAAAAAAAAAAAw","partitions":{"0":[1,2])";
  std::vector<int> absent(50);
  std::iota(absent.begin(), absent.end(), 1'000'000'000);
  for (int number = 1; data.size() < store::max_multi_bytes + 100'000; ++number) {
    data += fmt::format(R"(,"{}":[{}])", number, fmt::join(absent, ","));
  }
  world_of(cluster).ensemble().multi(
      {{store::Op::create("/brokers/topics/t", data + "}}")}, 2 * store::max_multi_bytes});
  cluster.settle();
  REQUIRE(cluster.leader("t", 0) == 1);

  const auto moved = cluster.call(AlterPartitionReassignments{{{partition("t", 0), ids({3, 2})}}});
  cluster.replicate();
  CHECK(static_cast<bool>(moved->partitions.at(0).error) == !raised);
  CHECK(cluster.replicas("t", 0) == (raised ? std::vector{3, 2} : std::vector{1, 2}));
}

TEST_CASE("metadata past a request's size comes in parts that end with a topic") {
  const auto state_of = [](const char* topic) {
    return std::make_shared<const PartitionState>(PartitionState{partition(topic, 0)});
  };
  UpdateMetadata::Partitions all{.changed = std::vector(max_metadata_entries + 1, state_of("wide")),
                                 .deleted = {state_of("gone")}};
  all.changed.push_back(state_of("last"));

  const auto parts = in_parts(std::move(all));
  REQUIRE(parts.size() == 3);
  CHECK(parts[0]->deleted.size() == 1);
  CHECK(parts[1]->changed.size() == max_metadata_entries + 1);
  CHECK(parts[2]->changed.size() == 1);
}
