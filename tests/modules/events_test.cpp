// What a module hears of, and what becomes of one that throws or declares something wrong.
#include "tests/modules/scripted.hpp"

namespace regent::test {

namespace {

template <class... Events>
Module witness(Names& heard) {
  return inline_module("witness", [&heard](Inline::On& on) {
    const auto note = [&heard](const ContextView&, const ControllerEvent& event) {
      heard.push_back(event.text());
    };
    (on.event<Events>(note), ...);
  });
}

[[noreturn]] void fail_now() {
  throw std::runtime_error("out of \x1b order");
}

} // namespace

TEST_CASE("a module hears of the cluster's changes in order, and first of the term's start") {
  using namespace event;
  Names heard;
  TestCluster cluster(
      {.controllers = 2,
       .modules = {
           witness<TermStarted, BrokersFailed, BrokersStarted, PartitionsChanged, DeletionBegun>(
               heard)}});
  cluster.given({{1, 2}, {3}});
  cluster.bounce(2);
  cluster.call(DeleteTopics{{{"t"}}});
  cluster.crash(100);
  CHECK(heard == Names{"TermStarted", "PartitionsChanged [t-0, t-1]", "BrokersFailed [2]",
                       "PartitionsChanged [t-0]", "PartitionsChanged [t-0]", "BrokersStarted [2]",
                       "DeletionBegun t", "TermStarted"});
}

TEST_CASE("a module sees one of the controller's events once that has been handled") {
  Names topics;
  TestCluster cluster({.modules = {inline_module("lister", [&](Inline::On& on) {
                         on.event<event::TopicChange>(
                             [&](const ContextView& view, auto) { topics = view.topics(); });
                       })}});
  cluster.given({{1}});
  CHECK(topics == Names{"t"});
}

TEST_CASE("a listener is given what its path holds, from the start and after each change") {
  Names seen;
  TestCluster cluster({.modules = {inline_module("ears", [&](Inline::On& on) {
                         on.data("/app/flag", [&](const ContextView&, const Znode& znode) {
                           seen.push_back(znode.exists ? znode.data : "absent");
                         });
                         on.children("/jobs", [&](const ContextView&, const Znode& znode) {
                           seen.push_back(std::to_string(znode.children.size()) + " jobs");
                         });
                       })}});
  CHECK(std::exchange(seen, {}) == Names{"absent", "0 jobs"});
  cluster.write("/app/flag", "up");
  cluster.write("/jobs/one");
  CHECK(seen.front() == "up");
  CHECK(seen.back() == "1 jobs");
  cluster.remove("/app/flag");
  CHECK(seen.back() == "absent");
}

TEST_CASE("a listener has at most one event in the queue") {
  int calls = 0;
  TestCluster cluster({.modules = {inline_module("ears", [&](Inline::On& on) {
                         on.data("/busy", [&](const ContextView&, const Znode&) { ++calls; });
                       })}});
  cluster.given({{1, 2}});
  cluster.hold(Match<CommitResult>());
  cluster.crash(1);
  for (int write = 0; write < 10; ++write) {
    cluster.write("/busy");
  }
  calls = 0;
  cluster.release();
  CHECK(calls == 1);
}

TEST_CASE("a handler's error never makes its caller send the request again") {
  TestCluster cluster({.modules = {inline_module("scripted", [](Inline::On& on) {
                         on.request<Act>([](auto&&...) {
                           return Answered<Act>{Error{Code::OperationNotAttempted, "busy"}};
                         });
                       })}});
  CHECK(cluster.call(Act{}).error() ==
        Error{Code::UnknownServerError, "OPERATION_NOT_ATTEMPTED: busy"});
}

TEST_CASE("a timer belongs to its term") {
  Ids ticks;
  TestCluster cluster({.modules = {inline_module("clock", [&](Inline::On& on) {
                         on.every(10s, Tick{});
                         on.event<Tick>([&](const ContextView& view, Tick) {
                           ticks.push_back(view.epoch().value());
                         });
                       })}});
  cluster.advance(25s);
  cluster.expire_session(100);
  cluster.advance(19s);
  CHECK(ticks == Ids{1, 1, 2});
}

TEST_CASE("a module's fault is named and counted, and the controller goes on") {
  using On = Inline::On;
  const auto ignore = [](const ContextView&, const auto&) {};
  const auto answer = [](const ContextView&, Act) { return Answered<Act>{Names()}; };
  const auto [declare, cause] = GENERATE_COPY(table<std::function<void(On&)>, std::string>({
      {[](On&) { fail_now(); }, "it is left out of this term, as making it threw: out of \\x1b"},
      {[](On& on) { on.event<event::TermStarted>([](const ContextView&, auto) { fail_now(); }); },
       "its handler of TermStarted threw: out of \\x1b order"},
      {[](On& on) { on.data("/x", [](const ContextView&, const Znode&) { throw 7; }); }, // NOLINT
       "its handler of /x threw: something that is no std::exception"},
      {[](On& on) {
         on.event<event::TermStarted>([](const ContextView&, auto) {
           return Proposal{.then = [](auto&&...) { fail_now(); }};
         });
       },
       "what followed its proposal for TermStarted threw"},
      {[=](On& on) { on.data("no/slash", ignore); }, "its listener cannot read \"no/slash\""},
      {[=](On& on) { on.event<Tick>(ignore), on.event<Tick>(ignore); }, "the event Tick is taken"},
      {[=](On& on) { on.request<Act>(answer), on.request<Act>(answer); }, "name Act is taken"},
      {[](On& on) { on.every(1s, Tick{}); }, "its timer for Tick is off"},
      {[=](On& on) { on.event<Tick>(ignore), on.every(0s, Tick{}); }, "an interval above zero"},
  }));
  CAPTURE(cause);
  TestCluster cluster({.modules = {inline_module("odd", declare)}});
  cluster.given({{1, 2}});
  cluster.crash(1);
  CHECK(cluster.leader("t", 0) == 2);
  const DescribeModules::Row health = health_of(cluster, "odd");
  CHECK(health.faults == 1);
  CHECK_THAT(health.last_fault, Catch::Contains(cause));
  CHECK(health.running != cause.starts_with("it is left out"));
  CHECK(cluster.logged("module odd: " + health.last_fault));
  CHECK(cluster.role_changes(100).size() == 1);
}

TEST_CASE("a request whose handler throws is answered with that") {
  TestCluster cluster({.modules = {inline_module("scripted", [](Inline::On& on) {
                         on.request<Act>([](auto&&...) -> Answered<Act> { fail_now(); });
                       })}});
  CHECK(cluster.call(Act{}).error().message ==
        "module scripted: its handler of Act threw: out of \\x1b order");
}

} // namespace regent::test
