// A third walker of the field lists, which makes messages up.
#pragma once

#include "messages/wire/codec.hpp"
#include "messages/wire/schemas/brokers.hpp"
#include "messages/wire/schemas/cluster.hpp"
#include "messages/wire/schemas/configs.hpp"
#include "messages/wire/schemas/control.hpp"
#include "messages/wire/schemas/node.hpp"
#include "messages/wire/schemas/partitions.hpp"
#include "messages/wire/schemas/regent.hpp"
#include "messages/wire/schemas/topics.hpp"

#include <random>
#include <tuple>

namespace regent::wire {

/// Sets every field that the version has. It is beside the other walkers, so that it finds the same
/// overloads of fields_of.
class Arbitrary {
public:
  Arbitrary(std::uint64_t seed, Version version) : random_(seed), version_(version) {}

  void operator()(auto&&... fields) { (fill(fields), ...); }

private:
  template <class T>
  void fill(Versioned<T>& field) {
    if (field.present.contains(version_)) {
      fill(field.value);
    }
  }

  template <class T>
  void fill(NullableAt<T>& field) {
    fill(field.value, field.nullable);
  }

  template <class T>
  void fill(std::optional<T>& value, Versions nullable = always) {
    if (!nullable.contains(version_) || random_() % 4 != 0) {
      fill(value.emplace());
    }
  }

  template <class T>
  void fill(std::shared_ptr<const T>& value) {
    const auto made = std::make_shared<T>();
    fill(*made);
    value = made;
  }

  template <class T>
  void fill(T& value) {
    if constexpr (std::same_as<T, bool>) {
      value = random_() % 2 == 0;
    } else if constexpr (Enum<T>) {
      // Zero is the usual value of each, and hides no other field as an error would.
      value = static_cast<T>(random_() % 2 == 0 ? 0 : random_());
    } else if constexpr (std::integral<T>) {
      value = static_cast<T>(random_());
    } else {
      fields_of(value, *this);
    }
  }

  template <class Tag, class Rep>
  void fill(Strong<Tag, Rep>& id) {
    id = Strong<Tag, Rep>(static_cast<Rep>(random_()));
  }

  template <class T>
  void fill(std::vector<T>& values) {
    values.resize(random_() % 4);
    for (T& value : values) {
      fill(value);
    }
  }

  /// Some are long enough for a length of two bytes in the compact form.
  void fill(std::string& text) {
    text.resize(random_() % 16 == 0 ? 126 + (random_() % 4) : random_() % 6);
    for (char& letter : text) {
      letter = static_cast<char>('a' + (random_() % 26));
    }
  }

  void fill(Blob<Bytes>& blob) { fill(blob.bytes); }

  void fill(std::chrono::milliseconds& duration) {
    duration = std::chrono::milliseconds(static_cast<std::int32_t>(random_()));
  }

  void fill(TimeOfDay& time) {
    time = TimeOfDay(std::chrono::milliseconds(static_cast<std::int64_t>(random_())));
  }

  void fill(TopicId& id) {
    for (std::uint8_t& byte : id.bytes) {
      fill(byte);
    }
  }

  std::mt19937_64 random_;
  Version version_;
};

} // namespace regent::wire

namespace regent::wire::test {

/// Each request, and then its response.
using AllMessages = std::tuple<
    LeaderAndIsrRequest, LeaderAndIsrResponse, StopReplicaRequest, StopReplicaResponse,
    UpdateMetadataRequest, UpdateMetadataResponse, ControlledShutdownRequest,
    ControlledShutdownResponse, AlterPartitionRequest, AlterPartitionResponse,
    AllocateProducerIdsRequest, AllocateProducerIdsResponse, CreateTopicsRequest,
    CreateTopicsResponse, DeleteTopicsRequest, DeleteTopicsResponse, CreatePartitionsRequest,
    CreatePartitionsResponse, ElectLeadersRequest, ElectLeadersResponse,
    AlterPartitionReassignmentsRequest, AlterPartitionReassignmentsResponse,
    ListPartitionReassignmentsRequest, ListPartitionReassignmentsResponse, UpdateFeaturesRequest,
    UpdateFeaturesResponse, AlterUserScramCredentialsRequest, AlterUserScramCredentialsResponse,
    ApiVersionsRequest, ApiVersionsResponse, ListGroupsRequest, ListGroupsResponse,
    ListTransactionsRequest, ListTransactionsResponse, DescribeLogDirsRequest,
    DescribeLogDirsResponse, AlterReplicaLogDirsRequest, AlterReplicaLogDirsResponse,
    DescribeConfigsRequest, DescribeConfigsResponse, AlterConfigsRequest, AlterConfigsResponse,
    IncrementalAlterConfigsRequest, IncrementalAlterConfigsResponse, ClusterStateRequest,
    ClusterStateResponse, ChangesRequest, ChangesResponse, ExplainRequest, ExplainResponse,
    ModuleCallRequest, ModuleCallResponse, HostedControlRequest, HostedControlResponse>;

template <class Message>
[[nodiscard]] Message arbitrary(std::uint64_t seed, Version version) {
  Message message;
  Arbitrary(seed, version)(message);
  return message;
}

} // namespace regent::wire::test
