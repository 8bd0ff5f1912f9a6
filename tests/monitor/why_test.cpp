// What the controller says of a topic's past, and of what it waits for.
#include "actors/controller/term/history.hpp"
#include "tests/monitor/watched_cluster.hpp"

namespace regent::test {
namespace {

using WaitKind = Explanation::Wait::Kind;

constexpr const char* state_of_t = "/brokers/topics/t/partitions/0/state";

std::string last_cause(WatchedCluster& cluster) {
  const Explanation why = cluster.why();
  REQUIRE_FALSE(why.changes.empty());
  return why.changes.back().cause;
}

Explanation::Wait only_wait(WatchedCluster& cluster, WaitKind kind) {
  const Explanation why = cluster.why();
  REQUIRE(why.waits.size() == 1);
  CHECK(why.waits.front().kind == kind);
  return why.waits.front();
}

/// Topics and replicas.
std::vector<std::int64_t> ineligible(WatchedCluster& cluster) {
  const Statistics now = cluster.describe().statistics;
  return {now.topics_ineligible_to_delete, now.replicas_ineligible_to_delete};
}

void check_deletion_has_ended(WatchedCluster& cluster) {
  CHECK(cluster.call(ExplainTopic{"t"}).error().code == ErrorCode::UnknownTopicOrPartition);
  CHECK(ineligible(cluster) == std::vector<std::int64_t>{0, 0});
}

} // namespace

TEST_CASE("a change has its time, and the leader and ISR before and after") {
  WatchedCluster cluster;
  cluster.create_topic("t", {{3, 1, 2}, {1, 2}});
  cluster.create_topic("other", {{3, 2}});
  cluster.advance(2s);
  cluster.crash(3);

  const Explanation why = cluster.why(PartitionId(0));
  CHECK(why.epoch == ControllerEpoch(1));
  CHECK_FALSE(why.history_has_dropped);
  CHECK(why.waits.empty());
  CHECK(why.partitions.size() == 1);
  REQUIRE(why.changes.size() == 2);
  CHECK(why.changes[0].cause == "the partition was new; 3 was the first live replica");
  const Explanation::PastChange& failure = why.changes[1];
  CHECK(failure.cause == "broker 3 left; 1 was the first live member of the ISR");
  CHECK(failure.at - why.history_begins == 2s);
  CHECK(failure.leader_before == BrokerId(3));
  CHECK(failure.isr_before == ids({3, 1, 2}));
  CHECK(failure.partition->leadership == cluster.stored("t", 0).leadership);

  CHECK(cluster.why().changes.size() == 3);
  CHECK(cluster.why(PartitionId(1)).changes.size() == 1);
  CHECK_THAT(cluster.call(ExplainTopic{"t", PartitionId(2)}).error().message,
             Contains("no partition 2"));
}

TEST_CASE("a new partition that gets no state is in the history, as it is in a snapshot") {
  WatchedCluster cluster;
  const Cursor before = cluster.describe().cursor;
  cluster.create_topic("t", {{9}});
  const ClusterState after = cluster.describe();
  CHECK(after.partitions.size() == 1);
  CHECK(after.cursor.position == before.position + 1);
}

TEST_CASE("an answer has the latest changes only, and says that") {
  WatchedCluster cluster({.keep_transcript = false});
  cluster.create_topic("t", Layout(2100, {1, 2}));
  cluster.advance(1s);
  CHECK_FALSE(cluster.why().history_has_dropped);
  cluster.crash(1);
  const Explanation why = cluster.why();
  CHECK(why.history_has_dropped);
  REQUIRE(why.changes.size() == 4096);
  CHECK(why.changes.back().partition->id == partition("t", 2099));
  CHECK(why.changes.back().at - why.history_begins == 1s);
}

TEST_CASE("each cause of a change is named") {
  WatchedCluster cluster({.controllers = 2});
  cluster.create_topic("t", {{1, 2}});

  SECTION("a follower's failure, and its return at the leader's request") {
    cluster.crash(2);
    CHECK(last_cause(cluster) == "broker 2 left; 2 left the ISR");
    cluster.restart(2);
    cluster.replicate();
    CHECK(last_cause(cluster) == "its leader asked; 2 joined the ISR");
  }
  SECTION("a controlled shutdown, and a preferred election") {
    cluster.stop(1);
    CHECK(last_cause(cluster) ==
          "broker 1 began to shut down; 2 was the first live member of the ISR");
    cluster.restart(1);
    cluster.replicate();
    SECTION("on request") {
      cluster.elect(ElectLeaders::Kind::Preferred);
      CHECK(last_cause(cluster) ==
            "an election was requested; 1 is the preferred replica, and was in sync");
    }
    SECTION("for balance") {
      cluster.advance(6s);
      CHECK(last_cause(cluster) ==
            "leadership was out of balance; 1 is the preferred replica, and was in sync");
    }
  }
  SECTION("the loss of the whole ISR") {
    cluster.crash(2);
    cluster.crash(1);
    CHECK(last_cause(cluster) == "broker 1 left; no member of the ISR was live");
    SECTION("and its return") {
      cluster.restart(1);
      CHECK(last_cause(cluster) == "broker 1 joined; 1 was the first live member of the ISR");
    }
    SECTION("and an unclean election") {
      cluster.restart(2);
      cluster.elect(ElectLeaders::Kind::Unclean);
      CHECK(last_cause(cluster) == "an election was requested; no member of the ISR was live, and "
                                   "an unclean election chose 2");
    }
  }
  SECTION("a failed disk") {
    cluster.fail_disk(1);
    CHECK(last_cause(cluster) ==
          "a disk of broker 1 failed; 2 was the first live member of the ISR");
  }
  SECTION("the end of a move") {
    cluster.move(ids({3, 2}));
    cluster.replicate();
    CHECK(last_cause(cluster) ==
          "its move ended; 3 was the first of the remaining replicas that was in sync");
  }
  SECTION("a move that is cancelled, which has not ended") {
    cluster.add_broker(4);
    cluster.freeze(4); // So the move cannot end, and neither call is answered.
    cluster.call(AlterPartitionReassignments{{{partition("t", 0), ids({3, 4})}}});
    cluster.replicate();
    cluster.call(AlterPartitionReassignments{{{partition("t", 0), std::nullopt}}});
    CHECK(last_cause(cluster) == "a move was begun, changed or cancelled; 3 left the ISR");
  }
  SECTION("an outside edit, whose reasons are not guessed at") {
    cluster.write(state_of_t,
                  R"({"controller_epoch":1,"leader":-1,"version":1,"leader_epoch":5,"isr":[1,2]})");
    // The edit is noticed when the controller next tries to write.
    cluster.crash(2);
    CHECK(cluster.why().changes.at(1).cause == "someone else wrote the state znode");
  }
  SECTION("what a new controller finds, and what it does about that") {
    cluster.advance(1s);
    const Explanation::Time first_term = cluster.why().history_begins;
    cluster.freeze(101);
    cluster.crash(100);
    cluster.crash(1);
    cluster.thaw(101);
    const Explanation why = cluster.why();
    CHECK(why.epoch == ControllerEpoch(2));
    CHECK(why.history_begins - first_term == 1s);
    REQUIRE(why.changes.size() == 2);
    CHECK(why.changes[0].cause == "this controller found it so");
    CHECK(why.changes[0].partition->leadership.leader == BrokerId(1));
    CHECK_THAT(why.changes[1].cause,
               Contains("this controller took charge") && Contains("2 was the first live member"));
  }
}

TEST_CASE("an offline partition names the brokers that would free it") {
  WatchedCluster cluster;
  SECTION("its ISR") {
    cluster.create_topic("t", {{1, 2}});
    cluster.crash(2);
    cluster.crash(1);
    const auto wait = only_wait(cluster, WaitKind::Offline);
    CHECK(wait.partition == PartitionId(0));
    CHECK(wait.waits_for == "a member of the ISR to be live: broker 1 is down");
    CHECK(wait.remedy == "start broker 1");

    cluster.restart(2);
    CHECK_THAT(only_wait(cluster, WaitKind::Offline).remedy,
               Contains("start broker 1") && Contains("unclean election would choose 2"));
    cluster.restart(1);
  }
  SECTION("any replica, if it has never had a leader") {
    cluster.create_topic("t", {{7, 8}});
    CHECK(only_wait(cluster, WaitKind::Offline).remedy == "start broker 7, or start broker 8");
    cluster.add_broker(8);
  }
  SECTION("one with a failed disk") {
    cluster.create_topic("t", {{1}});
    cluster.fail_disk(1);
    CHECK_THAT(only_wait(cluster, WaitKind::Offline).waits_for,
               Contains("broker 1 has it on a failed disk"));
    cluster.bounce(1);
  }
  CHECK(cluster.why().waits.empty());
}

TEST_CASE("an under-replicated partition names the replicas that are down, and those behind") {
  WatchedCluster cluster({.brokers = 4});
  cluster.create_topic("t", {{1, 2, 3}, {1}, {2}});
  cluster.move(ids({1, 4}), 1);
  cluster.crash(2);
  cluster.bounce(3);
  const auto shortfalls = cluster.why().under_replicated();
  REQUIRE(shortfalls.size() == 2);
  CHECK(shortfalls[0].partition == PartitionId(0));
  CHECK(shortfalls[0].remedy == "start or mend the brokers [2], or reassign the partition");
  CHECK(shortfalls[1].waits_for ==
        "the replicas [3] to catch up, and the leader 1 to add them to the ISR");
  CHECK_THAT(cluster.why_text(), Contains("under replicated: partition 0\n") &&
                                     Contains("start or mend the brokers [2]"));

  cluster.restart(2);
  cluster.replicate();
  CHECK(cluster.why().under_replicated().empty());
}

TEST_CASE("a move names the replica that it waits for") {
  WatchedCluster cluster;
  cluster.create_topic("t", {{1, 2}});
  cluster.move(ids({1, 3}));
  CHECK(only_wait(cluster, WaitKind::Moving).waits_for ==
        "3 to catch up with the leader 1, and join the ISR");

  cluster.crash(3);
  const auto wait = only_wait(cluster, WaitKind::Moving);
  CHECK(wait.waits_for == "all of the target [1, 3] to be in sync: broker 3 is down");
  CHECK(wait.remedy == "start broker 3, or cancel the move");

  cluster.restart(3);
  cluster.replicate();
  CHECK(cluster.why().waits.empty());
}

TEST_CASE("a deletion names what holds it up, and counts as ineligible until then") {
  WatchedCluster cluster;
  cluster.create_topic("t", {{1, 2}, {2, 1}});

  SECTION("a broker that is down") {
    cluster.crash(2);
    cluster.mark_for_deletion();
    const auto wait = only_wait(cluster, WaitKind::Deleting);
    CHECK_FALSE(wait.partition);
    CHECK(wait.waits_for == "broker 2, which is down, to delete 2 of the replicas");
    CHECK_THAT(wait.remedy, Contains("start broker 2"));
    CHECK(ineligible(cluster) == std::vector<std::int64_t>{1, 2});
    cluster.restart(2);
  }
  SECTION("a broker that is silent, and then dies") {
    cluster.freeze(2);
    cluster.mark_for_deletion();
    CHECK_THAT(only_wait(cluster, WaitKind::Deleting).waits_for, Contains("broker 2 to confirm"));
    CHECK(ineligible(cluster) == std::vector<std::int64_t>{0, 0});
    cluster.crash(2);
    CHECK(ineligible(cluster) == std::vector<std::int64_t>{1, 2});
    cluster.restart(2);
  }
  SECTION("a failed disk") {
    cluster.fail_disk(2, {partition("t", 1)});
    cluster.mark_for_deletion();
    const auto wait = only_wait(cluster, WaitKind::Deleting);
    CHECK(wait.waits_for == "broker 2, which could not delete 1 of the replicas");
    CHECK_THAT(wait.remedy, Contains("mend its disk"));
    CHECK(ineligible(cluster) == std::vector<std::int64_t>{1, 1});
    cluster.bounce(2);
  }
  SECTION("a move") {
    cluster.move(ids({1, 3}));
    cluster.mark_for_deletion();
    const Explanation why = cluster.why();
    REQUIRE(why.waits.size() == 2);
    CHECK(why.waits[0].waits_for == "the moves of 1 of its partitions to end");
    CHECK(why.waits[1].kind == WaitKind::Moving);
    CHECK(ineligible(cluster) == std::vector<std::int64_t>{1, 0});
    cluster.replicate();
  }
  check_deletion_has_ended(cluster);
}

TEST_CASE("a znode that is set aside is named, with its fault") {
  WatchedCluster cluster;
  SECTION("a topic's, though the controller knows no such topic") {
    cluster.write("/brokers/topics/t", "{");
    CHECK_THAT(only_wait(cluster, WaitKind::SetAside).waits_for,
               Contains("/brokers/topics/t to be usable: "));
    cluster.write("/brokers/topics/t", R"({"version":1,"partitions":{"0":[1]}})");
  }
  SECTION("a state's") {
    cluster.create_topic("t", {{1, 2}});
    const std::string sound = cluster.read(state_of_t).value();
    cluster.write(state_of_t, "{");
    cluster.crash(1);
    const auto wait = only_wait(cluster, WaitKind::SetAside);
    CHECK(wait.partition == PartitionId(0));
    CHECK_THAT(wait.waits_for, Contains(state_of_t));
    cluster.write(state_of_t, sound);
  }
  CHECK(cluster.why().waits.empty());
}

TEST_CASE("the history is bounded, and says where it begins") {
  const Explanation::Time elected{1000s};
  const PartitionKey key{TopicKey(1), PartitionId(0)};
  const auto state = std::make_shared<PartitionState>();
  History history(elected);
  const auto record_at = [&](std::chrono::seconds later) {
    history.record(PartitionChanged{state},
                   {key, std::make_shared<Cause>(Cause{elected + later, "a test"})});
  };
  for (std::size_t count = 1; count <= History::capacity; ++count) {
    record_at(std::chrono::seconds(count));
  }
  CHECK_FALSE(history.has_dropped());
  CHECK(history.begins() == elected);

  record_at(48h);
  record_at(49h);
  const auto changes = history.recall(key.topic, {});
  CHECK(changes.size() == History::capacity);
  CHECK(changes.front().at == elected + 3s);
  CHECK(history.has_dropped());
  CHECK(history.begins() == elected + 2s);
}

TEST_CASE("at info an event is one line, but each unclean election has its own") {
  constexpr std::size_t partitions = 50;
  WatchedCluster cluster({.log_level = spdlog::level::info});
  const auto lines_during = [&](const std::function<void()>& action) {
    const auto before = std::ssize(cluster.logs());
    action();
    return Texts(cluster.logs().begin() + before, cluster.logs().end());
  };
  // The topic is seen in one event, and brought online in the next.
  CHECK(lines_during([&] { cluster.create_topic("t", Layout(partitions, {1, 2})); }).size() == 2);
  CHECK(lines_during([&] { cluster.crash(2); }) ==
        Texts{"100 info brokers [2] have gone: 50 partitions changed, 0 offline"});
  CHECK(lines_during([&] { cluster.crash(1); }).size() == 1);
  CHECK(lines_during([&] { cluster.restart(2); }).size() == 1);

  const Texts unclean =
      lines_during([&] { cluster.call(ElectLeaders{ElectLeaders::Kind::Unclean}); });
  CHECK(unclean.size() == partitions + 1);
  CHECK(occurrences(fmt::to_string(fmt::join(unclean, "\n")),
                    "warning unclean election: 2 leads t-") == partitions);
}

} // namespace regent::test
