#include <regent/testkit/alone.hpp>

#include "actors/channels/channel_manager_actor.hpp"
#include "actors/listeners/listener_actor.hpp"
#include "actors/state_machines/state_machine_actor.hpp"
#include "messages/owned.hpp"
#include "messages/znodes/paths.hpp"
#include "testkit/seams.hpp"

#include <set>

namespace regent::testkit {

namespace {

EventSink::behavior_type record_events(const std::shared_ptr<const EventTap>& tap) {
  return {[tap](const Event& event) { tap->taken(event); }};
}

MembershipPtr registered_brokers(const MemoryEnsemble& ensemble) {
  Membership members;
  for (const auto& name : ensemble.read(paths::brokers, store::Read::Kind::Children).children) {
    const store::Node znode = ensemble.read(paths::child(paths::brokers, name));
    const auto id = paths::number(name);
    const BrokerEpoch epoch(znode.stat.created.value());
    if (const auto broker = znodes::decode_broker(BrokerId(id.value_or(0)), epoch, znode.data);
        id && broker) {
      members.brokers.push_back(*broker);
    }
  }
  std::ranges::sort(members.brokers, {}, &BrokerInfo::id);
  return std::make_shared<const Membership>(std::move(members));
}

} // namespace

struct Probe::Impl {
  template <class Spawn>
  auto start(Spawn spawn) {
    std::invoke_result_t<Spawn, caf::actor_system&> handle;
    cluster.run_on(life->node, [&](caf::actor_system& system) { handle = spawn(system); });
    actors.emplace_back(caf::actor_cast<caf::actor>(handle));
    return handle;
  }

  auto listen(auto spec) {
    return start([&](auto& system) { return spawn_listener(system, spec, {store, sink}); });
  }

  template <class Made>
  Outcome<Made> change(const StateMachineActor& machine, const PartitionState& state,
                       const auto&... step) {
    Topic* topic = context->find(state.id.topic);
    const PartitionKey key{(topic != nullptr ? *topic : context->add_topic(state.id.topic, {})).key,
                           state.id.partition};
    context->members = registered_brokers(world.ensemble());
    Decision decision{.traced = true};
    decision.changes
        .emplace_back(key, context->put(key, std::make_shared<const PartitionState>(state)).state)
        .step(step...);
    const auto planned = cluster.ask<Decision>(machine, PlanTransitions{context, decision});
    cluster.settle();
    Outcome<Made> outcome{{}, planned->changes.front().after, planned->changes.front().refusal};
    if (!planned->transitions.empty()) {
      outcome.transition = std::get<Made>(planned->transitions.front().second);
    }
    cluster.send(machine, ConfirmTransitions{{true}});
    return outcome;
  }

  Cluster& cluster;
  World& world;
  LifePtr life;
  std::vector<Owned<caf::actor>> actors;
  EventSink sink;
  StoreActor store;
  ChannelManager channels;
  std::set<Node> open_channels;
  StateMachineActor partition_machine;
  StateMachineActor replica_machine;
  std::shared_ptr<ControllerContext> context = std::make_shared<ControllerContext>();
};

Probe::Probe(Cluster& cluster, Node node) {
  World& world = world_of(cluster);
  const LifePtr life = world.add(node, Machine::Kind::Other).life;
  impl_ = std::make_unique<Impl>(Impl{cluster, world, life});
  impl_->context->settings.protocol = newest_protocol;
  impl_->sink = impl_->start([&](caf::actor_system& system) {
    return system.spawn(record_events, world.events().tap(node));
  });
  impl_->store = impl_->start([&](caf::actor_system&) { return spawn_store_seam(world, life); });
  cluster.ask<store::SessionOpened>(impl_->store, store::OpenSession{});
  cluster.settle();
}

Probe::~Probe() = default;

void Probe::listen_to_data(const std::string& path) {
  impl_->listen(
      PathListenerSpec{{}, path, PathListenerSpec::Scope::Node, event::ZnodeChange{path}});
}

void Probe::listen_to_children(const std::string& path) {
  impl_->listen(PathListenerSpec{
      {}, path, PathListenerSpec::Scope::NodeAndChildren, event::ZnodeChange{path}});
}

void Probe::listen_to_modifications(const std::vector<std::string>& paths) {
  WatchNodes watch;
  for (const std::string& path : paths) {
    watch.nodes.push_back(SeenZnode::of(path, impl_->world.ensemble().read(path)));
  }
  const auto modified = [](std::vector<std::string> changed) -> ControllerEvent {
    return event::PartitionModifications{std::move(changed)};
  };
  impl_->cluster.send(impl_->listen(NodeListenerSpec{.event = modified}), std::move(watch));
}

void Probe::send(Node broker, ControlRequest request) {
  Impl& it = *impl_;
  if (!it.channels) {
    const ChannelSetup setup{link_seams(it.world, it.life), it.sink, any_term,
                             it.world.logger(it.life->node)};
    it.channels = it.start([&](auto& system) { return spawn_channel_manager(system, setup); });
    it.cluster.send(it.channels, Route{});
  }
  if (!it.open_channels.contains(broker)) {
    const MembershipPtr members = registered_brokers(it.world.ensemble());
    const BrokerInfo* registration = members->find(broker.id());
    if (registration == nullptr) {
      throw Failure("broker " + to_string(broker) + " is not registered");
    }
    it.open_channels.insert(broker);
    it.cluster.send(it.channels, AddBroker{*registration});
  }
  it.cluster.send(it.channels, Dispatch{{{broker.id(), {std::move(request)}}}});
}

Probe::Outcome<PartitionTransition> Probe::change_partition(const PartitionState& state,
                                                            PartitionStatus to, Election election,
                                                            LeaderPolicy policy) {
  if (!impl_->partition_machine) {
    impl_->partition_machine = impl_->start(spawn_partition_state_machine);
  }
  auto records = policy ? std::make_shared<const Records>() : nullptr;
  impl_->context->leader_policy = {{}, std::move(policy), std::move(records)};
  return impl_->change<PartitionTransition>(impl_->partition_machine, state, to, election);
}

Probe::Outcome<ReplicaTransition> Probe::change_replica(const PartitionState& state, Node broker,
                                                        ReplicaStatus to) {
  if (!impl_->replica_machine) {
    impl_->replica_machine = impl_->start(spawn_replica_state_machine);
  }
  return impl_->change<ReplicaTransition>(impl_->replica_machine, state, broker.id(), to);
}

} // namespace regent::testkit
