// The two kinds of listener: what each watches, and the event by which it tells the controller.
#pragma once

#include "messages/events.hpp"
#include "messages/store.hpp"

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace regent {

namespace event {

/// An ACL has begun, or has ceased, to keep a listener from reading its path.
struct WatchRefused {
  std::string path;
  bool refused = true;
};

} // namespace event

/// A listener on one path. It sends its event each time that it has set its watch, the first time
/// too, so the controller always reads after the watch is in place and no change falls between.
/// While an ACL keeps it from reading, it tries again each second.
struct PathListenerSpec {
  enum class Scope : std::uint8_t { Node, NodeAndChildren };

  std::string name;
  std::string path;
  Scope scope = Scope::Node;
  ControllerEvent event;
  /// As in Event.
  std::string module;
};

/// A listener on the data of many znodes, which the controller names as it reads them.
struct NodeListenerSpec {
  std::string_view name;
  /// IfRoom where there can be many. Those that get no watch are swept instead.
  store::Watch watch = store::Watch::Yes;
  std::function<ControllerEvent(std::vector<std::string> changed)> event;
};

/// A znode as the controller last read it. Any difference from this is a change.
struct SeenZnode {
  std::string path;
  /// Absent if there was no znode, and `unreadable` if its ACL kept it from being read.
  std::optional<store::Version> version;
  /// Zero where it is not known.
  store::Zxid created;

  static constexpr store::Version unreadable{-1};

  [[nodiscard]] static SeenZnode of(std::string path, const store::Node& node) {
    if (node.status == store::Status::Rejected) {
      return {std::move(path), unreadable};
    }
    return node.status == store::Status::NoNode
               ? SeenZnode{std::move(path)}
               : SeenZnode{std::move(path), node.stat.version, node.stat.created};
  }
};

/// A znode is watched from now until it is next seen to go.
struct WatchNodes {
  std::vector<SeenZnode> nodes;
};

} // namespace regent
