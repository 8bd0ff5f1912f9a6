// What a module proposes: records, actions and posts, under faults and with bad input.
#include "tests/modules/scripted.hpp"

namespace regent::test {

namespace {

const std::string record_path = "/regent/modules/scripted/a";

struct Proposing {
  Proposing() { cluster.given({{1, 2}}); }

  Error propose(Proposal proposal) {
    script.next = std::move(proposal);
    return cluster.call(Act{}).error();
  }
  Names records() { return *cluster.call(Act{}); }

  Script script;
  TestCluster cluster{{.controllers = 2, .modules = {make_module<Scripted>("scripted", &script)}}};
};

Proposal::Action move_to(std::initializer_list<int> target) {
  return AlterPartitionReassignments{{{partition("t", 0), ids(target)}}};
}

} // namespace

TEST_CASE_METHOD(Proposing, "records are written, changed and removed, and survive a failover") {
  CHECK_FALSE(cluster.read("/regent/modules"));
  REQUIRE_FALSE(propose({.records = {{"a", "1"}, {"b", "2"}, {"c", ""}}}));
  REQUIRE_FALSE(propose({.records = {{"a", "3"}, {"b", std::nullopt}, {"d", std::nullopt}}}));
  CHECK(cluster.read(record_path) == "3");
  cluster.crash(100);
  CHECK(records() == Names{"a=3", "c="});
  REQUIRE_FALSE(propose({.records = {{"a", "4"}}}));
  CHECK(cluster.version(record_path) == 2);
}

TEST_CASE_METHOD(Proposing, "a record shares one fenced multi with its action") {
  cluster.bounce(1);
  cluster.replicate();
  const auto [action, written] = GENERATE(table<Proposal::Action, std::string>({
      {CreateTopics{{{.name = "u"}}}, topic_path("u")},
      {CreatePartitions{{{"t", 2}}}, topic_path("t")},
      {DeleteTopics{{{"t"}}}, marker_path("t")},
      {move_to({2, 3}), topic_path("t")},
      {ElectLeaders{}, state_path("t", 0)},
  }));
  cluster.clear_transcript();
  REQUIRE_FALSE(propose({.action = action, .records = {{"a", "1"}}}));
  const std::vector<Commit> commits = cluster.received(writing(record_path));
  REQUIRE(commits.size() == 1);
  CHECK(commits[0].writes(written));
  CHECK(commits[0].ops[0].path == "/controller_epoch");
  CHECK(script.outcome.topics.size() + script.outcome.partitions.size() == 1);
  CHECK(health_of(cluster, "scripted").faults == 0);
}

TEST_CASE_METHOD(Proposing, "the records land first where the action needs several multis") {
  CreateTopics large;
  const NewTopic::Config long_list{"leader.replication.throttled.replicas",
                                   std::string(400'000, '0') + ":1"};
  for (const char* name : {"x", "y", "z"}) {
    large.topics.push_back({.name = name, .configs = {long_list}});
  }
  REQUIRE_FALSE(propose({.action = large, .records = {{"a", "1"}}}));
  CHECK_FALSE(cluster.expect(writing(record_path)).writes(topic_path("x")));
  cluster.expect(writing(topic_path("x")));
}

TEST_CASE_METHOD(Proposing, "a lost commit, or its lost reply, writes the proposal once") {
  REQUIRE_FALSE(propose({.records = {{"a", "0"}}}));
  const bool landed = GENERATE(false, true);
  landed ? cluster.drop(Match<CommitResult>()) : cluster.drop(writing(record_path));
  REQUIRE_FALSE(propose({.action = move_to({2, 3}), .records = {{"a", "1"}}}));
  CHECK(cluster.version(record_path) == 1);
  CHECK(cluster.replicas("t", 0) == Ids{2, 3, 1});
  CHECK(records() == Names{"a=1"});
  cluster.check_agreement();
}

TEST_CASE_METHOD(Proposing, "a record's absence is no proof that a lost commit has landed") {
  REQUIRE_FALSE(propose({.records = {{"a", "0"}}}));
  cluster.remove(record_path);
  cluster.drop(writing(record_path));
  CHECK(propose({.action = move_to({2, 3}), .records = {{"a", std::nullopt}}}));
  CHECK(cluster.replicas("t", 0) == Ids{1, 2});
  cluster.check_agreement();
}

TEST_CASE_METHOD(Proposing, "nobody hears of a proposal before it is stored") {
  cluster.hold(writing(record_path));
  script.next = {.records = {{"a", "1"}}, .posts = {{Tick{1}}, {Tick{2}, 1s}}};
  const auto answer = cluster.call(Act{});
  CHECK_FALSE(answer.ready());
  CHECK(script.ticks.empty());
  cluster.release();
  CHECK_FALSE(answer.error());
  CHECK(script.ticks == Ids{1});
  cluster.advance(1s);
  CHECK(script.ticks == Ids{1, 2});
}

TEST_CASE_METHOD(Proposing, "a deposed controller's module writes nothing") {
  cluster.hold(writing(record_path));
  script.next = {.records = {{"a", "1"}}, .posts = {{Tick{1}}}};
  const auto answer = cluster.call(Act{});
  cluster.write("/controller_epoch", "7");
  cluster.release();
  CHECK(answer.error().code == Code::NotController);
  CHECK_FALSE(cluster.read(record_path));
  CHECK(script.ticks.empty());
}

TEST_CASE_METHOD(Proposing, "an invalid proposal is refused by name, and changes nothing") {
  Proposal many;
  for (int key = 0; key < 9; ++key) {
    many.records[std::to_string(key)] = std::string(Proposal::max_record_bytes, 'x');
  }
  auto [proposal, cause] = GENERATE_COPY(table<Proposal, std::string>({
      {{.action = move_to({2, 2})}, "each once"},
      {{.action = move_to({2, 9})}, "broker 9 is not live"},
      {{.action = move_to({2, 100})}, "100 is a controller"},
      {{.action = CreateTopics{{{.name = "t"}}}}, "already exists"},
      {{.action = DeleteTopics{{{"nothing"}}}}, "there is no topic nothing"},
      {{.action = CreateTopics{{{.name = "u"}}, 1s, true}}, "cannot be validate_only"},
      {{.records = {{"../../ids", "1"}}}, "record name \"../../ids\""},
      {{.records = {{"line\nbreak", "1"}}}, "line\\x0abreak"},
      {{.records = {{"b", std::string(Proposal::max_record_bytes + 1, 'x')}}}, "limit is 65536"},
      {many, "limit is 524288"},
      {{.posts = {{event::Shutdown{}}}}, "it posts Shutdown, which it does not handle"},
      {{.posts = std::vector(Proposal::max_posts, Proposal::Post{Tick{}})}, "over 10000"},
  }));
  CAPTURE(cause);
  proposal.records["a"] = "1";
  proposal.posts.push_back({Tick{1}});
  const Error error = propose(proposal);
  CHECK_THAT(error.message, Catch::StartsWith("module scripted: ") && Catch::Contains(cause));
  CHECK(script.outcome.error == error);
  CHECK(cluster.logged(error.message));
  REQUIRE_NOT_SENT(cluster, writing("/regent/modules/scripted"));
  CHECK(script.ticks.empty());
  CHECK(records().empty());
  CHECK(health_of(cluster, "scripted").faults == 1);
  CHECK(cluster.role_changes(100).size() == 1);
}

TEST_CASE_METHOD(Proposing, "an action that is refused in part goes on with the rest") {
  const CreateTopics two{{{.name = "t"}, {.name = "u"}}};
  REQUIRE_FALSE(propose({.action = two, .records = {{"a", "1"}}}));
  CHECK(script.outcome.topics.at(0).error.code == Code::TopicAlreadyExists);
  CHECK_FALSE(script.outcome.topics.at(1).error);
  CHECK(cluster.read(record_path) == "1");
  CHECK(cluster.leader("u", 0) > 0);
  CHECK(health_of(cluster, "scripted").faults == 1);
}

TEST_CASE_METHOD(Proposing, "a record that cannot be written holds back its action, and no more") {
  REQUIRE_FALSE(propose({.records = {{"a", "0"}}}));
  const bool edited = GENERATE(false, true);
  edited ? cluster.write(record_path, "outside") : cluster.reject(writing(record_path));
  const Error error = propose({.action = move_to({2, 3}), .records = {{"a", "1"}}});
  CHECK_THAT(error.message, Catch::Contains(edited ? "someone else has changed" : "an ACL"));
  CHECK(cluster.replicas("t", 0) == Ids{1, 2});
  CHECK(cluster.describe().set_aside.empty());
  CHECK(records() == Names{edited ? "a=outside" : "a=0"});

  REQUIRE_FALSE(propose({.action = move_to({2, 3}), .records = {{"a", "1"}}}));
  cluster.replicate();
  CHECK(cluster.replicas("t", 0) == Ids{2, 3});
  cluster.check_agreement();
}

TEST_CASE_METHOD(Proposing, "a controller that lacks a module keeps its records, and says so") {
  REQUIRE_FALSE(propose({.records = {{"a", "1"}}}));
  cluster.crash(101);
  cluster.add_controller(102, {.modules = std::vector<Module>()});
  cluster.crash(100);
  CHECK(cluster.call(Act{}).error() ==
        Error{Code::UnsupportedVersion, "controller 102 runs no module scripted that answers Act"});
  cluster.restart(100);
  cluster.crash(102);
  CHECK(records() == Names{"a=1"});
}

TEST_CASE("an action that is refused with its records leaves the state machines in step") {
  Script script;
  TestCluster cluster({.modules = {make_module<Scripted>("scripted", &script)}});
  cluster.given({{1, 2}, {2, 3}});
  script.next = {
      .action = AlterPartitionReassignments{{{{"t", PartitionId(0)}, BrokerList{BrokerId(3)}}}},
      .records = {{"key", "value"}}};
  cluster.reject(writing(topic_path("t")));
  CHECK(cluster.call(Act{}).error());
  cluster.crash(2);
  cluster.restart(2);
  CHECK(cluster.describe().cursor.epoch == ControllerEpoch(1));
  cluster.check_agreement();
}

} // namespace regent::test
