#pragma once

#include <spdlog/async.h>

#include <memory>

namespace regent::cli {

/// Writes a logger's lines on a thread of its own, so that nobody who logs waits for the reader.
/// When too many lines wait the oldest are dropped, and the log says how many. Its destructor
/// writes the rest, however long that takes.
class BackgroundLog {
public:
  explicit BackgroundLog(std::shared_ptr<spdlog::logger> target);

  [[nodiscard]] const std::shared_ptr<spdlog::logger>& logger() const { return logger_; }

private:
  std::shared_ptr<spdlog::details::thread_pool> writer_;
  std::shared_ptr<spdlog::logger> logger_;
};

} // namespace regent::cli
