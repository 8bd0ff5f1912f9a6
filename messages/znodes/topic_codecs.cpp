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

using json::append_brokers;
using json::append_number;
using json::Field;
using json::separate;

/// Kafka reads negative numbers too, and its tools have written them.
constexpr std::int64_t least_int = std::numeric_limits<std::int32_t>::min();
constexpr json::Range listed_broker{"a broker id", least_int};
constexpr json::Range partition_range{"a partition number", least_int};

/// In the order of OddLists::written.
constexpr std::array assignment_lists{&Assignment::replicas, &Assignment::adding,
                                      &Assignment::removing};

bool stays_as_written(const AssignmentViews& partitions, const OddPartitions& all_odd,
                      PartitionId partition) {
  const auto odd = all_odd.find(partition);
  if (odd == all_odd.end()) {
    return false;
  }
  const auto now =
      std::ranges::lower_bound(partitions, partition, {}, &AssignmentViews::value_type::first);
  return now == partitions.end() || now->first != partition || *now->second == odd->second.meaning;
}

/// The map from partition to one of its lists, without those that are empty.
void append_lists(std::string& out, const AssignmentViews& partitions, const OddPartitions& odd,
                  std::size_t which) {
  const auto append_key = [&out](PartitionId partition) {
    separate(out);
    out += '"';
    append_number(out, partition.value());
    out += '"';
    out += ':';
  };
  out += '{';
  for (const auto& [partition, assignment] : partitions) {
    const BrokerList& list = assignment->*assignment_lists.at(which);
    if ((which == 0 || !list.empty()) && !stays_as_written(partitions, odd, partition)) {
      append_key(partition);
      append_brokers(out, list);
    }
  }
  for (const auto& [partition, lists] : odd) {
    if (!lists.written.at(which).empty() && stays_as_written(partitions, odd, partition)) {
      append_key(partition);
      out += lists.written.at(which);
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

BrokerList read_brokers(const Field& list, std::size_t limit) {
  check_length(list, limit);
  BrokerList brokers;
  list.each_item([&](const Field& item) { brokers.push_back(item.id<BrokerId>(listed_broker)); });
  return brokers;
}

/// Each broker once, and without the ids that none can have.
BrokerList distinct_brokers(const BrokerList& listed) {
  BrokerList brokers;
  for (const BrokerId id : listed) {
    if (id.value() >= 0 && !contains(brokers, id)) {
      brokers.push_back(id);
    }
  }
  return brokers;
}

std::optional<PartitionId> partition_key(std::string_view key) {
  const auto number = json::parse_integer(key, partition_range);
  return number ? std::optional(PartitionId{static_cast<std::int32_t>(*number)}) : std::nullopt;
}

/// Makes what it can of each partition's lists. Of two entries for one, the later counts.
class TopicReader {
public:
  TopicReader(Topic& topic, const std::optional<Field>& adding,
              const std::optional<Field>& removing)
      : topic_(topic), moves_{by_partition(adding), by_partition(removing)} {}

  void read(PartitionId partition, const Field& replicas) {
    fault_.clear();
    Assignment meaning{brokers_in(replicas)};
    if (partition.value() < 0) {
      meaning = {};
      fault_ = replicas.name() + " has a negative number";
    } else if (meaning.replicas.empty()) {
      note(replicas, "is empty");
    }
    const Field* adding = move_list(0, partition);
    const Field* removing = move_list(1, partition);
    meaning.adding = replicas_in(adding, meaning.replicas);
    meaning.removing = replicas_in(removing, meaning.replicas);
    if (removing != nullptr && meaning.removing.size() == meaning.replicas.size()) {
      note(*removing, "would leave the partition without a replica");
      meaning = {std::move(meaning.replicas)};
    }

    topic_.odd.erase(partition);
    if (!fault_.empty()) {
      const auto text = [](const Field* list) { return list != nullptr ? list->written() : ""; };
      topic_.odd[partition] = {{replicas.written(), text(adding), text(removing)}, meaning, fault_};
    }
    if (meaning.replicas.empty()) {
      topic_.partitions.erase(partition);
    } else {
      topic_.partitions[partition] = std::move(meaning);
    }
  }

  /// With nothing usable beside a list that cannot be read, this is hardly a topic's znode.
  void finish() const {
    if (topic_.partitions.empty() && !unreadable_.empty()) {
      throw json::Fault(unreadable_);
    }
  }

private:
  using Lists = std::map<PartitionId, Field>;

  /// Kafka looks these up by the topic's partitions, so any other entry says nothing.
  static Lists by_partition(const std::optional<Field>& map) {
    Lists lists;
    if (map) {
      map->each_member([&](std::string_view key, const Field& field) {
        if (const auto partition = partition_key(key)) {
          lists.insert_or_assign(*partition, field);
        }
      });
    }
    return lists;
  }

  [[nodiscard]] const Field* move_list(std::size_t which, PartitionId partition) const {
    const auto found = moves_.at(which).find(partition);
    return found == moves_.at(which).end() ? nullptr : &found->second;
  }

  void note(const Field& list, std::string_view fault) {
    if (fault_.empty()) {
      fault_ = fmt::format("{} {}", list.name(), fault);
    }
  }

  BrokerList brokers_in(const Field& list) {
    try {
      const BrokerList listed = read_brokers(list, max_listed_brokers);
      BrokerList brokers = distinct_brokers(listed);
      if (brokers.size() < listed.size()) {
        note(list, std::ranges::min(listed).value() < 0 ? "has a negative broker id"
                                                        : "repeats a broker");
      }
      return brokers;
    } catch (const json::Fault& fault) {
      fault_ = fault_.empty() ? fault.what() : fault_;
      unreadable_ = unreadable_.empty() ? fault.what() : unreadable_;
      return {};
    }
  }

  BrokerList replicas_in(const Field* list, const BrokerList& replicas) {
    if (list == nullptr) {
      return {};
    }
    const BrokerList brokers = brokers_in(*list);
    const BrokerList strangers = without(brokers, replicas);
    if (!strangers.empty()) {
      note(*list, fmt::format("names broker {}, which is no replica", strangers.front()));
    }
    return without(brokers, strangers);
  }

  Topic& topic_;
  /// Those being added, and those being removed.
  std::array<Lists, 2> moves_;
  /// The first of the partition in hand.
  std::string fault_;
  std::string unreadable_;
};

TopicPartition read_partition(const Field& entry) {
  return {std::string(entry.at("topic").text("a topic name")),
          entry.at("partition").id<PartitionId>(partition_range)};
}

} // namespace

std::string encode_topic(const Topic& topic) {
  AssignmentViews views;
  views.reserve(topic.partitions.size());
  for (const auto& [partition, assignment] : topic.partitions) {
    views.emplace_back(partition, &assignment);
  }
  return encode_topic(topic.id, views, topic.odd);
}

std::string encode_topic(const TopicId& id, const AssignmentViews& partitions,
                         const OddPartitions& odd) {
  constexpr std::size_t usual_frame = 128;
  constexpr std::size_t usual_partition = 16;
  std::string out;
  out.reserve(usual_frame + (usual_partition * partitions.size()));
  out += R"({"version":3,)";
  if (!id.empty()) {
    out += R"("topic_id":")" + to_string(id) + R"(",)";
  }
  out += R"("partitions":)";
  append_lists(out, partitions, odd, 0);
  out += R"(,"adding_replicas":)";
  append_lists(out, partitions, odd, 1);
  out += R"(,"removing_replicas":)";
  append_lists(out, partitions, odd, 2);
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
    const auto adding = root.find("adding_replicas");
    const auto removing = root.find("removing_replicas");
    TopicReader reader(topic, adding, removing);
    root.at("partitions").each_member([&](std::string_view key, const Field& field) {
      const auto partition = partition_key(key);
      if (!partition) {
        field.fail("has a key that is not a partition number");
      }
      reader.read(*partition, field);
    });
    reader.finish();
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
    constexpr json::Range epoch{"an epoch", least_int};
    state.leader = std::max(root.at("leader").id<BrokerId>({"a leader", least_int}), no_leader);
    state.leader_epoch = root.at("leader_epoch").id<LeaderEpoch>(epoch);
    state.isr = distinct_brokers(read_brokers(root.at("isr"), max_listed_brokers));
    if (const auto recovery = root.find("leader_recovery_state")) {
      state.recovery = static_cast<LeaderRecovery>(recovery->integer({"a recovery state", 0, 1}));
    }
    state.controller_epoch = root.at("controller_epoch").id<ControllerEpoch>(epoch);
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
    ReassignmentPlan plan;
    root.at("partitions").each_item([&](const Field& field) {
      BrokerList& target = plan[read_partition(field)];
      target = read_brokers(field.at("replicas"), max_replication_factor);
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

std::string encode_config_notice(std::string_view entity) {
  return fmt::format(R"({{"version":2,"entity_path":{}}})", json::quote(entity));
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
