#pragma once

#include "benchmarks/kafka/connection.hpp"
#include "benchmarks/kafka/kraft_schemas.hpp"
#include "benchmarks/kafka/layout.hpp"

#include <mutex>
#include <thread>

namespace regent::versus {

/// The end of what KRaft's controller has committed. `known` is any offset up to that.
[[nodiscard]] LogOffset committed_end(Connection& controller, LogOffset known);

/// Fetches KRaft's log as a broker does, on a thread of its own, and reads only batch headers.
class LogFollower {
public:
  struct Progress {
    /// It has the records before this, and knows them to be committed.
    LogOffset end;
    Clock::time_point since;
  };

  LogFollower(std::uint16_t port, BrokerId broker, LogOffset start);
  LogFollower(const LogFollower&) = delete;
  LogFollower& operator=(const LogFollower&) = delete;
  ~LogFollower();

  /// Throws if fetching has failed.
  [[nodiscard]] Progress progress() const;

private:
  void follow(BrokerId broker, LogOffset next);

  Connection connection_;
  mutable std::mutex mutex_;
  Progress progress_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

} // namespace regent::versus
