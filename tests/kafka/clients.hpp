// The cluster as its clients see it, through kcat.
#pragma once

#include "tests/support/kcat.hpp"

#include <atomic>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace regent::test {

struct SeenPartition {
  int leader = -1;
  std::vector<int> replicas;
  std::vector<int> isr;
};

struct SeenCluster {
  int controller = -1;
  std::vector<int> nodes;
  std::map<std::string, std::vector<SeenPartition>> topics;
};

/// Empty if there is no answer.
[[nodiscard]] SeenCluster fetch_metadata(const std::string& bootstrap);

/// Returns once all are acknowledged by every in-sync replica. A missing topic is auto-created.
void produce(const std::string& bootstrap, const std::string& topic, const Lines& messages,
             const CommandLine& more = {});

/// What the group has not yet consumed, sorted. Commits its offsets.
[[nodiscard]] Lines consume_as_group(const std::string& bootstrap, const std::string& topic,
                                     const std::string& group);

/// Produces the numbers from 0 to all partitions of a topic, with acks=all and idempotence.
class Load {
public:
  Load(const std::string& bootstrap, std::string topic);

  /// Requires that every partition acknowledges another message.
  void require_progress(int partitions) const;

  /// Ends the load. Requires that every message was acknowledged, and is read back once, in order.
  void require_nothing_lost(const std::string& bootstrap);

private:
  [[nodiscard]] std::size_t acknowledged(const std::string& where) const;
  void feed(const std::stop_token& stop);

  std::string topic_;
  TempDir folder_{"load"};
  Process kcat_;
  std::atomic<std::size_t> sent_{0};
  std::jthread feeder_;
};

} // namespace regent::test
