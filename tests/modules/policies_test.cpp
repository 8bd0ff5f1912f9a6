#include "tests/modules/scripted.hpp"

namespace regent::test {

namespace {

Module last_leads(std::vector<Election>* asked = nullptr) {
  return leader_policy("last", [asked](const LeaderQuestion& question) {
    if (asked != nullptr) {
      asked->push_back(question.why);
    }
    return question.candidates.back();
  });
}

std::string last_cause(Cluster& cluster) {
  return cluster.call(ExplainTopic{"t"})->changes.back().cause;
}

Error create(Cluster& cluster, NewTopic topic) {
  return cluster.call(CreateTopics{{std::move(topic)}})->topics.at(0).error;
}

/// Its policy depends on a member, which a request sets.
struct Favourite {
  BrokerId broker{1};

  void declare(Declarations<Favourite>& on) {
    on.leader_policy(&Favourite::choose);
    on.request<Act>([this](const ContextView&, Act) {
      broker = BrokerId{3};
      return Answered<Act>{Names(), {.action = ElectLeaders{}}};
    });
  }
  [[nodiscard]] BrokerId choose(const LeaderQuestion& /*question*/) const { return broker; }
};

} // namespace

TEST_CASE("the leader policy is asked in each kind of election, and `why` names it") {
  std::vector<Election> asked;
  TestCluster cluster({.brokers = 5, .modules = {last_leads(&asked)}});
  cluster.given({{1, 2, 3, 4, 5}});
  CHECK(cluster.leader("t", 0) == 5);
  cluster.crash(5);
  CHECK(last_cause(cluster) == "broker 5 left; the leader policy of last chose 4");
  cluster.ask_to_stop(4);
  CHECK(cluster.leader("t", 0) == 3);
  cluster.move(ids({1, 2}));
  CHECK(cluster.leader("t", 0) == 2);
  CHECK(cluster.elect(ElectLeaders::Kind::Preferred) == Code::ElectionNotNeeded);
  using enum Election;
  CHECK(asked == std::vector{Initial, Offline, ControlledShutdown, Reassign, Preferred});
  cluster.check_agreement();
}

TEST_CASE("automatic balancing does not undo the leader policy's choice") {
  std::vector<Election> asked;
  TestCluster cluster({.modules = {last_leads(&asked)}});
  cluster.given({{1, 2, 3}});
  cluster.advance(6s);
  CHECK(asked.back() == Election::Preferred);
  CHECK(cluster.leader("t", 0) == 3);
  REQUIRE_NOT_SENT(cluster, writing(state_path("t", 0)));
}

TEST_CASE("a leader policy sees its module as the last handler left it") {
  TestCluster cluster({.modules = {make_module<Favourite>("scripted")}});
  cluster.given({{1, 2, 3}});
  CHECK(cluster.leader("t", 0) == 1);
  cluster.call(Act{});
  CHECK(last_cause(cluster) ==
        "module scripted proposed it; the leader policy of scripted chose 3");
}

TEST_CASE("a leader policy cannot name a replica that may not lead") {
  // 1 has just died, 2 is out of sync, 5 holds no replica, and 0 stands for an exception.
  const int named = GENERATE(1, 2, 5, 100, -1, 0);
  TestCluster cluster({.brokers = 5, .modules = {leader_policy("wild", [=](const auto& question) {
                                       if (question.why != Election::Offline) {
                                         return question.by_default;
                                       }
                                       return named != 0 ? BrokerId(named)
                                                         : throw std::logic_error("no idea");
                                     })}});
  cluster.given({{1, 2, 3, 4}});
  cluster.bounce(2);
  cluster.crash(1);
  CHECK(cluster.leader("t", 0) == 3);
  CHECK(last_cause(cluster) == "broker 1 left; 3 was the first live member of the ISR");
  CHECK(health_of(cluster, "wild").faults == 1);
  CHECK(cluster.logged("module wild: its leader policy was asked to choose among [3, 4] for t-0"));
}

TEST_CASE("a leader policy is offered replicas outside the ISR only where that is allowed") {
  TestCluster cluster({.modules = {last_leads()}});
  cluster.given({{1, 2, 3}});
  cluster.bounce(1);
  cluster.bounce(2);
  cluster.crash(3);
  CHECK(cluster.leader("t", 0) == -1);
  CHECK(cluster.elect(ElectLeaders::Kind::Preferred) == Code::PreferredLeaderNotAvailable);
  CHECK(cluster.elect(ElectLeaders::Kind::Unclean) == Code::None);
  CHECK(cluster.isr("t", 0) == Ids{2});
  CHECK_THAT(last_cause(cluster), Catch::Contains("unclean election the leader policy of last"));
}

TEST_CASE("the first module to claim a choice keeps it") {
  const auto first = [](const LeaderQuestion& question) { return question.by_default; };
  TestCluster cluster({.modules = {last_leads(), leader_policy("late", first)}});
  cluster.given({{1, 2}});
  CHECK(cluster.leader("t", 0) == 2);
  CHECK(health_of(cluster, "late").last_fault ==
        "the choice of leaders is taken: the first policy of module last stays");
}

TEST_CASE("a placement policy places new partitions, and sees the load that it has added") {
  TestCluster cluster({.modules = {placement_policy("lightest", [](const PlacementQuestion& asked) {
                         const auto lightest = std::ranges::min_element(
                             asked.brokers, {}, &PlacementQuestion::Broker::replicas);
                         return std::vector(asked.by_default.size(), BrokerList{lightest->info.id});
                       })}});
  cluster.given({{1}});
  cluster.call(CreateTopics{{{.name = "u", .partitions = 3}, {.name = "v", .partitions = 2}}});
  cluster.call(CreatePartitions{{{"u", 4}}});
  CHECK(cluster.replicas("u", 2) == Ids{2});
  CHECK(cluster.replicas("v", 1) == Ids{3});
  CHECK(cluster.replicas("u", 3) == Ids{1});
}

TEST_CASE("a bad placement refuses the topic") {
  using Lists = std::vector<BrokerList>;
  const Lists answer = GENERATE(Lists{}, Lists{ids({1, 1})}, Lists{ids({1, 3})}, Lists{ids({1})},
                                Lists{ids({1, 100})}, Lists{ids({1, 2}), ids({1, 2})});
  TestCluster cluster({.modules = {placement_policy("odd", [&](const auto&) {
                         return answer.empty() ? throw std::logic_error("no idea") : answer;
                       })}});
  cluster.crash(3);
  const Error error = create(cluster, {.name = "u", .partitions = 1, .replication_factor = 2});
  CHECK(error.code == Code::PolicyViolation);
  CHECK_THAT(error.message, Catch::StartsWith("module odd: for topic u its placement policy "));
  CHECK_FALSE(cluster.read(topic_path("u")));
  CHECK(health_of(cluster, "odd").faults == 1);
}

TEST_CASE("a topic must pass every admission policy, when it is made and when it grows") {
  using Reason = std::optional<std::string>;
  const auto small = [](const AdmissionQuestion& asked) {
    return asked.replicas.size() > 2 && !asked.config.contains("retention.ms") ? Reason("too big")
                                                                               : Reason();
  };
  const auto touchy = [](const AdmissionQuestion& asked) {
    return asked.topic == "x" ? throw std::logic_error("not x") : Reason();
  };
  TestCluster cluster(
      {.modules = {admission_policy("small", small), admission_policy("touchy", touchy)}});
  const Error too_big{Code::PolicyViolation, "module small does not admit topic u: too big"};
  CHECK(create(cluster, {.name = "u", .partitions = 3}) == too_big);
  CHECK_FALSE(create(cluster, {.name = "u", .partitions = 2}));
  CHECK(cluster.call(CreatePartitions{{{"u", 3}}})->topics.at(0).error == too_big);
  cluster.configure("topics/u", "retention.ms", "1000");
  CHECK_FALSE(cluster.call(CreatePartitions{{{"u", 3}}})->topics.at(0).error);
  CHECK(create(cluster, {.name = "x"}).code == Code::PolicyViolation);
  CHECK_FALSE(cluster.read(topic_path("x")));
  CHECK(health_of(cluster, "small").faults == 0);
  CHECK(health_of(cluster, "touchy").faults == 1);
}

} // namespace regent::test
