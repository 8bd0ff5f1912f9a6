// The program itself, on a real ZooKeeper with recording brokers.
#include "tests/tools/survey_fixture.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <regex>

namespace regent::test {

TEST_CASE("every command has help with an example, and the program a version") {
  const std::string help = output_of({regent_program(), "--help"});
  const std::string listing = help.substr(help.find("Subcommands:"));
  const std::regex entry(R"(\n  ([a-z-]+) )");
  std::set<std::string> names;
  for (auto match = std::sregex_iterator(listing.begin(), listing.end(), entry);
       match != std::sregex_iterator(); ++match) {
    const std::string name = (*match)[1];
    names.insert(name);
    CHECK_THAT(output_of({regent_program(), name, "--help"}),
               Contains("Example:\n  regent " + name));
  }
  CHECK(std::ranges::includes(names, std::set<std::string>{"check", "run", "what-if"}));
  CHECK_THAT(output_of({regent_program(), "--version"}), Catch::Matches(R"(regent [\d.]+\n)"));
}

TEST_CASE("check and what-if give up on a ZooKeeper that is out of reach") {
  const CommandLine nowhere{"--zookeeper", loopback_address(free_port()), "--timeout", "1"};
  for (const CommandLine& command :
       {CommandLine{regent_program(), "what-if", "--lose", "1"},
        CommandLine{regent_program(), "check", "--id", "9", "--listeners", own_listener()}}) {
    const Outcome outcome = run(joined(command, nowhere));
    CHECK(outcome.status == 3);
    CHECK_THAT(outcome.output, Contains("has not answered within 1 s"));
  }
}

TEST_CASE_METHOD(SurveyFixture, "check judges a cluster, and changes nothing") {
  store_topic("orders", {1, 7}, {1});
  // A port that a running Regent has is no obstacle.
  const auto port = free_port();
  const auto taken = listen_on(port);
  const auto check = [&](const std::string& zookeeper, const std::string& id) {
    return CommandLine{"check",
                       "--zookeeper",
                       zookeeper,
                       "--id",
                       id,
                       "--http",
                       loopback_address(port),
                       "--listeners",
                       "PLAINTEXT://" + loopback_address(port)};
  };
  expect(check(address, "900"), 0, "Regent can take this cluster over");
  expect(joined(check(address, "900"), {"--set", "inter.broker.protocol.version=3.6"}), 0,
         "3.6 (given)  3.9-IV0 on 1,2,3");
  expect(check(address, "2"), 1, "id 2 is in use");
  expect(check(address, "7"), 1, "id 7 belongs to a broker that is down");
  expect(check(address + "/misspelt", "900"), 1, "/brokers/ids does not exist");
  expect(joined(check(address, "900"), {"--set", "num.partition=1"}), 2, "num.partitions");

  const BrokerInfo silent{.id = BrokerId(4), .endpoints = {{"PLAINTEXT", loopback, free_port()}}};
  znodes.create(paths::broker(silent.id), znodes::encode_broker(silent, {}));
  const Outcome outcome = look(joined(check(address, "900"), {"--json"}));
  CHECK(outcome.status == 3);
  const auto report = nlohmann::json::parse(outcome.output);
  CHECK(report.at("verdict").get<std::string>() == "unknown");
  CHECK_THAT(report.at("doubts").at(0).get<std::string>(),
             Contains("broker 4") && Contains("takes no connection"));
}

TEST_CASE_METHOD(SurveyFixture, "what-if has an exit status for each answer, and changes nothing") {
  store_topic("orders", {1, 2, 3}, {1, 2, 3});
  const auto what_if = [&](const CommandLine& loss) {
    return joined({"what-if", "--zookeeper", address}, loss);
  };
  expect(what_if({"--lose", "1"}), 3, "broker 2 has not told its min.insync.replicas");
  set_default_min_isr();
  expect(what_if({"--lose", "1,2"}), 0, "Safe");
  znodes.create("/config/brokers/3", znodes::encode_config({{"min.insync.replicas", "2"}}));
  expect(what_if({"--lose", "1", "--lose", "2"}), 1, "below min.insync.replicas=2");
  expect(what_if({"--lose", "1,9"}), 2, "no broker 9");
  expect(what_if({"--lose", "one"}), 2, "not a broker id");
  expect(what_if({"--lose-rack", "east"}), 2, "east");
  expect(what_if({}), 2, "--lose or --lose-rack");
  expect({"what-if", "--lose", "1", "--zookeeper", address + "/misspelt"}, 3, "chroot");

  for (const std::string path : {"/brokers/topics/orders/partitions/0/state",
                                 "/brokers/topics/orders", "/config/topics/orders"}) {
    const std::string sound = *znodes.get(path);
    znodes.set(path, "{spoilt");
    expect(what_if({"--lose", "1"}), 3, path + " is not understood");
    znodes.set(path, sound);
  }
}

TEST_CASE_METHOD(SurveyFixture, "a Regent run from a broker's file does what what-if forecast") {
  set_default_min_isr();
  store_topic("moves", {1, 3, 2}, {1, 2, 3});
  store_topic("skips", {1, 3, 2}, {1, 2});
  store_topic("stays", {2, 1}, {2, 1});
  store_topic("thins", {3, 1}, {3, 1}, {{"min.insync.replicas", "2"}});
  store_topic("dies", {1, 2}, {1});
  store_topic("gambles", {1, 3}, {1}, {{"unclean.leader.election.enable", "true"}});
  const Outcome outcome = look({"what-if", "--zookeeper", address, "--lose", "1", "--json"});
  CHECK(outcome.status == 1);
  const auto forecast = nlohmann::json::parse(outcome.output);
  REQUIRE(forecast.at("harmed").size() == 3);
  REQUIRE(forecast.at("leader_moves").size() == 3);

  const TempDir folder;
  write_file(folder / "server.properties",
             fmt::format("\xEF\xBB\xBF"
                         "broker.id=1\r\nlisteners=PLAINTEXT://:9092\r\n"
                         "advertised.listeners=PLAINTEXT://kafka1.invalid:9092\r\n"
                         "zookeeper.connect = {} \r\nauto.leader.rebalance.enable=FALSE\r\n"
                         "zookeeper.session.timeout.ms=120000\r\nlog.dirs=/data\r\n",
                         address));
  const std::string listener = own_listener();
  const Process daemon({regent_program(), "run", "--config", folder / "server.properties", "--id",
                        "900", "--listeners", listener, "--take-over"},
                       folder / "regent.log");
  REQUIRE(eventually([&] { return daemon.logged("in charge of 3 brokers"); }));
  CHECK_THAT(*znodes.get(paths::controller), Contains(listener));
  brokers.kill(BrokerId(1));
  REQUIRE(eventually([&] { return daemon.logged("have gone"); }));

  for (const auto& move : forecast.at("leader_moves")) {
    CHECK(stored_state(move.at("topic")).leader.value() == move.at("to").get<int>());
  }
  for (const auto& harmed : forecast.at("harmed")) {
    const Leadership state = stored_state(harmed.at("topic"));
    CHECK(state.leader.value() == harmed.at("leader").get<int>());
    CHECK(state.isr == broker_ids(harmed.at("isr").get<std::vector<int>>()));
  }
  CHECK(stored_state("stays").leader == BrokerId(2));
}

} // namespace regent::test
