// `regent run` with recording brokers, on a chroot of an ensemble that all cases share. Regent
// reaches each server through a proxy, which can stop a commit between two of its multis.
#pragma once

#include "tests/ensemble/layout.hpp"
#include "tests/support/zookeeper_ensemble.hpp"
#include "tests/support/zookeeper_proxy.hpp"

#include <chrono>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <string>
#include <vector>

namespace regent::test {

/// For the cases that wait for a session to expire.
inline constexpr std::chrono::seconds brief_session{4};

class EnsembleFixture {
public:
  using Progress = std::function<bool(const PartitionState*)>;

  explicit EnsembleFixture(std::chrono::milliseconds session_timeout = patience);

  [[nodiscard]] ZooKeeperEnsemble& ensemble() { return *ensemble_; }
  [[nodiscard]] RecordedCluster& cluster() { return cluster_; }
  void await_log(const std::string& text);

  /// Returns once the topics' own znodes are written.
  void begin_creating(const Layout& layout);
  void create(const Layout& layout);

  /// Leaves Regent connected to this server.
  void attach_to(std::size_t server);
  /// Of Regent's next multis that name `path`, this many get through. The others are held.
  void let_through(std::size_t multis, const std::string& path = "/state");
  void await_held() const;
  void release();

  /// Sends requests whose answers may never come.
  void send_aside(std::vector<AlterPartition> requests);

  /// A second Regent, which has read the states ahead.
  void start_standby();
  /// SIGKILL. The standby is frozen first, and does nothing before let_standby_in().
  void kill_controller();
  void let_standby_in();

  /// The store as it is now. Checks that no epoch has fallen since the last look, and that no
  /// broker has been told more than is stored.
  Snapshot look();
  /// Waits until a multi is held, and `done` holds for one of the layout's partitions. It is given
  /// null for one that the store does not have.
  void await_begun(const Layout& layout, const Progress& done);
  /// Requires that it holds for some of them, and not for all.
  void require_partly_done(const Layout& layout, const Progress& done);
  /// Requires that the store and every broker come to have just this, with no work left.
  void require_state(const Layout& expected);

private:
  [[nodiscard]] std::string through_proxies() const;
  /// Waits for the test's own sessions, and until their servers have all that is committed.
  void sync();
  [[nodiscard]] std::size_t count_done(const Layout& layout, const Progress& done);

  ZooKeeperEnsemble* ensemble_;
  std::string chroot_;
  /// Outlives Regent, whose end is what ends it.
  std::future<void> aside_;
  std::deque<ZooKeeperProxy> proxies_;
  std::unique_ptr<ControllerProcess> standby_;
  std::unique_ptr<ControllerProcess> killed_;
  Snapshot last_look_;
  int last_epoch_ = 0;
  RecordedCluster cluster_;
};

} // namespace regent::test
