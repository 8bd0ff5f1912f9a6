#pragma once

#include "actors/controller/partition_table.hpp"
#include "messages/decision.hpp"

#include <absl/container/flat_hash_map.h>

namespace regent {

/// A value for each partition, dense within a topic. The default value stands for none.
template <class Value>
class StatusTable {
public:
  [[nodiscard]] Value of(PartitionKey key) const {
    const auto topic = topics_.find(key.topic.value());
    const Value* value =
        topic == topics_.end() ? nullptr : topic->second.values.find(key.partition);
    return value == nullptr ? Value() : *value;
  }

  void set(PartitionKey key, Value value) {
    Topic& topic = topics_[key.topic.value()];
    Value& slot = topic.values[key.partition];
    topic.used += (value != Value() ? 1 : 0) - (slot != Value() ? 1 : 0);
    slot = std::move(value);
    if (topic.used == 0) {
      topics_.erase(key.topic.value());
    }
  }

private:
  struct Topic {
    PartitionTable<Value> values;
    std::ptrdiff_t used = 0;
  };

  absl::flat_hash_map<TopicKey::Value, Topic> topics_;
};

} // namespace regent
