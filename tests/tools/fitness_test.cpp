#include "tests/tools/views.hpp"
#include "tools/survey/reports.hpp"

#include <catch2/catch.hpp>

namespace regent::test {
namespace {

struct FitnessFixture : ViewFixture {
  [[nodiscard]] survey::Fitness judge() const { return survey::judge_fitness(view, self); }

  ControllerSetup self{
      .id = BrokerId(900), .endpoints = {{"PLAINTEXT", "regent", 9092}}, .take_over = true};
};

} // namespace

TEST_CASE_METHOD(FitnessFixture, "a plain cluster can be taken over") {
  add_topic("a", {1, 2}, {1, 2});
  self.settings = {{"delete.topic.enable", "TRUE"}, {"inter.broker.protocol.version", "3.9"}};
  CHECK(as_text(judge()) == "3 brokers, 1 topic, 1 partition; the controller is broker 3.\n\n"
                            "No setting differs.\n\n"
                            "Regent can take this cluster over.\n");
  self.take_over = false;
  static_config(1)["reserved.broker.max.id"] = "100";
  CHECK_THAT(as_text(judge()),
             Catch::Contains("without --take-over") && Catch::Contains("may be given it"));
  CHECK(judge().verdict() == survey::Verdict::Yes);
}

TEST_CASE_METHOD(FitnessFixture, "every obstacle is listed") {
  self.id = BrokerId(1);
  broker(1).info.endpoints.at(0).security_protocol = "SSL";
  broker(1).info.endpoints.push_back({"OUTSIDE", "kafka1", 9093, "SSL"});
  static_config(2)["authorizer.class.name"] = "some.Authorizer";
  self.settings["authorizer.class.name"] = "kafka.security.authorizer.AclAuthorizer";
  static_config(2)["zookeeper.set.acl"] = "true";
  view.role.migration.status = store::Status::Ok;
  view.role.epoch = {.status = store::Status::Ok, .data = "seven"};
  CHECK(judge().verdict() == survey::Verdict::No);
  CHECK(judge().obstacles.size() == 7);
  for (const auto* words : {"id 1 is in use", "uses SSL", "listener names", "some.Authorizer",
                            "zookeeper.set.acl", "/migration", "/controller_epoch"}) {
    CHECK_THAT(as_text(judge()), Catch::Contains(words));
  }
}

TEST_CASE_METHOD(FitnessFixture, "a silent broker may hide an obstacle") {
  broker(2).static_config = Error{ErrorCode::BrokerNotAvailable, "silent"};
  CHECK(judge().verdict() == survey::Verdict::CannotTell);
  view.brokers.clear();
  CHECK(judge().verdict() == survey::Verdict::CannotTell);
}

TEST_CASE_METHOD(FitnessFixture, "settings differ from the brokers', and between them") {
  static_config(2)["delete.topic.enable"] = "false";
  static_config(3)["delete.topic.enable"] = "True";
  self.settings["inter.broker.protocol.version"] = "3.6";
  CHECK_THAT(
      as_text(judge()),
      Catch::Contains("inter.broker.protocol.version  3.6 (given)  3.9-IV0 on 1,2,3\n"
                      "delete.topic.enable            false        true on 1,3; false on 2\n"));
  CHECK_THAT(
      as_json(judge()),
      Catch::Contains(R"("regent":"false","given":false,"brokers":[{"value":"true","ids":[1,3]})"));
}

} // namespace regent::test
