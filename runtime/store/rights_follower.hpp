#pragma once

#include "runtime/security/security.hpp"
#include "runtime/store/zookeeper_session.hpp"

#include <thread>

namespace regent::store {

/// Keeps a Security's rights as ZooKeeper has them, for as long as it lives. It has a session and a
/// thread of its own, so that a standby follows them too, and no login waits for the controller.
class RightsFollower {
public:
  RightsFollower(ZooKeeperAddress address, std::chrono::milliseconds session_timeout,
                 std::shared_ptr<spdlog::logger> log, security::SecurityPtr security);
  RightsFollower(const RightsFollower&) = delete;
  RightsFollower& operator=(const RightsFollower&) = delete;
  ~RightsFollower();

private:
  class Reader;

  void follow(const ZooKeeperSession::Options& options);

  security::SecurityPtr security_;
  std::mutex mutex_;
  bool stopped_ = false;
  ZooKeeperSession* session_ = nullptr;
  std::thread thread_;
};

} // namespace regent::store
