// A deleted topic's way through the state machines, until each broker has deleted its replicas.
#include "actors/controller/term/enact.hpp"
#include "actors/controller/term/strays.hpp"
#include "actors/controller/term/topics.hpp"
#include "actors/modules/deletion/deletion.hpp"
#include "messages/broker_list.hpp"
#include "messages/counted.hpp"
#include "messages/format.hpp"
#include "messages/without_data.hpp"

#include <algorithm>
#include <iterator>

namespace regent {

namespace {

/// How long the znodes are kept for a broker that has not acknowledged the topic's end. Once they
/// are gone, no later controller can tell it.
constexpr std::chrono::milliseconds announcement_patience{10'000};

Task<> step_replicas(Term& term, PartitionKeys keys, BrokerId broker,
                     std::vector<ReplicaStatus> steps) {
  Rule rule = [broker, steps = std::move(steps)](const ControllerContext&,
                                                 PartitionChange& change) {
    for (const ReplicaStatus status : steps) {
      change.step(broker, status);
    }
  };
  return transition(term, std::move(keys), std::move(rule), Tell::Yes);
}

/// A partition that has never had a state has no data, but for that of an earlier topic.
bool may_have_data(const ControllerContext& context, PartitionKey key, BrokerId broker) {
  const Partition& partition = context.at(key);
  return !context.regent_ids.contains(broker) && !has_no_data(partition.state->topic_id) &&
         (partition.has_node || partition.set_aside || partition.state->leadership.stored() ||
          context.has_orphan(broker, key));
}

/// Nothing says where their data is, so every broker is told, and none is waited for.
void delete_unusable_partitions(Term& term, const Topic& topic) {
  for (const auto& [number, lists] : topic.odd) {
    if (number.value() < 0 || topic.partitions.contains(number)) {
      continue;
    }
    const TopicPartition id{topic.name, number};
    term.outbox.note_deleted(std::make_shared<const PartitionState>(PartitionState{id, topic.id}));
    for (const BrokerInfo& broker : term.context.members->brokers) {
      term.outbox.note_orphan(broker.id, id);
    }
  }
}

void begin_deleting(const ControllerContext& context, PartitionChange& change) {
  change.step(PartitionStatus::OfflinePartition);
  for (const BrokerId broker : change.before->assignment.replicas) {
    change.step(broker, ReplicaStatus::OfflineReplica);
    if (!may_have_data(context, change.key, broker)) {
      change.step(broker, ReplicaStatus::ReplicaDeletionStarted);
      change.step(broker, ReplicaStatus::ReplicaDeletionSuccessful);
    } else {
      change.step(broker, context.is_registered(broker) ? ReplicaStatus::ReplicaDeletionStarted
                                                        : ReplicaStatus::ReplicaDeletionIneligible);
    }
  }
}

/// Turns the broker's outstanding replicas whose flag is not `asked`, and returns them.
PartitionKeys turn_shares(ControllerContext& context, BrokerId broker, bool asked) {
  PartitionKeys turned;
  for (const TopicKey topic : context.deleting()) {
    auto& shares = context.at(topic).deletion.value().shares;
    if (const auto share = shares.find(broker); share != shares.end()) {
      for (auto& [partition, flag] : share->second) {
        if (std::exchange(flag, asked) != asked) {
          turned.push_back({topic, partition});
          context.add_ineligible_replicas(context.at(topic), asked ? -1 : 1);
        }
      }
    }
  }
  return turned;
}

/// Enters a broker's answers in the topics' shares, and returns the partitions that awaited one.
PartitionKeys take_answers(ControllerContext& context, BrokerId broker,
                           const std::vector<PartitionPtr>& partitions, bool deleted) {
  PartitionKeys awaited;
  for (const PartitionPtr& sent : partitions) {
    Topic* topic = context.find(sent->id.topic);
    if (topic == nullptr || !topic->deletion || !contains(sent->assignment.replicas, broker)) {
      continue;
    }
    auto& shares = topic->deletion->shares;
    const auto share = shares.find(broker);
    if (share == shares.end()) {
      continue;
    }
    const auto replica = share->second.find(sent->id.partition);
    if (replica == share->second.end() || !std::exchange(replica->second, false)) {
      continue;
    }
    awaited.push_back({topic->key, sent->id.partition});
    if (deleted) {
      share->second.erase(replica);
    } else {
      context.add_ineligible_replicas(*topic, 1);
    }
    if (share->second.empty()) {
      shares.erase(share);
      context.deletions_due.insert(topic->key);
    }
  }
  return awaited;
}

/// An answer from before the partition's last change says nothing of a replica that the broker may
/// have been given, and lost, since. It is asked again.
Task<> take_stray_answers(Term& term, BrokerId broker, const std::vector<PartitionPtr>& deleted) {
  const ControllerContext& context = term.context;
  std::vector<TopicPartition> gone;
  bool in_doubt = false;
  for (const PartitionPtr& sent : deleted) {
    if (contains(sent->assignment.replicas, broker) ||
        needs_stray_record(context, sent->id, broker)) {
      continue;
    }
    const auto key = context.key_of(sent->id);
    const bool is_orphan = context.orphans.contains({broker, sent->id});
    // The order for an orphan names no replicas, and no other does.
    if (is_orphan != sent->assignment.replicas.empty() ||
        (!is_orphan && key &&
         context.at(*key).state->leadership.leader_epoch > sent->leadership.leader_epoch)) {
      in_doubt = true;
    } else {
      gone.push_back(sent->id);
    }
  }
  co_await clear_strays(term, broker, std::move(gone));
  if (in_doubt) {
    co_await chase_strays(term, broker);
  }
}

} // namespace

bool has_move_under_way(const ControllerContext& context, const Topic& topic) {
  return std::ranges::any_of(keys_of(context.moving(), topic.key), [&](PartitionKey key) {
    return context.at(key).state->leadership.stored();
  });
}

void queue_deletion(Term& term, Topic& topic) {
  term.context.set_deletion_phase(topic, Deletion::Phase::Queued);
  term.context.deletions_due.insert(topic.key);
  for (const auto& [id, partition] : topic.partitions) {
    term.history.record(PartitionRemoved{partition.state->id});
  }
  for (const auto& subscriber : term.on.deletion_begun) {
    subscriber(term, topic);
  }
}

Task<> TopicDeletionManager::start_deletions(Term& term, const std::vector<TopicKey>& topics) {
  ControllerContext& context = term.context;
  const std::uint64_t wave = ++last_wave_;
  term.wake_waiters();
  PartitionKeys keys;
  for (const TopicKey key : topics) {
    Topic& topic = context.at(key);
    Deletion& deletion = topic.deletion.value();
    deletion.phase = Deletion::Phase::Started;
    deletion.wave = wave;
    delete_unusable_partitions(term, topic);
    for (const auto& [id, partition] : topic.partitions) {
      keys.push_back({key, id});
      term.outbox.note_deleted(partition.state);
      for (const BrokerId broker : partition.state->assignment.replicas) {
        if (may_have_data(context, {key, id}, broker)) {
          const bool asked = deletion.shares[broker][id] = context.is_registered(broker);
          context.add_ineligible_replicas(topic, asked ? 0 : 1);
        }
      }
    }
  }
  co_await transition(term, std::move(keys), begin_deleting, Tell::Yes);
  term.tell_brokers();
  term.channels->drain(announcement_patience, [&host = term.host, id = term.id, wave] {
    host.post({DeletionAnnounced{wave}, id});
  });
}

Task<> TopicDeletionManager::start_at_once(Term& term, const std::vector<TopicOutcome>& outcomes) {
  std::vector<TopicKey> queued;
  std::size_t partitions = 0;
  for (const TopicOutcome& row : outcomes) {
    const Topic* topic = row.error ? nullptr : term.context.find(row.name);
    if (topic != nullptr && topic->deletion && topic->deletion->phase == Deletion::Phase::Queued) {
      queued.push_back(topic->key);
      partitions += topic->partitions.size();
    }
  }
  if (queued.empty() || partitions > partitions_per_step) {
    co_return;
  }
  std::ranges::sort(queued);
  queued.erase(std::ranges::unique(queued).begin(), queued.end());
  for (const TopicKey key : queued) {
    term.context.deletions_due.erase(key);
  }
  co_await start_deletions(term, queued);
  co_await pass_over_gone_brokers(term);
}

Task<> TopicDeletionManager::advance(Term& term) {
  ControllerContext& context = term.context;
  std::vector<TopicKey> to_start;
  std::vector<TopicKey> to_erase;
  for (std::size_t taken = 0; taken < partitions_per_step && !context.deletions_due.empty();) {
    Topic& topic = context.at(*context.deletions_due.begin());
    if (topic.deletion && !topic.being_deleted() && !has_move_under_way(context, topic)) {
      queue_deletion(term, topic);
    }
    context.deletions_due.erase(topic.key);
    if (!topic.deletion || !topic.being_deleted()) {
      continue;
    }
    if (topic.deletion->phase == Deletion::Phase::Queued) {
      to_start.push_back(topic.key);
      taken += topic.partitions.size();
    } else if (topic.deletion->shares.empty() && topic.deletion->wave <= announced_wave_) {
      to_erase.push_back(topic.key);
      taken += topic.partitions.size();
    }
  }
  if (!to_start.empty()) {
    co_await start_deletions(term, to_start);
    co_await pass_over_gone_brokers(term);
  }
  co_await erase_topics(term, std::move(to_erase));
}

Task<> pause_deletions_on(Term& term, const BrokerList& brokers) {
  for (const BrokerId broker : brokers) {
    auto paused = step_replicas(term, turn_shares(term.context, broker, false), broker,
                                {ReplicaStatus::ReplicaDeletionIneligible});
    co_await paused;
  }
}

Task<> resume_deletions_on(Term& term, const BrokerList& brokers) {
  for (const BrokerId broker : brokers) {
    auto resumed =
        step_replicas(term, turn_shares(term.context, broker, true), broker,
                      {ReplicaStatus::OfflineReplica, ReplicaStatus::ReplicaDeletionStarted});
    co_await resumed;
  }
}

Task<> give_up_deletions_on(Term& term, BrokerId broker) {
  ControllerContext& context = term.context;
  PartitionKeys keys;
  for (const TopicKey key : context.deleting()) {
    Topic& topic = context.at(key);
    if (const auto share = topic.deletion.value().shares.extract(broker)) {
      for (const auto& [partition, asked] : share.mapped()) {
        keys.push_back({key, partition});
      }
      context.add_ineligible_replicas(topic, -std::ssize(share.mapped()));
      context.deletions_due.insert(key);
    }
  }
  if (!keys.empty()) {
    term.log.warn("broker {} is gone for good, so its replicas count as deleted: {}", broker,
                  keys.size());
  }
  return step_replicas(term, std::move(keys), broker,
                       {ReplicaStatus::OfflineReplica, ReplicaStatus::ReplicaDeletionStarted,
                        ReplicaStatus::ReplicaDeletionSuccessful});
}

Task<> on_stop_replica_response(Term& term, const event::StopReplicaResponseReceived& event) {
  const BrokerId broker = event.broker;
  if (const BrokerInfo* now = term.context.members->find(broker);
      now == nullptr || now->epoch != event.epoch) {
    co_return;
  }
  PartitionKeys failed = take_answers(term.context, broker, event.failed, false);
  if (!failed.empty()) {
    term.log.warn("broker {} could not delete {}; it is asked again when it restarts", broker,
                  counted(failed.size(), "replica"));
  }
  auto refused =
      step_replicas(term, std::move(failed), broker, {ReplicaStatus::ReplicaDeletionIneligible});
  co_await refused;
  auto deleted = step_replicas(term, take_answers(term.context, broker, event.deleted, true),
                               broker, {ReplicaStatus::ReplicaDeletionSuccessful});
  co_await deleted;

  co_await take_stray_answers(term, broker, event.deleted);
}

Task<> TopicDeletionManager::on_announced(Term& term, DeletionAnnounced event) {
  announced_wave_ = std::max(announced_wave_, event.wave);
  for (const TopicKey key : term.context.deleting()) {
    if (term.context.at(key).deletion.value().shares.empty()) {
      term.context.deletions_due.insert(key);
    }
  }
  co_return;
}

} // namespace regent
