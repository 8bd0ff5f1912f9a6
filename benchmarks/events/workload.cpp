#include "benchmarks/events/workload.hpp"

#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/limits.hpp"

#include <algorithm>
#include <numeric>

namespace regent::bench {

namespace {

constexpr std::int32_t partitions_per_topic = 50;
constexpr std::int32_t replication = 3;
constexpr std::chrono::minutes set_up_timeout{30};
constexpr std::string_view standing_prefix = "topic-";
constexpr std::string_view scratch_prefix = "z";

/// In as many requests as the limits on one call for. Gives the last refusal of a topic, if any.
Error create_all(Rig& rig, const CreateTopics& all) {
  constexpr std::size_t most =
      std::min(max_topics_per_request, max_partitions_per_request / partitions_per_topic);
  Error refusal;
  for (std::span left(all.topics); !left.empty();) {
    const auto taken = left.first(std::min(most, left.size()));
    const auto response = rig.call(CreateTopics{{taken.begin(), taken.end()}, all.timeout});
    for (const CreateTopics::Outcome& row : response.topics) {
      refusal = row.error ? row.error : refusal;
    }
    left = left.subspan(taken.size());
  }
  return refusal;
}

CreateTopics small_topics(std::span<const std::string> names) {
  CreateTopics request{.timeout = set_up_timeout};
  for (const std::string& name : names) {
    request.topics.push_back({.name = name, .partitions = 1, .replication_factor = replication});
  }
  return request;
}

/// The last replica that does not lead: a leader policy may have chosen any.
BrokerId follower_of(const PartitionState& state) {
  const BrokerList followers = without(state.assignment.replicas, {state.leadership.leader});
  return followers.empty() ? no_leader : followers.back();
}

/// The partitions as they will be once the events made so far have been handled.
class Forecast {
public:
  Forecast(const Rig& rig, std::vector<PartitionPtr> partitions)
      : rig_(rig), partitions_(std::move(partitions)) {}

  /// Takes a follower out of the ISR, or puts it back.
  AlterPartition toggle_follower(std::size_t index) {
    PartitionState& state = edit(index);
    const BrokerId follower = follower_of(state);
    BrokerList isr = without(state.leadership.isr, {follower});
    if (isr.size() == state.leadership.isr.size()) {
      isr.push_back(follower);
    }
    return propose(state, std::move(isr));
  }

  /// Swaps a follower for another broker: the request, and the ISR change that ends the move.
  void move(std::size_t index, std::vector<Calls::Request>& calls) {
    PartitionState& state = edit(index);
    BrokerList target = state.assignment.replicas;
    BrokerId newcomer{1};
    while (contains(target, newcomer)) {
      newcomer = newcomer.next();
    }
    std::ranges::replace(target, follower_of(state), newcomer);
    calls.emplace_back(AlterPartitionReassignments{{{state.id, std::move(target)}}});

    state.leadership.leader_epoch = state.leadership.leader_epoch.next();
    state.leadership.partition_epoch = state.leadership.partition_epoch.next();
    BrokerList isr = state.leadership.isr;
    isr.push_back(newcomer);
    calls.emplace_back(propose(state, std::move(isr)));
  }

private:
  AlterPartition propose(PartitionState& state, BrokerList isr) const {
    AlterPartition request = rig_.proposal(state, isr);
    state.leadership.isr = std::move(isr);
    state.leadership.partition_epoch = state.leadership.partition_epoch.next();
    return request;
  }

  /// There may be fewer partitions than when the index was drawn, if a module deletes topics.
  PartitionState& edit(std::size_t index) {
    PartitionPtr& known = partitions_[index % partitions_.size()];
    const auto copy = std::make_shared<PartitionState>(*known);
    known = copy;
    return *copy;
  }

  const Rig& rig_;
  std::vector<PartitionPtr> partitions_;
};

/// A move or an election has its partition to itself, and a broker event would outdate all
/// forecasts.
std::span<const Kind> take_round(std::span<const Kind>& kinds, std::size_t partitions) {
  std::size_t length = 0;
  for (std::size_t exclusive = 0; length < kinds.size() && exclusive < partitions / 2;) {
    const Kind kind = kinds[length];
    if (kind == Kind::Start && length > 0) {
      break;
    }
    ++length;
    exclusive += kind == Kind::Move || kind == Kind::Elect ? 1 : 0;
    if (is_broker_event(kind)) {
      break;
    }
  }
  return std::exchange(kinds, kinds.subspan(length)).first(length);
}

} // namespace

Workload::Workload(Rig& rig, const Options& options) : rig_(rig), random_(options.seed) {
  CreateTopics request{.timeout = set_up_timeout};
  for (std::int32_t left = options.partitions; left > 0; left -= partitions_per_topic) {
    request.topics.push_back({.name = fmt::format("{}{}", standing_prefix, request.topics.size()),
                              .partitions = std::min(left, partitions_per_topic),
                              .replication_factor = replication});
  }
  refusal_ = create_all(rig_, request);
  rig_.quiesce();
}

std::string Workload::fresh_name() {
  return fmt::format("{}{}", scratch_prefix, ++names_used_);
}

std::vector<PartitionPtr> Workload::standing() {
  std::vector<PartitionPtr> partitions = rig_.call(DescribeCluster{}).partitions;
  std::erase_if(partitions, [](const PartitionPtr& one) {
    return !one->id.topic.starts_with(standing_prefix);
  });
  if (partitions.size() < 2) {
    throw SetUpFailed(refusal_ ? refusal_
                               : Error{ErrorCode::InvalidConfig, "a module deleted its topics"});
  }
  return partitions;
}

Round Workload::prepare(std::span<const Kind>& kinds) {
  const std::vector<PartitionPtr> partitions = standing();
  const std::span<const Kind> taken = take_round(kinds, partitions.size());
  if (taken.back() == Kind::Start) {
    rig_.fail_broker(victim);
    return {.last = Kind::Start};
  }
  std::vector<std::size_t> shuffled(partitions.size());
  std::iota(shuffled.begin(), shuffled.end(), 0);
  std::ranges::shuffle(shuffled, random_);
  const auto to_elect = std::span(shuffled).first(std::ranges::count(taken, Kind::Elect));
  const auto to_move =
      std::span(shuffled).subspan(to_elect.size(), std::ranges::count(taken, Kind::Move));
  const auto others = std::span(shuffled).subspan(to_elect.size() + to_move.size());
  std::vector<std::string> to_delete(std::ranges::count(taken, Kind::Delete));
  std::ranges::generate(to_delete, [&] { return fresh_name(); });
  set_stage(partitions, to_elect, to_delete);

  Forecast forecast(rig_, standing());
  Round round;
  auto elect = to_elect.begin();
  auto move = to_move.begin();
  auto doomed = to_delete.begin();
  for (const Kind kind : taken) {
    switch (kind) {
    case Kind::Isr:
      round.calls.emplace_back(forecast.toggle_follower(others[random_() % others.size()]));
      break;
    case Kind::Move: forecast.move(*move++, round.calls); break;
    case Kind::Elect:
      round.calls.emplace_back(ElectLeaders{.partitions = std::vector{partitions[*elect++]->id}});
      break;
    case Kind::Create: round.calls.emplace_back(small_topics(std::vector{fresh_name()})); break;
    case Kind::Delete:
      round.calls.emplace_back(DeleteTopics{{{.name = *doomed++}}, set_up_timeout});
      break;
    case Kind::Shutdown: round.calls.emplace_back(ControlledShutdown{.broker = victim}); break;
    case Kind::Failure:
    case Kind::Start: round.last = kind; break;
    }
  }
  return round;
}

void Workload::set_stage(const std::vector<PartitionPtr>& partitions,
                         std::span<const std::size_t> to_elect,
                         std::span<const std::string> to_delete) {
  AlterPartitionReassignments reorder;
  for (const std::size_t index : to_elect) {
    BrokerList replicas = partitions[index]->assignment.replicas;
    std::ranges::rotate(replicas, replicas.begin() + 1);
    reorder.moves.push_back({partitions[index]->id, std::move(replicas)});
  }
  rig_.call(std::move(reorder));
  create_all(rig_, small_topics(to_delete));
  rig_.quiesce();
}

void Workload::restore(const Round& round) {
  if (!rig_.call(DescribeCluster{}).shutting_down.empty()) {
    rig_.fail_broker(victim);
    rig_.start_broker(victim);
  } else if (round.last == Kind::Failure) {
    rig_.start_broker(victim);
  }

  const ClusterState state = rig_.call(DescribeCluster{});
  std::map<BrokerId, AlterPartition> expansions;
  DeleteTopics scratch{.timeout = set_up_timeout};
  for (const PartitionPtr& now : state.partitions) {
    if (now->id.topic.starts_with(scratch_prefix)) {
      scratch.topics.push_back({.name = now->id.topic});
    } else if (now->leadership.isr.size() < now->assignment.replicas.size()) {
      AlterPartition one = rig_.proposal(*now, now->assignment.replicas);
      expansions.try_emplace(one.broker, AlterPartition{one.broker, one.broker_epoch})
          .first->second.proposals.push_back(std::move(one.proposals.front()));
    }
  }
  for (auto& [leader, request] : expansions) {
    rig_.call(std::move(request));
  }
  rig_.call(std::move(scratch));
  rig_.call(ElectLeaders{});
  rig_.quiesce();
}

} // namespace regent::bench
