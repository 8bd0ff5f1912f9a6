// The program of README.md.
#include <regent/regent.hpp>

#include <catch2/catch.hpp>

#include <map>

struct Count {
  using Response = std::int32_t;
  std::string word;
  friend auto inspect(auto& f, Count& x) { return regent::compat::fields(f, x.word); }
};
REGENT_ROUTED_MESSAGE(Count)

namespace {

using Tally = std::map<std::string, std::int32_t>;

// One actor for each shard. Regent starts it, and moves it when its node is lost.
regent::OwnerActorWith<Count>::behavior_type counter(const std::shared_ptr<Tally>& tally) {
  return {[](const regent::Lead&) {}, [](regent::StopShard) { return regent::Done{}; },
          [tally](const Count& count) { return ++(*tally)[count.word]; }};
}

} // namespace

TEST_CASE("The README's program") {
  caf::actor_system_config config;
  caf::actor_system system(config);
  const regent::EmbeddedCluster cluster(system); // In memory, or on ZooKeeper if you name one.
  const auto controller = cluster.start_controller({.id = regent::BrokerId{100}});
  const auto counters = regent::shards("words", [](auto& actors, const regent::ShardContext&) {
    return actors.spawn(counter, std::make_shared<Tally>());
  });
  const auto node = cluster.start_node({.id = regent::BrokerId{1}, .shards = {counters}});
  CHECK_FALSE(cluster.admin().ensure_topic(regent::without_data("words", 64)));

  const regent::Router router = cluster.router("words"); // In this process, or in any other.
  CHECK(*router.call("hello", Count{"hello"}) == 1);
  CHECK(*router.call("hello", Count{"hello"}) == 2);
}
