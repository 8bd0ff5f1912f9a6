#pragma once

#include "actors/controller/term/term.hpp"

#include <regent/module_request.hpp>

#include <cstdint>

namespace regent {

/// The brokers have heard of the deletions begun up to this wave.
struct DeletionAnnounced {
  static constexpr auto controller_state = ControllerState::TopicDeletion;
  std::uint64_t wave = 0;
};

class TopicDeletionManager {
public:
  // markers.cpp: which topics are to be deleted.

  Task<> read_markers(Term& term);
  /// The same, unless nobody else has changed them.
  Task<> on_topic_deletion(Term& term);
  Task<> delete_topics(Term& term, std::vector<Asked> run);
  /// Whether the markers have been read with delete.topic.enable known.
  [[nodiscard]] bool knows_markers() const { return knows_markers_; }

  // replica_deletion.cpp: their way through the state machines.

  /// Takes the deletions that are due one phase further, for one step's worth of partitions.
  Task<> advance(Term& term);
  Task<> on_announced(Term& term, DeletionAnnounced event);

  // waits.cpp

  Task<> explain(Term& term, const std::string& name, Explanation* explanation) const;

private:
  Task<> write_markers(Term& term, std::vector<TopicOutcome>& topics, const Proposer* proposer);
  /// Spares their callers the wait for a step, unless that is more than a step's work.
  Task<> start_at_once(Term& term, const std::vector<TopicOutcome>& outcomes);
  Task<> start_deletions(Term& term, const std::vector<TopicKey>& topics);

  bool knows_markers_ = false;
  /// Of the znodes that were set aside at the last TopicDeletion.
  std::uint64_t aside_revision_ = 0;
  /// The topics whose deletion starts in one step are announced to the brokers as one wave.
  std::uint64_t last_wave_ = 0;
  std::uint64_t announced_wave_ = 0;
};

void trace_deletion(const Term& term, const DeleteTopics& request, Footprint& footprint);
[[nodiscard]] bool has_move_under_way(const ControllerContext& context, const Topic& topic);
/// Stops serving the topic, and queues the deletion of its replicas.
void queue_deletion(Term& term, Topic& topic);
Task<> pause_deletions_on(Term& term, const BrokerList& brokers);
Task<> resume_deletions_on(Term& term, const BrokerList& brokers);
/// For a broker that is not registered: its replicas count as deleted.
Task<> give_up_deletions_on(Term& term, BrokerId broker);
Task<> on_stop_replica_response(Term& term, const event::StopReplicaResponseReceived& event);

// gone_brokers.cpp: those that no deletion waits for.

Task<Result<ForgetBroker::Response>> forget_broker(Term& term, ForgetBroker request);
Task<> pass_over_gone_brokers(Term& term);
Task<> remember_brokers(Term& term, const BrokerList& started);

} // namespace regent
