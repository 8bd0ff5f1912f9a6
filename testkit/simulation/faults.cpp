// What goes wrong in a simulated run, and how it is put right.
#include "messages/znodes/paths.hpp"
#include "testkit/simulation/scene.hpp"

#include <array>

namespace regent::testkit {

namespace {

using Family = Operation::Family;
using Session = Cluster::Session;

bool has_failed_disk(Scene& scene, Node node) {
  const ModelBroker* broker = scene.world.models().find(node);
  return broker != nullptr && broker->has_failed_disk();
}

bool needs_a_restart(Scene& scene, Node node) {
  return has_failed_disk(scene, node) || scene.prepared.contains(node.id());
}

bool is_impaired(Scene& scene, Node node) {
  return !scene.world.in_touch(node) || scene.world.network().reach(node).lag > Duration{0} ||
         needs_a_restart(scene, node);
}

std::vector<Node> impaired_nodes(Scene& scene) {
  std::vector<Node> nodes = scene.shape.brokers;
  nodes.insert(nodes.end(), scene.shape.controllers.begin(), scene.shape.controllers.end());
  std::erase_if(nodes, [&](Node node) { return !is_impaired(scene, node); });
  return nodes;
}

void bring_back(Scene& scene, Node node) {
  scene.note("bring {} back", node.id());
  if (scene.cluster.running(node) && needs_a_restart(scene, node)) {
    scene.cluster.crash(node);
  }
  scene.prepared.erase(node.id());
  scene.world.set_reach(node, {});
  if (!scene.cluster.running(node)) {
    scene.cluster.restart(node);
  }
}

struct NodeFault {
  const char* name;
  int broker_weight;
  int controller_weight;
  void (*strike)(Scene&, Node);
};

constexpr std::array node_faults{
    NodeFault{"crash", 12, 3, [](Scene& scene, Node node) { scene.cluster.crash(node); }},
    NodeFault{"crash, leaving its session,", 4, 1,
              [](Scene& scene, Node node) { scene.cluster.crash(node, Session::TimesOut); }},
    NodeFault{"bounce", 8, 1, [](Scene& scene, Node node) { scene.cluster.bounce(node); }},
    NodeFault{"stop", 8, 2, [](Scene& scene, Node node) { scene.cluster.stop(node); }},
    NodeFault{"freeze", 5, 2, [](Scene& scene, Node node) { scene.cluster.freeze(node); }},
    NodeFault{"cut off", 5, 2, [](Scene& scene, Node node) { scene.cluster.cut_off(node); }},
    NodeFault{"expire", 5, 2, [](Scene& scene, Node node) { scene.cluster.expire_session(node); }},
    NodeFault{"slow down", 4, 1, [](Scene& scene, Node node) {
                scene.cluster.lag(node, Duration(scene.random.between(1, 400)));
              }}};

bool strike(Scene& scene, const NodeFault& fault, Node node) {
  if (!scene.cluster.running(node)) {
    return false;
  }
  scene.note("{} {}", fault.name, node.id());
  fault.strike(scene, node);
  return true;
}

/// Mostly the active one.
Node some_controller(Scene& scene) {
  const Node any = scene.random.pick(scene.shape.controllers);
  return scene.random.percent(80) ? scene.world.active_controller().value_or(any) : any;
}

bool fail_some_disk(Scene& scene) {
  const Node node = scene.random.pick(scene.shape.brokers);
  const ModelBroker* broker = scene.world.models().find(node);
  if (broker == nullptr || broker->replicas().empty() || !scene.cluster.running(node)) {
    return false;
  }
  std::vector<TopicPartition> lost;
  for (const auto& [id, replica] : broker->replicas()) {
    if (lost.empty() || scene.random.percent(50)) {
      lost.push_back(id);
    }
  }
  scene.note("fail the disk of {} with {}", node.id(), lost);
  scene.cluster.fail_disk(node, lost);
  return true;
}

/// A model does this by itself when it is stopped, and then goes at once.
bool prepare_shutdown(Scene& scene) {
  const Node node = scene.random.pick(scene.shape.brokers);
  const BrokerEpoch epoch = scene.registration_of(node.id());
  if (scene.world.models().find(node) != nullptr || epoch == BrokerEpoch() ||
      !scene.world.active_controller()) {
    return false;
  }
  scene.note("prepare the shutdown of {}", node.id());
  scene.prepared.insert_or_assign(
      node.id(), Scene::Prepared{epoch, scene.cluster.call(ControlledShutdown{node.id(), epoch})});
  return true;
}

/// The deposed one keeps its session, so only the fence stands between it and the store.
bool depose(Scene& scene) {
  if (!scene.world.active_controller()) {
    return false;
  }
  scene.note("remove {}", paths::controller);
  scene.cluster.remove(paths::controller);
  return true;
}

bool deny_some_znode(Scene& scene) {
  using enum store::Permission;
  const std::vector<TopicPartition> partitions = scene.history.partitions();
  if (partitions.empty()) {
    return false;
  }
  const TopicPartition id = scene.random.pick(partitions);
  const std::vector<std::pair<std::string, store::Permission>> targets{
      {paths::partition_state(id), Write},
      {paths::partition_state(id), Read},
      {paths::topic(id.topic), Write},
      {paths::topic(id.topic), Read},
      {paths::topics, Read},
      {paths::deletion_markers, Children}};
  const auto [path, permission] = scene.random.pick(targets);
  if (permission == Write && paths::partition_of_state(path) &&
      scene.shape.protocol.leaders_write_isr()) {
    // The leader's own write would fail, which freezes its ISR unknown to any controller.
    return false;
  }
  scene.note("deny {} {}", permission == Read ? "reading" : "changing", path);
  scene.denied.push_back(path);
  return scene.world.ensemble().deny(path, permission);
}

bool repair_acls(Scene& scene) {
  for (const std::string& path : scene.denied) {
    scene.note("repair the ACL of {}", path);
    scene.world.ensemble().allow_all(path);
  }
  return !std::exchange(scene.denied, {}).empty();
}

bool crash_amid_commits(Scene& scene) {
  const Node node = some_controller(scene);
  const int count = scene.random.between(1, 6);
  scene.note("crash {} after {} more commits", node.id(), count);
  scene.cluster.crash_after(node, Match<Commit>().from(node), count);
  return true;
}

Filter some_messages(Scene& scene) {
  constexpr std::array types{"Commit",          "CommitResult",   "Commit",
                             "CommitResult",    "Notification",   "LeaderAndIsr",
                             "UpdateMetadata",  "StopReplica",    "ControlResponse",
                             "ControlResponse", "AlterPartition", "AlterPartitionResponse"};
  return {.type = scene.random.pick(types)};
}

bool drop_messages(Scene& scene) {
  Filter filter = some_messages(scene);
  // Not always the first, so that a commit of several multis loses one from its middle.
  const int spared = scene.random.between(0, 3);
  const int count = scene.random.between(1, 2);
  scene.note("after {} more, drop {} {}", spared, count, filter.type);
  filter.condition = [seen = 0, spared](const Message&) mutable { return ++seen > spared; };
  scene.cluster.drop(std::move(filter), count);
  return true;
}

bool hold_messages(Scene& scene) {
  Filter filter = some_messages(scene);
  const int count = scene.random.between(1, 3);
  const Duration time(scene.random.between(1, 3000));
  scene.note("hold {} {} for {} ms", count, filter.type, time.count());
  filter.condition = [seen = 0, count](const Message&) mutable { return ++seen <= count; };
  scene.cluster.hold(std::move(filter));
  scene.world.network().after(time, [&scene] {
    scene.note("release");
    scene.world.network().release_all();
  });
  return true;
}

bool cut_two_nodes(Scene& scene) {
  const Node one = scene.random.pick(scene.shape.brokers);
  const Node other =
      scene.random.percent(75) ? scene.random.pick(scene.shape.brokers) : some_controller(scene);
  const Duration time(scene.random.between(1, 15'000));
  scene.note("cut {} from {} for {} ms", one.id(), other.id(), time.count());
  Network& network = scene.world.network();
  network.set_cut(one, other, one != other);
  network.after(time, [&network, one, other] { network.set_cut(one, other, false); });
  return true;
}

bool break_connections(Scene& scene) {
  const Node node = scene.random.pick(scene.shape.brokers);
  scene.note("break the connections of {}", node.id());
  scene.cluster.hang_up(node);
  return true;
}

} // namespace

std::vector<Operation> fault_operations(Scene& scene) {
  std::vector<Operation> operations{
      {Family::DiskFaults, 6, [&] { return fail_some_disk(scene); }},
      {Family::ControllerFaults, 4, [&] { return depose(scene); }},
      {Family::ControllerFaults, 4, [&] { return crash_amid_commits(scene); }},
      {Family::MessageFaults, 25, [&] { return drop_messages(scene); }},
      {Family::MessageFaults, 12, [&] { return hold_messages(scene); }},
      {Family::Always, 110, [&] {
         const std::vector<Node> nodes = impaired_nodes(scene);
         if (!nodes.empty()) {
           bring_back(scene, scene.random.pick(nodes));
         }
         return !nodes.empty();
       }}};
  if (scene.shape.acls) {
    operations.push_back({Family::Always, 12, [&] { return deny_some_znode(scene); }});
    operations.push_back({Family::Always, 12, [&] { return repair_acls(scene); }});
  }
  if (!scene.application.shards.empty()) {
    operations.push_back({Family::MessageFaults, 8, [&] { return cut_two_nodes(scene); }});
    operations.push_back({Family::MessageFaults, 8, [&] { return break_connections(scene); }});
  }
  if (has_own_brokers(scene.application)) {
    operations.push_back({Family::BrokerFaults, 8, [&] { return prepare_shutdown(scene); }});
  }
  for (const NodeFault& fault : node_faults) {
    operations.push_back({Family::BrokerFaults, fault.broker_weight, [&] {
                            return strike(scene, fault, scene.random.pick(scene.shape.brokers));
                          }});
    operations.push_back({Family::ControllerFaults, fault.controller_weight,
                          [&] { return strike(scene, fault, some_controller(scene)); }});
  }
  return operations;
}

void end_faults(Scene& scene) {
  scene.world.network().clear_rules();
  scene.world.network().mend_all();
  repair_acls(scene);
  for (const Node node : impaired_nodes(scene)) {
    bring_back(scene, node);
  }
}

} // namespace regent::testkit
