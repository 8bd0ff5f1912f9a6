#include "tests/kafka/governed_cluster.hpp"

#include <catch2/catch.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace regent::test {
namespace {

std::string in_words(const SeenCluster& seen) {
  auto text = fmt::format("controller {}, nodes {}\n", seen.controller, seen.nodes);
  for (const auto& [name, partitions] : seen.topics) {
    for (const auto& partition : partitions) {
      text += fmt::format("{}: leader {}, replicas {}, ISR {}\n", name, partition.leader,
                          partition.replicas, partition.isr);
    }
  }
  return text;
}

bool is_healthy(const SeenPartition& partition, const std::vector<int>& running) {
  auto expected = partition.replicas;
  std::erase_if(expected, [&](int id) { return std::ranges::count(running, id) == 0; });
  return std::ranges::count(expected, partition.leader) == 1 &&
         std::ranges::is_permutation(partition.isr, expected);
}

} // namespace

void GovernedCluster::take_over(const CommandLine& more) {
  REQUIRE(eventually([&] { return znodes().controller().has_value(); }));
  const int epoch = znodes().controller_epoch();
  regent_.emplace(zookeeper(), regent_id, regent_ports_.listeners(),
                  joined({"--take-over", "--set", "zookeeper.session.timeout.ms=10000"}, more));
  REQUIRE(eventually([&] { return znodes().controller() == regent_id || !regent().running(); }));
  INFO(regent().log());
  REQUIRE(regent().running());
  CHECK(znodes().controller_epoch() == epoch + 1);
  require_seen("Regent as the controller",
               [](const SeenCluster& seen) { return seen.controller == regent_id; });
}

void GovernedCluster::require_seen(const std::string& what,
                                   const std::function<bool(const SeenCluster&)>& condition) const {
  for (const int id : running()) {
    SeenCluster seen;
    const bool held = eventually([&] {
      seen = fetch_metadata(address(id));
      return !seen.nodes.empty() && condition(seen);
    });
    INFO("broker " << id << " should show " << what << ", and shows " << in_words(seen));
    REQUIRE(held);
  }
}

void GovernedCluster::require_healthy() const {
  require_seen("leaders and ISRs of running brokers", [ids = running()](const SeenCluster& seen) {
    return !seen.topics.empty() && std::ranges::all_of(seen.topics, [&](const auto& topic) {
      return std::ranges::all_of(topic.second, [&](const auto& p) { return is_healthy(p, ids); });
    });
  });
}

void GovernedCluster::stop_cleanly(int id) {
  stop(id);
  const auto text = log(id);
  const auto says = [&](const char* words) { return text.find(words) != std::string::npos; };
  INFO("broker " << id);
  // The wording of 3.9, and of 3.0.
  CHECK((says("Controlled shutdown request returned successfully") ||
         says("Controlled shutdown succeeded")));
  CHECK_FALSE(says("Retrying controlled shutdown"));
}

void GovernedCluster::check_no_replica_on_regent() {
  const auto topics = znodes().children("/brokers/topics");
  REQUIRE_FALSE(topics.empty());
  for (const auto& topic : topics) {
    const auto znode = nlohmann::json::parse(znodes().get("/brokers/topics/" + topic).value());
    INFO(topic << ": " << znode.dump());
    for (const std::vector<int> replicas : znode.at("partitions")) {
      CHECK(std::ranges::count(replicas, regent_id) == 0);
    }
  }
}

void GovernedCluster::check_no_errors_logged() {
  for (const auto& error : logged_errors()) {
    FAIL_CHECK(error);
  }
  CHECK_THAT(regent().log(), !Catch::Contains(" error   "));
}

} // namespace regent::test
