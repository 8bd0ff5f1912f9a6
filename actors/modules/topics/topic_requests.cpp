// Where a request has several faults, the checks come in the order that gives Kafka's error code.
#include "actors/modules/topics/topic_requests.hpp"

#include "actors/modules/topics/placement.hpp"
#include "actors/modules/topics/topic_config.hpp"
#include "messages/broker_kinds.hpp"
#include "messages/broker_list.hpp"
#include "messages/counted.hpp"
#include "messages/format.hpp"
#include "messages/limits.hpp"
#include "messages/store.hpp"
#include "messages/without_data.hpp"

#include <algorithm>
#include <utility>

namespace regent {
namespace {

/// What a multi has left for a topic and its config, beside the epoch check, paths and the id.
constexpr std::size_t max_topic_bytes = store::max_multi_bytes - 4096;

Error too_large(std::size_t partitions, std::size_t width) {
  return failure(ErrorCode::InvalidPartitions,
                 "{} partitions of {} replicas do not fit in the {} bytes of a topic's znode; "
                 "spread them over several topics",
                 partitions, width, max_topic_bytes);
}

/// Even with one digit to each number, a partition takes `"0":[1,2],` in the znode.
Error check_room(std::size_t partitions, std::size_t width) {
  const auto least_bytes = 6 + (2 * width);
  return partitions > max_topic_bytes / least_bytes ? too_large(partitions, width) : Error{};
}

/// Zero for a count that is refused at no cost.
std::size_t plausible(std::int64_t partitions) {
  return partitions < 0 || check_room(partitions, 1) ? 0 : partitions;
}

Error check_totals(std::size_t topics, std::size_t partitions) {
  if (topics > max_topics_per_request) {
    return failure(ErrorCode::PolicyViolation, "a request may name {} topics, not {}; split it",
                   max_topics_per_request, topics);
  }
  if (partitions > max_partitions_per_request) {
    return failure(ErrorCode::PolicyViolation, "a request may add {} partitions, not {}; split it",
                   max_partitions_per_request, partitions);
  }
  return {};
}

Error check_size(const znodes::Topic& topic, std::size_t config_bytes) {
  // Most are nowhere near the limit, even with the longest lists.
  constexpr std::size_t few = 4;
  if (topic.partitions.size() <= few && topic.odd.empty()) {
    return {};
  }
  if (znodes::encode_topic(topic).size() + config_bytes > max_topic_bytes) {
    return too_large(topic.partitions.size(), topic.partitions.begin()->second.replicas.size());
  }
  return {};
}

Error check_chosen_replicas(PartitionId partition, const BrokerList& replicas, std::size_t width,
                            const PlacementFacts& facts) {
  const auto refuse = [&](const std::string& fault) {
    return failure(ErrorCode::InvalidReplicaAssignment, "partition {} {}", partition, fault);
  };
  if (replicas.empty()) {
    return refuse("has no replicas");
  }
  if (replicas.size() > max_replication_factor) {
    return refuse(fmt::format("has {} replicas, and the limit is {}", replicas.size(),
                              max_replication_factor));
  }
  if (replicas.size() != width) {
    return refuse(
        fmt::format("has {} where the others have {}", counted(replicas.size(), "replica"), width));
  }
  if (has_repeats(replicas)) {
    return refuse("names a broker twice");
  }
  for (const auto id : replicas) {
    if (id.value() < 0) {
      return refuse(fmt::format("names the negative broker id {}", id));
    }
    if (facts.controller_ids.contains(id)) {
      return refuse(fmt::format("names {}, which is a controller and holds no replicas", id));
    }
    if (facts.closed.contains(id)) {
      return refuse(fmt::format("names {}, which is draining or otherwise closed", id));
    }
  }
  return {};
}

/// Brokers that are not registered are allowed, as in Kafka: they may be down.
Result<znodes::Topic> chosen_topic(const std::vector<NewTopic::Placement>& placements,
                                   const PlacementFacts& facts) {
  const auto width = placements.front().replicas.size();
  if (auto error = check_room(placements.size(), width)) {
    return error;
  }
  znodes::Topic topic;
  for (const auto& [partition, replicas] : placements) {
    if (auto error = check_chosen_replicas(partition, replicas, width, facts)) {
      return error;
    }
    if (partition.value() < 0 || std::cmp_greater_equal(partition.value(), placements.size()) ||
        !topic.partitions.emplace(partition, Assignment{replicas}).second) {
      return failure(
          ErrorCode::InvalidReplicaAssignment,
          "partition {} is repeated or out of range: number them from 0 to {}, each once",
          partition, placements.size() - 1);
    }
  }
  return topic;
}

std::vector<BrokerInfo> brokers_for(const PlacementFacts& facts, std::int64_t width) {
  std::vector<BrokerInfo> staying = facts.brokers;
  std::erase_if(staying,
                [&](const BrokerInfo& each) { return facts.shutting_down.contains(each.id); });
  return std::ssize(staying) >= width ? staying : facts.brokers;
}

void append_partitions(znodes::Topic& topic, std::vector<BrokerList> added) {
  for (auto& replicas : added) {
    const PartitionId next(static_cast<PartitionId::Value>(topic.partitions.size()));
    topic.partitions.emplace_hint(topic.partitions.end(), next, Assignment{std::move(replicas)});
  }
}

Result<znodes::Topic> placed_topic(const NewTopic& request, const PlacementFacts& facts,
                                   const Settings& settings, std::uint32_t rotation) {
  const auto count = request.partitions.value_or(settings.num_partitions);
  const auto width = request.replication_factor.value_or(settings.default_replication_factor);
  if (count > 0 && width > 0 && std::cmp_less_equal(width, facts.brokers.size())) {
    if (auto error = check_room(count, width)) {
      return error;
    }
  }
  auto placed = place_replicas(brokers_for(facts, width), count, width, rotation);
  if (placed && facts.revise && !check_topic_name(request.name)) {
    placed = facts.revise(request.name, PartitionId(0), *placed);
  }
  if (!placed) {
    return placed.error();
  }
  znodes::Topic topic;
  append_partitions(topic, *std::move(placed));
  return topic;
}

Result<std::vector<BrokerList>> chosen_growth(const std::vector<BrokerList>& placements,
                                              std::int32_t from, std::int32_t to, std::size_t width,
                                              const PlacementFacts& facts) {
  if (std::cmp_not_equal(placements.size(), to - from)) {
    return failure(ErrorCode::InvalidReplicaAssignment,
                   "{} would be added, but replicas are given for {}",
                   counted(to - from, "partition"), placements.size());
  }
  PartitionId partition(from);
  for (const auto& replicas : placements) {
    if (auto error = check_chosen_replicas(partition, replicas, width, facts)) {
      return error;
    }
    for (const auto id : replicas) {
      if (!std::ranges::binary_search(facts.brokers, id, {}, &BrokerInfo::id)) {
        return failure(ErrorCode::InvalidReplicaAssignment,
                       "partition {} names broker {}, which is not live", partition, id);
      }
    }
    partition = partition.next();
  }
  return placements;
}

Error check_form(const NewTopic& request) {
  if (request.name == "__cluster_metadata") {
    return {ErrorCode::InvalidRequest, "the name __cluster_metadata is reserved for KRaft"};
  }
  for (const auto& config : request.configs) {
    if (!config.value) {
      return check_topic_config({config}, {}).error();
    }
  }
  if (!request.placements.empty() && (request.partitions || request.replication_factor)) {
    return {ErrorCode::InvalidRequest,
            "give the replicas, or a partition count and a replication factor, but not both"};
  }
  return request.placements.empty() ? Error{} : check_topic_name(request.name);
}

bool says_no_data(const NewTopic::Config& config) {
  return config.key == without_data_key && config.value == "true";
}

Error check_without_data(const znodes::Topic& topic, const PlacementFacts& facts) {
  if (topic.partitions.begin()->second.replicas.size() != 1) {
    return {ErrorCode::InvalidReplicationFactor,
            "a partition without data has one owner, so its replication factor is 1"};
  }
  if (facts.brokers.empty() || !std::ranges::all_of(facts.brokers, is_embedded)) {
    return {ErrorCode::InvalidConfig, "a topic without data needs a cluster of embedded brokers"};
  }
  return {};
}

} // namespace

Error check_request_size(const CreateTopics& request, const Settings& settings) {
  std::size_t partitions = 0;
  for (const NewTopic& topic : request.topics) {
    partitions += topic.placements.empty()
                      ? plausible(topic.partitions.value_or(settings.num_partitions))
                      : plausible(std::ssize(topic.placements));
  }
  return check_totals(request.topics.size(), partitions);
}

Error check_request_size(
    const CreatePartitions& request,
    const std::function<std::optional<std::size_t>(const std::string& topic)>& partitions_of) {
  std::size_t added = 0;
  for (const CreatePartitions::Growth& growth : request.topics) {
    if (const auto present = partitions_of(growth.topic)) {
      added += std::max(plausible(growth.count), *present) - *present;
    }
  }
  return check_totals(request.topics.size(), added);
}

Result<TopicDraft> draft_topic(const NewTopic& request, const PlacementFacts& facts,
                               const Settings& settings, std::uint32_t rotation) {
  if (auto error = check_form(request)) {
    return error;
  }
  auto topic = request.placements.empty() ? placed_topic(request, facts, settings, rotation)
                                          : chosen_topic(request.placements, facts);
  if (!topic) {
    return topic.error();
  }
  // A bad name outranks a fault in chosen replicas, but not one in the counts.
  if (auto error = check_topic_name(request.name)) {
    return error;
  }
  auto configs = request.configs;
  const bool without_data = std::erase_if(configs, says_no_data) > 0;
  if (auto error = without_data ? check_without_data(*topic, facts) : Error()) {
    return error;
  }
  auto config = check_topic_config(configs, settings.broker_config);
  if (!config) {
    return config.error();
  }
  const auto config_bytes = znodes::encode_config(*config).size();
  if (config_bytes > max_topic_bytes / 2) {
    return failure(ErrorCode::InvalidConfig,
                   "the topic's config takes {} bytes, and at most {} fit", config_bytes,
                   max_topic_bytes / 2);
  }
  if (auto error = check_size(*topic, config_bytes)) {
    return error;
  }
  return TopicDraft{*std::move(topic), *std::move(config), without_data};
}

Result<znodes::Topic> draft_growth(const CreatePartitions::Growth& request,
                                   const znodes::Topic& current, const PlacementFacts& facts) {
  const auto count = static_cast<std::int32_t>(current.partitions.size());
  if (request.count <= count) {
    return failure(ErrorCode::InvalidPartitions, "topic {} already has {}, so {} would add none",
                   request.topic, counted(count, "partition"), request.count);
  }
  if (count == 0 || current.partitions.rbegin()->first != PartitionId(count - 1)) {
    return failure(
        ErrorCode::UnknownServerError,
        "the partitions of topic {} are not numbered from 0 without gaps; mend its znode",
        request.topic);
  }
  const auto first = current.partitions.begin()->second.target();
  if (auto error = request.placements ? Error{} : check_room(request.count, first.size())) {
    return error;
  }
  const std::vector<BrokerInfo> brokers = brokers_for(facts, std::ssize(first));
  auto added =
      request.placements
          ? chosen_growth(*request.placements, count, request.count, first.size(), facts)
          : place_replicas(brokers, request.count - count, static_cast<std::int32_t>(first.size()),
                           rotation_of(brokers, first.empty() ? no_leader : first[0]) + count);
  if (added && facts.revise && !request.placements) {
    added = facts.revise(request.topic, PartitionId(count), *added);
  }
  if (!added) {
    return added.error();
  }
  auto grown = current;
  append_partitions(grown, *std::move(added));
  if (auto error = check_size(grown, 0)) {
    return error;
  }
  return grown;
}

} // namespace regent
