// The C client passes its log callback no context, and calls it on threads of its own. Only the
// function's address can tell handles apart, so there is a fixed pool of functions with a slot
// each.
#include "runtime/store/zookeeper_log.hpp"

#include <array>
#include <chrono>
#include <mutex>
#include <string_view>
#include <thread>
#include <utility>

namespace regent::store {
namespace {

/// The lines of any further handles are dropped.
constexpr std::size_t log_slot_count = 64;

/// While no name resolves, the C client's loop has no pause of its own, and its log callback is the
/// only place in which to give it one.
constexpr std::chrono::milliseconds pause_after_failed_lookup{50};

struct LogSlot {
  std::mutex mutex;
  std::shared_ptr<spdlog::logger> logger;
  std::string last_error;
};

std::array<LogSlot, log_slot_count>& log_slots() {
  // Never destroyed: a host may end its actor system from a static destructor.
  static auto* const slots = new std::array<LogSlot, log_slot_count>;
  return *slots;
}

/// A line reads "TIME:PID(THREAD):ZOO_LEVEL@FUNCTION@LINE: TEXT".
void write_line(std::size_t index, std::string_view line) {
  const bool error = line.find(":ZOO_ERROR@") != std::string_view::npos;
  if (error && line.find("getaddrinfo") != std::string_view::npos) {
    std::this_thread::sleep_for(pause_after_failed_lookup);
  }
  if (index == log_slot_count) {
    return;
  }
  if (const std::size_t head = line.find(": "); head != std::string_view::npos) {
    line.remove_prefix(head + 2);
  }
  line = line.substr(0, line.find_last_not_of('\n') + 1);
  LogSlot& slot = log_slots()[index];
  const std::scoped_lock lock(slot.mutex);
  if (error) {
    slot.last_error = line;
  }
  if (slot.logger) {
    slot.logger->debug("ZooKeeper client: {}", line);
  }
}

template <std::size_t... Index>
constexpr auto make_callbacks(std::index_sequence<Index...> /*slots*/) {
  return std::array<ClientLog::Callback, sizeof...(Index)>{
      [](const char* line) { write_line(Index, line); }...};
}

std::size_t claim_slot(std::shared_ptr<spdlog::logger> logger) {
  for (std::size_t index = 0; index < log_slot_count; ++index) {
    LogSlot& slot = log_slots()[index];
    const std::scoped_lock lock(slot.mutex);
    if (!slot.logger) {
      slot.logger = std::move(logger);
      return index;
    }
  }
  return log_slot_count;
}

} // namespace

ClientLog::ClientLog(std::shared_ptr<spdlog::logger> logger)
    : slot_(claim_slot(std::move(logger))) {}

ClientLog::~ClientLog() {
  if (slot_ < log_slot_count) {
    LogSlot& slot = log_slots()[slot_];
    const std::scoped_lock lock(slot.mutex);
    slot.logger.reset();
    slot.last_error.clear();
  }
}

ClientLog::Callback ClientLog::callback() const {
  static constexpr auto callbacks = make_callbacks(std::make_index_sequence<log_slot_count + 1>{});
  return callbacks[slot_];
}

std::string ClientLog::last_error() const {
  if (slot_ == log_slot_count) {
    return {};
  }
  LogSlot& slot = log_slots()[slot_];
  const std::scoped_lock lock(slot.mutex);
  return slot.last_error;
}

} // namespace regent::store
