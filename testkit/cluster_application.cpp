// The parts of an application that are neither controller nor broker: admins, routers and feeds.
#include <regent/testkit/cluster.hpp>

#include "messages/format.hpp"
#include "runtime/shards/courier.hpp"
#include "testkit/seams.hpp"

namespace regent::testkit {

AdminActor Cluster::admin(Node node) {
  Machine& machine = world_->ensure(node);
  if (!machine.embedding.admin) {
    run_on(node, [&](caf::actor_system& system) {
      machine.embedding.admin = spawn_admin(
          system, spawn_controller_client(system, {spawn_store_seam(*world_, machine.life), true,
                                                   call_seams(*world_, machine.life)}));
    });
  }
  return machine.embedding.admin;
}

ModuleCaller Cluster::module_caller(Node node) {
  return caf::actor_cast<ModuleCaller>(admin(node));
}

void Cluster::subscribe(Subscriber subscriber, Node node) {
  run_on(node, [&, source = admin(node)](caf::actor_system& system) {
    std::ignore = spawn_feed(system, source, std::move(subscriber));
  });
}

Router Cluster::router(std::string topic, Node node, RouterOptions options) {
  Machine& machine = world_->ensure(node);
  Embedding& embedding = machine.embedding;
  if (!embedding.courier) {
    run_on(node, [&, source = admin(node)](caf::actor_system& system) {
      embedding.courier = shard::spawn_courier(system, line_seams(*world_, machine.life), source);
    });
  }
  Router made =
      shard::Sender::router(embedding.courier, *embedding.directory, std::move(topic), options, {});
  proceed();
  return made;
}

Pending<PrepareShutdown::Response> Cluster::prepare_shutdown(Node broker) {
  std::ignore = actor(broker);
  const Pending<PrepareShutdown::Response> pending;
  as_client([pending, host = caf::actor_cast<BrokerHost>(world_->machine(broker).hosted.host)](
                caf::event_based_actor* self) {
    compat::ask(
        self, host, PrepareShutdown{},
        [pending](Result<PrepareShutdown::Response>& answer) {
          pending.resolve(std::move(answer));
        },
        [pending](const caf::error&) {
          pending.resolve(Error{ErrorCode::BrokerNotAvailable, "the broker has been stopped"});
        });
  });
  return pending;
}

} // namespace regent::testkit
