#pragma once

#include "benchmarks/events/bench.hpp"
#include "benchmarks/events/own_brokers.hpp"
#include "benchmarks/events/stopwatch.hpp"
#include "messages/owned.hpp"
#include "messages/protocols.hpp"
#include "runtime/store/memory_ensemble.hpp"

#include <exception>
#include <future>
#include <map>
#include <memory>

namespace regent::bench {

struct SetUpFailed : std::exception {
  explicit SetUpFailed(const Error& cause)
      : error{cause.code, "the benchmark's set-up failed: " + cause.message} {}

  Error error;
};

/// A running controller with its store and its brokers, driven from a plain thread.
class Rig {
public:
  /// Returns when the controller is in charge of the brokers, whose ids count from 1.
  Rig(caf::actor_system& system, const Options& options);

  /// `on_reply` runs on the controller's actor.
  void submit(Calls::Request request, std::function<void(Reply)> on_reply);

  /// Waits for the answer, and throws if that is an error.
  template <class Request>
  typename Request::Response call(Request request) {
    auto answer = std::make_shared<std::promise<Reply>>();
    submit(std::move(request), [answer](Reply reply) { answer->set_value(std::move(reply)); });
    auto result = answer->get_future().get().template to<Request>();
    if (!result) {
      throw SetUpFailed(result.error());
    }
    return *std::move(result);
  }

  /// Both return once the controller has acted, and the brokers have been told.
  void start_broker(BrokerId broker);
  void fail_broker(BrokerId broker);

  /// What the partition's leader would send, to have this ISR.
  [[nodiscard]] AlterPartition proposal(const PartitionState& state, BrokerList isr) const;

  /// Returns when no move or deletion is under way, and the brokers have been told all. What a
  /// module has begun may wait for a broker that is down, and is left after a second's standstill.
  void quiesce();

  /// Since the start.
  [[nodiscard]] Traffic traffic() const;
  [[nodiscard]] Phases phases() const;

private:
  struct Counters;

  void await_brokers();

  std::shared_ptr<Counters> counters_;
  std::shared_ptr<Stopwatch> stopwatch_ = std::make_shared<Stopwatch>();
  std::shared_ptr<OwnBrokers> own_brokers_;
  std::int32_t brokers_;
  bool has_modules_;
  MemoryEnsemblePtr ensemble_ = std::make_shared<MemoryEnsemble>();
  std::map<BrokerId, store::SessionId> sessions_;
  std::map<BrokerId, BrokerEpoch> epochs_;
  std::optional<BrokerId> stopping_;
  Owned<ControllerActor> controller_;
};

} // namespace regent::bench
