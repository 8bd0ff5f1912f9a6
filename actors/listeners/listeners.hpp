// What each listener watches, and the event by which it tells the controller.
#pragma once

#include "messages/events.hpp"
#include "messages/store.hpp"

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace regent {

/// A listener on one path. It sends its event each time that it has set its watch, the first time
/// too, so the controller always reads after the watch is in place and no change falls between.
struct PathListenerSpec {
  enum class Scope : std::uint8_t { Node, NodeAndChildren };

  std::string_view name;
  std::string path;
  Scope scope = Scope::Node;
  Event::Body event;
};

/// ControllerChange and BrokerChange, which a standby needs too.
[[nodiscard]] std::vector<PathListenerSpec> session_listeners();
[[nodiscard]] std::vector<PathListenerSpec> term_listeners();

/// A listener on the data of many znodes, which the controller names as it reads them.
struct NodeListenerSpec {
  std::string_view name;
  /// IfRoom where there can be many. Those that get no watch are polled in turn.
  store::Watch watch = store::Watch::Yes;
  std::function<Event::Body(std::vector<std::string> changed)> event;
};

[[nodiscard]] NodeListenerSpec broker_modifications_listener();
[[nodiscard]] NodeListenerSpec partition_modifications_listener();

/// A znode as the controller last read it. Any difference from this is a change.
struct SeenZnode {
  std::string path;
  /// Absent if there was no znode.
  std::optional<store::Version> version;
  /// Zero where it is not known.
  store::Zxid created;

  [[nodiscard]] static SeenZnode of(std::string path, const store::Node& node);
};

/// A znode is watched from now until it is next seen to go.
struct WatchNodes {
  std::vector<SeenZnode> nodes;
};

} // namespace regent
