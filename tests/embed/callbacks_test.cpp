// Users' code that throws, on real threads. What is thrown is a std::exception, and then an int.
#include "tests/embed/recording_broker.hpp"
#include "tests/embed/values.hpp"
#include "tests/support/eventually.hpp"

#include <regent/regent.hpp>

#include <spdlog/sinks/base_sink.h>

#include <atomic>

namespace regent::test {
namespace {

struct Thrower {
  bool standard = true;
  std::shared_ptr<std::atomic<int>> throws = std::make_shared<std::atomic<int>>(0);

  [[noreturn]] void operator()() const {
    ++*throws;
    if (standard) {
      throw std::runtime_error("the user's fault");
    }
    throw 7;
  }
};

class ThrowingSink : public spdlog::sinks::base_sink<std::mutex> {
public:
  explicit ThrowingSink(Thrower thrower) : thrower_(std::move(thrower)) {}

protected:
  void sink_it_(const spdlog::details::log_msg&) override { thrower_(); }
  void flush_() override {}

private:
  Thrower thrower_;
};

/// Controller 100 and broker 1, in memory.
struct SmallCluster {
  explicit SmallCluster(ClusterOptions options = {}) : cluster(system, std::move(options)) {}

  void check_that_it_serves(const std::string& topic) const {
    const int led = recorder.record().leaderships();
    REQUIRE(cluster.admin().ensure_topic(
                {.name = topic, .placements = {{PartitionId{0}, {BrokerId{1}}}}}) == Error{});
    CHECK(eventually([&] { return recorder.record().leaderships() > led; }));
    CHECK(controller.role().epoch == ControllerEpoch{1});
  }

  caf::actor_system_config config;
  caf::actor_system system{config};
  EmbeddedCluster cluster;
  Recorder recorder;
  EmbeddedController controller = value_of(cluster.start_controller({.id = BrokerId{100}}));
  EmbeddedBroker broker = value_of(cluster.start_broker({.id = BrokerId{1}}, recorder.factory()));
};

TEST_CASE("a log whose sink and error handler throw loses only its lines") {
  const Thrower thrower{GENERATE(true, false)};
  const auto log =
      std::make_shared<spdlog::logger>("mine", std::make_shared<ThrowingSink>(thrower));
  log->set_error_handler([thrower](const std::string&) { thrower(); });
  const SmallCluster small({.log = log});
  small.check_that_it_serves("first");
  CHECK(*thrower.throws > 0);
}

TEST_CASE("the level of the user's log decides, and can be changed later") {
  const Thrower thrower;
  const auto log =
      std::make_shared<spdlog::logger>("mine", std::make_shared<ThrowingSink>(thrower));
  log->set_error_handler([](const std::string&) {});
  log->set_level(spdlog::level::off);
  const SmallCluster small({.log = log});
  small.check_that_it_serves("first");
  CHECK(*thrower.throws == 0);

  log->set_level(spdlog::level::info);
  const auto second = small.cluster.start_broker({.id = BrokerId{2}}, Recorder().factory());
  CHECK(eventually([&] { return *thrower.throws > 0; }));
}

TEST_CASE("what a factory throws reaches its caller, and the id is free at once") {
  const Thrower thrower{GENERATE(true, false)};
  const SmallCluster small;
  const auto start = [&] {
    return small.cluster.start_broker(
        {.id = BrokerId{2}},
        [&](caf::actor_system&, const BrokerContext&) -> BrokerActor { thrower(); });
  };
  for (int attempt = 0; attempt < 20; ++attempt) {
    if (thrower.standard) {
      REQUIRE_THROWS_WITH(start(), "the user's fault");
    } else {
      REQUIRE_THROWS_AS(start(), int);
    }
  }
  const Recorder recorder;
  const auto second = value_of(small.cluster.start_broker({.id = BrokerId{2}}, recorder.factory()));
  CHECK(eventually([&] { return !recorder.record().registrations.empty(); }));
  small.check_that_it_serves("first");
}

TEST_CASE("a subscriber that throws ends only its own subscription") {
  const Thrower thrower{GENERATE(true, false)};
  std::atomic<int> updates = 0;
  SmallCluster small;
  const auto subscribe = [&](const std::function<void()>& on_update) {
    return small.cluster.admin().subscribe(small.system.spawn(
        [](const std::function<void()>& call) -> Subscriber::behavior_type {
          return {[call](const ClusterUpdate&) { call(); }};
        },
        on_update));
  };
  const Subscription faulty = subscribe(thrower);
  const Subscription sound = subscribe([&] { ++updates; });
  small.check_that_it_serves("first");
  REQUIRE(eventually([&] { return *thrower.throws > 0 && updates > 0; }));

  const int before = updates;
  small.check_that_it_serves("second");
  CHECK(eventually([&] { return updates > before; }));
  CHECK(*thrower.throws == 1);
}

TEST_CASE("a broker's actor that throws is a broker that has failed") {
  const Thrower thrower{GENERATE(true, false)};
  const SmallCluster small;
  const auto faulty = [](const Thrower& fail) -> BrokerActor::behavior_type {
    return {[](const LeaderAndIsr&) { return ControlResponse{}; },
            [fail](const UpdateMetadata&) -> ControlResponse { fail(); },
            [](const StopReplica&) { return ControlResponse{}; }, [](const RegistrationChange&) {}};
  };
  const auto second = value_of(small.cluster.start_broker(
      {.id = BrokerId{2}}, [&](caf::actor_system& system, const BrokerContext&) {
        return system.spawn(faulty, thrower);
      }));
  REQUIRE(eventually([&] { return *thrower.throws > 0; }));
  CHECK(eventually([&] {
    return value_of(small.cluster.admin().describe()).members->find(BrokerId{2}) == nullptr;
  }));
  small.check_that_it_serves("first");
}

} // namespace
} // namespace regent::test
