// The responses that tell where nodes are, each only as far as its last address.
#pragma once

#include "messages/wire/schemas/common.hpp"

namespace regent::wire {

inline constexpr Api metadata_api{ApiKey::Metadata, "Metadata", {0, 12}, since(9)};
inline constexpr Api describe_cluster_api{
    ApiKey::DescribeCluster, "DescribeCluster", {0, 1}, always};
inline constexpr Api find_coordinator_api{
    ApiKey::FindCoordinator, "FindCoordinator", {0, 6}, since(3)};

struct MetadataOpening {
  static constexpr Api api = metadata_api;

  struct Broker {
    BrokerId id;
    std::string host;
    std::int32_t port = 0;
    std::optional<std::string> rack;

    static void fields(auto& m, auto& field) { field(m.id, m.host, m.port, since(1, m.rack)); }
  };

  std::int32_t throttle_ms = 0;
  std::vector<Broker> brokers;

  static void fields(auto& m, auto& field) { field(since(3, m.throttle_ms), m.brokers); }
};

struct DescribeClusterOpening {
  static constexpr Api api = describe_cluster_api;

  struct Broker {
    BrokerId id;
    std::string host;
    std::int32_t port = 0;
    std::optional<std::string> rack;

    static void fields(auto& m, auto& field) { field(m.id, m.host, m.port, m.rack); }
  };

  std::int32_t throttle_ms = 0;
  ErrorCode error = ErrorCode::None;
  std::optional<std::string> message;
  std::int8_t endpoint_type = 1;
  std::string cluster_id;
  BrokerId controller;
  std::vector<Broker> brokers;

  static void fields(auto& m, auto& field) {
    field(m.throttle_ms, m.error, m.message, since(1, m.endpoint_type), m.cluster_id, m.controller,
          m.brokers);
  }
};

struct FindCoordinatorOpening {
  static constexpr Api api = find_coordinator_api;

  struct Coordinator {
    std::string key;
    BrokerId id;
    std::string host;
    std::int32_t port = 0;
    ErrorCode error = ErrorCode::None;
    std::optional<std::string> message;

    static void fields(auto& m, auto& field) {
      field(m.key, m.id, m.host, m.port, m.error, m.message);
    }
  };

  std::int32_t throttle_ms = 0;
  /// Up to version 3.
  Coordinator only;
  std::vector<Coordinator> coordinators;

  static void fields(auto& m, auto& field) {
    field(since(1, m.throttle_ms), until(3, m.only.error), between(1, 3, m.only.message),
          until(3, m.only.id), until(3, m.only.host), until(3, m.only.port),
          since(4, m.coordinators));
  }
};

} // namespace regent::wire
