// regent balance and regent drain, on ZooKeeper with nodes in this process.
#include "tests/embed/values.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/znode_client.hpp"
#include "tests/support/zookeeper_server.hpp"
#include "tests/upkeep/idle_shards.hpp"

#include <regent/regent.hpp>

#include <nlohmann/json.hpp>

namespace regent::test {

TEST_CASE("the commands show a plan and change nothing, and run it when they are told to") {
  using Catch::Contains;
  const ZooKeeperServer zookeeper;
  const TempDir folder("plans");
  caf::actor_system_config config;
  caf::actor_system system(config);
  const EmbeddedCluster cluster(system, {.zookeeper = zookeeper.address()});
  const Admin admin = cluster.admin();
  const auto controller = value_of(cluster.start_controller({BrokerId(100)}));
  const auto first = value_of(cluster.start_node({BrokerId(1), {idle_shards()}}));
  REQUIRE_FALSE(admin.ensure_topic({"jobs", 4, 1}));
  const auto second = value_of(cluster.start_node({BrokerId(2), {idle_shards()}}));
  REQUIRE(eventually([&] { return value_of(admin.describe()).members->brokers.size() == 2; }));
  const auto command = [&](const CommandLine& arguments) {
    return joined(joined({regent_program()}, arguments), {"--zookeeper", zookeeper.address()});
  };

  const std::string file = folder / "plan.json";
  CHECK_THAT(output_of(command({"balance", "--write-plan", file})),
             Contains("4 -> 2") && Contains("copies 2 replicas"));
  const auto plan =
      nlohmann::json::parse(output_of(command({"balance", "--plan", file, "--json"})));
  CHECK(plan.at("moves").size() == 2);
  CHECK(nlohmann::json::parse(read_file(file)).at("partitions").at(0).at("replicas").at(0) == 2);
  CHECK_THAT(output_of(command({"balance", "--topic", "jobs", "--replication-factor", "2"})),
             Contains("copies 4 replicas"));
  CHECK_THAT(output_of(command({"drain", "1"})), Contains("4 -> 0"));
  CHECK_FALSE(ZnodeClient(zookeeper.address()).exists("/regent/modules"));

  const Outcome refused = run(command({"drain", "7", "--json", "--execute"}));
  CHECK(refused.status == 1);
  CHECK_THAT(nlohmann::json::parse(refused.output).at("error"), Contains("no broker 7"));
  CHECK(run(command({"balance", "--pause"})).status == 1);
  for (const CommandLine& misuse :
       std::vector<CommandLine>{{"balance", "--throttle", "5"},
                                {"balance", "--execute", "--throttle", "5M"},
                                {"balance", "--pause", "--execute"},
                                {"balance", "--topic", "jobs"}}) {
    CHECK(run(command(misuse)).status == 2);
  }

  Process drain(command({"drain", "1", "--execute", "--moves-per-broker", "3"}), folder / "log");
  REQUIRE(eventually([&] { return drain.logged("0 of 4 done, 3 under way"); }));
  CHECK(nlohmann::json::parse(output_of(command({"balance", "--status", "--json"})))
            .at("draining")
            .at(0)
            .at("can_go") == false);
  output_of(command({"drain", "1", "--undo"}));
  CHECK(drain.wait() == 1);
  CHECK_THAT(drain.log(), Contains("the drain has been undone"));
  CHECK(value_of(admin.describe()).statistics.moving_partitions == 0);
}

} // namespace regent::test
