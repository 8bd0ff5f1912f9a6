// The two Regents. Killing one resets its memory, so the other is spared, and is watched.
#pragma once

#include "tests/soak/verdict.hpp"
#include "tests/support/kafka_cluster.hpp"
#include "tests/support/regent_process.hpp"

#include <cstdint>
#include <exception>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

namespace regent::soak {

inline constexpr int spared_regent = 100;
inline constexpr int mortal_regent = 101;

class Regents {
public:
  /// Returns once the spared one is the controller. The logs of ended ones go to `folder`.
  Regents(test::KafkaCluster& kafka, std::filesystem::path folder);

  /// The id in /controller if it is a Regent's, unless it was left by one that is killed or frozen.
  [[nodiscard]] std::optional<int> in_charge();
  [[nodiscard]] std::uint16_t port(int id) const;
  /// Whether the mortal one has come as far as to take the role, or to stand by for it.
  [[nodiscard]] bool both_ready() const;
  /// Throws if one has ended unasked.
  void check_running();

  /// Freezes the spared one until the other has the role. Unless /controller is removed, that takes
  /// the end of its session.
  void depose_spared(bool remove_znode);
  /// Of the mortal one. Returns once it has ended, and throws if it did so badly.
  void kill(Signal signal);
  void start();

  /// Samples who is in charge, and the spared one's memory, until end_watch() enters those.
  void begin_watch();
  void end_watch(Record& record);
  [[nodiscard]] std::int64_t memory_kib() const;

private:
  void await_role(int id);
  void void_claim_of(int id);
  void watch(const std::stop_token& stop);

  test::KafkaCluster* kafka_;
  std::filesystem::path folder_;
  test::ListenerPorts spared_ports_;
  test::ListenerPorts mortal_ports_;
  test::RegentProcess spared_;
  std::optional<test::RegentProcess> mortal_;
  int lives_ = 0;

  std::mutex mutex_;
  /// The content of a /controller whose writer can no longer act on it.
  std::optional<std::string> void_claim_;

  /// Both are the watcher's while it runs.
  Record watched_;
  std::exception_ptr watch_failure_;
  std::jthread watcher_;
};

} // namespace regent::soak
