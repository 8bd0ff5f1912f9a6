#include "actors/controller/term/write_plan.hpp"

#include "actors/controller/term/strays.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>
#include <iterator>
#include <span>

namespace regent {

namespace {

using store::Op;

bool edits_assignment(const PartitionChange& change) {
  return change.after.assignment != change.before->assignment;
}

bool creates_state(const PartitionChange& change) {
  return change.refusal.empty() && !change.before->leadership.stored() &&
         change.after.leadership.stored();
}

/// All of one change but its topic's znode, with the state last.
WriteGroup partition_writes(const ControllerContext& context, const PartitionChange& change,
                            const UncleanPermits& permits) {
  const Leadership& before = change.before->leadership;
  const Leadership& after = change.after.leadership;
  const store::Version version = state_version(before);
  const TopicPartition& id = change.before->id;
  WriteGroup ops;

  if (const auto permit = permits.find(change.key.topic);
      change.elected_unclean && permit != permits.end()) {
    ops = permit->second;
  }
  for (const Order order : change.orders) {
    if (order.kind == Order::Kind::DeleteReplica && needs_stray_record(context, id, order.broker)) {
      ops.push_back(Op::create(stray_path(id, order.broker)));
    }
  }
  if (creates_state(change)) {
    if (!context.at(change.key).has_node) {
      ops.push_back(Op::create(paths::partition(id)));
    }
    ops.push_back(Op::create(paths::partition_state(id), znodes::encode_state(after)));
  } else if (after != before) {
    ops.push_back(Op::set(paths::partition_state(id), znodes::encode_state(after), version));
  } else if (before.stored() && context.protocol().leaders_write_isr()) {
    // Doing nothing is right only if the leader has not changed the ISR meanwhile.
    ops.push_back(Op::check(paths::partition_state(id), version));
  }
  return ops;
}

/// A topic's znode always leaves room for one partition's state and stray records beside it.
constexpr std::size_t room_to_end_a_move = 8192;

/// As its lists are written, each under the partition's number.
std::size_t bytes_in_znode(const Assignment& assignment) {
  constexpr std::size_t number_and_brackets = 13;
  std::size_t bytes = 0;
  for (const BrokerList* list : {&assignment.replicas, &assignment.adding, &assignment.removing}) {
    bytes += list->empty() ? 0 : number_and_brackets - 1;
    for (const BrokerId id : *list) {
      bytes += fmt::format_int(id.value()).size() + 1;
    }
  }
  return bytes;
}

/// The group that rewrites one topic's znode, for as many changes as fit beside it.
class TopicRewrite {
public:
  TopicRewrite(const Topic& topic, std::size_t most_bytes)
      : topic_(&topic), most_bytes_(most_bytes), draft_(topic.assignments()) {
    // A bound will do where the limit is far, and saves encoding the znode twice.
    constexpr std::size_t frame = 1024;
    constexpr std::size_t each_number = 16;
    constexpr std::size_t small = 32'768;
    znode_bytes_ = frame;
    for (const auto& [number, assignment] : draft_) {
      znode_bytes_ +=
          (assignment->moving() ? 3 : 1) * (1 + assignment->replicas.size()) * each_number;
    }
    if (znode_bytes_ > small || !topic.odd.empty()) {
      znode_bytes_ = set_topic().bytes();
    }
  }

  /// Absent if it is taken, else why not. The change must outlive this.
  std::optional<std::size_t> add(const PartitionChange& change, WriteGroup ops) {
    const std::size_t was = bytes_in_znode(change.before->assignment);
    const std::size_t growth = std::max(bytes_in_znode(change.after.assignment), was) - was;
    if (growth > 0 && znode_bytes_ + growth > most_bytes_ - room_to_end_a_move) {
      return WritePlan::oversized;
    }
    if (taken_ > 0 && znode_bytes_ + growth + other_bytes_ + bytes_of(ops) > most_bytes_) {
      return WritePlan::deferred;
    }
    znode_bytes_ += growth;
    other_bytes_ += bytes_of(ops);
    ++taken_;
    std::ranges::lower_bound(draft_, change.key.partition, {},
                             &znodes::AssignmentViews::value_type::first)
        ->second = &change.after.assignment;
    std::ranges::move(ops, std::back_inserter(ops_));
    return std::nullopt;
  }

  WriteGroup finish() && {
    if (taken_ > 0) {
      ops_.insert(ops_.begin(), set_topic());
    }
    return std::move(ops_);
  }

private:
  [[nodiscard]] Op set_topic() const {
    return Op::set(paths::topic(topic_->name),
                   znodes::encode_topic(topic_->id, draft_, topic_->odd), topic_->version);
  }

  const Topic* topic_;
  std::size_t most_bytes_;
  znodes::AssignmentViews draft_;
  std::size_t znode_bytes_ = 0;
  std::size_t other_bytes_ = 0;
  std::size_t taken_ = 0;
  WriteGroup ops_;
};

void plan_topic(const ControllerContext& context, std::span<const PartitionChange> changes,
                const UncleanPermits& permits, WritePlan& plan) {
  const Topic& topic = context.at(changes.front().key.topic);
  if (!topic.has_partitions_node && std::ranges::any_of(changes, creates_state)) {
    // The groups that need it follow in order, and fail if this does.
    plan.groups.push_back({Op::create(paths::partitions(topic.name))});
  }
  std::optional<TopicRewrite> rewrite;
  std::size_t rewrite_group = 0;

  for (const PartitionChange& change : changes) {
    if (!change.refusal.empty()) {
      plan.group_of.push_back(WritePlan::unwritten);
      continue;
    }
    WriteGroup ops = partition_writes(context, change, permits);
    if (edits_assignment(change)) {
      if (!rewrite) {
        rewrite.emplace(topic, largest_group(context.settings));
        rewrite_group = plan.groups.size();
        plan.groups.emplace_back();
      }
      plan.group_of.push_back(rewrite->add(change, std::move(ops)).value_or(rewrite_group));
    } else if (ops.empty()) {
      plan.group_of.push_back(WritePlan::unwritten);
    } else {
      plan.group_of.push_back(plan.groups.size());
      plan.groups.push_back(std::move(ops));
    }
  }
  if (rewrite) {
    plan.groups[rewrite_group] = std::move(*rewrite).finish();
  }
}

} // namespace

WritePlan plan_writes(const ControllerContext& context, const Decision& decision,
                      const UncleanPermits& permits) {
  WritePlan plan;
  plan.group_of.reserve(decision.changes.size());
  plan.groups.reserve(decision.changes.size());
  for (auto first = decision.changes.begin(); first != decision.changes.end();) {
    const auto last = std::find_if(first, decision.changes.end(), [&](const auto& change) {
      return change.key.topic != first->key.topic;
    });
    plan_topic(context, {first, last}, permits, plan);
    first = last;
  }
  return plan;
}

} // namespace regent
