#include "benchmarks/events/rig.hpp"

#include "actors/controller_actor.hpp"
#include "messages/overloaded.hpp"
#include "messages/znodes/paths.hpp"
#include "runtime/store/memory_store.hpp"
#include "runtime/surroundings.hpp"

#include <thread>

namespace regent::bench {

struct Rig::Counters {
  std::atomic<std::size_t> multis;
  std::atomic<std::size_t> store_writes;
  std::atomic<std::size_t> store_bytes;
  std::atomic<std::size_t> control_requests;
  std::atomic<std::size_t> control_entries;
  /// In the latest UpdateMetadata to reach the broker with the highest id, which never fails.
  std::atomic<std::size_t> brokers_announced;

  void count(const store::Multi& multi) {
    std::size_t writes = 0;
    std::size_t bytes = 0;
    for (const store::Op& op : multi.ops) {
      writes += op.writes() ? 1 : 0;
      bytes += op.path.size() + op.data.size();
    }
    ++multis;
    store_writes += writes;
    store_bytes += bytes;
  }

  void count(const ControlRequest& request, bool witness) {
    ++control_requests;
    control_entries += std::visit(
        Overloaded{[&](const UpdateMetadata& update) {
                     if (witness) {
                       brokers_announced = update.members->brokers.size();
                       brokers_announced.notify_all();
                     }
                     return update.partitions->changed.size() + update.partitions->deleted.size();
                   },
                   [](const auto& other) { return other.partitions.size(); }},
        request);
  }

  static BrokerLink::behavior_type acknowledge(const std::shared_ptr<Counters>& counters,
                                               bool witness) {
    return {[counters, witness](const Delivery& delivery) {
              counters->count(delivery.request, witness);
              return ControlResponse();
            },
            [](const DescribeBroker&) { return BrokerConfig(); }};
  }
};

Rig::Rig(caf::actor_system& system, const Options& options)
    : counters_(std::make_shared<Counters>()) {
  ensemble_->observe([counters = counters_](store::SessionId, const store::Multi& multi) {
    counters->count(multi);
  });

  auto elected = std::make_shared<std::promise<void>>();
  ControllerSetup setup{.id = BrokerId{1000},
                        .settings = {{"inter.broker.protocol.version", to_string(newest_protocol)},
                                     {"auto.leader.rebalance.enable", "false"},
                                     {"delete.topic.enable", "true"}},
                        .log = std::make_shared<spdlog::logger>("bench"),
                        .seed = options.seed,
                        .now = time_of_day,
                        .on_role_change = [elected, first = true](const RoleChange&) mutable {
                          if (std::exchange(first, false)) {
                            elected->set_value();
                          }
                        }};
  setup.log->set_level(spdlog::level::off);
  const BrokerId witness{options.brokers};
  controller_ = Owned(spawn_controller(
      system, std::move(setup), spawn_memory_store(system, ensemble_),
      [counters = counters_, witness](caf::actor_system& host, const BrokerInfo& broker) {
        return host.spawn(Counters::acknowledge, counters, broker.id == witness);
      }));
  elected->get_future().wait();
  call(DescribeCluster{});
  for (int id = options.brokers; id > 0; --id) {
    start_broker(BrokerId{id});
  }
}

void Rig::submit(Calls::Request request, std::function<void(Reply)> on_reply) {
  // As an event rather than a CAF request, whose sender would search its open requests one by one.
  compat::post(*controller_, Event{event::Request{std::move(request), std::move(on_reply)}});
}

void Rig::start_broker(BrokerId broker) {
  const store::SessionId session = sessions_[broker] = ensemble_->open_session();
  ensemble_->multi(
      session, {{store::Op::create_ephemeral(
                   paths::broker(broker), znodes::encode_broker({.id = broker}, time_of_day()))}});
  await_brokers();
}

void Rig::fail_broker(BrokerId broker) {
  ensemble_->close_session(sessions_.extract(broker).mapped());
  await_brokers();
}

void Rig::await_brokers() {
  for (auto seen = counters_->brokers_announced.load(); seen != sessions_.size();
       seen = counters_->brokers_announced.load()) {
    counters_->brokers_announced.wait(seen);
  }
  // A request for nothing is still answered only when all brokers have caught up.
  call(ElectLeaders{.partitions = std::vector<TopicPartition>()});
}

void Rig::quiesce() {
  const auto deleting = [&] {
    return !ensemble_->read(paths::deletion_markers, store::Read::Kind::Children).children.empty();
  };
  while (!call(ListPartitionReassignments{}).moving.empty() || deleting()) {
    std::this_thread::yield();
  }
  await_brokers();
}

Traffic Rig::traffic() const {
  const auto read = [](const std::atomic<std::size_t>& count) {
    return static_cast<double>(count);
  };
  return {read(counters_->multis), read(counters_->store_writes), read(counters_->store_bytes),
          read(counters_->control_requests), read(counters_->control_entries)};
}

} // namespace regent::bench
