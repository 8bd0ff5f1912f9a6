#pragma once

#include "messages/protocols.hpp"
#include "runtime/store/watch_table.hpp"

#include <map>
#include <memory>
#include <string>

namespace regent::store {

/// One handler for each watching actor. A watch does not keep its watcher alive, and the watchers
/// of past terms are forgotten.
class WatcherHandlers {
public:
  /// Null for a null handle.
  [[nodiscard]] WatchHandlerPtr of(const Watcher& watcher) {
    if (!watcher) {
      return nullptr;
    }
    const caf::actor_addr address = watcher.address();
    if (const auto known = handlers_.find(address); known != handlers_.end()) {
      return known->second;
    }
    std::erase_if(handlers_,
                  [](const auto& known) { return !caf::actor_cast<Watcher>(known.first); });
    auto handler = std::make_shared<const WatchHandler>([address](const std::string& path) {
      if (const auto alive = caf::actor_cast<Watcher>(address)) {
        compat::post(alive, WatchFired{path});
      }
    });
    handlers_.emplace(address, handler);
    return handler;
  }

private:
  std::map<caf::actor_addr, WatchHandlerPtr> handlers_;
};

} // namespace regent::store
