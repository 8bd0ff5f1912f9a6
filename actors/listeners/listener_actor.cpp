#include "actors/listeners/listener_actor.hpp"

#include "actors/listeners/watched_nodes.hpp"

#include <chrono>
#include <memory>
#include <utility>

namespace regent {

namespace {

constexpr std::chrono::milliseconds poll_interval{1000};

/// Reads with a watch, and hands on the nodes unless the session has ended.
template <class Self, class OnNodes>
void read_and_watch(Self* self, const StoreActor& store, std::vector<store::Read> reads,
                    const OnNodes& on_nodes) {
  compat::ask(
      self, store, store::WatchedRead{{std::move(reads)}, caf::actor_cast<store::Watcher>(self)},
      [on_nodes](const store::ReadResults& results) {
        if (results.status == store::Status::Ok) {
          on_nodes(results.nodes);
        }
      },
      [self](caf::error& error) { self->quit(std::move(error)); });
}

class PathListener {
public:
  PathListener(PathListenerActor::pointer self, PathListenerSpec spec, ListenerWiring wiring)
      : self_(self), spec_(std::move(spec)), wiring_(std::move(wiring)) {}

  static PathListenerActor::behavior_type behavior(PathListenerActor::pointer self,
                                                   PathListenerSpec spec, ListenerWiring wiring) {
    auto listener = std::make_shared<PathListener>(self, std::move(spec), std::move(wiring));
    listener->renew();
    return {
        [listener](const store::WatchFired&) {
          listener->rest_ == Rest::None ? listener->renew() : void(listener->rest_ = Rest::Fired);
        },
        [listener](PollNodes) {
          listener->poll_scheduled_ = false;
          if (std::exchange(listener->rest_, Rest::None) != Rest::Quiet || listener->refused_) {
            listener->renew();
          }
        },
    };
  }

private:
  /// Between two renewals that each cost a long listing, and whether the watch has fired meanwhile.
  enum class Rest : std::uint8_t { None, Quiet, Fired };

  void renew() {
    // Exists also covers a parent that is absent for now, on which no child watch can be set.
    // Children is the cheapest read that every version of ZooKeeper checks against the ACL.
    const bool children = spec_.scope == PathListenerSpec::Scope::NodeAndChildren;
    read_and_watch(self_, wiring_.store,
                   {{store::Read::Kind::Exists, spec_.path, store::Watch::Yes},
                    {store::Read::Kind::Children, spec_.path,
                     children ? store::Watch::Yes : store::Watch::No, false}},
                   [this](const std::vector<store::Node>& nodes) {
                     report(nodes.front().status == store::Status::Rejected ||
                            nodes.back().status == store::Status::Rejected);
                     rest_after(nodes.back().names_dropped);
                   });
  }

  /// ZooKeeper sends every name with a watch on children. This keeps that to a tenth of its time.
  void rest_after(std::size_t names) {
    constexpr std::size_t names_per_millisecond = 100;
    constexpr std::size_t few_names = 1000;
    if (names > few_names && !std::exchange(poll_scheduled_, true)) {
      rest_ = Rest::Quiet;
      compat::send_after(self_, std::chrono::milliseconds(names / names_per_millisecond),
                         caf::actor_cast<PathListenerActor>(self_), PollNodes{});
    }
  }

  void report(bool refused) {
    const bool changed = std::exchange(refused_, refused) != refused;
    // A module's trouble is that module's fault, which its event brings to light.
    const bool of_module = !spec_.module.empty();
    if (changed && !of_module) {
      compat::send(self_, wiring_.controller,
                   Event{event::WatchRefused{spec_.path, refused}, wiring_.term});
    }
    // A term serves on without one of its own paths. The role's and the brokers' it cannot spare.
    if (!refused || (changed && (of_module || wiring_.term == any_term))) {
      compat::send(self_, wiring_.controller, Event{spec_.event, wiring_.term, spec_.module});
    }
    if (refused && !std::exchange(poll_scheduled_, true)) {
      compat::send_after(self_, poll_interval, caf::actor_cast<PathListenerActor>(self_),
                         PollNodes{});
    }
  }

  PathListenerActor::pointer self_;
  PathListenerSpec spec_;
  ListenerWiring wiring_;
  bool refused_ = false;
  Rest rest_ = Rest::None;
  bool poll_scheduled_ = false;
};

class NodeListener {
public:
  NodeListener(NodeListenerActor::pointer self, NodeListenerSpec spec, ListenerWiring wiring)
      : self_(self), spec_(std::move(spec)), wiring_(std::move(wiring)), nodes_(spec_.watch) {}

  static NodeListenerActor::behavior_type behavior(NodeListenerActor::pointer self,
                                                   NodeListenerSpec spec, ListenerWiring wiring) {
    auto listener = std::make_shared<NodeListener>(self, std::move(spec), std::move(wiring));
    return {
        [listener](const store::WatchFired& fired) {
          listener->nodes_.watch_fired(fired.path);
          listener->read_due();
        },
        [listener](WatchNodes& watch) {
          listener->nodes_.add(std::move(watch.nodes));
          listener->read_due();
        },
        [listener](PollNodes) {
          listener->poll_scheduled_ = false;
          listener->nodes_.poll();
          listener->read_due();
        },
    };
  }

private:
  void read_due() {
    if (!reading_.empty() || checking_) {
      return;
    }
    reading_ = nodes_.take_due();
    if (!reading_.empty()) {
      read_and_watch(self_, wiring_.store, reading_,
                     [this](const std::vector<store::Node>& nodes) { report(nodes); });
    } else {
      check_due();
    }
    if (nodes_.needs_polling() && !std::exchange(poll_scheduled_, true)) {
      compat::send_after(self_, poll_interval, caf::actor_cast<NodeListenerActor>(self_),
                         PollNodes{});
    }
  }

  void check_due() {
    store::Multi checks = nodes_.take_checks();
    checking_ = !checks.ops.empty();
    if (checking_) {
      compat::ask(
          self_, wiring_.store, std::move(checks),
          [this](store::MultiResult result) {
            checking_ = result.status == store::Status::SessionExpired;
            nodes_.checked(result);
            read_due();
          },
          [this](caf::error& error) { self_->quit(std::move(error)); });
    }
  }

  void report(const std::vector<store::Node>& nodes) {
    auto changed = nodes_.compare(std::exchange(reading_, {}), nodes);
    if (!changed.empty()) {
      compat::send(self_, wiring_.controller, Event{spec_.event(std::move(changed)), wiring_.term});
    }
    read_due();
  }

  NodeListenerActor::pointer self_;
  NodeListenerSpec spec_;
  ListenerWiring wiring_;
  WatchedNodes nodes_;
  std::vector<store::Read> reading_;
  bool checking_ = false;
  bool poll_scheduled_ = false;
};

} // namespace

PathListenerActor spawn_listener(caf::actor_system& system, PathListenerSpec spec,
                                 ListenerWiring wiring) {
  return system.spawn(PathListener::behavior, std::move(spec), std::move(wiring));
}

NodeListenerActor spawn_listener(caf::actor_system& system, NodeListenerSpec spec,
                                 ListenerWiring wiring) {
  return system.spawn(NodeListener::behavior, std::move(spec), std::move(wiring));
}

} // namespace regent
