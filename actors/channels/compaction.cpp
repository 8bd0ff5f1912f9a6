#include "actors/channels/compaction.hpp"

#include "messages/dispatch.hpp"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string_view>

namespace regent {
namespace {

using Mode = StopReplica::Mode;

/// One entry of a LeaderAndIsr or of a StopReplica.
struct QueuedOrder {
  PartitionPtr partition;
  /// Absent for a LeaderAndIsr.
  std::optional<Mode> stop;
  bool is_new = false;
  /// Among the members of its LeaderAndIsr. Null where the broker would pass the entry over.
  const BrokerInfo* leader = nullptr;

  [[nodiscard]] bool deletes() const { return stop && stop != Mode::Keep; }
  [[nodiscard]] LeaderEpoch epoch() const { return partition->leadership.leader_epoch; }
};

/// What a broker must still be told of its replica of one partition, in order.
class ReplicaSteps {
public:
  void add(QueuedOrder step) {
    // A topic that merely gains an id is the same topic.
    drop_if([&](const QueuedOrder& old) {
      const auto& id = old.partition->topic_id;
      return !old.deletes() && !id.empty() && id != step.partition->topic_id;
    });
    if (!step.stop) {
      add_role(std::move(step));
    } else if (step.deletes()) {
      add_deletion(std::move(step));
    } else {
      drop_if([](const QueuedOrder& old) { return old.stop == Mode::Keep; });
      steps_.push_back(std::move(step));
    }
  }

  [[nodiscard]] bool empty() const { return steps_.empty(); }
  [[nodiscard]] const QueuedOrder& front() const { return steps_.front(); }
  void pop() { steps_.erase(steps_.begin()); }

private:
  void add_role(QueuedOrder step) {
    for (auto& old : steps_) {
      if (!old.stop && old.leader != nullptr && old.epoch() >= step.epoch()) {
        // The broker acts on an epoch once, so a repeat must not pass a StopReplica in between.
        old.is_new = old.is_new || step.is_new;
        if (old.epoch() == step.epoch()) {
          old.partition = std::move(step.partition);
        }
        return;
      }
      step.is_new = step.is_new || old.is_new;
    }
    drop_if([&](const QueuedOrder& old) {
      if (!old.stop) {
        return step.leader != nullptr || old.leader == nullptr;
      }
      return old.stop == Mode::Keep && step.leader != nullptr && old.epoch() < step.epoch();
    });
    steps_.push_back(std::move(step));
  }

  void add_deletion(QueuedOrder step) {
    const bool whole_topic = step.stop == Mode::DeleteTopic;
    drop_if([&](const QueuedOrder& old) {
      const bool same_topic = old.partition->topic_id == step.partition->topic_id;
      return old.stop == Mode::DeleteTopic ? whole_topic && same_topic
                                           : whole_topic || same_topic || !old.deletes();
    });
    // Behind another deletion there is no replica left to delete.
    if (whole_topic || steps_.empty()) {
      steps_.push_back(std::move(step));
    }
  }

  template <class Predicate>
  void drop_if(Predicate unwanted) {
    steps_.erase(std::remove_if(steps_.begin(), steps_.end(), unwanted), steps_.end());
  }

  absl::InlinedVector<QueuedOrder, 1> steps_;
};

/// A request has room for one id for each topic name. Entries with a later id go in a later batch.
template <class Entry>
class BatchesByTopicId {
public:
  void add(const PartitionState& partition, Entry entry) {
    auto& ids = ids_[partition.id.topic];
    const auto batch =
        static_cast<std::size_t>(std::ranges::find(ids, partition.topic_id) - ids.begin());
    if (batch == ids.size()) {
      ids.push_back(partition.topic_id);
    }
    batches_.resize(std::max(batches_.size(), batch + 1));
    batches_[batch].push_back(std::move(entry));
  }

  [[nodiscard]] std::vector<std::vector<Entry>> take() { return std::move(batches_); }

private:
  std::map<std::string_view, std::vector<TopicId>> ids_;
  std::vector<std::vector<Entry>> batches_;
};

/// The effect of a run of requests, which must outlive it.
class NetEffect {
public:
  void add(const LeaderAndIsr& request) {
    header_ = request.header;
    role_members_ = request.members;
    for (const auto& [partition, is_new] : request.partitions) {
      replicas_[partition->id].add({.partition = partition,
                                    .is_new = is_new,
                                    .leader = request.members->find(partition->leadership.leader)});
    }
  }

  void add(const StopReplica& request) {
    header_ = request.header;
    for (const auto& [partition, mode] : request.partitions) {
      replicas_[partition->id].add({.partition = partition, .stop = mode});
    }
  }

  void add(const UpdateMetadata& request) {
    header_ = request.header;
    members_ = request.members;
    for (const auto& partition : request.partitions->deleted) {
      metadata_[partition->id] = {.deleted = partition};
    }
    for (const auto& partition : request.partitions->changed) {
      auto& entry = metadata_[partition->id];
      entry.changed = partition;
      entry.arrival = ++arrivals_;
    }
  }

  [[nodiscard]] std::vector<ControlRequest> to_requests() && {
    std::vector<ControlRequest> for_replicas;
    while (!replicas_.empty()) {
      take_round(for_replicas);
    }
    const auto interim = with_leaders(members_ ? members_ : role_members_);
    std::vector<ControlRequest> requests;
    if (members_) {
      tell_deletions(interim, requests);
    }
    for (auto& request : for_replicas) {
      if (auto* roles = std::get_if<LeaderAndIsr>(&request)) {
        roles->members = interim;
      }
      requests.push_back(std::move(request));
    }
    if (members_) {
      tell_changes(requests);
    }
    return requests;
  }

private:
  struct Metadata {
    PartitionPtr deleted;
    /// After the deletion, if there are both.
    PartitionPtr changed;
    std::size_t arrival = 0;
  };

  /// Takes the next stop and then the next role of every replica.
  void take_round(std::vector<ControlRequest>& requests) {
    StopReplica stops{.header = header_};
    BatchesByTopicId<LeaderAndIsr::Entry> roles;
    for (auto& [id, steps] : replicas_) {
      if (const auto mode = steps.front().stop) {
        stops.partitions.push_back({steps.front().partition, *mode});
        steps.pop();
      }
      if (!steps.empty() && !steps.front().stop) {
        const auto& step = steps.front();
        roles.add(*step.partition, {step.partition, step.is_new});
        if (step.leader != nullptr) {
          leaders_.emplace(step.leader->id, step.leader);
        }
        steps.pop();
      }
    }
    std::erase_if(replicas_, [](const auto& replica) { return replica.second.empty(); });
    if (!stops.partitions.empty()) {
      requests.emplace_back(std::move(stops));
    }
    for (auto& batch : roles.take()) {
      requests.emplace_back(LeaderAndIsr{.header = header_, .partitions = std::move(batch)});
    }
  }

  [[nodiscard]] MembershipPtr with_leaders(MembershipPtr members) const {
    std::shared_ptr<Membership> widened;
    for (const auto& [id, leader] : leaders_) {
      if (members->find(id) == nullptr) {
        widened = widened ? widened : std::make_shared<Membership>(*members);
        widened->brokers.insert(std::ranges::lower_bound(widened->brokers, id, {}, &BrokerInfo::id),
                                *leader);
      }
    }
    return widened ? widened : std::move(members);
  }

  void tell_deletions(const MembershipPtr& members, std::vector<ControlRequest>& requests) const {
    BatchesByTopicId<PartitionPtr> deletions;
    for (const auto& [id, entry] : metadata_) {
      if (entry.deleted) {
        deletions.add(*entry.deleted, entry.deleted);
      }
    }
    tell(deletions.take(), &UpdateMetadata::Partitions::deleted, members, requests);
  }

  void tell_changes(std::vector<ControlRequest>& requests) const {
    // A broker keeps the topic id that it heard last, so the order of arrival still matters.
    std::vector<const Metadata*> entries;
    for (const auto& [id, entry] : metadata_) {
      if (entry.changed) {
        entries.push_back(&entry);
      }
    }
    std::ranges::sort(entries, {}, &Metadata::arrival);
    BatchesByTopicId<PartitionPtr> changes;
    for (const auto* entry : entries) {
      changes.add(*entry->changed, entry->changed);
    }
    tell(changes.take(), &UpdateMetadata::Partitions::changed, members_, requests);
  }

  /// Tells the members even where there is no batch.
  void tell(std::vector<std::vector<PartitionPtr>> batches,
            std::vector<PartitionPtr> UpdateMetadata::Partitions::* list,
            const MembershipPtr& members, std::vector<ControlRequest>& requests) const {
    batches.resize(std::max<std::size_t>(batches.size(), 1));
    for (auto& batch : batches) {
      UpdateMetadata::Partitions partitions;
      partitions.*list = std::move(batch);
      for (SharedMetadata& part : in_parts(std::move(partitions))) {
        requests.emplace_back(UpdateMetadata{header_, std::move(part), members});
      }
    }
  }

  ControlHeader header_;
  /// Of the last UpdateMetadata and of the last LeaderAndIsr. Null where there was none.
  MembershipPtr members_;
  MembershipPtr role_members_;
  std::map<TopicPartition, ReplicaSteps> replicas_;
  std::map<TopicPartition, Metadata> metadata_;
  std::size_t arrivals_ = 0;
  /// Those that the surviving entries name.
  std::map<BrokerId, const BrokerInfo*> leaders_;
};

} // namespace

std::vector<ControlRequest> compact(const std::vector<ControlRequest>& requests) {
  NetEffect effect;
  for (const auto& request : requests) {
    std::visit([&](const auto& each) { effect.add(each); }, request);
  }
  return std::move(effect).to_requests();
}

} // namespace regent
