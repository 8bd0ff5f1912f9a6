// Plans that an operator runs.
#include "tests/upkeep/kept_cluster.hpp"

namespace regent::test {
namespace {

using Catch::Contains;
using enum SteerPlan::Order;
using Phase = PlanProgress::Phase;

constexpr const char* leader_rate = "leader.replication.throttled.rate";
constexpr const char* follower_rate = "follower.replication.throttled.rate";
constexpr const char* leader_list = "leader.replication.throttled.replicas";
constexpr const char* follower_list = "follower.replication.throttled.replicas";

MovePlan moving(int number, std::initializer_list<int> from, std::initializer_list<int> to) {
  return {{{{"t", PartitionId(number)},
            BrokerList(from.begin(), from.end()),
            BrokerList(to.begin(), to.end())}}};
}

} // namespace

TEST_CASE("a balance keeps to its limit, outlives controllers, and ends with even leaders") {
  KeptCluster cluster(4);
  cluster.given(on_three);
  cluster.work(400s);
  REQUIRE(cluster.counts(4) == Ids{8, 8, 8, 0});

  cluster.start({.balance = true}, {.per_broker = 2});
  while (!cluster.progress().ended()) {
    CHECK(cluster.statistics().moving_partitions <= 2);
    cluster.fail_over();
    CHECK(cluster.statistics().moving_partitions <= 2);
    cluster.work(1s);
  }
  CHECK(cluster.counts(4) == Ids{6, 6, 6, 6});
  CHECK(cluster.counts(4, true) == Ids{3, 3, 3, 3});
  CHECK(cluster.progress().done == cluster.progress().moves);
  CHECK(cluster.children("/regent/modules/regent.upkeep") == Names{"state.1"});
  cluster.check_agreement();
}

TEST_CASE("a pause lets moves end and begins none, and a cancel takes them back") {
  KeptCluster cluster(4);
  cluster.given(on_three);
  cluster.start({.balance = true}, {.per_broker = 1});
  cluster.steer(Pause);
  cluster.fail_over();
  cluster.work();
  CHECK(cluster.counts(4).back() == 1);
  CHECK(cluster.submit({}).code == Code::ReassignmentInProgress);

  cluster.steer(Resume);
  CHECK(cluster.counts(4).back() == 2);
  cluster.steer(Cancel);
  CHECK(cluster.counts(4).back() == 1);
  CHECK(cluster.progress().phase == Phase::Cancelled);
  CHECK(cluster.call(SteerPlan{.id = cluster.id}).error().code == Code::NoReassignmentInProgress);
  cluster.work();
  cluster.check_agreement();
}

TEST_CASE("the throttle is set before a move, and only what Regent set is cleared") {
  KeptCluster cluster(3);
  cluster.given({{1, 2}});
  cluster.configure("brokers/1", leader_rate, "7");
  cluster.configure("topics/t", leader_list, "0:1, 9:9");

  cluster.hold(writing(topic_path("t")));
  REQUIRE_FALSE(cluster.submit(moving(0, {1, 2}, {1, 3}), {.throttle = 500}));
  CHECK(cluster.config("topics/t") ==
        ConfigMap{{leader_list, "0:1,9:9,0:2"}, {follower_list, "0:3"}});
  CHECK(cluster.config("brokers/1") == ConfigMap{{leader_rate, "7"}, {follower_rate, "500"}});
  CHECK(cluster.config("brokers/3") == ConfigMap{{leader_rate, "500"}, {follower_rate, "500"}});
  CHECK(cluster.children("/config/changes").size() == 2 + 4);
  cluster.release();

  cluster.configure("brokers/3", follower_rate, "8");
  cluster.fail_over();
  cluster.work();
  CHECK(cluster.replicas("t", 0) == Ids{1, 3});
  CHECK(cluster.config("topics/t") == ConfigMap{{leader_list, "0:1,9:9"}});
  CHECK(cluster.config("brokers/1") == ConfigMap{{leader_rate, "7"}});
  CHECK(cluster.config("brokers/2").empty());
  CHECK(cluster.config("brokers/3") == ConfigMap{{follower_rate, "8"}});
}

TEST_CASE("a draining broker gets nothing new, is emptied, and can be opened again") {
  KeptCluster cluster(4);
  cluster.given(on_three);
  cluster.start({.drain = {BrokerId(1)}});
  CHECK(cluster.upkeep().draining.at(0).replicas == 8);
  cluster.fail_over();

  CHECK_FALSE(cluster.call(CreateTopics{{{"new", 8, 3}}})->topics.at(0).error);
  CHECK(cluster.counts(4).front() == 8);
  const NewTopic chosen{.name = "chosen", .placements = {{PartitionId(0), {BrokerId(1)}}}};
  CHECK_THAT(cluster.call(CreateTopics{{chosen}})->topics.at(0).error.message,
             Contains("draining"));
  CHECK(cluster.move(BrokerList{BrokerId(1)}, 1) == Code::InvalidReplicaAssignment);
  cluster.work();
  cluster.write(plan_path, plan_json({{1}}));
  CHECK(cluster.upkeep().draining.at(0).can_go);
  cluster.write(topic_path("unread"), "{");
  CHECK_FALSE(cluster.upkeep().draining.at(0).can_go);

  INFO("What a broker auto-creates there is taken off again");
  cluster.create_topic("auto", {{1, 2}});
  cluster.work();
  CHECK(cluster.counts(4).front() == 0);

  CHECK(cluster.call(UndoDrain{.broker = BrokerId(1)})->draining.empty());
  CHECK(cluster.move(BrokerList{BrokerId(1)}, 1) == Code::None);
}

TEST_CASE("undoing a drain takes its moves back") {
  KeptCluster cluster(4);
  cluster.given(on_three);
  cluster.start({.drain = {BrokerId(1)}});
  REQUIRE(cluster.statistics().moving_partitions > 0);
  cluster.call(UndoDrain{.broker = BrokerId(1)});
  cluster.advance(1s);
  cluster.work();
  CHECK(cluster.counts(4) == Ids{8, 8, 8, 0});
}

TEST_CASE("a plan that cannot be met changes nothing") {
  KeptCluster cluster(3);
  cluster.given({{1, 2}});
  cluster.crash(3);
  cluster.clear_transcript();
  MovePlan drain = moving(0, {1, 2}, {1, 3});
  drain.brokers = {BrokerId(2)};
  CHECK_THAT(cluster.submit(drain).message, Contains("broker 3 is down"));
  CHECK_THAT(cluster.submit(moving(0, {2, 3}, {1})).message, Contains("since the plan was made"));
  CHECK_THAT(cluster.submit(moving(5, {1}, {2})).message, Contains("no partition t-5"));
  CHECK(cluster.submit(moving(0, {1, 2}, {1}), {.per_broker = 0}).code == Code::InvalidRequest);
  CHECK_THAT(cluster.call(SubmitPlan{.page = 1, .pages = 2}).error().message, Contains("missing"));
  CHECK_THAT(cluster.submit({.brokers = {BrokerId(9)}}).message, Contains("no broker 9"));
  CHECK(cluster.submit({.brokers = BrokerList(5000, BrokerId(1))}).code == Code::InvalidRequest);
  cluster.forbid(Match<Commit>());
}

TEST_CASE("a plan waits for a target that has gone down, and leaves others' moves alone") {
  KeptCluster cluster(4);
  cluster.given({{1, 2}, {1, 2}, {1, 2}});
  MovePlan plan = moving(0, {1, 2}, {1, 3});
  plan.moves.push_back(moving(1, {1, 2}, {1, 4}).moves.front());
  plan.moves.push_back(moving(2, {1, 2}, {1, 4}).moves.front());
  REQUIRE_FALSE(cluster.submit(plan, {.per_broker = 1}));
  cluster.crash(4);
  CHECK(cluster.move(BrokerList{BrokerId(2)}, 2) == Code::None);
  cluster.work();
  CHECK_THAT(cluster.progress().waits_for, Contains("broker 4, which is down"));
  cluster.restart(4);
  cluster.work();
  CHECK(cluster.replicas("t", 1) == Ids{1, 4});
  CHECK(cluster.replicas("t", 2) == Ids{2});
  CHECK(cluster.progress().skipped == 1);
}

TEST_CASE("the next controller does not begin a move again that someone has cancelled") {
  KeptCluster cluster(3);
  cluster.given({{1, 2}, {1, 2}});
  MovePlan plan = moving(0, {1, 2}, {1, 3});
  plan.moves.push_back(moving(1, {1, 2}, {1, 3}).moves.front());
  REQUIRE_FALSE(cluster.submit(plan));
  CHECK(cluster.move(std::nullopt) == Code::None);
  cluster.fail_over();
  cluster.work();
  CHECK(cluster.counts(3) == Ids{2, 1, 1});
}

TEST_CASE("a cancel keeps a new replica that is in sync where the old ones are not") {
  KeptCluster cluster(4);
  cluster.given({{1, 2, 3}});
  cluster.crash(3);
  cluster.start({.drain = {BrokerId(3)}});
  cluster.crash(2);
  cluster.work(2s);
  cluster.steer(Cancel);
  CHECK(cluster.progress().phase == Phase::Cancelled);
  CHECK(cluster.isr("t", 0) == Ids{1, 4});
}

TEST_CASE("a broker that is down can go although a deletion waits for it") {
  KeptCluster cluster(3);
  cluster.given({{1, 3}});
  cluster.create_topic("doomed", {{2, 3}});
  cluster.crash(3);
  cluster.write(marker_path("doomed"));
  cluster.start({.drain = {BrokerId(3)}});
  cluster.work();
  CHECK(cluster.upkeep().draining.at(0).can_go);
}

TEST_CASE("pages that no plan comes of are limited, and go") {
  KeptCluster cluster(1);
  Error error;
  for (PlanId id; !error; id = id.next()) {
    error = cluster.call(SubmitPlan{.id = id.next(), .pages = 2}).error();
  }
  CHECK_THAT(error.message, Contains("too many pages"));
  cluster.advance(70s);
  CHECK(cluster.children("/regent/modules/regent.upkeep").empty());
}

TEST_CASE("a plan of many pages is stored whole") {
  KeptCluster cluster(2);
  cluster.create_topic(std::string(200, 'x'), Layout(600, {1, 2}));
  const auto plan = make_plan(cluster.describe(), {.balance = true});
  REQUIRE(submissions(*plan, {}, {}).size() > 1);
  REQUIRE_FALSE(cluster.submit(*plan));
  cluster.advance(1s);
  CHECK(cluster.progress().done == 300);
  CHECK(cluster.counts(2, true) == Ids{300, 300});
}

TEST_CASE("why names the plan that a move belongs to") {
  KeptCluster cluster(3);
  cluster.given({{1, 2}, {1, 2}});
  cluster.start({.drain = {BrokerId(2)}}, {.per_broker = 1});
  const auto why = [&](int number) {
    return *cluster.call(ExplainTopic{"t", PartitionId(number)});
  };
  const auto waits = why(1).waits;
  REQUIRE(waits.size() == 1);
  CHECK_THAT(waits[0].waits_for, Contains("the start of its move from [1, 2]") &&
                                     Contains("a part of the drain of broker 2"));
  cluster.work();
  CHECK(std::ranges::any_of(why(0).changes, [](const auto& change) {
    return change.cause.starts_with(
        "its move ended, which began as a part of the drain of broker 2");
  }));
}

} // namespace regent::test
