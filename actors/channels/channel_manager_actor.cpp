#include "actors/channels/channel_manager_actor.hpp"

#include "actors/channels/channel_actor.hpp"
#include "messages/format.hpp"
#include "messages/owned.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

namespace regent::channel {

/// From the manager to itself.
struct DrainExpired {
  std::uint64_t drain = 0;
};

} // namespace regent::channel

REGENT_MESSAGE(regent::channel::DrainExpired)

namespace regent::channel {
namespace {

using ManagerActor =
    compat::Actor<void(Route), void(AddBroker), void(RemoveBroker), void(Dispatch), Drained(Drain),
                  Silences(ListSilences), void(Acknowledged), void(DrainExpired)>;
using DrainPromise = caf::typed_response_promise<Drained>;

class ControllerChannelManager {
public:
  ControllerChannelManager(ManagerActor::pointer self, ChannelSetup setup)
      : self_(self), setup_(std::move(setup)) {}
  ControllerChannelManager(const ControllerChannelManager&) = delete;
  ControllerChannelManager& operator=(const ControllerChannelManager&) = delete;
  /// The channels go with the manager, which leaves a drain nothing to wait for.
  ~ControllerChannelManager() {
    for (auto& [id, drain] : drains_) {
      drain.promise.deliver(Drained{});
    }
  }

  void reroute(const Route& route) {
    route_ = route;
    for (const auto& [id, channel] : channels_) {
      compat::send(self_, *channel.actor, route);
    }
  }

  void add(const BrokerInfo& broker) {
    const auto open = channels_.find(broker.id);
    if (open == channels_.end() || open->second.broker.epoch != broker.epoch) {
      Owned actor(
          spawn(self_->system(), setup_, caf::actor_cast<ManagerActor>(self_), broker, route_));
      compat::monitor(self_, *actor, [this](const caf::down_msg& down) { on_down(down); });
      channels_[broker.id] = {broker, std::move(actor), dispatched_, dispatched_};
      settle_drains();
    } else if (open->second.broker != broker) {
      open->second.broker = broker;
      compat::send(self_, *open->second.actor, Relocate{broker});
    }
  }

  void remove(BrokerId broker) {
    channels_.erase(broker);
    settle_drains();
  }

  void dispatch(Dispatch& batch) {
    dispatched_ = dispatched_.next();
    for (auto& [broker, requests] : batch.requests) {
      const auto open = channels_.find(broker);
      if (open == channels_.end()) {
        setup_.log->debug("Dropped {} requests for broker {}, which has no channel",
                          requests.size(), broker);
      } else if (!requests.empty()) {
        if (open->second.acknowledged >= open->second.sent) {
          open->second.silent_since = self_->clock().now();
        }
        open->second.sent = dispatched_;
        compat::send(self_, *open->second.actor, Enqueue{std::move(requests), dispatched_});
      }
    }
  }

  DrainPromise drain(Drain request) {
    auto promise = self_->make_response_promise<DrainPromise>();
    const auto id = ++drains_begun_;
    Awaited awaited;
    for (const auto& [broker, channel] : channels_) {
      if (channel.acknowledged < channel.sent) {
        awaited.emplace_back(broker, channel.sent);
      }
    }
    drains_.emplace(id, PendingDrain{std::move(awaited), promise});
    settle_drains();
    if (drains_.contains(id)) {
      compat::send_after(self_, request.limit, caf::actor_cast<ManagerActor>(self_),
                         DrainExpired{id});
    }
    return promise;
  }

  void on_acknowledged(Acknowledged news) {
    // A broker's earlier channel can only tell of dispatches from before this one was opened.
    if (const auto open = channels_.find(news.broker); open != channels_.end()) {
      open->second.acknowledged = std::max(open->second.acknowledged, news.through);
      open->second.silent_since = self_->clock().now();
      settle_drains();
    }
  }

  [[nodiscard]] Silences silences() const {
    Silences found;
    for (const auto& [broker, channel] : channels_) {
      if (channel.acknowledged < channel.sent) {
        found.brokers[broker] =
            std::chrono::floor<std::chrono::seconds>(self_->clock().now() - channel.silent_since);
      }
    }
    return found;
  }

  void on_expired(DrainExpired timer) {
    if (auto expired = drains_.extract(timer.drain)) {
      expired.mapped().promise.deliver(Drained{});
    }
  }

  void on_down(const caf::down_msg& down) {
    for (const auto& [broker, channel] : channels_) {
      if (down.source == (*channel.actor).address()) {
        setup_.log->error("The channel to broker {} has died: {}", broker,
                          compat::describe(self_->system(), down.reason));
        self_->quit(down.reason);
        return;
      }
    }
  }

private:
  struct OpenChannel {
    BrokerInfo broker;
    Owned<Channel> actor;
    DispatchNumber sent;
    DispatchNumber acknowledged;
    caf::actor_clock::time_point silent_since{};
  };

  /// The last dispatch to each broker that had not answered everything.
  using Awaited = std::vector<std::pair<BrokerId, DispatchNumber>>;

  struct PendingDrain {
    Awaited awaited;
    DrainPromise promise;
  };

  [[nodiscard]] bool all_acknowledged(const Awaited& awaited) const {
    return std::ranges::all_of(awaited, [&](const auto& last) {
      const auto open = channels_.find(last.first);
      return open == channels_.end() || open->second.acknowledged >= last.second;
    });
  }

  /// A later drain waits for all that an earlier one does.
  void settle_drains() {
    while (!drains_.empty() && all_acknowledged(drains_.begin()->second.awaited)) {
      drains_.extract(drains_.begin()).mapped().promise.deliver(Drained{});
    }
  }

  ManagerActor::pointer self_;
  ChannelSetup setup_;
  Route route_;
  std::map<BrokerId, OpenChannel> channels_;
  DispatchNumber dispatched_;
  std::map<std::uint64_t, PendingDrain> drains_;
  std::uint64_t drains_begun_ = 0;
};

/// CAF drops an actor's state when the actor ends, and with it the channels.
struct ManagerState {
  std::optional<ControllerChannelManager> manager;
};

ManagerActor::behavior_type run_manager(ManagerActor::stateful_pointer<ManagerState> self,
                                        ChannelSetup setup) {
  auto* manager = &compat::state(self).manager.emplace(self, std::move(setup));
  return {
      [manager](const Route& route) { manager->reroute(route); },
      [manager](const AddBroker& added) { manager->add(added.broker); },
      [manager](RemoveBroker removed) { manager->remove(removed.broker); },
      [manager](Dispatch& batch) { manager->dispatch(batch); },
      [manager](Drain request) { return manager->drain(request); },
      [manager](ListSilences) { return manager->silences(); },
      [manager](Acknowledged news) { manager->on_acknowledged(news); },
      [manager](DrainExpired timer) { manager->on_expired(timer); },
  };
}

} // namespace
} // namespace regent::channel

namespace regent {

ChannelManager spawn_channel_manager(caf::actor_system& system, ChannelSetup setup) {
  return system.spawn(channel::run_manager, std::move(setup));
}

} // namespace regent
