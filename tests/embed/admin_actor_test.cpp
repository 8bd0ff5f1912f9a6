// The admin actor and subscriptions against controllers that do as a test says.
#include "messages/owned.hpp"
#include "messages/znodes/paths.hpp"
#include "runtime/embed/admin_actor.hpp"
#include "runtime/store/memory_store.hpp"
#include "tests/embed/values.hpp"

namespace regent::test {
namespace {

using namespace std::chrono_literals;

constexpr testkit::Node admin_node{7};

struct Scripted {
  /// An absent reply is never given.
  using Script = std::function<std::optional<Reply>(int controller, const Calls::Request&)>;

  Scripted() {
    kit.run_on(admin_node, [&](caf::actor_system& system) {
      const ClientSetup setup{spawn_memory_store(system, ensemble), true,
                              std::bind_front(&Scripted::dial, this)};
      admin = spawn_admin(system, spawn_controller_client(system, setup));
    });
  }

  CallHandler dial(caf::actor_system& system, const znodes::Controller& controller) {
    const auto act = [this](CallHandler::pointer self, int id) -> CallHandler::behavior_type {
      return {[this, id, self](const Call& call) {
        calls.emplace_back(id, call.request);
        auto promise = self->make_response_promise<Reply>();
        if (auto reply = script(id, call.request)) {
          promise.deliver(*reply);
        } else {
          unanswered.push_back(promise);
        }
        return promise;
      }};
    };
    return system.spawn(act, controller.id.value());
  }

  void elect(int id) const {
    const znodes::Controller controller{BrokerId{id}, znodes::Controller::Kind::Regent};
    ensemble->multi({{store::Op::remove(paths::controller)}});
    ensemble->multi({{store::Op::create(paths::controller, encode_controller(controller, {}))}});
  }

  template <class Request>
  auto ask(const Request& request) {
    return kit.ask<Result<typename Request::Response>>(admin, request);
  }

  /// The controllers that got a request of this type, in order.
  template <class Request>
  [[nodiscard]] std::vector<int> receivers() const {
    std::vector<int> ids;
    for (const auto& [id, request] : calls) {
      if (std::holds_alternative<Request>(request)) {
        ids.push_back(id);
      }
    }
    return ids;
  }

  testkit::Cluster kit{{.brokers = 0, .controllers = 0}};
  MemoryEnsemblePtr ensemble = std::make_shared<MemoryEnsemble>();
  AdminActor admin;
  Script script;
  std::vector<std::pair<int, Calls::Request>> calls;
  std::vector<caf::typed_response_promise<Reply>> unanswered;
};

ClusterState state_with_brokers(int count) {
  Membership members;
  for (int id = 1; id <= count; ++id) {
    members.brokers.push_back({BrokerId{id}});
  }
  return {.members = std::make_shared<Membership>(members)};
}

Reply accept_call(const Calls::Request& request) {
  if (std::holds_alternative<DeleteTopics>(request)) {
    return {DeleteTopics::Response{{{"orders"}}}};
  }
  if (std::holds_alternative<CreateTopics>(request)) {
    return {CreateTopics::Response{{{"orders"}}}};
  }
  if (std::holds_alternative<ElectLeaders>(request)) {
    return {ElectLeaders::Response{}};
  }
  return {ListPartitionReassignments::Response{}};
}

} // namespace

TEST_CASE_METHOD(Scripted, "A call with no controller times out, and says why") {
  const auto answer = ask(ElectLeaders{.timeout = 5s});
  kit.advance(5s);
  CHECK_FALSE(answer.ready());
  kit.advance(2s);
  CHECK(answer->error().code == ErrorCode::RequestTimedOut);
  CHECK_THAT(answer->error().message, Catch::Contains("none is elected"));
}

TEST_CASE_METHOD(Scripted, "A burst of calls takes a bounded number of connections") {
  script = [](int, const Calls::Request&) { return std::optional<Reply>(); };
  elect(100);
  for (int call = 0; call < 200; ++call) {
    std::ignore = ask(ElectLeaders{});
  }
  std::ignore = ask(AwaitUpdate{});
  kit.advance(1s);
  CHECK(receivers<ElectLeaders>().size() == 64);
  CHECK(receivers<FetchChanges>().size() == 1);

  script = [](int, const Calls::Request& request) { return accept_call(request); };
  kit.run_on(admin_node, [&](caf::actor_system&) {
    unanswered.front().deliver(Reply{ElectLeaders::Response{}});
  });
  CHECK(receivers<ElectLeaders>().size() == 200);
}

TEST_CASE_METHOD(Scripted, "A call that an overloaded controller turns away is made again") {
  script = [](int, const Calls::Request&) {
    return Reply{Error{ErrorCode::OperationNotAttempted}};
  };
  elect(100);
  const auto election = ask(ElectLeaders{});
  kit.advance(1s);
  CHECK_FALSE(election.ready());
  script = [](int, const Calls::Request& request) { return accept_call(request); };
  kit.advance(1s);
  CHECK(*election);
}

TEST_CASE_METHOD(Scripted, "Calls pass over a controller that is silent or deposed") {
  const bool silent = GENERATE(true, false);
  script = [&](int controller, const Calls::Request& request) -> std::optional<Reply> {
    if (controller == 101) {
      return accept_call(request);
    }
    return silent ? std::nullopt : std::optional(Reply{Error{ErrorCode::NotController}});
  };
  elect(100);
  const auto election = ask(ElectLeaders{});
  const auto deletion = ask(DeleteTopics{});
  kit.advance(3s);
  elect(101);
  kit.advance(2s);
  CHECK(*election);
  CHECK(*deletion);
  CHECK(receivers<DeleteTopics>() == std::vector{101});
}

TEST_CASE_METHOD(Scripted, "A deletion that may have arrived is not sent again") {
  const bool silent = GENERATE(true, false);
  script = [&](int controller, const Calls::Request& request) -> std::optional<Reply> {
    if (controller == 101 || !std::holds_alternative<DeleteTopics>(request)) {
      return accept_call(request);
    }
    return silent ? std::nullopt : std::optional(Reply{Error{ErrorCode::NotController}});
  };
  elect(100);
  const auto deletion = ask(DeleteTopics{});
  elect(101);
  kit.advance(5s);
  CHECK(deletion->error().code == ErrorCode::NetworkException);
  CHECK_THAT(deletion->error().message, Catch::Contains("may or may not"));
  CHECK(receivers<DeleteTopics>() == std::vector{100});
}

TEST_CASE_METHOD(Scripted, "The admin opens a new session when its own has expired") {
  script = [](int, const Calls::Request& request) { return accept_call(request); };
  kit.run_on(admin_node,
             [&](caf::actor_system&) { ensemble->expire_session(ensemble->sessions().at(0)); });
  elect(100);
  CHECK(*ask(ElectLeaders{}));
}

TEST_CASE_METHOD(Scripted, "EnsureTopic waits for its brokers, and outlasts a failover") {
  int brokers = 2;
  script = [&](int controller, const Calls::Request& request) -> std::optional<Reply> {
    if (std::holds_alternative<DescribeCluster>(request)) {
      return Reply{state_with_brokers(brokers)};
    }
    if (controller == 100 && std::holds_alternative<CreateTopics>(request)) {
      return std::nullopt;
    }
    return accept_call(request);
  };
  elect(100);
  const auto hasty = ask(EnsureTopic{{"orders"}, 3, 2s});
  const auto patient = ask(EnsureTopic{{"orders"}, 3});
  kit.advance(5s);
  CHECK_THAT(hasty->error().message, Catch::Contains("2 of the 3 brokers"));
  CHECK(receivers<CreateTopics>().empty());

  brokers = 3;
  kit.advance(2s);
  elect(101);
  kit.advance(5s);
  CHECK(value_of(*patient).created);
  CHECK(receivers<CreateTopics>() == std::vector{100, 101});
}

TEST_CASE_METHOD(Scripted, "A subscriber sets the pace, and hears of an outage once") {
  constexpr testkit::Node subscriber_node{8};
  std::int64_t position = 0;
  bool answering = true;
  script = [&](int, const Calls::Request& request) -> std::optional<Reply> {
    const Cursor after = std::get<FetchChanges>(request).after;
    if (!answering || (after.position == position && after != Cursor{})) {
      return std::nullopt;
    }
    return Reply{FetchChanges::Response{.changes = {PartitionRemoved{}},
                                        .next = {ControllerEpoch{1}, after.position + 1}}};
  };
  elect(100);

  std::vector<ClusterUpdate> updates;
  Subscriber subscriber;
  kit.run_on(subscriber_node, [&](caf::actor_system& system) {
    const auto collect = [](Subscriber::pointer,
                            std::vector<ClusterUpdate>* seen) -> Subscriber::behavior_type {
      return {[seen](const ClusterUpdate& update) { seen->push_back(update); }};
    };
    subscriber = system.spawn(collect, &updates);
  });
  kit.freeze(subscriber_node);
  position = 50;
  kit.run_on(admin_node,
             [&](caf::actor_system& system) { (void)spawn_feed(system, admin, subscriber); });
  kit.advance(2s);
  CHECK(calls.size() == 1);

  kit.thaw(subscriber_node);
  REQUIRE(updates.size() == 50);
  CHECK(std::ranges::is_sorted(updates, {}, [](const auto& each) { return each.next.position; }));

  answering = false;
  kit.advance(2min);
  REQUIRE(updates.size() == 51);
  CHECK(updates.back().outage.code == ErrorCode::RequestTimedOut);

  answering = true;
  position = 51;
  kit.advance(7s);
  REQUIRE(updates.size() == 52);
  CHECK_FALSE(updates.back().outage);
  CHECK(updates.back().next.position == 51);
}

} // namespace regent::test
