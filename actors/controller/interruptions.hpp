// The ways in which an event's handling is cut short. Each ends the term, if there is one.
#pragma once

#include <stdexcept>

namespace regent {

struct SessionLost : std::runtime_error {
  SessionLost() : std::runtime_error("the ZooKeeper session has expired") {}
};

struct Deposed : std::runtime_error {
  Deposed() : std::runtime_error("a write was fenced: another controller has been elected") {}
};

/// The cluster has become one that this controller cannot serve safely.
struct Unservable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A fault of the controller's own, or one that it cannot work around.
struct TermFailed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

} // namespace regent
