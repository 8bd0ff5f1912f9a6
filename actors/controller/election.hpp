// Winning and giving up /controller.
#pragma once

#include "actors/controller/host.hpp"
#include "actors/controller/setup.hpp"

#include <optional>

namespace regent {

/// The znodes that say who the controller is.
struct ControllerZnodes {
  store::Node epoch;
  store::Node controller;
  store::Node migration;
  store::Node hand_back;

  /// Only the owner counts. The id in the znode may be that of another process, or of a former
  /// session of this one.
  [[nodiscard]] bool owned_by(store::SessionId session) const {
    return controller.exists() && controller.stat.owner == session;
  }
};

Task<ControllerZnodes> read_controller_znodes(Host& host);

/// What it takes to have all of Kafka's and Regent's persistent paths.
Task<std::vector<store::Op>> missing_persistent_paths(Host& host);
/// Before standing, when there is no fence yet.
Task<> create_persistent_paths(Host& host);

/// Refuses an id that is in an assignment and was never a Regent's: its broker is only down.
Task<Error> check_id_holds_no_replica(Host& host, BrokerId id);

/// In one multi, raises the epoch to `epoch` and takes /controller, from its holder if it has one.
/// Returns the fence for the term, or nothing if either znode has changed since `role` was read.
Task<std::optional<store::Version>> claim(Host& host, const ControllerSetup& setup,
                                          store::SessionId session, const ControllerZnodes& role,
                                          ControllerEpoch epoch);

/// Marks /controller as leaving, so that any standby displaces its holder. The znode stays until
/// then, which leaves a broker no moment in which to win. False if the mark was refused.
Task<bool> offer(Host& host, const ControllerSetup& setup, store::Version fence);

/// Removes /controller if the session owns it. False if it still does, and so must be closed.
Task<bool> release(Host& host, store::SessionId session, store::Version fence);

} // namespace regent
