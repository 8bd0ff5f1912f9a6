#include <catch2/catch.hpp>
#include <regent/testkit/catch2.hpp>

namespace {

using namespace regent;
using namespace regent::testkit;
using namespace std::chrono_literals;
using Catch::Contains;
using Strings = std::vector<std::string>;

struct Note {
  std::string text;

  [[nodiscard]] std::string details() const { return text; }
};

struct ReadNotes {
  static constexpr auto module = "diary";
  using Response = Strings;

  int reader = 0;
  static auto fields(auto& self) { return std::tie(self.reader); }
};

struct Diary {
  void declare(Declarations<Diary>& on) {
    on.event<Note>([this](const ContextView&, const Note& note) { notes.push_back(note.text); });
    on.event<event::TermStarted>(
        [this](const ContextView&, const event::TermStarted&) { notes.clear(); });
    on.data("/page", [](const ContextView&, const Znode& page) {
      return page.exists ? Proposal{.posts = {{Note{page.data}, 1s}}} : Proposal{};
    });
    on.request<ReadNotes>(
        [this](const ContextView&, const ReadNotes&) { return Answered<ReadNotes>{notes}; });
  }

  Strings notes;
};

struct WithDiary {
  Cluster cluster{{.controllers = 2, .modules = {make_module<Diary>("diary")}}};
};

TEST_CASE("an event lists the transitions that it has caused") {
  Cluster cluster;
  cluster.create_topic("orders", {{1, 2}});
  cluster.clear_transcript();
  cluster.hold_events(EventMatch<event::BrokerModifications>()); // It would find the death too.
  cluster.crash(1);
  const SeenEvent seen = cluster.expect_event(EventMatch<event::BrokerChange>().to(100));
  using enum ReplicaStatus;
  CHECK(seen.replica_transitions ==
        std::vector<ReplicaTransition>{
            {partition("orders", 0), BrokerId(1), OnlineReplica, OfflineReplica}});
  REQUIRE_FALSE(seen.partition_transitions.empty());
  CHECK(seen.partition_transitions.back().to == PartitionStatus::OnlinePartition);
}

TEST_CASE("a transition counts only once it is committed") {
  Cluster cluster;
  cluster.create_topic("orders", {{1, 2}});
  cluster.hold(Match<Commit>());
  cluster.crash(1);
  const EventFilter offline{.texts = {"orders-0 on 1 OnlineReplica -> OfflineReplica"}};
  CHECK(cluster.events(offline).empty());
  SECTION("it lands") {
    cluster.release();
    CHECK(cluster.events(offline).size() == 1);
  }
  SECTION("its event has been cleared away") {
    cluster.clear_transcript();
    cluster.release();
    CHECK(cluster.leader("orders", 0) == 2);
    CHECK(cluster.events(offline).empty());
  }
}

TEST_CASE("a topic's creation overtakes a broker's start") {
  Cluster cluster;
  cluster.hold_events(EventMatch<event::BrokerChange>());
  cluster.clear_transcript();
  cluster.add_broker(4);
  cluster.create_topic("orders", {{4, 1}});
  CHECK(cluster.leader("orders", 0) == 4); // The controller has looked for itself.
  cluster.release();
  REQUIRE_HANDLED(cluster, EventMatch<event::TopicChange>());
  REQUIRE_HANDLED(cluster, EventMatch<event::BrokerChange>().to(100));
}

TEST_CASE_METHOD(WithDiary, "a module's events are reordered") {
  cluster.hold_events(EventMatch<Note>());
  cluster.inject(Note{"first"});
  cluster.inject(Note{"second"});
  cluster.release_event(EventMatch<Note>().containing("second"));
  cluster.release();
  CHECK(*cluster.call(ReadNotes{}) == Strings{"second", "first"});
}

TEST_CASE_METHOD(WithDiary, "a module's listener and posts show with the module and the time") {
  cluster.clear_transcript();
  cluster.write("/page", "rain");
  cluster.advance(2s);
  const auto seen = cluster.events({.module = "diary"});
  REQUIRE(seen.size() == 2);
  CHECK(to_string(seen[0]) == "100 diary: ZnodeChange /page");
  CHECK(seen[1].as<Note>().value().text == "rain");
  CHECK_FALSE(seen[1].as<event::ZnodeChange>());
  CHECK(seen[1].time == 1s);
  CHECK(Catch::Detail::stringify(seen[1]) == "100 diary: Note rain");
}

TEST_CASE_METHOD(WithDiary, "an injected event goes where it is addressed") {
  cluster.inject(Note{"standby"}, 101);
  cluster.inject(Note{"other"}, {}, "other");
  cluster.inject(Note{"mine"}, {}, "diary");
  CHECK(*cluster.call(ReadNotes{}) == Strings{"mine"});
  CHECK(cluster.events(EventMatch<Note>().to(101)).size() == 1);
  CHECK(cluster.events(EventMatch<Note>().for_module("diary")).size() == 1);
  CHECK_THROWS_WITH(cluster.inject(Note{}, 1), "node 1 is no running controller");
  CHECK_THROWS_WITH(cluster.inject(CreateTopics{}), Contains("CreateTopics is a request"));
}

TEST_CASE_METHOD(WithDiary, "a request is an event of its own type") {
  cluster.call(CreateTopics{{{"orders", 1, 1}}});
  cluster.call(ReadNotes{7});
  const auto by = [](int reader) {
    return EventMatch<ReadNotes>().where([=](const ReadNotes& it) { return it.reader == reader; });
  };
  REQUIRE_HANDLED(cluster, EventMatch<CreateTopics>().containing("orders partitions 1"));
  CHECK(to_string(cluster.expect_event(by(7))) == "100 diary: ReadNotes");
  CHECK(cluster.events(by(8)).empty());
}

TEST_CASE_METHOD(WithDiary, "an internal event is matched by its name") {
  CHECK(to_string(cluster.expect_event({"Preload"})).ends_with(" Preload"));
}

TEST_CASE_METHOD(WithDiary, "a module's first event can be held") {
  cluster.hold_events(EventMatch<event::TermStarted>());
  cluster.crash(100);
  cluster.inject(Note{"early"});
  CHECK(*cluster.call(ReadNotes{}) == Strings{"early"});
  cluster.release();
  CHECK(cluster.call(ReadNotes{})->empty());
}

TEST_CASE_METHOD(WithDiary, "a held event dies with its controller") {
  cluster.hold_events(EventMatch<Note>());
  cluster.hold_events(EventMatch<ReadNotes>());
  cluster.inject(Note{"lost"}, 100);
  cluster.inject(Note{"kept"}, 101);
  const auto answer = cluster.call(ReadNotes{});
  CHECK_FALSE(answer.ready());
  SECTION("crashed") {
    cluster.crash(100);
  }
  SECTION("stopped") {
    cluster.stop(100);
  }
  CHECK(answer.error().code == ErrorCode::NetworkException);
  cluster.restart(100);
  cluster.release();
  CHECK(cluster.events(EventMatch<Note>().to(100)).empty());
  CHECK(*cluster.call(ReadNotes{}) == Strings{"kept"});
}

TEST_CASE_METHOD(WithDiary, "a held event is dropped once its term has ended") {
  cluster.hold_events(EventMatch<Note>());
  cluster.write("/page", "rain");
  cluster.advance(1s);
  REQUIRE(cluster.held_events().size() == 1);
  cluster.expire_session(100);
  cluster.release();
  CHECK(cluster.events(EventMatch<Note>().to(100)).empty());
}

TEST_CASE_METHOD(WithDiary, "a request may still be held when the cluster ends") {
  cluster.hold_events({});
  CHECK_FALSE(cluster.call(ReadNotes{}).ready());
}

TEST_CASE_METHOD(WithDiary, "a failed expectation prints the events that did come") {
  cluster.clear_transcript();
  cluster.hold_events({.texts = {"late"}});
  cluster.inject(Note{"one"});
  cluster.inject(Note{"two"});
  cluster.inject(Note{"late"});
  CHECK_THROWS_WITH(cluster.expect_event(EventMatch<Note>().to(100).containing("late")),
                    "expected Note to 100 containing \"late\", but these were handled:\n"
                    "100 Note one\n100 Note two\nand held:\n100 Note late\n");
  REQUIRE_HANDLED(cluster, EventMatch<Note>().containing("two"));
  CHECK_THROWS_WITH(cluster.expect_event(EventMatch<Note>().containing("one")),
                    Contains("after the last event expected"));
  CHECK_THROWS_WITH(cluster.release_event({"Step"}),
                    "no Step is held, but this is:\n100 Note late\n");
  CHECK(cluster.transcript().empty());
}

TEST_CASE_METHOD(WithDiary, "a hold's condition that throws fails the test, and loses no event") {
  cluster.hold_events(EventMatch<Note>().where([](const Note&) -> bool { throw Failure("no"); }));
  CHECK_THROWS_WITH(cluster.inject(Note{"kept"}), Contains("the condition in \"Note\" threw"));
  CHECK(*cluster.call(ReadNotes{}) == Strings{"kept"});
}

TEST_CASE_METHOD(WithDiary, "a paused cluster steps until the expected event") {
  cluster.pause();
  cluster.inject(Note{"one"});
  cluster.inject(Note{"two"});
  CHECK(cluster.events(EventMatch<Note>()).empty());
  REQUIRE_HANDLED(cluster, EventMatch<Note>());
  CHECK(cluster.events(EventMatch<Note>()).size() == 1);
}

TEST_CASE("without a transcript, events are injected but not seen") {
  Cluster cluster({.keep_transcript = false, .modules = {make_module<Diary>("diary")}});
  cluster.inject(Note{"unseen"});
  cluster.clear_transcript();
  cluster.release();
  CHECK(*cluster.call(ReadNotes{}) == Strings{"unseen"});
  CHECK_THROWS_WITH(cluster.events(), Contains("keeps no transcript"));
  CHECK_THROWS_WITH(cluster.hold_events({}), Contains("keeps no transcript"));
}

TEST_CASE("each type of message has its released name") {
  CHECK(type_name(LeaderAndIsr{}) == "LeaderAndIsr");
  CHECK(type_name(CommitResult{}) == "CommitResult");
  CHECK(type_name(AlterPartition::Response{}) == "AlterPartitionResponse");
  CHECK(type_name(ListPartitionReassignments::Response{}) == "ListPartitionReassignmentsResponse");
  CHECK(type_name(Explanation{}) == "Explanation");
}

} // namespace
