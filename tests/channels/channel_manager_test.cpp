#include "actors/channels/channel_manager_actor.hpp"

#include "testkit/scheduler.hpp"
#include "tests/channels/requests.hpp"

#include <catch2/catch.hpp>
#include <spdlog/sinks/ostream_sink.h>

#include <deque>
#include <sstream>

namespace regent::test {
namespace {

using namespace std::chrono_literals;
using ResponsePromise = caf::typed_response_promise<ControlResponse>;

/// A link that answers when the test says so.
struct HeldLink {
  BrokerInfo broker;
  BrokerLink actor;
  std::vector<Delivery> deliveries;
  std::deque<ResponsePromise> unanswered;
  bool ended = false;
};

BrokerLink::behavior_type hold_deliveries(BrokerLink::pointer self, HeldLink* link) {
  self->attach_functor([link] { link->ended = true; });
  return {[self, link](const Delivery& delivery) {
            link->deliveries.push_back(delivery);
            return link->unanswered.emplace_back(self->make_response_promise<ResponsePromise>());
          },
          [](const DescribeBroker&) { return BrokerConfig{}; }};
}

template <class Body>
const Body& body_of(const Event& event) {
  REQUIRE(event.body.get_if<Body>() != nullptr);
  return *event.body.get_if<Body>();
}

EventSink::behavior_type record_events(EventSink::pointer /*self*/, std::vector<Event>* events) {
  return {[events](const Event& event) { events->push_back(event); }};
}

/// A manager with channels to brokers 1 and 2, whose links are `links[0]` and `links[1]`.
struct Channels {
  Channels() {
    const auto open = [this](caf::actor_system& system, const BrokerInfo& broker) {
      auto& link = links.emplace_back(HeldLink{broker});
      link.actor = system.spawn(hold_deliveries, &link);
      return link.actor;
    };
    manager = spawn_channel_manager(
        scheduler.system(), {open, scheduler.system().spawn(record_events, &events), TermId(4),
                             std::make_shared<spdlog::logger>(
                                 "test", std::make_shared<spdlog::sinks::ostream_sink_st>(log))});
    manager->attach_functor([this] { manager_ended = true; });
    post(AddBroker{{BrokerId(1), BrokerEpoch(10)}});
    post(AddBroker{{BrokerId(2), BrokerEpoch(20)}});
  }
  Channels(const Channels&) = delete;
  Channels(Channels&&) = delete;
  Channels& operator=(const Channels&) = delete;
  Channels& operator=(Channels&&) = delete;
  ~Channels() { scheduler.kill_all(); }

  void settle() {
    while (scheduler.ready() > 0) {
      scheduler.run(0);
    }
  }

  template <class Message>
  void post(Message message) {
    compat::post(manager, std::move(message));
    settle();
  }

  void dispatch(int broker, std::vector<ControlRequest> requests) {
    post(Dispatch{{{BrokerId(broker), std::move(requests)}}});
  }

  template <class Outcome = ControlResponse>
  void answer(std::size_t link, Outcome outcome = {}) {
    auto& unanswered = links.at(link).unanswered;
    REQUIRE(unanswered.size() == 1);
    unanswered.front().deliver(std::move(outcome));
    unanswered.pop_front();
    settle();
  }

  void fail(std::size_t link) { answer(link, caf::make_error(caf::sec::cannot_connect_to_node)); }

  void pass(std::chrono::milliseconds time) {
    scheduler.set_time(now += time);
    settle();
  }

  void drain(std::chrono::milliseconds limit = 1h) {
    const auto caller = [this](caf::event_based_actor* self, Drain request) {
      compat::ask(self, manager, request, [this](Drained) { ++drained; }, [](caf::error&) {});
    };
    scheduler.system().spawn(caller, Drain{limit});
    settle();
  }

  [[nodiscard]] std::ptrdiff_t log_lines() const { return std::ranges::count(log.str(), '\n'); }

  testkit::Scheduler scheduler;
  std::chrono::milliseconds now{0};
  std::ostringstream log;
  std::deque<HeldLink> links;
  std::vector<Event> events;
  ChannelManager manager;
  bool manager_ended = false;
  int drained = 0;
};

} // namespace

TEST_CASE_METHOD(Channels, "requests go one at a time, in order, with epoch and route") {
  const Route route{{2, 8}, "CONTROL"};
  const auto state = state_of("t", 0);
  post(route);
  dispatch(1, {role(state), update({state}), stop(state)});
  for (std::size_t kind = 0; kind < 3; ++kind) {
    REQUIRE(links[0].deliveries.size() == kind + 1);
    const auto& delivery = links[0].deliveries.back();
    CHECK(delivery.request.index() == kind);
    CHECK(std::visit([](const auto& request) { return request.header.broker_epoch; },
                     delivery.request) == BrokerEpoch(10));
    CHECK(delivery.route == route);
    answer(0);
  }
  CHECK(events.empty());

  post(AddBroker{{BrokerId(3), BrokerEpoch(30)}});
  dispatch(3, {update({})});
  CHECK(links.at(2).deliveries.at(0).route == route);
}

TEST_CASE_METHOD(Channels, "an unreachable broker is retried with back-off and delays no other") {
  dispatch(1, {update({})});
  for (const auto pause : {100ms, 200ms, 400ms, 800ms, 1000ms, 1000ms}) {
    fail(0);
    dispatch(2, {update({})});
    answer(1);
    pass(pause - 1ms);
    CHECK(links[0].unanswered.empty());
    pass(1ms);
  }
  CHECK(log_lines() == 1);
  answer(0);

  dispatch(1, {update({})});
  fail(0);
  pass(100ms);
  fail(0);
  post(RemoveBroker{BrokerId(1)});
  pass(1h);
  CHECK(links[0].unanswered.empty());
  CHECK(links[0].ended);
  CHECK_FALSE(manager_ended);
}

TEST_CASE_METHOD(Channels, "a bounce drops the queue, and a change of endpoints keeps it") {
  dispatch(1, {role(state_of("t", 0)), update({})});
  SECTION("bounce") {
    post(AddBroker{{BrokerId(1), BrokerEpoch(11)}});
    CHECK(links.at(2).deliveries.empty());
  }
  SECTION("change of endpoints") {
    post(AddBroker{{BrokerId(1), BrokerEpoch(10), {{"PLAINTEXT", "elsewhere", 1}}}});
    CHECK(links.at(2).broker.endpoints.at(0).host == "elsewhere");
    answer(0);
    REQUIRE(links[2].deliveries.size() == 1);
    CHECK(std::holds_alternative<LeaderAndIsr>(links[2].deliveries[0].request));
    answer(2);
    CHECK(std::holds_alternative<UpdateMetadata>(links[2].deliveries.at(1).request));
  }
  CHECK(links[0].ended);
  CHECK_FALSE(manager_ended);
}

TEST_CASE_METHOD(Channels, "the controller hears of failed disks, and not of routine errors") {
  const auto state = state_of("t", 0);
  dispatch(1, {role(state)});
  answer(0, ControlResponse{.failures = {{state->id, ErrorCode::StaleControllerEpoch}}});
  CHECK(events.empty());
  CHECK(log_lines() == 0);

  dispatch(1, {role(state), role(state_of("t", 1))});
  answer(0, ControlResponse{.failures = {{state->id, ErrorCode::KafkaStorageError}}});
  REQUIRE(events.size() == 1);
  const auto& heard = body_of<event::LeaderAndIsrResponseReceived>(events[0]);
  CHECK(heard.on_failed_disk == std::vector{state});
  CHECK(heard.epoch == BrokerEpoch(10));
  CHECK(events[0].term == TermId(4));
  CHECK_THAT(log.str(), Catch::Contains("LeaderAndIsr with KAFKA_STORAGE_ERROR for t-0"));
  pass(1h);
  CHECK(links[0].deliveries.size() == 2);
}

TEST_CASE_METHOD(Channels, "the controller hears how each deletion of a replica went") {
  const auto first = state_of("t", 0);
  const auto second = state_of("t", 1);
  const auto moved = state_of("u", 0);
  dispatch(1, {StopReplica{.partitions = {{first, StopReplica::Mode::DeleteTopic},
                                          {second, StopReplica::Mode::DeleteTopic},
                                          {moved, StopReplica::Mode::DeleteReplica},
                                          {state_of("v", 0), StopReplica::Mode::Keep}}}});
  SECTION("one fails") {
    answer(0, ControlResponse{.failures = {{second->id, ErrorCode::KafkaStorageError}}});
    const auto& heard = body_of<event::StopReplicaResponseReceived>(events.at(0));
    CHECK(heard.deleted == std::vector{first, moved});
    CHECK(heard.failed == std::vector{second});
  }
  SECTION("the broker knows a newer controller") {
    answer(0, ControlResponse{ErrorCode::StaleControllerEpoch});
    CHECK(events.at(0).body.get_if<event::ControllerChange>() != nullptr);
    const auto& heard = body_of<event::StopReplicaResponseReceived>(events.at(1));
    CHECK(heard.deleted.empty());
    CHECK(heard.failed == std::vector{first, second, moved});
  }
}

TEST_CASE_METHOD(Channels, "a drain waits for what came before it, merged or not") {
  drain();
  CHECK(drained == 1);

  dispatch(1, {update({state_of("t", 0)})});
  dispatch(1, {update({state_of("t", 1)})});
  drain();
  dispatch(1, {update({state_of("t", 2)}), stop(state_of("t", 0))});
  dispatch(2, {update({})});
  answer(0);
  CHECK(drained == 1);
  CHECK(std::get<UpdateMetadata>(links[0].deliveries.at(1).request).partitions->changed.size() ==
        2);
  answer(0);
  CHECK(drained == 2);
}

TEST_CASE_METHOD(Channels, "a drain waits for all that a compaction has made of its requests") {
  dispatch(1, {update({})});
  std::vector<ControlRequest> backlog;
  for (int epoch = 0; epoch < 5000; ++epoch) {
    backlog.emplace_back(role(state_of("t", 0, epoch)));
    backlog.emplace_back(update({state_of("t", 0, epoch)}));
  }
  dispatch(1, {stop(state_of("u", 0), StopReplica::Mode::DeleteTopic)});
  drain();
  dispatch(1, backlog);
  while (events.empty()) {
    CHECK(drained == 0);
    answer(0);
  }
  while (!links[0].unanswered.empty()) {
    answer(0);
  }
  CHECK(drained == 1);
  CHECK(links[0].deliveries.size() < backlog.size() / 2);
}

TEST_CASE_METHOD(Channels, "a drain does not wait for ever on a stuck broker") {
  dispatch(1, {update({})});
  drain(5s);
  pass(5s - 1ms);
  CHECK(drained == 0);
  SECTION("the limit passes") {
    pass(1ms);
  }
  SECTION("the broker goes") {
    post(RemoveBroker{BrokerId(1)});
  }
  SECTION("the manager ends") {
    caf::anon_send_exit(manager, caf::exit_reason::user_shutdown);
    settle();
  }
  CHECK(drained == 1);
}

TEST_CASE_METHOD(Channels, "a link's death ends the manager and every other link") {
  caf::anon_send_exit(links[0].actor, caf::exit_reason::kill);
  settle();
  CHECK(manager_ended);
  CHECK(links[1].ended);
}

} // namespace regent::test
