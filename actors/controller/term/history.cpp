#include "actors/controller/term/history.hpp"

#include "messages/broker_list.hpp"
#include "messages/format.hpp"

#include <algorithm>

namespace regent {

namespace {

std::string reason_for_leader(Election election, BrokerId leader) {
  if (leader == no_leader && election != Election::None) {
    return "no member of the ISR was live";
  }
  switch (election) {
  case Election::Initial: return fmt::format("{} was the first live replica", leader);
  case Election::Offline:
  case Election::ControlledShutdown:
    return fmt::format("{} was the first live member of the ISR", leader);
  case Election::OfflineOrUnclean:
    return fmt::format("no member of the ISR was live, and an unclean election chose {}", leader);
  case Election::Reassign:
    return fmt::format("{} was the first of the remaining replicas that was in sync", leader);
  case Election::Preferred:
    return fmt::format("{} is the preferred replica, and was in sync", leader);
  case Election::None: break;
  }
  return {};
}

std::string cause_of(const Provenance& provenance, const BrokerList& isr_before,
                     const Leadership& after) {
  std::vector<std::string> parts{provenance.cause->text};
  const bool had_no_data = provenance.election == Election::Initial && !isr_before.empty();
  if (provenance.election == Election::Initial && !had_no_data) {
    parts = {"the partition was new"};
  } else if (provenance.ended_move) {
    parts = {"its move ended"};
    if (provenance.move_cause) {
      parts.front() += ", which began as " + provenance.move_cause->text;
    }
  }
  if (had_no_data) {
    parts.push_back(fmt::format("it has no data, and went to {}", after.leader));
  } else if (after.leader != provenance.leader_before && provenance.chosen_by_policy) {
    const bool unclean = provenance.election == Election::OfflineOrUnclean;
    parts.push_back(
        fmt::format("{}the leader policy of {} chose {}",
                    unclean ? "no member of the ISR was live, and in an unclean election " : "",
                    provenance.cause->policy, after.leader));
  } else if (after.leader != provenance.leader_before) {
    parts.push_back(reason_for_leader(provenance.election, after.leader));
  } else if (!isr_before.empty()) {
    if (const BrokerList left = without(isr_before, after.isr); !left.empty()) {
      parts.push_back(fmt::format("{} left the ISR", fmt::join(left, ", ")));
    }
    if (const BrokerList joined = without(after.isr, isr_before); !joined.empty()) {
      parts.push_back(fmt::format("{} joined the ISR", fmt::join(joined, ", ")));
    }
  }
  std::erase(parts, "");
  return fmt::to_string(fmt::join(parts, "; "));
}

} // namespace

Provenance Provenance::of(PartitionKey key, const Leadership& before, const Leadership& after,
                          const CausePtr& cause) {
  if (after.leader == before.leader && after.isr == before.isr) {
    return {};
  }
  return {key, cause, before.leader, {before.isr.begin(), before.isr.end()}};
}

void History::record(Change change, Provenance provenance) {
  if (entries_.size() == capacity) {
    if (const CausePtr& dropped = entries_.front().provenance.cause) {
      begins_ = dropped->at;
      has_dropped_ = true;
    }
    entries_.pop_front();
  }
  entries_.push_back({std::move(change), std::move(provenance)});
  ++end_;
}

CausePtr History::note_move(PartitionKey key, const CausePtr& cause) {
  const auto before = move_causes_.extract(key);
  if (cause && cause->proposed) {
    move_causes_.emplace(key, cause);
  }
  return before ? before.mapped() : nullptr;
}

std::vector<Change> History::since(std::int64_t position, std::int64_t limit) const {
  const auto first = entries_.end() - (end_ - position);
  std::vector<Change> changes;
  std::ranges::transform(first, first + std::min(limit, end_ - position),
                         std::back_inserter(changes), &Entry::change);
  return changes;
}

std::vector<Explanation::PastChange>
History::recall(TopicKey topic, std::optional<PartitionId> partition, std::size_t limit) const {
  std::vector<Explanation::PastChange> changes;
  for (auto entry = entries_.rbegin(); entry != entries_.rend() && changes.size() < limit;
       ++entry) {
    const auto& [change, provenance] = *entry;
    if (!provenance.cause || provenance.key.topic != topic ||
        partition.value_or(provenance.key.partition) != provenance.key.partition) {
      continue;
    }
    const PartitionPtr& state = std::get<PartitionChanged>(change).partition;
    BrokerList isr_before(provenance.isr_before.begin(), provenance.isr_before.end());
    std::string cause = cause_of(provenance, isr_before, state->leadership);
    changes.push_back({provenance.cause->at, state, provenance.leader_before, std::move(isr_before),
                       std::move(cause)});
  }
  std::ranges::reverse(changes);
  return changes;
}

} // namespace regent
