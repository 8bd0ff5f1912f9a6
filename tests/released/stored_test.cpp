// What users stored with an earlier release opens, whole.
#include "tests/released/release.hpp"
#include "tools/config/node_config.hpp"

#include <regent/testkit/catch2.hpp>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <map>

namespace regent::test {
namespace {

using namespace testkit;
using Names = std::vector<std::string>;

/// Each line is a path, a version and the data. Gives the data by path.
std::map<std::string, std::string> load_znodes(Cluster& cluster, const std::string& file) {
  std::map<std::string, std::string> znodes;
  for (const std::string& line : fixture_lines(file)) {
    Names fields = absl::StrSplit(line, absl::MaxSplits(' ', 2));
    fields.resize(3);
    // A state's version is its partition epoch.
    do {
      cluster.write(fields[0], fields[2]);
    } while (cluster.version(fields[0]) < std::stoi(fields[1]));
    znodes[fields[0]] = fields[2];
  }
  return znodes;
}

void check_no_fault(Cluster& cluster) {
  const ClusterState state = cluster.describe();
  for (const SetAside& znode : state.set_aside) {
    FAIL_CHECK(znode.path << " is set aside: " << znode.cause);
  }
  CHECK(state.statistics.refused_transitions == 0);
  for (const std::string& line : cluster.logs()) {
    CHECK_THAT(line, !Catch::StartsWith("101 error"));
  }
}

TEST_CASE("a controller takes up the znodes of 0.1.0, and finishes what was under way") {
  const std::string protocol = GENERATE("2.6", "3.9");
  CAPTURE(protocol);
  Cluster cluster({.brokers = 0,
                   .controllers = 0,
                   .broker_config = {{"inter.broker.protocol.version", protocol}}});
  const auto znodes = load_znodes(cluster, "znodes-" + protocol + ".txt");
  for (const int broker : {1, 2, 3}) {
    cluster.add_broker(broker);
  }
  cluster.add_controller(101);

  // With broker 4 still down and no follower fetching, all the work waits and nothing is lost.
  REQUIRE(cluster.active_controller() == Node(101));
  check_no_fault(cluster);
  const ClusterState found = cluster.describe();
  CHECK(found.cursor.epoch == ControllerEpoch{2});
  CHECK(found.deleting == Names{"doomed"});
  CHECK(found.statistics.moving_partitions == 2);
  for (const auto& [path, data] : znodes) {
    CAPTURE(path);
    REQUIRE(cluster.read(path).has_value());
    if (path != "/controller_epoch" && !path.ends_with("/state")) {
      CHECK(cluster.read(path) == data);
    }
  }
  CHECK(cluster.broker(1).metadata.at(partition("orders", 1)).leadership.isr ==
        BrokerList{BrokerId{3}, BrokerId{2}});
  CHECK(cluster.broker(1).replicas.at(partition("moved", 0)).leadership.leader_epoch ==
        LeaderEpoch{3});

  cluster.add_broker(4);
  REQUIRE_SENT(cluster, Match<StopReplica>().to(4).where([](const StopReplica& request) {
    return std::ranges::any_of(request.partitions, [](const auto& entry) {
      return entry.partition->id.topic == "moved" && entry.mode == StopReplica::Mode::DeleteReplica;
    });
  }));
  cluster.replicate();
  CHECK(cluster.children("/regent/strays").empty());
  CHECK(cluster.children("/admin/delete_topics").empty());
  CHECK(cluster.children("/brokers/topics") == Names{"moved", "moving", "orders", "planned"});
  CHECK(cluster.replicas("moving", 0) == std::vector{2, 3});
  CHECK(cluster.replicas("planned", 0) == std::vector{3, 1});
  CHECK_FALSE(cluster.read("/admin/reassign_partitions"));

  // The last block of producer ids, the id of the earlier Regent and a topic's config all count.
  CHECK(cluster.call(AllocateProducerIds{BrokerId{1}, cluster.broker(1).epoch})->first == 1000);
  const NewTopic misplaced{.name = "new", .placements = {{PartitionId{0}, {BrokerId{100}}}}};
  CHECK(cluster.call(CreateTopics{{misplaced}})->topics.front().error.code ==
        ErrorCode::InvalidReplicaAssignment);
  for (const int broker : {1, 2, 3}) {
    cluster.crash(broker);
  }
  cluster.restart(1);
  CHECK(cluster.leader("orders", 0) == 1);
  CHECK(cluster.leader("planned", 0) == -1);
  check_no_fault(cluster);
}

TEST_CASE("the scenario files of 0.1.0 give their transcripts") {
  const TempDir release("scenarios");
  extract_release(release.path(), {"tests/scenarios"});
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(release / "tests/scenarios")) {
    if (entry.path().extension() == ".txt") {
      ++files;
      CHECK_THAT(output_of({regent_program(), "scenario", entry.path()}),
                 Catch::Contains(".txt: ok"));
    }
  }
  CHECK(files == 9);
}

TEST_CASE("a config file of 0.1.0 means what it did") {
  const auto file = tools::read_config_file(fixture("regent.properties"));
  REQUIRE(file);
  const auto config = tools::resolve_node_config({.id = BrokerId{900}, .file = *file});
  if (!config) {
    FAIL(config.error().message);
  }
  Names settings;
  for (const auto& [key, value] : config->settings) {
    settings.push_back(absl::StrCat(key, "=", value));
  }
  CHECK(settings == fixture_lines("settings.txt"));
  CHECK(config->zookeeper == "127.0.0.1:2181,127.0.0.1:2182/kafka");
  using Endpoints = std::vector<Endpoint>;
  CHECK(config->listeners.bound ==
        Endpoints{{"CONTROL", "127.0.0.1", 9093}, {"INSIDE", "127.0.0.1", 9092}});
  CHECK(config->listeners.advertised ==
        Endpoints{{"CONTROL", "localhost", 19093}, {"INSIDE", "localhost", 19092}});
}

TEST_CASE("a benchmark baseline of 0.1.0 is read, and each of its rows is still measured") {
  const Outcome outcome =
      run({regent_program(), "bench", "--brokers", "4", "--partitions", "100", "--events", "200",
           "--runs", "1", "--workers", "1", "--json", "--baseline", fixture("baseline.json")});
  CAPTURE(outcome.errors);
  // Whether a rate has fallen is up to the machine. A file that cannot be used gives status 2.
  CHECK(outcome.status == (absl::StrContains(outcome.errors, " fell from ") ? 1 : 0));
  int rows = 0;
  for (const std::string& line : fixture_lines("baseline.json")) {
    if (const std::size_t name = line.find("\"name\""); name != std::string::npos) {
      ++rows;
      CHECK_THAT(outcome.output, Catch::Contains(line.substr(name, line.find(',') - name)));
    }
  }
  CHECK(rows == 10);
}

} // namespace
} // namespace regent::test
