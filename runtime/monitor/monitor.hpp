// What `regent run --http` adds to a node.
#pragma once

#include "runtime/monitor/pages.hpp"
#include "runtime/node.hpp"

#include <optional>

namespace regent::monitor {

/// It must go before the controller's actor system does.
class Monitor {
public:
  /// Has the node that is started from `setup` report to this.
  Monitor(HttpServer server, NodeSetup& setup);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  /// Waits neither for a reader nor for the controller.
  ~Monitor();

  void serve(ControllerActor controller);

private:
  BrokerId node_;
  std::shared_ptr<ControllerStats> stats_ = std::make_shared<ControllerStats>();
  std::optional<Pages> pages_;
  /// Last, as its threads use the rest.
  HttpServer server_;
};

} // namespace regent::monitor
