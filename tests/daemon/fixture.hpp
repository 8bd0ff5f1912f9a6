#pragma once

#include "tests/support/regent_process.hpp"
#include "tests/support/znode_client.hpp"
#include "tests/support/zookeeper_server.hpp"

#include <chrono>
#include <functional>
#include <list>
#include <string>

namespace regent::test {

struct DaemonOptions {
  int id = 100;
  bool take_over = false;
  /// No test outlasts the default, so a role that passes on has been given up.
  std::chrono::milliseconds session_timeout = 3 * patience;
  /// Where empty, a free port and the fixture's server.
  std::string listeners;
  std::string zookeeper;
  /// Without it, brokers are served only once one has told its config.
  bool protocol_given = true;
  /// As KEY=VALUE.
  std::string setting;
};

/// For the tests that wait for a session to expire.
inline constexpr std::chrono::seconds short_session{4};

/// A real ZooKeeper and real daemons. Brokers are only registrations, of ports that nobody serves.
class DaemonFixture {
public:
  RegentProcess& start(const DaemonOptions& options = {});
  RegentProcess& start_active(const DaemonOptions& options = {});
  RegentProcess& start_standby(const DaemonOptions& options);

  /// `endpoint` is as in "PLAINTEXT://127.0.0.1:9092".
  void register_broker(int id, const std::string& endpoint = fresh_listener(),
                       const std::string& protocol = "PLAINTEXT");
  /// One partition on broker 1, written as Kafka's tools write it.
  void create_topic(const std::string& name);
  /// Plays a broker that takes the role from whoever has it.
  void elect_broker(int id);

  void require_controller(int id);
  /// Waits until the topic's partition has a state, and returns the epoch of its writer.
  [[nodiscard]] int epoch_of_state(const std::string& topic);

  /// How often it has said that it stands by.
  [[nodiscard]] static std::size_t times_standing_by(const Process& daemon);
  static void require_standing_by(Process& daemon, std::size_t times_before = 0);

  [[nodiscard]] static std::string fresh_listener();

  ZooKeeperServer server;
  ZnodeClient znodes{server.address()};

private:
  /// Throws, with every daemon's log, at the time limit or as soon as one of them crashes.
  void await(const std::string& what, const std::function<bool()>& condition);

  std::list<RegentProcess> daemons_;
};

} // namespace regent::test
