#include "actors/channels/request_queue.hpp"

#include "actors/channels/compaction.hpp"
#include "messages/overloaded.hpp"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <string_view>
#include <utility>

namespace regent {
namespace {

std::size_t weight_of(const ControlRequest& request) {
  return 1 + std::visit(Overloaded{[](const UpdateMetadata& update) {
                                     return update.partitions->changed.size() +
                                            update.partitions->deleted.size();
                                   },
                                   [](const auto& other) { return other.partitions.size(); }},
                        request);
}

} // namespace

void RequestQueue::push(ControlRequest request, DispatchNumber number, Instant now) {
  const auto last_weight = items_.empty() ? 0 : weight_of(items_.back().request);
  if (!items_.empty() && merger_.merge(items_.back().request, request)) {
    weight_ += weight_of(items_.back().request) - last_weight;
  } else {
    weight_ += weight_of(request);
    items_.push_back({std::move(request), number, now});
    merger_ = {};
  }
  // No request names a partition twice, so a few requests are within the limit whatever their size.
  if (weight_ > next_review_ && items_.size() > max_weight_per_partition) {
    review();
  }
}

RequestQueue::Item RequestQueue::pop() {
  auto item = std::move(items_.front());
  items_.pop_front();
  if (items_.empty()) {
    merger_ = {};
  }
  weight_ -= weight_of(item.request);
  next_review_ = std::min(next_review_, std::max(slack_, 2 * weight_));
  return item;
}

void RequestQueue::review() {
  if (weight_ > slack_ + (max_weight_per_partition * count_partitions())) {
    const auto oldest = items_.front().oldest;
    const Instant queued = items_.front().queued;
    std::vector<ControlRequest> backlog;
    backlog.reserve(items_.size());
    for (auto& item : std::exchange(items_, {})) {
      backlog.push_back(std::move(item.request));
    }
    merger_ = {};
    weight_ = 0;
    for (auto& request : compact(backlog)) {
      weight_ += weight_of(request);
      items_.push_back({std::move(request), oldest, queued});
    }
    ++compactions_;
  }
  next_review_ = std::max(slack_, 2 * weight_);
}

std::size_t RequestQueue::count_partitions() const {
  absl::flat_hash_set<std::pair<std::string_view, PartitionId::Value>> seen;
  const auto note = [&](const PartitionPtr& state) {
    seen.emplace(state->id.topic, state->id.partition.value());
  };
  const Overloaded note_all{[&](const UpdateMetadata& update) {
                              std::ranges::for_each(update.partitions->changed, note);
                              std::ranges::for_each(update.partitions->deleted, note);
                            },
                            [&](const auto& other) {
                              for (const auto& entry : other.partitions) {
                                note(entry.partition);
                              }
                            }};
  for (const auto& item : items_) {
    std::visit(note_all, item.request);
  }
  return seen.size();
}

} // namespace regent
