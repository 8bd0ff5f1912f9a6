#pragma once

#include "messages/events.hpp"
#include "messages/instruments.hpp"
#include "messages/znodes/codecs.hpp"

#include <regent/module.hpp>
#include <regent/observe.hpp>

#include <spdlog/logger.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace regent {

/// All that tells one controller from another, but for its store and its links.
struct ControllerSetup {
  BrokerId id;
  /// As advertised to brokers. Empty where all brokers are in this process.
  std::vector<Endpoint> endpoints;
  /// Displace a broker's controller instead of waiting for it to go.
  bool take_over = false;
  /// How long a stopping controller goes on serving while it offers the role to the standbys. With
  /// zero it only frees the role, which a Kafka broker may then win.
  std::chrono::milliseconds hand_over_patience{0};
  /// The settings given, each of which has passed check_setting. The brokers supply the rest.
  ConfigMap settings;
  /// This host's names and addresses: a broker on one of them can reach a loopback endpoint.
  std::set<std::string> local_hosts;

  /// Never null.
  std::shared_ptr<spdlog::logger> log;
  /// Topic ids and replica placement follow from it, so it must differ from run to run, except to
  /// replay a test.
  std::uint64_t seed = 0;
  /// The time of day. Timers run on the actor system's clock.
  std::function<znodes::Timestamp()> now;
  /// Optional. Called on the controller's actor, so it must not block. Stopped is the last call;
  /// it carries a refusal if the controller found at its start that it cannot serve the cluster.
  std::function<void(const RoleChange&)> on_role_change;
  /// Optional, and called likewise, also on a standby, when the registered brokers change.
  std::function<void(const MembershipPtr&)> on_members;
  /// Optional, and called likewise, with one broker's config whenever any has told its own.
  std::function<void(const ConfigMap&)> on_broker_config;
  /// Optional, and called likewise, before it stops because the cluster has been handed back.
  std::function<void()> on_stood_down;
  InstrumentsPtr instruments;
  /// Beyond this a larger multi saves nothing, and a conflict costs more. The simulator lowers it,
  /// so that the commits of a small cluster land in part too.
  std::size_t ops_per_multi = 500;
  /// Off only in the test that sharing changes no outcome.
  bool share_turns = true;
  /// The user's, beside the built-in ones.
  std::vector<Module> modules;
  /// Null but in tests.
  std::shared_ptr<const EventTap> tap;
  /// Whether long work gets a thread, and so none of the scheduler's. The test kit has only one.
  bool threads_for_jobs = true;
};

} // namespace regent
