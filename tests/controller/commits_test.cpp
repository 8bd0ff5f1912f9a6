// What reaches the store, in which pieces, and what is told when.
#include "tests/controller/cluster.hpp"

namespace regent::test {

namespace {

std::size_t landed_commits(const Cluster& cluster) {
  return cluster.received(Match<Commit>().containing("landed")).size();
}

} // namespace

TEST_CASE_METHOD(TestCluster, "nothing is told before it is stored, and each write is fenced") {
  given({{1, 2, 3}});
  hold(Match<CommitResult>());
  const auto answer = ask_to_stop(1);
  CHECK_FALSE(answer.ready());
  REQUIRE_NOT_SENT(*this, Match<LeaderAndIsr>());
  REQUIRE_NOT_SENT(*this, Match<UpdateMetadata>());
  release();
  CHECK(answer.ready());
  move(ids({2, 3}));
  write(marker_path("t"));
  for (const Commit& commit : received(Match<Commit>())) {
    CHECK(commit.ops.at(0).path == "/controller_epoch");
    CHECK(commit.ops.at(0).version == version("/controller_epoch"));
  }
}

TEST_CASE_METHOD(TestCluster, "a commit behind a raised epoch ends the term, and tells nothing") {
  given({{1, 2}});
  hold(Match<Commit>());
  crash(1);
  write("/controller_epoch", "5");
  release();
  REQUIRE_NOT_SENT(*this, Match<LeaderAndIsr>().containing("controller epoch 1"));
  CHECK(read("/controller_epoch") == "6");
  CHECK(to_string(state()) == "leader 2 isr [2] epoch 1 v1");
}

TEST_CASE_METHOD(TestCluster, "a state written by a later controller is left alone") {
  given({{1, 2}});
  write(state_path("t", 0), state_json(1, 4, {1, 2}, 9));
  crash(1);
  CHECK(read(state_path("t", 0)) == state_json(1, 4, {1, 2}, 9));
}

TEST_CASE_METHOD(TestCluster, "of a large commit, exactly what did not land is decided again") {
  constexpr int count = 700;
  given(Layout(count, {1, 2, 3}));
  int conflicts = 0;
  SECTION("one multi is lost") {
    drop(writing(state_path("t", count - 1)));
  }
  SECTION("one reply is lost") {
    drop(Match<CommitResult>());
  }
  SECTION("many states have changed") {
    for (conflicts = 0; conflicts < 100; ++conflicts) {
      write(state_path("t", conflicts), state_json(1, 0, {1, 3}));
    }
  }
  crash(1);
  for (const PartitionPtr& known : describe().partitions) {
    REQUIRE(to_string(known->leadership) == (known->id.partition.value() < conflicts
                                                 ? "leader 3 isr [3] epoch 1 v2"
                                                 : "leader 2 isr [2, 3] epoch 1 v1"));
  }
  CHECK(received(Match<Commit>()).size() < 10);
  CHECK(broker(3).metadata.at(partition("t", 0)).leadership == state(0));
  CHECK(broker(3).metadata.at(partition("t", count - 1)).leadership == state(count - 1));
}

TEST_CASE_METHOD(TestCluster, "multis stay under the store's byte cap") {
  std::string list = "0:1";
  while (list.size() < 300'000) {
    list += ",0:1";
  }
  CreateTopics request;
  for (const char* name : {"a", "b", "c", "d", "e"}) {
    request.topics.push_back(
        {.name = name, .configs = {{"leader.replication.throttled.replicas", list}}});
  }
  request.topics.push_back({.name = "huge", .partitions = 500'000});
  const auto answer = call(request);
  for (const auto& outcome : answer->topics) {
    CHECK(static_cast<bool>(outcome.error) == (outcome.name == "huge"));
  }
  CHECK(children("/brokers/topics").size() == 5);
  CHECK(role_changes(100).size() == 1);
}

TEST_CASE_METHOD(TestCluster, "a write that the store forbids spares the other partitions") {
  given({{1, 2}, {1, 2}});
  reject(writing(state_path("t", 0)), 1000);
  crash(1);
  CHECK(leader("t", 1) == 2);
  CHECK(has_set_aside(state_path("t", 0)));
  REQUIRE_NOT_SENT(*this, Match<LeaderAndIsr>().containing("t-0 leader 2"));
}

TEST_CASE("the standby finishes the work, after whichever commit the controller dies") {
  using Step = std::function<void(TestCluster&)>;
  struct Work {
    std::string name;
    Step begin;
    Step check;
  };
  const Step moved = [](TestCluster& cluster) {
    CHECK(cluster.stored("t", 0).assignment == Assignment{ids({3, 4})});
    CHECK_THAT(cluster.isr("t", 0), Catch::UnorderedEquals(Ids{3, 4}));
    CHECK_FALSE((cluster.holds(1) || cluster.holds(2)));
    CHECK(cluster.broker(3).replicas.at(partition("t", 0)).log_end == 1);
    CHECK_FALSE(cluster.read(plan_path));
    CHECK(cluster.children("/regent/strays").empty());
  };
  const Step has_four = [](TestCluster& cluster) {
    CHECK(cluster.statistics().partitions == 4);
    CHECK(cluster.statistics().offline_partitions == 0);
  };
  const Step deleted = &TestCluster::check_deleted;
  const std::vector<Work> works{
      {"creation", [](auto& it) { it.call(CreateTopics{{{"u", 2, 2}}}); }, has_four},
      {"creation by znode", [](auto& it) { it.create_topic("u", {{1, 100}, {2, 3}}); }, has_four},
      {"expansion", [](auto& it) { it.call(CreatePartitions{{{"t", 4}}}); }, has_four},
      {"deletion", [](auto& it) { it.call(DeleteTopics{{{"t"}}}); }, deleted},
      {"move",
       [](auto& it) { it.call(AlterPartitionReassignments{{{partition("t", 0), ids({3, 4})}}}); },
       moved},
      {"move by znode", [](auto& it) { it.write(plan_path, plan_json({{3, 4}})); }, moved}};
  const Work& work = works.at(GENERATE_REF(range<std::size_t>(0, works.size())));

  int commits = 0;
  for (bool crashed = true; crashed;) {
    ++commits;
    INFO(work.name << ", commit " << commits);
    TestCluster cluster({.brokers = 4, .controllers = 2});
    cluster.given({{1, 2}, {2, 3}});
    cluster.produce("t", 0);
    cluster.replicate();
    cluster.crash_after(100, Match<Commit>().from(100), commits);
    work.begin(cluster);
    cluster.replicate();
    crashed = !cluster.running(100);
    work.check(cluster);
    cluster.check_agreement();
  }
  CHECK(commits > 1);
}

TEST_CASE_METHOD(TestCluster, "an accepted ISR keeps the leader epoch, and goes out as metadata") {
  given({{1, 2, 3}});
  AlterPartition request = proposal({1, 3});
  request.proposals[0].partition.topic = GENERATE("t", "");
  CHECK(to_string(call(request)->partitions.at(0).leadership) == "leader 1 isr [1, 3] epoch 0 v1");
  REQUIRE_NOT_SENT(*this, Match<LeaderAndIsr>());
  check_agreement();
}

TEST_CASE_METHOD(TestCluster, "each unfit ISR proposal has its error, and changes nothing") {
  given({{3, 1, 2}});
  add_broker(4);
  bounce(3);
  const Leadership before = state();
  const auto outcome = [&](const std::function<void(AlterPartition::Proposal&)>& spoil) {
    AlterPartition request = proposal({1, 2, 3});
    spoil(request.proposals[0]);
    return propose(request);
  };
  CHECK(outcome([](auto& it) { it.topic_id.bytes[0] ^= 1U; }) == Code::UnknownTopicId);
  CHECK(outcome([](auto& it) { it.partition = partition("t", 5); }) ==
        Code::UnknownTopicOrPartition);
  CHECK(outcome([](auto& it) { it.leader_epoch = LeaderEpoch(0); }) == Code::FencedLeaderEpoch);
  CHECK(outcome([](auto& it) { it.partition_epoch = PartitionEpoch(0); }) ==
        Code::InvalidUpdateVersion);
  CHECK(outcome([](auto& it) { it.recovery = LeaderRecovery::Recovering; }) ==
        Code::InvalidRequest);
  for (const BrokerList& unfit : {ids({}), ids({2}), ids({1, 4}), ids({1, 1})}) {
    CHECK(outcome([&](auto& it) { it.isr = unfit; }) == Code::InvalidRequest);
  }
  AlterPartition request = proposal({1});
  request.broker = BrokerId(2);
  CHECK(propose(request) == Code::StaleBrokerEpoch);
  request.broker_epoch = broker(2).epoch;
  CHECK(propose(request) != Code::None);
  CHECK(state() == before);

  request = proposal({1});
  write(state_path("t", 0), state_json(1, 1, {1, 2}));
  CHECK(propose(request) == Code::InvalidUpdateVersion);
  CHECK(isr("t", 0) == Ids{1, 2});
}

TEST_CASE_METHOD(TestCluster, "ISR changes in a row share a commit") {
  given(Layout(4, {1, 2, 3}));
  hold(Match<CommitResult>());
  call(proposal({1, 2}, 0));
  call(proposal({1, 2}, 1));
  call(proposal({1, 2}, 2));
  AlterPartition last = proposal({1}, 3);
  std::size_t commits = 3;
  SECTION("with nothing between them") {
    commits = 2;
  }
  SECTION("up to another kind of event") {
    call(DescribeCluster{});
  }
  SECTION("up to a second change of one partition") {
    last = proposal({1}, 2);
    last.proposals[0].partition_epoch = PartitionEpoch(1);
  }
  const auto answer = call(last);
  release();
  CHECK(answer->partitions.at(0).leadership.isr == ids({1}));
  CHECK(landed_commits(*this) == commits);
  check_agreement();
}

TEST_CASE("at protocol 2.6 leaders write the ISR, and their notices are spread") {
  TestCluster cluster({.broker_config = {{protocol_key, "2.6"}}});
  cluster.given({{1, 2, 3}});
  cluster.bounce(3);
  SECTION("noticed") {
    cluster.replicate();
    CHECK(cluster.isr("t", 0).size() == 3);
    CHECK(cluster.children("/isr_change_notification").empty());
  }
  SECTION("a broker that rejoined unnoticed leaves the ISR when it dies") {
    cluster.write(state_path("t", 0), state_json(1, 1, {1, 2, 3}));
    cluster.crash(3);
    CHECK(cluster.isr("t", 0) == Ids{1, 2});
  }
  SECTION("a replica that left unnoticed is not elected") {
    cluster.write(state_path("t", 0), state_json(1, 1, {1}));
    cluster.crash(1);
    CHECK(cluster.leader("t", 0) == -1);
  }
  cluster.check_agreement();
}

TEST_CASE_METHOD(TestCluster, "no producer id is given twice") {
  const AllocateProducerIds request{BrokerId(1), broker(1).epoch};
  CHECK(call(request)->first == 0);
  bounce(100);
  CHECK(call(request)->first == 1000);
  CHECK(call(request)->count == 1000);
  const std::string path = "/latest_producer_id_block";
  const std::string block = R"({"version":1,"broker":2,"block_start":"3000","block_end":"3999"})";
  SECTION("a broker takes the same block meanwhile") {
    hold(Match<Commit>());
    const auto answer = call(request);
    write(path, block);
    release();
    CHECK(answer->first == 4000);
  }
  SECTION("the block is malformed") {
    write(path, "{");
    CHECK_THAT(call(request).error().message, Catch::Contains(path));
    write(path, block);
    CHECK(call(request)->first == 4000);
  }
  SECTION("the reply is lost") {
    drop(Match<CommitResult>());
    const std::int64_t first = call(request)->first;
    CHECK(first >= 3000);
    CHECK(call(request)->first == first + 1000);
  }
  CHECK(call(AllocateProducerIds{BrokerId(9)}).error().code == Code::BrokerIdNotRegistered);
  CHECK(call(AllocateProducerIds{BrokerId(1), BrokerEpoch(1)}).error().code ==
        Code::StaleBrokerEpoch);
}

TEST_CASE_METHOD(TestCluster, "expired delegation tokens are purged and announced") {
  const std::string tokens = "/delegation_token/tokens";
  write(tokens + "/old", R"({"expiryTimestamp":1,"maxTimestamp":9000000000000})");
  write(tokens + "/new", R"({"expiryTimestamp":9000000000000,"maxTimestamp":9000000000000})");
  write(tokens + "/odd", "{");
  write("/delegation_token/token_changes");
  advance(61min);
  CHECK(children(tokens) == Names{"new", "odd"});
  CHECK(has_set_aside(tokens + "/odd"));
  const Names notices = children("/delegation_token/token_changes");
  REQUIRE(notices.size() == 1);
  CHECK(read("/delegation_token/token_changes/" + notices[0]) == "old");
}

} // namespace regent::test
