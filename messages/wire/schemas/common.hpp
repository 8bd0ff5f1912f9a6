// Rows that several of Kafka's messages have.
#pragma once

#include "messages/wire/schema.hpp"

#include <regent/requests.hpp>

namespace regent::wire {

template <class Partition>
struct TopicRows {
  std::string name;
  std::vector<Partition> partitions;

  static void fields(auto& m, auto& field) { field(m.name, m.partitions); }
};

using TopicPartitions = TopicRows<PartitionId>;

/// For a topic, a feature or a user.
struct NamedResult {
  std::string name;
  ErrorCode error = ErrorCode::None;
  std::optional<std::string> message;

  static void fields(auto& m, auto& field) { field(m.name, m.error, m.message); }
};

void fields_of(Is<NewTopic::Config> auto& m, auto& field) {
  field(m.key, m.value);
}

} // namespace regent::wire
