#include "testkit/simulation/history.hpp"

#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

namespace regent::testkit {

namespace {

std::optional<std::string> name_below(std::string_view parent, std::string_view path) {
  if (path.size() <= parent.size() || !path.starts_with(parent) || path[parent.size()] != '/') {
    return std::nullopt;
  }
  return std::string(path.substr(parent.size() + 1));
}

bool removes(const store::Op& op) {
  return op.kind == store::Op::Kind::Remove;
}

template <class T>
T decoded(Result<T> result, const store::Op& op, StoreChange& change) {
  if (!result) {
    change.malformed.push_back(fmt::format("{}: {}", op.path, result.error().message));
    return {};
  }
  return *std::move(result);
}

std::optional<bool> unclean_setting(const store::Op& op, StoreChange& change) {
  const ConfigMap config = decoded(znodes::decode_config(op.data), op, change);
  const auto found = config.find(unclean_election_key);
  return found == config.end() ? std::nullopt : std::optional(found->second == "true");
}

} // namespace

StoreChange History::record(const MemoryEnsemble& ensemble, const store::Multi& multi) {
  ++now_;
  ++coverage_->commits;
  StoreChange change{controller_epoch_};
  for (const store::Op& op : multi.ops) {
    if (op.writes()) {
      record(ensemble, op, change);
    }
  }
  return change;
}

void History::record(const MemoryEnsemble& ensemble, const store::Op& op, StoreChange& change) {
  if (const auto id = paths::partition_of_state(op.path)) {
    record_state(*id, op, ensemble.read(op.path, store::Read::Kind::Exists).stat.version, change);
  } else if (const auto name = paths::topic_of(op.path)) {
    record_topic(*name, op, change);
  } else if (const auto marked = name_below(paths::deletion_markers, op.path)) {
    TopicRecord& topic = topics_[*marked];
    topic.marked = !removes(op);
    topic.first_marked = topic.first_marked.value_or(now_);
  } else if (const auto configured = name_below("/config/topics", op.path)) {
    topics_[*configured].unclean_election = unclean_setting(op, change);
  } else if (op.path == paths::default_broker_config) {
    default_unclean_election_ = unclean_setting(op, change);
  } else if (name_below(paths::brokers, op.path)) {
    registered_[op.path] = now_;
  } else if (op.path == paths::controller_epoch) {
    controller_epoch_ = decoded(znodes::decode_controller_epoch(op.data), op, change);
  } else if (op.path == paths::controller && op.kind == store::Op::Kind::CreateEphemeral) {
    change.began_term = true;
    term_began_ = now_;
    ++coverage_->terms;
  }
}

PartitionRecord& History::touch(const TopicPartition& id, StoreChange& change) {
  TopicRecord& topic = topics_[id.topic];
  PartitionRecord& record = topic.partitions[id.partition];
  change.partitions.try_emplace(id, id, record.assignment, record.leadership, &topic, &record);
  return record;
}

void History::record_topic(const std::string& name, const store::Op& op, StoreChange& change) {
  TopicRecord& topic = topics_[name];
  znodes::Topic stored;
  if (removes(op)) {
    ++coverage_->topics_deleted;
  } else {
    stored = decoded(znodes::decode_topic(op.data), op, change);
  }
  topic.exists = !removes(op);
  topic.id = stored.id;
  for (const auto& [number, lists] : std::exchange(topic.odd, stored.odd)) {
    const auto now = stored.partitions.find(number);
    const bool kept = stored.odd.contains(number) && stored.odd.at(number) == lists;
    if (topic.exists && !kept &&
        !(lists.meaning.moving() && now != stored.partitions.end() &&
          now->second != lists.meaning)) {
      change.odd_lists_replaced.push_back({name, number});
    }
  }
  for (const auto& [number, lists] : stored.odd) {
    stored.partitions.try_emplace(number);
  }
  topic.has_gap = !stored.partitions.empty() &&
                  stored.partitions.rbegin()->first.value() >= std::ssize(stored.partitions);
  for (const auto& [number, assignment] : stored.partitions) {
    topic.partitions.try_emplace(number);
  }
  for (auto& [number, record] : topic.partitions) {
    const Assignment& next = stored.partitions[number];
    if (next == record.assignment) {
      continue;
    }
    touch({name, number}, change);
    coverage_->moves_ended += topic.exists && record.assignment.moving() && !next.moving() ? 1 : 0;
    record.assignment = next;
    record.assignments.push_back(next);
  }
}

void History::record_state(const TopicPartition& id, const store::Op& op, store::Version version,
                           StoreChange& change) {
  PartitionRecord& record = touch(id, change);
  if (removes(op)) {
    record.leadership = {};
    return;
  }
  const Leadership next = decoded(znodes::decode_state(op.data, version), op, change);
  coverage_->leader_changes += next.leader != record.leadership.leader ? 1 : 0;
  record.leadership = next;
  record.leaderships.push_back(next);
}

const TopicRecord* History::find(const std::string& topic) const {
  const auto found = topics_.find(topic);
  return found == topics_.end() ? nullptr : &found->second;
}

const PartitionRecord* History::find(const TopicPartition& id) const {
  const TopicRecord* topic = find(id.topic);
  if (topic == nullptr) {
    return nullptr;
  }
  const auto found = topic->partitions.find(id.partition);
  return found == topic->partitions.end() ? nullptr : &found->second;
}

std::vector<TopicPartition> History::partitions() const {
  std::vector<TopicPartition> existing;
  for (const auto& [name, topic] : topics_) {
    for (const auto& [number, record] : topic.partitions) {
      if (!record.assignment.replicas.empty()) {
        existing.push_back({name, number});
      }
    }
  }
  return existing;
}

std::optional<bool> History::unclean_election(const TopicRecord& topic) const {
  return topic.unclean_election ? topic.unclean_election : default_unclean_election_;
}

bool History::interrupted_since(std::optional<Moment> moment, BrokerId broker) const {
  const auto registered = registered_.find(paths::broker(broker));
  return moment && (term_began_ > *moment ||
                    (registered != registered_.end() && registered->second > *moment));
}

} // namespace regent::testkit
