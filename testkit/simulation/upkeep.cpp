// Plans, drains and rebuilds in a simulated run: what operators ask for, and how it must end.
#include "testkit/simulation/upkeep.hpp"
#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

namespace regent::testkit {
namespace {

using namespace std::chrono_literals;

/// As a tool would find it, so that a plan can be out of date when it arrives.
ClusterState cluster_in_store(Scene& scene) {
  auto members = std::make_shared<Membership>();
  for (const Node node : scene.shape.brokers) {
    if (const auto data = scene.cluster.read(paths::broker(node.id()))) {
      members->brokers.push_back(*znodes::decode_broker(node.id(), {}, *data));
    }
  }
  ClusterState cluster{.members = std::move(members)};
  for (const TopicPartition& id : scene.history.partitions()) {
    const TopicRecord& topic = *scene.history.find(id.topic);
    const PartitionRecord& record = *scene.history.find(id);
    if (!topic.marked) {
      cluster.partitions.push_back(std::make_shared<PartitionState>(
          PartitionState{id, topic.id, record.assignment, record.leadership}));
    }
  }
  return cluster;
}

template <class Request>
void ask(Scene& scene, const Request& request) {
  if (scene.world.active_controller()) {
    scene.cluster.call(request);
  }
}

Error submit_plan(Scene& scene, const PlanGoal& goal) {
  const auto plan = make_plan(cluster_in_store(scene), goal, stored_upkeep(scene).draining());
  if (!plan) {
    return plan.error();
  }
  scene.note("submit a plan of {} moves that drains {}", plan->moves.size(), plan->brokers);
  const MoveLimits limits{scene.random.between(1, most_moves_per_broker),
                          scene.random.percent(60) ? regents_rate : 0};
  for (const SubmitPlan& page : submissions(*plan, limits, PlanId(scene.random.bits()))) {
    ask(scene, page);
  }
  return {};
}

bool change_some_factor(Scene& scene) {
  const std::vector<TopicPartition> partitions = scene.history.partitions();
  return !partitions.empty() &&
         !submit_plan(scene, {.replication_factors = {{scene.random.pick(partitions).topic,
                                                       scene.random.between(1, 3)}},
                              .share_racks = true});
}

bool steer_the_plan(Scene& scene) {
  using enum SteerPlan::Order;
  upkeep::Stored stored = stored_upkeep(scene);
  const PlanProgress* plan = stored.running();
  if (plan != nullptr) {
    const auto order = scene.random.pick(std::array{Pause, Resume, Resume, Cancel});
    scene.note("steer the plan with order {}", static_cast<int>(order));
    ask(scene, SteerPlan{.id = plan->id, .order = order});
  }
  return plan != nullptr;
}

bool undo_some_drain(Scene& scene) {
  const BrokerList draining = stored_upkeep(scene).draining();
  if (!draining.empty()) {
    const BrokerId broker = scene.random.pick(draining);
    scene.note("undo the drain of {}", broker);
    ask(scene, UndoDrain{.broker = broker});
  }
  return !draining.empty();
}

bool set_own_rate(Scene& scene) {
  const std::string path = paths::broker_config(scene.random.pick(scene.shape.brokers).id());
  ConfigMap config = *znodes::decode_config(scene.cluster.read(path).value_or(""));
  config[leader_rate_key] = std::to_string(operators_rate);
  scene.note("write {}", path);
  scene.cluster.write(path, znodes::encode_config(config));
  return true;
}

/// Lets time pass and replicas catch up until nothing is complained of.
void await(Scene& scene, std::string_view rule, const std::function<Complaint()>& check,
           std::optional<Node> lost = {}) {
  Complaint complaint = check();
  for (int round = 0; complaint && round < 200; ++round) {
    // One that was asked to stop may have done so only now.
    for (const auto* nodes : {&scene.shape.controllers, &scene.shape.brokers}) {
      for (const Node node : *nodes) {
        scene.cluster.running(node) || node == lost ? void() : scene.cluster.restart(node);
      }
    }
    scene.cluster.advance(1s);
    scene.cluster.replicate();
    complaint = check();
  }
  scene.complain(rule, std::move(complaint));
}

Complaint check_even(Scene& scene) {
  std::map<std::string, std::map<BrokerId, int>> counts;
  for (const PartitionPtr& state : cluster_in_store(scene).partitions) {
    for (const BrokerId id : state->assignment.replicas) {
      ++counts[state->id.topic][id];
      ++counts["all topics"][id];
    }
  }
  for (auto& [topic, on] : counts) {
    for (const Node one : scene.shape.brokers) {
      for (const Node other : scene.shape.brokers) {
        if (on[one.id()] > on[other.id()] + 1) {
          return fmt::format("of {}, broker {} has {} replicas, and broker {} has {}", topic,
                             one.id(), on[one.id()], other.id(), on[other.id()]);
        }
      }
    }
  }
  return {};
}

void balance_to_the_end(Scene& scene) {
  await(scene, "a healthy cluster can be balanced", [&]() -> Complaint {
    if (undo_some_drain(scene)) {
      return "a broker is still draining";
    }
    if (Complaint complaint = check_upkeep_ends(scene)) {
      return complaint;
    }
    const ClusterState cluster = cluster_in_store(scene);
    if (cluster.members->brokers.size() < scene.shape.brokers.size()) {
      return "a broker has yet to come back";
    }
    const auto plan = make_plan(cluster, {.balance = true});
    if (plan && plan->moves.empty()) {
      return {};
    }
    const Error error = submit_plan(scene, {.balance = true});
    return error ? error.message : "each balance leaves more to be done";
  });
  if (!scene.shape.racks && !scene.application.beside_models) {
    scene.complain("a balance ends even", check_even(scene));
  }
}

void lose_for_good(Scene& scene) {
  const Node lost = scene.random.pick(scene.shape.brokers);
  scene.note("lose {} for good", lost.id());
  scene.cluster.running(lost) ? scene.cluster.crash(lost) : void();
  await(
      scene, "what a lost broker held is made anew",
      [&]() -> Complaint {
        for (const PartitionPtr& state : cluster_in_store(scene).partitions) {
          const BrokerList& replicas = state->assignment.replicas;
          const bool can_be = replicas.size() > 1 && replicas.size() < scene.shape.brokers.size();
          if (state->assignment.moving() || (can_be && contains(replicas, lost.id()))) {
            return "the store still has " + to_string(*state);
          }
        }
        return {};
      },
      lost);
}

} // namespace

upkeep::Stored stored_upkeep(const Scene& scene) {
  const auto data = scene.cluster.read(upkeep_record_path);
  return data ? *ModuleCall::decode<upkeep::Stored>(*data) : upkeep::Stored();
}

ConfigMap upkeep_settings(const Shape& shape) {
  return {{"auto.replica.balance.enable", fmt::to_string(shape.auto_balance)},
          {"auto.rebuild.enable", fmt::to_string(shape.auto_rebuild)},
          {"auto.rebuild.delay.ms", fmt::to_string(rebuild_delay.count())},
          {"moves.per.broker", fmt::to_string(most_moves_per_broker)},
          {"moves.throttle.bytes", fmt::to_string(regents_rate)},
          {"shutdown.guard.enable", fmt::to_string(shape.shutdown_guard)}};
}

std::vector<Operation> upkeep_operations(Scene& scene) {
  if (!scene.shape.upkeep) {
    return {};
  }
  const auto drain = [&] {
    return !submit_plan(scene, {.drain = {scene.random.pick(scene.shape.brokers).id()},
                                .share_racks = scene.random.percent(50)});
  };
  constexpr auto always = Operation::Family::Always;
  return {{always, 30, [&] { return !submit_plan(scene, {.balance = true}); }},
          {always, 15, drain},
          {always, 15, [&] { return change_some_factor(scene); }},
          {always, 25, [&] { return steer_the_plan(scene); }},
          {always, 10, [&] { return undo_some_drain(scene); }},
          {always, 4, [&] { return set_own_rate(scene); }}};
}

Complaint check_upkeep_ends(Scene& scene) {
  upkeep::Stored stored = stored_upkeep(scene);
  if (const PlanProgress* plan = stored.running()) {
    if (plan->phase == PlanProgress::Phase::Paused) {
      ask(scene, SteerPlan{.id = plan->id, .order = SteerPlan::Order::Resume});
    }
    return upkeep::name_of(*plan) + " has not ended";
  }
  const ClusterState cluster = cluster_in_store(scene);
  const BrokerList draining = stored.draining();
  for (const PartitionPtr& state : cluster.partitions) {
    if (without(state->assignment.replicas, draining) != state->assignment.replicas &&
        make_plan(cluster, {.drain = draining}, draining)) {
      return fmt::format("{} are draining, but the store has {}", draining, to_string(*state));
    }
  }
  for (const char* parent : {"/config/topics", "/config/brokers"}) {
    for (const std::string& name : scene.cluster.children(parent)) {
      const std::string path = paths::child(parent, name);
      const ConfigMap config = *znodes::decode_config(scene.cluster.read(path).value());
      for (const auto& [key, value] : config) {
        if (key.find("throttled") != std::string::npos && value != std::to_string(operators_rate)) {
          return fmt::format("{} still has {}={}", path, key, value);
        }
      }
    }
  }
  return {};
}

void play_upkeep_finale(Scene& scene) {
  // A partition that no controller can use is in no plan.
  if (scene.shape.odd_znodes) {
    return;
  }
  balance_to_the_end(scene);
  if (scene.shape.auto_rebuild && !scene.application.beside_models) {
    lose_for_good(scene);
  }
}

} // namespace regent::testkit
