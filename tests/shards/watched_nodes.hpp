// Nodes 1 to 3 with witnesses for every topic, and what those have been told.
#pragma once

#include "messages/format.hpp"
#include "tests/shards/witness.hpp"

#include <catch2/catch.hpp>
#include <regent/testkit/catch2.hpp>

namespace regent::test {

using namespace std::chrono_literals;
using Story = std::vector<std::string>;

struct WatchedNodes {
  explicit WatchedNodes(testkit::Options options = {.controllers = 2})
      : cluster(with_witnesses(std::move(options))) {}

  testkit::Options with_witnesses(testkit::Options options) {
    testimony.on_lead = [this](const ShardContext& place, const Token& token) {
      tokens.push_back(token);
      testimony.on_other(place, "lead");
    };
    testimony.on_end = [this](const ShardContext& place, const Token&) {
      testimony.on_other(place, "end");
    };
    testimony.on_other = [this](const ShardContext& place, const std::string& what) {
      told.push_back(fmt::format("{} {}", place.node, what));
    };
    testimony.stop_time = [this](const ShardContext&) { return stop_time; };
    options.shards.push_back(witnesses("t*", testimony));
    return options;
  }

  /// The topic "t", of one shard on node 1.
  void create_without_data() {
    NewTopic topic = without_data("t", 1);
    topic.partitions = topic.replication_factor = std::nullopt;
    topic.placements = {{PartitionId(0), {BrokerId(1)}}};
    REQUIRE_FALSE(cluster.call(CreateTopics{{topic}})->topics.at(0).error);
  }

  Error move_to(std::initializer_list<int> nodes) {
    const auto answer =
        cluster.call(AlterPartitionReassignments{{{{"t", {}}, testkit::ids(nodes)}}});
    return answer.ready() ? answer->partitions.at(0).error : Error();
  }

  /// Since the last call. Without `all`, only who began and ended to lead.
  Story story(bool all = false) {
    Story lines = std::exchange(told, {});
    std::erase_if(lines, [all](const std::string& line) {
      return !all && !line.ends_with(" lead") && !line.ends_with(" end");
    });
    return lines;
  }

  [[nodiscard]] bool tokens_rise() const {
    return std::ranges::adjacent_find(tokens, std::greater_equal()) == tokens.end();
  }

  Story told;
  std::vector<Token> tokens;
  std::chrono::milliseconds stop_time{0};
  Testimony testimony;
  testkit::Cluster cluster;
};

} // namespace regent::test
