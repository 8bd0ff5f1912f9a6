#include "tools/cli/background_log.hpp"

#include <spdlog/details/null_mutex.h>
#include <spdlog/sinks/base_sink.h>

#include <utility>

namespace regent::cli {
namespace {

constexpr std::size_t lines_kept = 4096;

/// For the writer's thread alone.
class Forwarder final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
public:
  Forwarder(std::shared_ptr<spdlog::logger> target, spdlog::details::thread_pool& writer)
      : target_(std::move(target)), writer_(&writer) {}

private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    if (const std::size_t dropped = writer_->overrun_counter(); dropped > told_) {
      target_->error("{} lines were dropped, as standard error was not being read",
                     dropped - told_);
      told_ = dropped;
    }
    target_->log(message.time, message.source, message.level, message.payload);
  }
  void flush_() override { target_->flush(); }

  std::shared_ptr<spdlog::logger> target_;
  spdlog::details::thread_pool* writer_;
  std::size_t told_ = 0;
};

} // namespace

BackgroundLog::BackgroundLog(std::shared_ptr<spdlog::logger> target)
    : writer_(std::make_shared<spdlog::details::thread_pool>(lines_kept, 1)) {
  const auto level = target->level();
  logger_ = std::make_shared<spdlog::async_logger>(
      "regent", std::make_shared<Forwarder>(std::move(target), *writer_), writer_,
      spdlog::async_overflow_policy::overrun_oldest);
  logger_->set_level(level);
}

} // namespace regent::cli
