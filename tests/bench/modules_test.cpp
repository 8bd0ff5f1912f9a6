// Users' modules and policies in the benchmark, through its public header alone.
#include <catch2/catch.hpp>
#include <regent/benchmark.hpp>

#include <algorithm>
#include <atomic>

namespace regent {
namespace {

struct Note {
  static constexpr auto module = "notebook";
  using Response = bool;

  std::int64_t number = 0;
  static auto fields(auto& self) { return std::tie(self.number); }
};

struct Notebook {
  static void declare(Declarations<Notebook>& on) {
    on.request<Note>([](const ContextView&, const Note& note) -> Answered<Note> {
      if (note.number % 10 == 9) {
        throw std::runtime_error("no room");
      }
      return {true, {.records = {{"latest", std::to_string(note.number)}}}};
    });
  }
};

/// Begins work that brokers which only acknowledge never end, or that waits for a broker.
struct Meddler {
  static void declare(Declarations<Meddler>& on) {
    on.event<event::BrokersFailed>([](const ContextView&, const event::BrokersFailed&) {
      return Proposal{.action = DeleteTopics{{{.name = "topic-1"}}}};
    });
    on.event<event::BrokersStarted>([](const ContextView& view, const event::BrokersStarted&) {
      AlterPartitionReassignments request;
      for (const PartitionPtr& state : view.partitions("topic-0")) {
        request.moves.push_back({state->id, BrokerList{BrokerId(2)}});
      }
      return Proposal{.action = std::move(request)};
    });
  }
};

Result<bench::Report> run_with(const Module& module) {
  return bench::run({.partitions = 150, .events = 300, .runs = 1, .modules = {module}});
}

bench::Row row_of(const Result<bench::Report>& report, std::string_view name) {
  INFO((report ? "" : report.error().message));
  REQUIRE(report);
  const auto found = std::ranges::find(report->rows, name, &bench::Row::name);
  REQUIRE(found != report->rows.end());
  return *found;
}

TEST_CASE("a module's request is a row of its own") {
  const auto note = [](std::int64_t number) { return ModuleCall::of(Note{number}); };
  const Result<bench::Report> report = bench::run({.partitions = 100,
                                                   .events = 200,
                                                   .mix = "isr",
                                                   .modules = {make_module<Notebook>("notebook")},
                                                   .requests = {{"note", note}}});
  const std::string text = report ? bench::to_table(*report) : report.error().message;
  CHECK_THAT(text, Catch::Contains("\nnote ") &&
                       Catch::Contains("module notebook had 60 faults; the last: its handler"));
  const bench::Row notes = row_of(report, "note");
  CHECK(notes.events == 540);
  CHECK(notes.refused == 60);
  CHECK(notes.per_event.multis > 0);
  CHECK(notes.per_event.multis <= 1.01);
  CHECK(notes.phases.decide > 0);
  CHECK(notes.phases.commit > 0);
  CHECK(row_of(report, "isr").events == 600);
}

TEST_CASE("a run ends although a shutdown has cut its moves short") {
  const auto report =
      bench::run({.partitions = 1000, .events = 5000, .mix = "move=100,shutdown=1", .runs = 2});
  CHECK(row_of(report, "mix").events > 0);
}

TEST_CASE("a run repeats its events until it is long enough") {
  const auto report = bench::run({.partitions = 100,
                                  .events = 10,
                                  .mix = "isr",
                                  .runs = 1,
                                  .least_run = std::chrono::milliseconds(100)});
  const bench::Row row = row_of(report, "isr");
  CHECK(static_cast<double>(row.events) / row.rate >= 0.099);
  CHECK(row.phases.queue > 0);
  CHECK(row.phases.tell > 0);
}

TEST_CASE("a request can be measured without a mix, and is refused without its module") {
  const auto note = [](std::int64_t) { return ModuleCall::of(Note{}); };
  const auto report =
      bench::run({.partitions = 6, .events = 5, .mix = "", .requests = {{"note", note}}});
  CHECK(row_of(report, "note").refused == 15);
  CHECK(report->rows.size() == 2);
  CHECK(report->modules.empty());
}

TEST_CASE("events stay valid under policies that choose otherwise") {
  std::atomic<int> asked = 0;
  const auto last = [&](const LeaderQuestion& question) {
    ++asked;
    return question.candidates.back();
  };
  const auto crowded = [&](const PlacementQuestion& question) {
    ++asked;
    return std::vector(question.by_default.size(),
                       BrokerList{BrokerId(3), BrokerId(2), BrokerId(1)});
  };
  const auto report = run_with(GENERATE(true, false) ? leader_policy("last", last)
                                                     : placement_policy("crowded", crowded));
  CHECK(row_of(report, "isr").events == 300);
  CHECK(row_of(report, "move").events == 6);
  CHECK(std::ranges::count(report->rows, 0, &bench::Row::refused) == 10);
  CHECK(asked > 3);
  CHECK(report->modules.at(0).faults == 0);
}

TEST_CASE("a leader policy's faults are counted, and the default leads") {
  const auto report =
      run_with(leader_policy("lost", [](const LeaderQuestion&) { return BrokerId(77); }));
  CHECK(row_of(report, "elect").events == 3);
  CHECK(report->modules.at(0).faults >= 150);
}

TEST_CASE("the benchmark works on the topics that are admitted, and counts the others") {
  const auto report = run_with(admission_policy("picky", [](const AdmissionQuestion& question) {
    return question.topic == "topic-1" ? std::nullopt : std::optional<std::string>("no");
  }));
  CHECK(row_of(report, "isr").events == 300);
  CHECK(row_of(report, "create").refused == 3);
  CHECK(row_of(report, "delete").refused == 3);
}

TEST_CASE("a module's own moves and deletions do not hold the benchmark up") {
  const auto report = bench::run({.partitions = 150,
                                  .events = 1,
                                  .mix = "failure",
                                  .runs = 2,
                                  .modules = {make_module<Meddler>("meddler")}});
  CHECK(row_of(report, "failure").events == 2);
}

TEST_CASE("a benchmark that cannot be set up says why") {
  const auto closed = [](const AdmissionQuestion&) { return "we are closed"; };
  const auto nowhere = [](const PlacementQuestion&) { return std::vector<BrokerList>(); };
  using Catch::Contains;
  CHECK_THAT(run_with(admission_policy("shop", closed)).error().message, Contains("we are closed"));
  CHECK_THAT(run_with(placement_policy("void", nowhere)).error().message, Contains("placed 0"));
  CHECK_THAT(run_with(admission_policy("regent", closed)).error().message, Contains("is taken"));
  CHECK_THAT(bench::run({.scheduler = "fair"}).error().message, Contains("\"fair\""));
  CHECK_THAT(bench::run({.requests = {{"note"}}}).error().message, Contains("has no make"));
}

BrokerActor::behavior_type counting_broker(BrokerActor::pointer self, std::atomic<int>* roles,
                                           int dies_after) {
  return {[=](const LeaderAndIsr& request) {
            *roles += static_cast<int>(request.partitions.size());
            if (*roles > dies_after) {
              self->quit();
            }
            return ControlResponse();
          },
          [](const UpdateMetadata&) { return ControlResponse(); },
          [](const StopReplica&) { return ControlResponse(); }, [](const RegistrationChange&) {}};
}

TEST_CASE("a user's actors are the benchmark's brokers, and one that dies ends it with the cause") {
  std::atomic<int> roles = 0;
  const auto run_until = [&](int dies_after) {
    return bench::run({.partitions = 150,
                       .events = 300,
                       .runs = 1,
                       .broker_actor = [&](caf::actor_system& system, const BrokerContext&) {
                         return system.spawn(counting_broker, &roles, dies_after);
                       }});
  };
  CHECK(row_of(run_until(1'000'000), "elect").events > 0);
  CHECK(roles.exchange(0) > 3 * 150);
  CHECK_THAT(run_until(10).error().message, Catch::Contains("actor has died"));
}

} // namespace
} // namespace regent
