// The terms in which a message is declared. A message is a plain struct with one list of fields, in
// wire order, that both the Writer and the Reader walk:
//
//   static void fields(auto& m, auto& field) { field(m.broker, since(2, m.broker_epoch)); }
//
// A member's type decides its encoding: integers, enums and strong ids by their width, a vector as
// an array, a struct by its own list, and a pointer as what it points to. An optional string or
// array is nullable, and any other optional an array of at most one. A duration takes 32 bits of
// milliseconds, and a time of day 64.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <string_view>

namespace regent::wire {

using Bytes = std::string;
using Version = std::int16_t;

/// Both ends count. The default holds every version.
struct Versions {
  Version min = 0;
  Version max = std::numeric_limits<Version>::max();

  [[nodiscard]] constexpr bool contains(Version version) const {
    return min <= version && version <= max;
  }
  [[nodiscard]] constexpr bool empty() const { return min > max; }

  friend constexpr bool operator==(Versions, Versions) = default;
};

inline constexpr Versions always;

[[nodiscard]] constexpr Versions since(Version first) {
  return {.min = first};
}

[[nodiscard]] constexpr Versions until(Version last) {
  return {.max = last};
}

/// A field that only some versions have. At the others it keeps its default.
template <class T>
struct Versioned {
  Versions present;
  T& value;
};

template <class T>
[[nodiscard]] Versioned<T> since(Version first, T& value) {
  return {since(first), value};
}

template <class T>
[[nodiscard]] Versioned<T> until(Version last, T& value) {
  return {until(last), value};
}

template <class T>
[[nodiscard]] Versioned<T> between(Version first, Version last, T& value) {
  return {{first, last}, value};
}

/// An optional field that only some versions allow to be null.
template <class T>
struct NullableAt {
  Versions nullable;
  T& value;
};

template <class T>
[[nodiscard]] NullableAt<T> nullable_since(Version first, T& value) {
  return {since(first), value};
}

/// Kafka's `bytes`, which has a wider length than a string.
template <class T>
struct Blob {
  T& bytes;
};

template <class T>
[[nodiscard]] Blob<T> blob(T& bytes) {
  return {bytes};
}

/// `T`, whether it is being written or read.
template <class Given, class T>
concept Is = std::same_as<const Given, const T>;

/// Walks a structure's own list. A public type has none, and gets an overload of this instead.
template <class T>
auto fields_of(T& m, auto& field) -> decltype(T::fields(m, field)) {
  T::fields(m, field);
}

/// Numbered as on Kafka's wire. A peer may send a key that is not listed here.
enum class ApiKey : std::int16_t {
  Produce = 0,
  Metadata = 3,
  LeaderAndIsr = 4,
  StopReplica = 5,
  UpdateMetadata = 6,
  ControlledShutdown = 7,
  FindCoordinator = 10,
  ListGroups = 16,
  SaslHandshake = 17,
  ApiVersions = 18,
  CreateTopics = 19,
  DeleteTopics = 20,
  DescribeAcls = 29,
  CreateAcls = 30,
  DeleteAcls = 31,
  DescribeConfigs = 32,
  AlterConfigs = 33,
  AlterReplicaLogDirs = 34,
  DescribeLogDirs = 35,
  SaslAuthenticate = 36,
  CreatePartitions = 37,
  DescribeDelegationToken = 41,
  ElectLeaders = 43,
  IncrementalAlterConfigs = 44,
  AlterPartitionReassignments = 45,
  ListPartitionReassignments = 46,
  DescribeClientQuotas = 48,
  AlterClientQuotas = 49,
  DescribeUserScramCredentials = 50,
  AlterUserScramCredentials = 51,
  AlterPartition = 56,
  UpdateFeatures = 57,
  Envelope = 58,
  DescribeCluster = 60,
  ListTransactions = 66,
  AllocateProducerIds = 67,

  // Regent's own, far above any of Kafka's.
  RegentState = 30'000,
  RegentChanges = 30'001,
  RegentControl = 30'002,
  RegentExplain = 30'003,
  RegentModule = 30'004,
};

[[nodiscard]] constexpr bool is_regents_own(ApiKey key) {
  return key >= ApiKey::RegentState;
}

/// A request and its response. Each names it as `api`.
struct Api {
  ApiKey key{};
  std::string_view name;
  /// Those that the field lists describe.
  Versions versions;
  /// Those with compact lengths and tagged fields.
  Versions flexible;
};

/// An array that is only ever written. Its rows are made one at a time in the same place, so that a
/// large message needs no copy of what it describes. `fill` sets every field.
template <class Row>
struct Generated {
  std::size_t count = 0;
  std::function<void(std::size_t index, Row& row)> fill;
};

} // namespace regent::wire
