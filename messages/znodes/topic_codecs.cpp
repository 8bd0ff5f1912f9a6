// The znodes that describe topics and partitions, and requests about them.
#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/limits.hpp"
#include "messages/znodes/codecs.hpp"
#include "messages/znodes/json.hpp"

#include <iterator>
#include <set>

namespace regent::znodes {
namespace {

using json::Field;

constexpr json::Range broker_range{"a broker id"};
constexpr json::Range partition_range{"a partition number"};

/// Starts the next member or item of the object or list that `out` ends in.
void separate(std::string& out) {
  if (out.back() != '{' && out.back() != '[') {
    out += ',';
  }
}

void append_number(std::string& out, std::int32_t number) {
  const fmt::format_int digits(number);
  out.append(digits.data(), digits.size());
}

void append_brokers(std::string& out, const BrokerList& brokers) {
  out += '[';
  for (const BrokerId id : brokers) {
    separate(out);
    append_number(out, id.value());
  }
  out += ']';
}

/// The map from partition to one of its lists, without those that are empty.
void append_lists(std::string& out, const Topic& topic, BrokerList Assignment::* list) {
  out += '{';
  for (const auto& [partition, assignment] : topic.partitions) {
    if (list == &Assignment::replicas || !(assignment.*list).empty()) {
      separate(out);
      out += '"';
      append_number(out, partition.value());
      out += "\":";
      append_brokers(out, assignment.*list);
    }
  }
  out += '}';
}

/// Leaves the object open.
void append_partition(std::string& out, const TopicPartition& id) {
  separate(out);
  fmt::format_to(std::back_inserter(out), R"({{"topic":{},"partition":{})", json::quote(id.topic),
                 id.partition);
}

/// Work on a list of brokers is quadratic, here and in the controller.
void check_length(const Field& list, std::size_t limit) {
  std::size_t length = 0;
  list.each_item([&](const Field&) { ++length; });
  if (length > limit) {
    list.fail(fmt::format("lists {} brokers, and the limit is {}", length, limit));
  }
}

BrokerList read_brokers(const Field& list, const json::Range& range) {
  check_length(list, max_replication_factor);
  BrokerList brokers;
  list.each_item([&](const Field& item) { brokers.push_back(item.id<BrokerId>(range)); });
  return brokers;
}

/// For a list that stands for a set, where a repeat changes nothing.
BrokerList read_broker_set(const Field& list) {
  check_length(list, max_listed_brokers);
  BrokerList brokers;
  list.each_item([&](const Field& item) {
    if (const auto id = item.id<BrokerId>(broker_range); !contains(brokers, id)) {
      brokers.push_back(id);
    }
  });
  return brokers;
}

BrokerList read_replicas(const Field& list) {
  check_length(list, max_listed_brokers);
  BrokerList replicas;
  list.each_item([&](const Field& item) {
    const auto id = item.id<BrokerId>(broker_range);
    if (contains(replicas, id)) {
      item.fail(fmt::format("repeats broker {}", id));
    }
    replicas.push_back(id);
  });
  if (replicas.empty()) {
    list.fail("is empty, but a partition needs a replica");
  }
  return replicas;
}

PartitionId read_partition_key(std::string_view key, const Field& field) {
  const auto number = json::parse_integer(key, partition_range);
  if (!number) {
    field.fail(
        fmt::format("has a key that is not a partition number (0 to {})", partition_range.most));
  }
  return PartitionId{static_cast<std::int32_t>(*number)};
}

void read_moves(const Field& map, Topic& topic, BrokerList Assignment::* list) {
  std::set<PartitionId> seen;
  map.each_member([&](std::string_view key, const Field& field) {
    const PartitionId partition = read_partition_key(key, field);
    if (!seen.insert(partition).second) {
      field.fail("is given twice");
    }
    BrokerList brokers = read_broker_set(field);
    if (brokers.empty()) {
      return;
    }
    const auto found = topic.partitions.find(partition);
    if (found == topic.partitions.end()) {
      field.fail("names a partition that the topic does not have");
    }
    Assignment& assignment = found->second;
    if (const BrokerList strangers = without(brokers, assignment.replicas); !strangers.empty()) {
      field.fail(fmt::format("names broker {}, which is not among the replicas {}",
                             strangers.front(), assignment.replicas));
    }
    assignment.*list = std::move(brokers);
    if (assignment.target().empty()) {
      field.fail("would leave the partition without a replica");
    }
  });
}

TopicPartition read_partition(const Field& entry) {
  return {std::string(entry.at("topic").text("a topic name")),
          entry.at("partition").id<PartitionId>(partition_range)};
}

} // namespace

std::string encode_topic(const Topic& topic) {
  std::string out = R"({"version":3,)";
  if (!topic.id.empty()) {
    out += fmt::format(R"("topic_id":"{}",)", topic.id);
  }
  out += R"("partitions":)";
  append_lists(out, topic, &Assignment::replicas);
  out += R"(,"adding_replicas":)";
  append_lists(out, topic, &Assignment::adding);
  out += R"(,"removing_replicas":)";
  append_lists(out, topic, &Assignment::removing);
  out += '}';
  return out;
}

Result<Topic> decode_topic(std::string_view data) {
  return json::decode(data, [](const Field& root) {
    Topic topic;
    if (const auto field = root.find("topic_id")) {
      constexpr std::string_view form = "a topic id (22 characters of URL-safe base64)";
      const auto id = parse_topic_id(field->text(form));
      if (!id) {
        field->mismatch(form);
      }
      topic.id = *id;
    }
    root.at("partitions").each_member([&](std::string_view key, const Field& field) {
      const auto [entry, added] = topic.partitions.try_emplace(read_partition_key(key, field));
      if (!added) {
        field.fail("is given twice");
      }
      entry->second.replicas = read_replicas(field);
    });
    if (const auto adding = root.find("adding_replicas")) {
      read_moves(*adding, topic, &Assignment::adding);
    }
    if (const auto removing = root.find("removing_replicas")) {
      read_moves(*removing, topic, &Assignment::removing);
    }
    return topic;
  });
}

std::string encode_state(const Leadership& leadership) {
  constexpr std::size_t usual_bytes = 112;
  std::string out;
  out.reserve(usual_bytes);
  out += R"({"controller_epoch":)";
  append_number(out, leadership.controller_epoch.value());
  out += R"(,"leader":)";
  append_number(out, leadership.leader.value());
  out += R"(,"version":1,"leader_epoch":)";
  append_number(out, leadership.leader_epoch.value());
  out += R"(,"isr":)";
  append_brokers(out, leadership.isr);
  if (leadership.recovery == LeaderRecovery::Recovering) {
    out += R"(,"leader_recovery_state":1)";
  }
  out += '}';
  return out;
}

Result<Leadership> decode_state(std::string_view data, store::Version version) {
  return json::decode(data, [&](const Field& root) {
    Leadership state;
    state.leader = root.at("leader").id<BrokerId>({"a leader", no_leader.value()});
    state.leader_epoch = root.at("leader_epoch").id<LeaderEpoch>({"an epoch"});
    state.isr = read_broker_set(root.at("isr"));
    if (const auto recovery = root.find("leader_recovery_state")) {
      state.recovery = static_cast<LeaderRecovery>(recovery->integer({"a recovery state", 0, 1}));
    }
    state.controller_epoch = root.at("controller_epoch").id<ControllerEpoch>({"an epoch"});
    state.partition_epoch = PartitionEpoch{version.value()};
    return state;
  });
}

std::string encode_partition_list(const std::vector<TopicPartition>& partitions) {
  std::string out = R"({"version":1,"partitions":[)";
  for (const TopicPartition& id : partitions) {
    append_partition(out, id);
    out += '}';
  }
  return out + "]}";
}

Result<std::vector<TopicPartition>> decode_partition_list(std::string_view data) {
  return json::decode(data, [](const Field& root) {
    std::vector<TopicPartition> partitions;
    std::set<TopicPartition> seen;
    root.at("partitions").each_item([&](const Field& entry) {
      if (const auto [id, added] = seen.insert(read_partition(entry)); added) {
        partitions.push_back(*id);
      }
    });
    return partitions;
  });
}

std::string encode_plan(const ReassignmentPlan& plan) {
  std::string out = R"({"version":1,"partitions":[)";
  for (const auto& [id, target] : plan) {
    append_partition(out, id);
    out += R"(,"replicas":)";
    append_brokers(out, target);
    out += '}';
  }
  return out + "]}";
}

Result<ReassignmentPlan> decode_plan(std::string_view data) {
  return json::decode(data, [](const Field& root) {
    constexpr json::Range as_written{broker_range.name, std::numeric_limits<std::int32_t>::min()};
    ReassignmentPlan plan;
    root.at("partitions").each_item([&](const Field& field) {
      const auto [entry, added] = plan.try_emplace(read_partition(field));
      if (!added) {
        field.fail(fmt::format("repeats the partition {}", json::excerpt(to_string(entry->first))));
      }
      entry->second = read_brokers(field.at("replicas"), as_written);
    });
    return plan;
  });
}

std::string encode_config(const ConfigMap& config) {
  std::string out = R"({"version":1,"config":{)";
  for (const auto& [key, value] : config) {
    separate(out);
    out += fmt::format("{}:{}", json::quote(key), json::quote(value));
  }
  return out + "}}";
}

Result<ConfigMap> decode_config(std::string_view data) {
  if (json::trimmed(data).empty()) {
    return ConfigMap{};
  }
  return json::decode(data, [](const Field& root) {
    ConfigMap config;
    if (const auto map = root.find("config")) {
      map->each_member([&](std::string_view key, const Field& field) {
        if (!config.emplace(key, field.text()).second) {
          field.fail("is given twice");
        }
      });
    }
    return config;
  });
}

} // namespace regent::znodes
