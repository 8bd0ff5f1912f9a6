#include "actors/modules/topics/placement.hpp"

#include "messages/broker_list.hpp"
#include "tests/rules/brokers.hpp"

#include <catch2/catch.hpp>

#include <random>

namespace regent::test {
namespace {

/// How a topic lies on brokers.
struct Spread {
  Spread(std::string_view layout, const std::vector<BrokerList>& partitions) : racks(layout) {
    for (const auto& replicas : partitions) {
      std::set<char> used;
      for (const auto id : replicas) {
        ++held.at(id.value() - 1);
        used.insert(racks[id.value() - 1]);
      }
      ++led.at(replicas[0].value() - 1);
      if (replicas.size() > 1) {
        ++second.at(replicas[1].value() - 1);
      }
      const auto most = std::min(replicas.size(), std::set(racks.begin(), racks.end()).size());
      well_apart = well_apart && !has_repeats(replicas) && used.size() == most;
    }
  }

  /// Between the busiest broker and the idlest, of one rack or of all.
  [[nodiscard]] int gap(const std::vector<int>& counts, char rack = 0) const {
    std::set<int> seen;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      if (rack == 0 || racks[i] == rack) {
        seen.insert(counts[i]);
      }
    }
    return *seen.rbegin() - *seen.begin();
  }

  std::string_view racks;
  std::vector<int> held = std::vector<int>(racks.size());
  std::vector<int> led = held;
  std::vector<int> second = held;
  bool well_apart = true;
};

} // namespace

TEST_CASE("on racks of one size, replicas, leaders and second replicas come out even") {
  const std::string racks =
      GENERATE("-", "--", "---", "-----", "-------", "abc", "aabb", "aabbcc", "abcabcabc");
  std::mt19937 random(static_cast<unsigned>(racks.size()));
  for (int round = 0; round < 40; ++round) {
    const auto count = static_cast<int>(1 + (random() % 60));
    const auto width = static_cast<int>(1 + (random() % std::min<std::size_t>(racks.size(), 4)));
    const auto rotation = static_cast<std::uint32_t>(random());
    CAPTURE(racks, count, width, rotation);
    const auto placed = *place_replicas(brokers_on(racks), count, width, rotation);
    REQUIRE(std::ranges::count(placed, width, &BrokerList::size) == count);
    const Spread spread(racks, placed);
    REQUIRE(spread.well_apart);
    REQUIRE(spread.gap(spread.led) <= 1);
    REQUIRE(spread.gap(spread.held) <= 1);
    // With two replicas, the second's count is the difference of the other two.
    REQUIRE(spread.gap(spread.second) <= (width == 2 ? 2 : 1));
  }
}

TEST_CASE("on racks of different sizes, racks come first and each rack's brokers share alike") {
  const std::string racks = GENERATE("aab", "aaaab", "aaabbc", "aaaabc", "aaabbccd");
  std::mt19937 random(static_cast<unsigned>(racks.size()));
  for (int round = 0; round < 40; ++round) {
    const auto count = static_cast<int>(1 + (random() % 60));
    const auto width = static_cast<int>(1 + (random() % 3));
    const auto rotation = static_cast<std::uint32_t>(random());
    CAPTURE(racks, count, width, rotation);
    const Spread spread(racks, *place_replicas(brokers_on(racks), count, width, rotation));
    REQUIRE(spread.well_apart);
    REQUIRE(spread.gap(spread.led) <= 1);
    for (const char rack : racks) {
      REQUIRE(spread.gap(spread.held, rack) <= 1);
    }
  }
}

TEST_CASE("a failed broker's leaderships pass to all the others") {
  const int width = GENERATE(2, 3);
  std::map<std::pair<BrokerId, BrokerId>, int> successions;
  const auto placed = *place_replicas(brokers_on("------"), 300, width, 7);
  for (const auto& replicas : placed) {
    ++successions[{replicas[0], replicas[1]}];
  }
  CHECK(successions.size() == 30);
  for (const auto& [pair, count] : successions) {
    CHECK(std::abs(count - 10) <= 2);
  }
}

TEST_CASE("each next partition takes the next rotation") {
  const auto brokers = brokers_on("aabbc");
  const auto placed = *place_replicas(brokers, 12, 2, 3);
  for (std::uint32_t i = 0; i < 12; ++i) {
    CHECK(placed[i][0] == place_replicas(brokers, 1, 2, 3 + i)->at(0)[0]);
    CHECK(rotation_of(brokers, placed[i][0]) == (3 + i) % 5);
  }
}

TEST_CASE("a placement that cannot be made is refused") {
  CHECK(place_replicas(brokers_on("--"), 0, 1, 0).error().code == ErrorCode::InvalidPartitions);
  CHECK(place_replicas(brokers_on("--"), 1, 0, 0).error().code ==
        ErrorCode::InvalidReplicationFactor);
  CHECK(place_replicas({}, 1, 1, 0).error().code == ErrorCode::InvalidReplicationFactor);
  CHECK_THAT(place_replicas(brokers_on("a-"), 1, 1, 0).error().message,
             Catch::Contains("broker.rack"));
}

TEST_CASE("an auto-created offsets topic is even once the controller is replaced") {
  const std::string racks = GENERATE("---", "-----", "abc", "aabb", "aabbcc");
  const int width = GENERATE(1, 2, 3);
  const BrokerId controller(static_cast<int>(racks.size()) + 1);
  for (std::uint32_t rotation = 0; rotation < 20; ++rotation) {
    CAPTURE(racks, width, rotation);
    std::map<PartitionId, BrokerList> topic;
    auto placed = *place_replicas(brokers_on(racks + racks[0]), 50, width, rotation);
    for (std::size_t i = 0; i < placed.size(); ++i) {
      topic.emplace(static_cast<int>(i), placed[i]);
    }
    for (const auto& [id, replicas] : replace_replicas(brokers_on(racks), topic, {controller})) {
      REQUIRE(contains(topic[id], controller));
      REQUIRE(replicas.size() == topic[id].size());
      REQUIRE(is_subset(without(topic[id], {controller}), replicas));
      placed[id.value()] = replicas;
    }
    const Spread spread(racks, placed);
    REQUIRE(spread.well_apart);
    REQUIRE(spread.gap(spread.held) <= 1);
    REQUIRE(spread.gap(spread.led) <= 1);
  }
}

TEST_CASE("a replacement keeps brokers that are down, and needs a broker to spare") {
  const auto replaced = replace_replicas(brokers_on("--"),
                                         {{PartitionId(0), list_of({7, 100, 1})},
                                          {PartitionId(1), list_of({1, 2, 100})},
                                          {PartitionId(2), list_of({1, 2})}},
                                         {BrokerId(100)});
  CHECK(replaced == std::map<PartitionId, BrokerList>{{PartitionId(0), list_of({7, 2, 1})}});
  CHECK(replace_replicas({}, {{PartitionId(0), list_of({100})}}, {BrokerId(100)}).empty());
}

} // namespace regent::test
