#include "actors/channels/request_merger.hpp"

#include "messages/dispatch.hpp"

#include <algorithm>

namespace regent {
namespace {

template <class Request>
bool same_circumstances(const Request& one, const Request& other) {
  return one.header == other.header &&
         (one.members == other.members || *one.members == *other.members);
}

} // namespace

bool RequestMerger::merge(ControlRequest& target, const ControlRequest& later) {
  if (target.index() != later.index()) {
    return false;
  }
  if (auto* request = std::get_if<LeaderAndIsr>(&target)) {
    return absorb(*request, std::get<LeaderAndIsr>(later));
  }
  if (auto* request = std::get_if<UpdateMetadata>(&target)) {
    return absorb(*request, std::get<UpdateMetadata>(later));
  }
  return false;
}

bool RequestMerger::absorb(LeaderAndIsr& target, const LeaderAndIsr& later) {
  if (!same_circumstances(target, later)) {
    return false;
  }
  auto& entries = target.partitions;
  if (topics_.empty()) {
    for (std::size_t place = 0; place < entries.size(); ++place) {
      claim(*entries[place].partition, place);
    }
  }
  // An entry that the broker will pass over must not take the place of one that it would act on:
  // that one may be all that tells a deposed leader to step down.
  const auto conflicts = [&](const LeaderAndIsr::Entry& entry) {
    const auto& state = *entry.partition;
    const auto* place = find(state);
    if (place == nullptr) {
      return changes_topic_id(state);
    }
    const auto& earlier = *entries[*place].partition;
    return state.topic_id != earlier.topic_id ||
           state.leadership.leader_epoch < earlier.leadership.leader_epoch ||
           (can_follow(earlier, *later.members) && !can_follow(state, *later.members));
  };
  if (std::ranges::any_of(later.partitions, conflicts)) {
    return false;
  }
  for (const auto& entry : later.partitions) {
    const auto place = claim(*entry.partition, entries.size());
    if (place == entries.size()) {
      entries.push_back(entry);
    } else {
      entries[place] = {entry.partition, entry.is_new || entries[place].is_new};
    }
  }
  return true;
}

bool RequestMerger::absorb(UpdateMetadata& target, const UpdateMetadata& later) {
  if (!target.partitions->deleted.empty() || !later.partitions->deleted.empty() ||
      !same_circumstances(target, later)) {
    return false;
  }
  const auto& added = later.partitions->changed;
  if (added.empty()) {
    return true;
  }
  const auto& present = target.partitions->changed;
  if (present.empty()) {
    target.partitions = later.partitions;
    return true;
  }
  if (present.size() + added.size() > max_metadata_entries) {
    return false;
  }
  if (topics_.empty()) {
    for (std::size_t place = 0; place < present.size(); ++place) {
      claim(*present[place], place);
    }
  }
  if (std::ranges::any_of(added, [&](const auto& state) { return changes_topic_id(*state); })) {
    return false;
  }
  if (!own_) {
    own_ = std::make_shared<UpdateMetadata::Partitions>(*target.partitions);
    target.partitions = own_;
  }
  for (const auto& state : added) {
    const auto place = claim(*state, own_->changed.size());
    if (place == own_->changed.size()) {
      own_->changed.push_back(state);
    } else {
      own_->changed[place] = state;
    }
  }
  return true;
}

std::size_t RequestMerger::claim(const PartitionState& partition, std::size_t next) {
  auto& topic = topics_[partition.id.topic];
  topic.id = partition.topic_id;
  return topic.places.try_emplace(partition.id.partition.value(), next).first->second;
}

const std::size_t* RequestMerger::find(const PartitionState& partition) const {
  const auto topic = topics_.find(partition.id.topic);
  if (topic == topics_.end()) {
    return nullptr;
  }
  const auto place = topic->second.places.find(partition.id.partition.value());
  return place == topic->second.places.end() ? nullptr : &place->second;
}

bool RequestMerger::changes_topic_id(const PartitionState& partition) const {
  const auto topic = topics_.find(partition.id.topic);
  return topic != topics_.end() && topic->second.id != partition.topic_id;
}

} // namespace regent
