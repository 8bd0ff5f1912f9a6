#include "benchmarks/events/rig.hpp"

#include "actors/controller_actor.hpp"
#include "messages/broker_list.hpp"
#include "messages/overloaded.hpp"
#include "messages/znodes/paths.hpp"
#include "runtime/embed/actor_support.hpp"
#include "runtime/store/memory_store.hpp"
#include "runtime/surroundings.hpp"

#include <atomic>
#include <thread>

namespace regent::bench {

struct Rig::Counters {
  std::atomic<std::size_t> multis;
  std::atomic<std::size_t> store_writes;
  std::atomic<std::size_t> store_bytes;
  std::atomic<std::size_t> control_requests;
  std::atomic<std::size_t> control_entries;
  std::atomic<std::size_t> unanswered;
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

  /// For an actor that has died it acknowledges, or the benchmark could not end to say so.
  static BrokerLink::behavior_type pass_on(BrokerLink::pointer self,
                                           const std::shared_ptr<Counters>& counters, bool witness,
                                           const BrokerActor& actor, BrokerEpoch epoch) {
    compat::send(self, actor, RegistrationChange{RegistrationChange::State::Held, epoch});
    return {[=](Delivery& delivery) {
              const embed::Answer<ControlResponse> answer(self);
              const auto pass = [&](auto& request) {
                compat::ask(
                    self, actor, std::move(request),
                    [answer](ControlResponse& response) { answer(std::move(response)); },
                    [answer, counters](const caf::error&) {
                      ++counters->unanswered;
                      answer({});
                    });
              };
              counters->count(delivery.request, witness);
              std::visit(pass, delivery.request);
              return answer.later();
            },
            [](const DescribeBroker&) { return BrokerConfig(); }};
  }
};

Rig::Rig(caf::actor_system& system, const Options& options)
    : counters_(std::make_shared<Counters>()),
      own_brokers_(std::make_shared<OwnBrokers>(system, options.broker_actor)),
      brokers_(options.brokers), has_modules_(!options.modules.empty()) {
  ensemble_->observe([counters = counters_](store::SessionId, const store::Multi& multi) {
    counters->count(multi);
  });

  auto elected = std::make_shared<std::promise<Error>>();
  ControllerSetup setup{.id = BrokerId{1000},
                        .settings = {{"inter.broker.protocol.version", to_string(newest_protocol)},
                                     {"auto.leader.rebalance.enable", "false"},
                                     {"delete.topic.enable", "true"}},
                        .log = std::make_shared<spdlog::logger>("bench"),
                        .seed = options.seed,
                        .now = time_of_day,
                        .on_role_change =
                            [elected, first = true](const RoleChange& change) mutable {
                              if (std::exchange(first, false)) {
                                elected->set_value(change.refusal);
                              }
                            },
                        .instruments = stopwatch_,
                        .modules = options.modules};
  setup.log->set_level(spdlog::level::off);
  const BrokerId witness{options.brokers};
  controller_ = Owned(spawn_controller(
      system, std::move(setup), spawn_memory_store(system, ensemble_),
      [counters = counters_, own = own_brokers_, witness](caf::actor_system& host,
                                                          const BrokerInfo& broker) {
        if (const BrokerActor actor = own->find(broker.id)) {
          return host.spawn(Counters::pass_on, counters, broker.id == witness, actor, broker.epoch);
        }
        return host.spawn(Counters::acknowledge, counters, broker.id == witness);
      }));
  if (const Error refusal = elected->get_future().get()) {
    throw SetUpFailed(refusal);
  }
  call(DescribeCluster{});
  for (int id = options.brokers; id > 0; --id) {
    start_broker(BrokerId{id});
  }
}

void Rig::submit(Calls::Request request, std::function<void(Reply)> on_reply) {
  if (const auto* shutdown = std::get_if<ControlledShutdown>(&request)) {
    stopping_ = shutdown->broker;
  }
  // As an event rather than a CAF request, whose sender would search its open requests one by one.
  compat::post(*controller_, Event{event::Request{std::move(request), std::move(on_reply)}});
}

void Rig::start_broker(BrokerId broker) {
  if (!own_brokers_->start(broker)) {
    throw SetUpFailed({ErrorCode::InvalidConfig, "the brokers' factory gave no actor"});
  }
  const store::SessionId session = sessions_[broker] = ensemble_->open_session();
  ensemble_->multi(
      session, {{store::Op::create_ephemeral(
                   paths::broker(broker), znodes::encode_broker({.id = broker}, time_of_day()))}});
  epochs_[broker] = BrokerEpoch(ensemble_->read(paths::broker(broker)).stat.created.value());
  await_brokers();
}

void Rig::fail_broker(BrokerId broker) {
  stopping_.reset();
  ensemble_->close_session(sessions_.extract(broker).mapped());
  await_brokers();
  own_brokers_->stop(broker);
}

void Rig::await_brokers() {
  for (auto seen = counters_->brokers_announced.load(); seen != sessions_.size();
       seen = counters_->brokers_announced.load()) {
    counters_->brokers_announced.wait(seen);
  }
  // A request for nothing is still answered only when all brokers have caught up.
  call(ElectLeaders{.partitions = std::vector<TopicPartition>()});
  if (counters_->unanswered > 0) {
    throw SetUpFailed(
        {ErrorCode::BrokerNotAvailable, "a broker's actor has died, or refused a request"});
  }
}

AlterPartition Rig::proposal(const PartitionState& state, BrokerList isr) const {
  const Leadership& now = state.leadership;
  return {now.leader,
          epochs_.contains(now.leader) ? epochs_.at(now.leader) : unknown_broker_epoch,
          {{state.id, {}, now.leader_epoch, now.partition_epoch, std::move(isr)}}};
}

void Rig::quiesce() {
  using Clock = std::chrono::steady_clock;
  Clock::time_point progressed = Clock::now();
  for (std::size_t left_before = 0;; std::this_thread::yield()) {
    const auto is_up = [&](BrokerId broker) {
      return sessions_.contains(broker) && broker != stopping_;
    };
    auto moving = call(ListPartitionReassignments{}).moving;
    // These end when the cluster is restored.
    std::erase_if(moving, [&](const PartitionPtr& state) {
      return !std::ranges::all_of(state->assignment.target(), is_up);
    });
    for (const PartitionPtr& state : moving) {
      // The workload ends its own moves, unless a module gets in between. Nobody ends a module's.
      if (!is_subset(state->assignment.target(), state->leadership.isr)) {
        const auto in_sync = [&](BrokerId id) {
          return is_up(id) || id == state->leadership.leader;
        };
        submit(proposal(*state, only(state->assignment.replicas, in_sync)), [](const Reply&) {});
      }
    }
    const std::size_t left =
        moving.size() +
        ensemble_->read(paths::deletion_markers, store::Read::Kind::Children).children.size();
    if (std::exchange(left_before, left) != left) {
      progressed = Clock::now();
    }
    if (left == 0 || (has_modules_ && Clock::now() - progressed > std::chrono::seconds(1))) {
      break;
    }
  }
  await_brokers();
}

Phases Rig::phases() const {
  Phases totals = stopwatch_->totals();
  totals.tell /= brokers_;
  return totals;
}

Traffic Rig::traffic() const {
  const auto read = [](const std::atomic<std::size_t>& count) {
    return static_cast<double>(count);
  };
  return {read(counters_->multis), read(counters_->store_writes), read(counters_->store_bytes),
          read(counters_->control_requests), read(counters_->control_entries)};
}

} // namespace regent::bench
