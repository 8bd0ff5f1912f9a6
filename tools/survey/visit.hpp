// Reads a real cluster: its ZooKeeper, and its brokers over TCP. It binds no port.
#pragma once

#include "actors/modules/what_if/view.hpp"
#include "runtime/security/security.hpp"

#include <spdlog/logger.h>

#include <chrono>
#include <memory>

namespace regent::survey {

struct Visit {
  /// HOSTS[/CHROOT]. A missing chroot stays missing.
  std::string zookeeper;
  /// For ZooKeeper to take the connection, and for a broker to, and then to answer.
  std::chrono::seconds patience;
  /// Never null.
  std::shared_ptr<spdlog::logger> log;
  /// As for read_view.
  std::optional<BrokerId> candidate;
  /// Where given, brokers are asked as a controller asks them: on this listener, else on their
  /// first. Otherwise on the one that the security settings name, else on each in turn.
  std::optional<std::string> listener;
  /// Never null.
  security::SecurityPtr security;
};

/// Blocks. The errors are those of read_view.
[[nodiscard]] Result<ClusterView> visit_cluster(const Visit& visit);

} // namespace regent::survey
