// Growing, draining and rebuilding real brokers, with the program's own commands.
#include "tests/kafka/clients.hpp"
#include "tests/kafka/governed_cluster.hpp"
#include "tests/support/locations.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

namespace regent::test {
namespace {

constexpr int wide_partitions = 30;

bool is_even_on(const SeenCluster& seen, const std::vector<int>& brokers) {
  std::map<int, std::pair<int, int>> shares;
  for (const SeenPartition& partition : seen.topics.at("orders")) {
    ++shares[partition.leader].second;
    for (const int id : partition.isr) {
      shares[id].first += partition.replicas.size() == 3 ? 1 : 0;
    }
  }
  const auto is_share_of = [&](int share, int all) {
    return std::abs((share * std::ssize(brokers)) - all) < std::ssize(brokers);
  };
  return shares.size() == brokers.size() && std::ranges::all_of(brokers, [&](int id) {
           return is_share_of(shares[id].first, 3 * wide_partitions) &&
                  is_share_of(shares[id].second, wide_partitions);
         });
}

struct KeptKafka : GovernedCluster {
  KeptKafka()
      : GovernedCluster({.overrides = {{"num.partitions", std::to_string(wide_partitions)},
                                       {"zookeeper.session.timeout.ms", "6000"}}}) {}

  [[nodiscard]] CommandLine command(const CommandLine& arguments) const {
    return joined(joined({regent_program()}, arguments), {"--zookeeper", zookeeper()});
  }

  void require_even(const std::vector<int>& brokers) const {
    require_seen("an even topic",
                 [&](const SeenCluster& seen) { return is_even_on(seen, brokers); });
  }

  [[nodiscard]] bool has_throttle(const std::string& entity) {
    return znodes().get("/config/" + entity).value_or("").find("throttled") != std::string::npos;
  }

  void configure_broker(int id, const CommandLine& change) const {
    const Outcome outcome = kafka_tool(
        "kafka.admin.ConfigCommand",
        joined({"--bootstrap-server", address(id), "--alter", "--broker", std::to_string(id)},
               change));
    INFO(outcome.errors);
    REQUIRE(outcome.status == 0);
  }
};

} // namespace

TEST_CASE("Kafka grows to five brokers, drains one and loses another for good") {
  if (!kafka_available()) {
    return;
  }
  using Catch::Contains;
  KeptKafka cluster;
  const CommandLine switches{"--take-over",
                             "--set",
                             "zookeeper.session.timeout.ms=6000",
                             "--set",
                             "auto.rebuild.enable=true",
                             "--set",
                             "auto.rebuild.delay.ms=3000",
                             "--set",
                             "shutdown.guard.enable=true"};
  Load load(cluster.bootstrap(), "orders");
  load.require_progress(wide_partitions);
  cluster.start(4);
  cluster.start(5);

  INFO("A plan can be shown under Kafka's own controller, and only a Regent runs it");
  const TempDir folder("plan");
  const std::string file = folder / "plan.json";
  const auto plan = nlohmann::json::parse(
      output_of(cluster.command({"balance", "--json", "--write-plan", file})));
  CHECK(plan.at("copies") == 36);
  CHECK_THAT(run(cluster.command({"balance", "--execute"})).errors, Contains("no Regent"));
  CHECK_FALSE(cluster.znodes().exists("/regent"));

  RegentProcess first(cluster.zookeeper(), regent_id, ListenerPorts().listeners(), switches);
  REQUIRE(eventually([&] { return cluster.znodes().controller() == regent_id; }));
  RegentProcess second(cluster.zookeeper(), regent_id + 1, ListenerPorts().listeners(), switches);
  cluster.configure_broker(1, {"--add-config", "leader.replication.throttled.rate=99000000"});
  Process balance(cluster.command({"balance", "--plan", file, "--execute", "--throttle", "5000000",
                                   "--moves-per-broker", "2"}),
                  folder / "balance.log");
  REQUIRE(eventually([&] { return cluster.has_throttle("topics/orders"); }));
  CHECK_THAT(output_of(cluster.command({"balance", "--pause"})), Contains("is paused"));
  first.kill();
  REQUIRE(eventually([&] { return cluster.znodes().controller() == regent_id + 1; }));
  CHECK_THAT(output_of(cluster.command({"balance", "--resume"})), Contains("is running"));
  CHECK(balance.wait() == 0);
  CHECK_THAT(balance.log(), Contains("is finished"));
  cluster.require_even({1, 2, 3, 4, 5});
  CHECK_THAT(cluster.log(4), Contains("throttled.rate -> 5000000"));
  CHECK_THAT(cluster.znodes().get("/config/brokers/1").value(),
             Contains("99000000") && !Contains("follower"));
  CHECK_FALSE((cluster.has_throttle("topics/orders") || cluster.has_throttle("brokers/4")));

  CHECK_THAT(output_of(cluster.command({"drain", "1", "--execute"})),
             Contains("broker 1 is drained, and can go"));
  cluster.stop_cleanly(1);
  output_of(cluster.command({"balance", "--execute"}));
  cluster.require_even({2, 3, 4, 5});
  cluster.kill(2);
  REQUIRE(eventually([&] { return second.logged("the rebuild of broker 2 has ended"); }));
  output_of(cluster.command({"balance", "--execute"}));
  cluster.require_even({3, 4, 5});
  const Outcome refused = run(cluster.command({"drain", "3", "--execute"}));
  CHECK(refused.status == 1);
  CHECK_THAT(refused.errors, Contains("too few brokers"));
  load.require_progress(wide_partitions);
  load.require_nothing_lost(cluster.bootstrap());
  CHECK_THAT(second.log(), !Contains(" error   "));
}

TEST_CASE("moves that are under way at a hand-back end under Kafka's controller", "[.slow]") {
  if (!kafka_available()) {
    return;
  }
  KeptKafka cluster;
  produce(cluster.bootstrap(), "orders", {"one"});
  cluster.start(4);
  cluster.take_over();
  const TempDir folder("plan");
  cluster.process(4).freeze();
  const Process drain(cluster.command({"drain", "1", "--execute", "--throttle", "5000000"}),
                      folder / "drain.log");
  const auto is_moving = [&] {
    const auto topic =
        nlohmann::json::parse(cluster.znodes().get("/brokers/topics/orders").value());
    return !topic.value("adding_replicas", nlohmann::json()).empty();
  };
  REQUIRE(eventually(is_moving));
  cluster.regent().kill();
  cluster.process(4).resume();
  CHECK(cluster.has_throttle("topics/orders"));
  CHECK(eventually([&] { return !is_moving(); }));
  CHECK_THAT(output_of(cluster.command({"hand-back"})), Catch::Contains("throttle is cleared"));
  CHECK_FALSE((cluster.has_throttle("topics/orders") || cluster.has_throttle("brokers/4")));
  cluster.require_healthy();
}

} // namespace regent::test
