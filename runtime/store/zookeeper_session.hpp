// One ZooKeeper session, from the first attempt to connect until its end.
#pragma once

#include "messages/pulse.hpp"
#include "messages/store.hpp"
#include "runtime/store/watch_table.hpp"
#include "runtime/store/zookeeper_address.hpp"
#include "runtime/store/zookeeper_handle.hpp"

#include <spdlog/logger.h>

#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace regent::store {

/// All that can block happens in run(). submit() and close() are for any thread.
class ZooKeeperSession {
public:
  struct Options {
    ZooKeeperAddress address;
    std::chrono::milliseconds timeout;
    std::shared_ptr<spdlog::logger> logger;
    /// As in ZooKeeperStoreOptions.
    std::shared_ptr<Pulse> owner;
    std::function<void()> on_heard;
    security::ZooKeeperAccess access{};
    bool trusts_own_znodes = false;
  };

  struct ReadRequest {
    ReadBatch batch;
    WatchHandlerPtr handler;
  };
  using Request = std::variant<ReadRequest, Multi>;

  struct Fired {
    WatchHandlerPtr handler;
    std::string path;
  };
  /// The last report. What is unanswered by then stays so.
  struct Ended {};
  /// Results come in the order of the requests.
  using Report = std::variant<SessionOpened, ReadResults, MultiResult, Fired, Ended>;
  using Reporter = std::function<void(Report)>;

  ZooKeeperSession(Options options, Reporter reporter);

  /// Returns once the session has expired or is closed.
  void run();
  void submit(Request request);
  /// Requests under way get a moment to finish.
  void close();

private:
  using Clock = std::chrono::steady_clock;
  class Attempt;

  struct Mail {
    std::vector<ZooKeeperHandle::Event> events;
    std::vector<Request> requests;
    bool closing = false;
  };

  /// Waits for mail until the deadline. Requests stay behind until the session has opened.
  Mail collect(Clock::time_point deadline);
  void attempt();
  void post(ZooKeeperHandle::Event event);
  void warn_if_due(const std::string& cause);
  void report_end();

  const Options options_;
  const Reporter report_;

  std::mutex mutex_;
  std::condition_variable arrived_;
  Mail mail_;

  // For run() alone.
  bool opened_ = false;
  bool ended_ = false;
  std::optional<Clock::time_point> closing_since_;
  Clock::time_point next_warning_;
  /// How long the next handle has for its first connection, if there are other servers to try.
  Clock::duration connect_patience_ = std::chrono::seconds{1};
};

} // namespace regent::store
