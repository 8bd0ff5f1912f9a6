// The fixture, for Regent's own tests: with the private types.
//
// world_of(cluster) gives the ensemble, the scheduler with its actor system, and each node's
// actors.
#pragma once

#include "testkit/seams.hpp"
#include "testkit/world.hpp"

namespace regent::testkit {

/// Puts an event into a controller's queue.
inline void inject(Cluster& cluster, Node controller, Event event) {
  cluster.send(world_of(cluster).machine(controller).controller, std::move(event));
}

/// What an actor that is tested alone needs around it. All of it goes through the cluster's network
/// as `node`, so that every fault and expectation applies.
struct Surroundings {
  caf::actor_system& system;
  /// Without a session until it is asked to open one.
  StoreActor store;
  LinkFactory links;
  /// Stands for the controller.
  EventSink controller;
  std::shared_ptr<spdlog::logger> log;
};

/// Returns the handle that `spawn` makes of the Surroundings. `events` gets what the actor sends to
/// its controller, and must outlive the cluster's last step.
template <class Spawn>
auto host_alone(Cluster& cluster, Node node, std::vector<Event>& events, Spawn spawn) {
  World& world = world_of(cluster);
  std::invoke_result_t<Spawn, Surroundings> handle;
  cluster.run_on(node, [&](caf::actor_system& system) {
    const LifePtr life = world.machine(node).life;
    const EventSink sink = system.spawn(
        [](EventSink::pointer, std::vector<Event>* heard) -> EventSink::behavior_type {
          return {[heard](Event& event) { heard->push_back(std::move(event)); }};
        },
        &events);
    handle = spawn(Surroundings{system, spawn_store_seam(world, life), link_seams(world, life),
                                sink, world.logger(node)});
  });
  return handle;
}

} // namespace regent::testkit
