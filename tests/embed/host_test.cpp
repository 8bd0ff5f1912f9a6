// The broker host, message by message on a virtual clock.
#include "messages/znodes/paths.hpp"
#include "runtime/embed/broker_host.hpp"
#include "runtime/store/memory_store.hpp"
#include "tests/embed/recording_broker.hpp"
#include "tests/embed/values.hpp"

namespace regent::test {
namespace {

using namespace std::chrono_literals;
using State = RegistrationChange::State;

std::vector<State> states(const Recorder& recorder) {
  std::vector<State> told;
  for (const RegistrationChange& change : recorder.record().registrations) {
    told.push_back(change.state);
  }
  return told;
}

/// One host on an empty store, with the test as its controller.
struct LoneHost {
  void start() {
    kit.run_on(1, [&](caf::actor_system& system) {
      const HostSetup setup{
          .broker = {.id = BrokerId{1}, .address = "app:7000"},
          .dial = [](caf::actor_system&, const znodes::Controller&) { return CallHandler{}; },
          .log = std::make_shared<spdlog::logger>("silent"),
          .now = [] { return znodes::Timestamp{}; }};
      host = spawn_broker(system, setup, spawn_memory_store(system, ensemble), recorder.factory())
                 .host;
    });
  }

  testkit::Pending<ControlResponse> deliver(int controller_epoch, BrokerEpoch broker_epoch) {
    const StopReplica request{{BrokerId{100}, ControllerEpoch{controller_epoch}, broker_epoch}};
    return kit.ask<ControlResponse>(host, Delivery{request});
  }

  [[nodiscard]] store::Node znode() const { return ensemble->read(paths::broker(BrokerId{1})); }
  [[nodiscard]] BrokerEpoch epoch() const { return BrokerEpoch{znode().stat.created.value()}; }

  testkit::Cluster kit{{.brokers = 0, .controllers = 0}};
  MemoryEnsemblePtr ensemble = std::make_shared<MemoryEnsemble>();
  Recorder recorder;
  BrokerLink host;
};

/// Broker 1 is the user's, beside two model brokers and two controllers.
struct HostInCluster {
  HostInCluster() {
    kit.add_broker(1, {.actor = recorder.factory()});
    kit.add_broker(2);
    kit.add_broker(3);
  }

  testkit::Cluster kit{{.brokers = 0, .controllers = 2}};
  Recorder recorder;
};

} // namespace

TEST_CASE_METHOD(LoneHost, "A host registers its broker with its address, on an empty store") {
  start();
  CHECK(value_of(znodes::decode_broker(BrokerId{1}, epoch(), znode().data)).address == "app:7000");
  CHECK(states(recorder) == std::vector{State::Held});
  CHECK(recorder.record().registrations.back().epoch == epoch());
  CHECK(kit.ask<BrokerConfig>(host, DescribeBroker{})->config.at("inter.broker.protocol.version") ==
        "3.9");

  kit.advance(10min);
  CHECK(states(recorder) == std::vector{State::Held});
}

TEST_CASE_METHOD(LoneHost, "A host registers again, under a higher epoch") {
  start();
  const BrokerEpoch first = epoch();
  kit.run_on(1, [&](caf::actor_system&) {
    SECTION("after its session has expired") {
      ensemble->expire_session(znode().stat.owner);
    }
    SECTION("after its znode was deleted") {
      ensemble->multi({{store::Op::remove(paths::broker(BrokerId{1}))}});
    }
  });
  CHECK(states(recorder) == std::vector{State::Held, State::Lost, State::Held});
  CHECK(epoch() > first);
  CHECK(deliver(1, first)->error == ErrorCode::StaleBrokerEpoch);
  CHECK(deliver(1, epoch())->error == ErrorCode::None);
  CHECK(recorder.record().requests.size() == 1);
}

TEST_CASE_METHOD(LoneHost, "A deposed controller's request does not reach the actor") {
  start();
  CHECK(deliver(5, epoch())->error == ErrorCode::None);
  CHECK(deliver(4, epoch())->error == ErrorCode::StaleControllerEpoch);
  CHECK(deliver(5, epoch())->error == ErrorCode::None);
  CHECK(recorder.record().requests.size() == 2);
}

TEST_CASE_METHOD(LoneHost, "A host waits for an earlier run's session to end") {
  const auto earlier = ensemble->open_session();
  ensemble->multi(earlier, {{store::Op::create("/brokers"), store::Op::create(paths::brokers),
                             store::Op::create_ephemeral(paths::broker(BrokerId{1}), "")}});
  const BrokerEpoch earlier_epoch = epoch();
  start();
  kit.advance(1min);
  REQUIRE(states(recorder) == std::vector{State::Lost});
  CHECK_THAT(recorder.record().registrations[0].cause, Catch::Contains("another session"));
  CHECK(kit.ask<Result<ProposeIsr::Response>>(recorder.record().context.host, ProposeIsr{})
            ->error()
            .code == ErrorCode::StaleBrokerEpoch);

  // Until it has its own epoch, it cannot tell whom a request is for.
  const bool for_earlier_run = GENERATE(true, false);
  const auto early = deliver(1, for_earlier_run ? earlier_epoch : unknown_broker_epoch);
  CHECK_FALSE(early.ready());
  kit.run_on(1, [&](caf::actor_system&) { ensemble->close_session(earlier); });
  CHECK(states(recorder) == std::vector{State::Lost, State::Held});
  CHECK(early->error == (for_earlier_run ? ErrorCode::StaleBrokerEpoch : ErrorCode::None));
}

TEST_CASE_METHOD(LoneHost, "A broker cannot have a controller's id") {
  SECTION("that was recorded") {
    ensemble->multi({{store::Op::create(paths::regent_root), store::Op::create(paths::regent_ids),
                      store::Op::create(paths::regent_id(BrokerId{1}))}});
  }
  SECTION("that holds the role") {
    const znodes::Controller active{BrokerId{1}, znodes::Controller::Kind::Regent};
    ensemble->multi({{store::Op::create(paths::controller, encode_controller(active, {}))}});
  }
  start();
  CHECK_FALSE(znode().exists());
  REQUIRE(states(recorder) == std::vector{State::Lost});
  CHECK_THAT(recorder.record().registrations[0].cause, Catch::Contains("a controller's id"));
}

TEST_CASE_METHOD(LoneHost, "The registration ends with the actor") {
  start();
  REQUIRE(znode().exists());
  kit.run_on(1, [&](caf::actor_system&) { recorder.end_actor(); });
  CHECK_FALSE(znode().exists());
  CHECK(ensemble->sessions().empty());
}

TEST_CASE_METHOD(HostInCluster, "A broker that is cut off doubts before it is taken for dead") {
  kit.cut_off(1);
  kit.advance(13s);
  CHECK(states(recorder) == std::vector{State::Held, State::InDoubt});
  CHECK(kit.read("/brokers/ids/1"));
  const BrokerEpoch before = recorder.record().registrations.front().epoch;

  SECTION("and may keep its registration") {
    kit.reconnect(1);
    CHECK(states(recorder) == std::vector{State::Held, State::InDoubt, State::Held});
    CHECK(recorder.record().registrations.back().epoch == before);
  }
  SECTION("or lose it and regain it") {
    kit.advance(10s);
    kit.reconnect(1);
    CHECK(states(recorder) == std::vector{State::Held, State::InDoubt, State::Lost, State::Held});
    CHECK(recorder.record().registrations.back().epoch > before);
  }
}

TEST_CASE_METHOD(HostInCluster, "A registration whose reply is lost is found by reading") {
  kit.drop(testkit::Match<testkit::CommitResult>().to(1));
  kit.expire_session(1);
  CHECK(states(recorder) == std::vector{State::Held, State::Lost, State::Held});
}

TEST_CASE_METHOD(HostInCluster, "A proposal finds the next controller") {
  kit.create_topic("orders", {{1, 2}});
  kit.crash(2);
  REQUIRE(kit.isr("orders", 0) == std::vector{1});

  kit.hold(testkit::Match<AlterPartition>().to(100));
  kit.restart(2);
  REQUIRE(kit.held().size() == 1);
  // Nothing prompts a second proposal, and a frozen controller fails no call.
  kit.hold(testkit::Match<UpdateMetadata>().to(1));
  kit.freeze(100);
  kit.advance(20s);
  CHECK(kit.active_controller() == 101);
  CHECK(kit.isr("orders", 0) == std::vector{1, 2});
}

} // namespace regent::test
