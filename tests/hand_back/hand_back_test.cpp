// What `regent hand-back` writes. tests/kafka shows that Kafka's controller acts on it.
#include <catch2/catch.hpp>

#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"
#include "runtime/store/memory_ensemble.hpp"
#include "tools/hand_back/hand_back.hpp"

namespace regent::tools {
namespace {

using store::Op;
using HolderKind = znodes::Controller::Kind;

BrokerList ids_of(std::initializer_list<int> numbers) {
  return {numbers.begin(), numbers.end()};
}

/// Brokers 1 to 3, of which 1 is the controller. 100 has been a Regent's id.
struct LeftCluster {
  MemoryEnsemble ensemble;
  store::SessionId session = ensemble.open_session();
  std::vector<std::string> said;
  /// What each broker answers.
  Result<BrokerList> listed = ids_of({1, 2, 3});
  HandBack hand_back{{[this](const std::vector<store::Read>& reads) {
                        std::vector<store::Node> nodes;
                        nodes.reserve(reads.size());
                        for (const store::Read& read : reads) {
                          nodes.push_back(ensemble.read(read.path, read.kind));
                        }
                        return nodes;
                      },
                      [this](const store::Multi& multi) { return ensemble.multi(multi).status; },
                      [this](const auto& brokers) { return std::vector(brokers.size(), listed); }},
                     [this](const std::string& text) { said.push_back(text); }};

  LeftCluster() {
    for (const std::string& path : paths::persistent()) {
      create(path);
    }
    for (const char* path : {"/regent", "/regent/ids", "/regent/ids/100"}) {
      create(path);
    }
    for (const BrokerId id : ids_of({1, 2, 3})) {
      create(paths::broker(id),
             znodes::encode_broker({.id = id, .endpoints = {{"PLAINTEXT", "broker", 9092}}}, {}));
    }
    create(paths::controller_epoch, "7");
    give_role(1, HolderKind::Broker);
  }

  void create(const std::string& path, const std::string& data = {}) {
    REQUIRE(ensemble.multi({{Op::create(path, data)}}).status == store::Status::Ok);
  }

  void give_role(int id, HolderKind kind) {
    ensemble.multi({{Op::remove(paths::controller)}});
    ensemble.multi(session,
                   {{Op::create_ephemeral(paths::controller,
                                          znodes::encode_controller({BrokerId(id), kind}, {}))}});
  }

  void add_topic(const std::string& name, const Assignment& assignment, bool with_state) {
    create(paths::topic(name), znodes::encode_topic({{}, {{PartitionId(0), assignment}}}));
    if (with_state) {
      create(paths::partitions(name));
      create(paths::partition({name, PartitionId(0)}));
    }
  }

  [[nodiscard]] BrokerList replicas(const std::string& name) const {
    const auto topic = znodes::decode_topic(ensemble.read(paths::topic(name)).data);
    return topic->partitions.at(PartitionId(0)).replicas;
  }

  /// After more looks than it takes when nothing is in the way.
  HandBack::Progress outcome() {
    Result<HandBack::Progress> progress = hand_back.step();
    for (int look = 0; look < 10 && progress && !progress->controller; ++look) {
      progress = hand_back.step();
    }
    REQUIRE(progress);
    return *progress;
  }
};

} // namespace

TEST_CASE_METHOD(LeftCluster,
                 "with a broker in charge and nothing to mend, it only tells Regents") {
  add_topic("down", {ids_of({1, 9})}, true);
  CHECK(outcome().controller == BrokerId(1));
  CHECK(ensemble.read(paths::hand_back).exists());
  CHECK(ensemble.read(paths::controller_epoch).stat.version == store::Version(0));
  CHECK_FALSE(ensemble.read(paths::reassignment_plan).exists());
}

TEST_CASE_METHOD(LeftCluster, "a Regent that does not stand down is fenced and deposed") {
  give_role(100, HolderKind::Regent);
  CHECK(hand_back.step()->waits_for == "Regent 100 to stand down");
  CHECK(ensemble.read(paths::controller).exists());

  const HandBack::Progress progress = outcome();
  CHECK_FALSE(progress.controller);
  CHECK(progress.waits_for == "a broker to take the role");
  CHECK(ensemble.read(paths::controller_epoch).stat.version == store::Version(1));

  give_role(2, HolderKind::Broker);
  CHECK(outcome().controller == BrokerId(2));
}

TEST_CASE_METHOD(LeftCluster, "a partition with a state is moved, and waited for") {
  add_topic("t", {ids_of({100, 1, 2})}, true);
  add_topic("leaving", {ids_of({1, 2, 100}), ids_of({2}), ids_of({100})}, true);
  const HandBack::Progress progress = outcome();
  CHECK_FALSE(progress.controller);
  CHECK_THAT(progress.waits_for, Catch::StartsWith("2 partitions"));

  const auto plan = znodes::decode_plan(ensemble.read(paths::reassignment_plan).data);
  REQUIRE(plan->size() == 1);
  CHECK(std::ranges::is_permutation(plan->at({"t", PartitionId(0)}), ids_of({1, 2, 3})));
  CHECK(replicas("t") == ids_of({100, 1, 2}));
}

TEST_CASE_METHOD(LeftCluster, "an operator's plan is left to run first") {
  add_topic("t", {ids_of({100, 1})}, true);
  create(paths::reassignment_plan, "theirs");
  CHECK_FALSE(outcome().controller);
  CHECK(ensemble.read(paths::reassignment_plan).data == "theirs");
}

TEST_CASE_METHOD(LeftCluster,
                 "with too few brokers the Regent's replica is dropped, and that is said") {
  add_topic("t", {ids_of({1, 100, 2, 3})}, true);
  CHECK_FALSE(outcome().controller);
  const auto plan = znodes::decode_plan(ensemble.read(paths::reassignment_plan).data);
  CHECK(plan->at({"t", PartitionId(0)}) == ids_of({1, 2, 3}));
  CHECK(std::ranges::count(
            said, "Giving 1 partition of t fewer replicas: the cluster has only 3 brokers") == 1);
}

TEST_CASE_METHOD(LeftCluster,
                 "what Kafka cannot move is edited, in one multi with a new election") {
  add_topic("unborn", {ids_of({100})}, false);
  add_topic("doomed", {ids_of({9, 100})}, true);
  create(paths::deletion_marker("doomed"));

  CHECK_FALSE(outcome().controller);
  CHECK(replicas("unborn").size() == 1);
  CHECK(replicas("unborn").front() <= BrokerId(3));
  CHECK(replicas("doomed") == ids_of({9}));
  CHECK_FALSE(ensemble.read(paths::controller).exists());
  CHECK(ensemble.read(paths::topic("unborn")).stat.modified ==
        ensemble.read(paths::controller_epoch).stat.modified);

  give_role(3, HolderKind::Broker);
  CHECK(outcome().controller == BrokerId(3));
}

TEST_CASE_METHOD(LeftCluster, "no replica is given up while a broker is only down") {
  ensemble.multi({{Op::remove(paths::broker(BrokerId(3)))}});
  add_topic("t", {ids_of({1, 2, 100})}, true);
  add_topic("u", {ids_of({3})}, true);
  CHECK_THAT(outcome().waits_for, Catch::StartsWith("brokers to start (3)"));
  CHECK_FALSE(ensemble.read(paths::reassignment_plan).exists());
}

TEST_CASE_METHOD(LeftCluster,
                 "it is not done while a broker would still place replicas on a Regent") {
  listed = ids_of({1, 2, 3, 100});
  CHECK(outcome().waits_for == "broker 1 to hear that the Regent has gone");

  listed = Error{ErrorCode::BrokerNotAvailable, "no route"};
  CHECK(outcome().controller == BrokerId(1));
  CHECK_THAT(said.back(), Catch::StartsWith("Broker 3 cannot be asked"));
}

TEST_CASE_METHOD(LeftCluster, "it is not done while it cannot tell") {
  SECTION("what a topic's replicas are") {
    create(paths::topic("t"), "{");
    CHECK_THAT(outcome().waits_for, Catch::StartsWith("/brokers/topics/t to be mended"));
  }
  SECTION("that the holder of the role is registered") {
    give_role(7, HolderKind::Broker);
    CHECK_THAT(outcome().waits_for, Catch::Contains("is no live broker's"));
  }
  SECTION("that the holder of the role has a session") {
    ensemble.close_session(session);
    create(paths::controller, znodes::encode_controller({BrokerId(1)}, {}));
    CHECK_THAT(outcome().waits_for, Catch::Contains("is no live broker's"));
  }
}

TEST_CASE_METHOD(LeftCluster, "a Regent that starts during the last looks is told too") {
  REQUIRE(hand_back.step());
  const store::Zxid seen_at_its_start = ensemble.read(paths::hand_back).stat.modified;
  CHECK(outcome().controller == BrokerId(1));
  CHECK(ensemble.read(paths::hand_back).stat.modified > seen_at_its_start);
}

TEST_CASE_METHOD(LeftCluster, "an id that a broker has taken since is left alone") {
  create("/regent/ids/3");
  add_topic("t", {ids_of({3, 1})}, true);
  CHECK(outcome().controller == BrokerId(1));
}

TEST_CASE_METHOD(LeftCluster, "nothing is written where the role is not a Regent's to give") {
  std::string cause = "KRaft controller 3000";
  give_role(3000, HolderKind::KRaft);
  if (GENERATE(false, true)) {
    cause = "/controller must be mended";
    ensemble.multi({{Op::set(paths::controller, "{", store::any_version)}});
  }
  const auto progress = hand_back.step();
  REQUIRE_FALSE(progress);
  CHECK_THAT(progress.error().message, Catch::Contains(cause));
  CHECK_FALSE(ensemble.read(paths::hand_back).exists());
}

} // namespace regent::tools
