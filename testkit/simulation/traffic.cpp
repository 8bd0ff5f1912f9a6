// The ordinary life of a simulated cluster.
#include "testkit/simulation/scene.hpp"

namespace regent::testkit {

namespace {

/// To every broker that takes itself for the leader, rightly or not.
bool produce_somewhere(Scene& scene) {
  const std::vector<TopicPartition> partitions = scene.history.partitions();
  bool produced = false;
  for (const TopicPartition& id : scene.random.sample(partitions, 3)) {
    for (const Node node : scene.shape.brokers) {
      if (scene.world.models().produce(node, id)) {
        scene.note("produce to {} on {}", id, node.id());
        produced = true;
      }
    }
  }
  return produced;
}

bool replicate_somewhat(Scene& scene) {
  ModelFleet& models = scene.world.models();
  std::vector<Node> nodes = scene.random.sample(
      scene.shape.brokers, scene.random.percent(50) ? 2 : scene.shape.brokers.size());
  std::erase_if(nodes, [&](Node node) { return models.find(node) == nullptr; });
  for (const Node node : nodes) {
    if (models.fetch(node)) {
      scene.note("{} fetches", node.id());
    }
  }
  for (const Node node : nodes) {
    if (models.report(node)) {
      scene.note("{} reports", node.id());
    }
  }
  return !nodes.empty();
}

/// Work that was under way goes on first, as it takes no time.
bool pass_time(Scene& scene) {
  const Duration session = scene.world.options().session_timeout;
  const int most = scene.random.percent(12) ? 2 * static_cast<int>(session.count()) : 600;
  const Duration time(scene.random.between(1, most));
  scene.note("{} ms pass", time.count());
  scene.world.advance(time);
  return true;
}

bool ask_around(Scene& scene) {
  const Node controller = scene.random.pick(scene.shape.controllers);
  const ModelBroker* broker = scene.world.models().find(scene.random.pick(scene.shape.brokers));
  if (broker != nullptr && scene.random.percent(30)) {
    scene.cluster.call(AllocateProducerIds{broker->id(), broker->epoch()}, controller);
  } else {
    scene.cluster.call(DescribeCluster{}, controller);
  }
  return true;
}

bool run_application(Scene& scene) {
  scene.note("the application operates");
  scene.application.operate(scene.cluster, scene.random.bits());
  return true;
}

} // namespace

std::vector<Operation> traffic_operations(Scene& scene) {
  constexpr auto always = Operation::Family::Always;
  return {{always, 130, [&] { return produce_somewhere(scene); }},
          {always, 220, [&] { return replicate_somewhat(scene); }},
          {always, 70, [&] { return pass_time(scene); }},
          {always, 30, [&] { return ask_around(scene); }},
          {always, scene.application.operate ? 250 : 0, [&] { return run_application(scene); }}};
}

} // namespace regent::testkit
