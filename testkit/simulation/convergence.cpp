// The rules that must come to hold once the faults have stopped and every node is back.
#include "messages/broker_list.hpp"
#include "messages/znodes/paths.hpp"
#include "testkit/simulation/scene.hpp"

#include <array>

namespace regent::testkit {

namespace {

/// As the store has them.
using Partitions = std::map<TopicPartition, PartitionState>;

Partitions stored_partitions(const History& history) {
  Partitions partitions;
  for (const TopicPartition& id : history.partitions()) {
    const PartitionRecord& record = *history.find(id);
    partitions[id] = {id, history.find(id.topic)->id, record.assignment, record.leadership};
  }
  return partitions;
}

Complaint work_ends(Scene& scene, const Partitions& stored) {
  for (const char* parent : {paths::deletion_markers, paths::isr_notices, paths::log_dir_notices}) {
    if (const auto left = scene.cluster.children(parent); !left.empty()) {
      return fmt::format("{} is still there", paths::child(parent, left.front()));
    }
  }
  for (const auto& [id, state] : stored) {
    if (state.assignment.moving()) {
      return fmt::format("the store still has {}", to_string(state));
    }
  }
  for (const char* path : {paths::reassignment_plan, paths::preferred_election}) {
    if (const auto data = scene.cluster.read(path)) {
      return fmt::format("{} is still there: {}", path, *data);
    }
  }
  return {};
}

bool is_odd(const TopicRecord& topic) {
  return !topic.odd.empty() || topic.has_gap;
}

Complaint neighbours_are_served(Scene& scene, const Partitions& stored) {
  for (const auto& [id, state] : stored) {
    const TopicRecord& topic = *scene.history.find(id.topic);
    if (!is_odd(topic) || topic.marked || topic.odd.contains(id.partition)) {
      continue;
    }
    ModelBroker* leader = scene.world.models().find(state.leadership.leader);
    const ModelReplica* replica = leader != nullptr ? leader->find(id) : nullptr;
    if (replica == nullptr || replica->role() != ModelReplica::Role::Leader) {
      return fmt::format("its topic is odd, and no broker leads {}", to_string(state));
    }
  }
  return {};
}

/// Each odd list and each gap is reported, and nothing else is.
std::size_t oddities_in(const History& history) {
  std::size_t count = 0;
  for (const auto& [name, topic] : history.topics()) {
    count += topic.odd.size() + (topic.has_gap ? 1 : 0);
  }
  return count;
}

Complaint all_are_led(Scene& scene, const Partitions& stored) {
  for (const auto& [id, state] : stored) {
    const auto is_broker = [&](BrokerId replica) {
      return std::ranges::count(scene.shape.brokers, Node(replica)) > 0;
    };
    if (state.leadership.leader == no_leader ||
        !std::ranges::all_of(state.assignment.replicas, is_broker)) {
      return fmt::format("all brokers are up, but the store has {}", to_string(state));
    }
  }
  return {};
}

Complaint same_members(Scene& scene, const MembershipPtr& members, Node holder) {
  std::vector<Node> known;
  if (members) {
    std::ranges::transform(members->brokers, std::back_inserter(known), &BrokerInfo::id);
  }
  if (known != scene.shape.brokers || !members->controller ||
      Node(members->controller->id) != scene.world.active_controller()) {
    return fmt::format("node {} does not know all brokers and the controller", holder.id());
  }
  for (const BrokerInfo& broker : members->brokers) {
    const store::Node znode = scene.world.ensemble().read(paths::broker(broker.id));
    if (scene.world.models().find(holder) == nullptr &&
        broker.epoch.value() != znode.stat.created.value()) {
      return fmt::format("node {} knows an earlier life of broker {}", holder.id(), broker.id);
    }
  }
  return {};
}

Complaint same_state(const PartitionState& stored, const PartitionState* known, Node holder) {
  if (known != nullptr && *known == stored) {
    return {};
  }
  return fmt::format("the store has {}, but node {} has {}", to_string(stored), holder.id(),
                     known != nullptr ? to_string(*known) : "nothing");
}

Complaint context_agrees(Scene& scene, const Partitions& stored) {
  const std::optional<Node> controller = scene.world.active_controller();
  if (!controller) {
    return "no controller has the role";
  }
  const auto answer = scene.cluster.call(DescribeCluster{}, controller);
  scene.world.settle();
  if (!answer.ready() || answer.error()) {
    return "no controller answers";
  }
  if (Complaint complaint = same_members(scene, answer->members, *controller)) {
    return complaint;
  }
  if (answer->partitions.size() != stored.size() || !answer->deleting.empty() ||
      !answer->shutting_down.empty() || answer->set_aside.size() != oddities_in(scene.history)) {
    return fmt::format("the store has {} partitions; the context has {}, with {} topics being "
                       "deleted, {} brokers shutting down and {} znodes set aside",
                       stored.size(), answer->partitions.size(), answer->deleting.size(),
                       answer->shutting_down.size(), answer->set_aside.size());
  }
  for (auto known = answer->partitions.begin(); const auto& [id, state] : stored) {
    if (Complaint complaint = same_state(state, (known++)->get(), *controller)) {
      return complaint;
    }
  }
  return {};
}

Complaint metadata_agrees(Scene& scene, const Partitions& stored, const ModelBroker& broker) {
  for (const auto& [id, state] : stored) {
    const auto known = broker.metadata().find(id);
    if (Complaint complaint = same_state(
            state, known == broker.metadata().end() ? nullptr : known->second.get(), broker.id())) {
      return complaint;
    }
  }
  for (const auto& [id, state] : broker.metadata()) {
    if (!stored.contains(id) &&
        !scene.history.interrupted_since(scene.history.find(id.topic)->first_marked, broker.id())) {
      return fmt::format("broker {} still knows of {}", broker.id(), id);
    }
  }
  return same_members(scene, broker.members(), broker.id());
}

Complaint roles_agree(const Partitions& stored, ModelBroker& broker) {
  using ReplicaRole = ModelReplica::Role;
  for (const auto& [id, state] : stored) {
    if (!contains(state.assignment.replicas, broker.id())) {
      continue;
    }
    const ModelReplica* replica = broker.find(id);
    const bool leads = state.leadership.leader == broker.id();
    if (replica == nullptr ||
        replica->role() != (leads ? ReplicaRole::Leader : ReplicaRole::Follower) ||
        replica->leadership().leader_epoch != state.leadership.leader_epoch ||
        (leads && replica->leadership().isr != state.leadership.isr)) {
      return fmt::format("the store has {}, but broker {} does not act on it; it was last told {}",
                         to_string(state), broker.id(),
                         replica != nullptr ? to_string(replica->leadership()) : "nothing");
    }
  }
  for (const auto& [id, replica] : broker.replicas()) {
    const auto state = stored.find(id);
    if (state == stored.end() || !contains(state->second.assignment.replicas, broker.id())) {
      return fmt::format("broker {} still has a log for {}", broker.id(), id);
    }
  }
  return {};
}

Complaint brokers_agree(Scene& scene, const Partitions& stored) {
  for (const Node node : scene.shape.brokers) {
    if (ModelBroker* broker = scene.world.models().find(node)) {
      if (Complaint complaint = roles_agree(stored, *broker)) {
        return complaint;
      }
      if (Complaint complaint = metadata_agrees(scene, stored, *broker)) {
        return complaint;
      }
    }
  }
  return {};
}

Complaint replicas_rejoin(Scene& scene, const Partitions& stored) {
  const auto is_model = [&](BrokerId id) { return scene.world.models().find(id) != nullptr; };
  for (const auto& [id, state] : stored) {
    const BrokerList& replicas = state.assignment.replicas;
    if (std::ranges::all_of(replicas, is_model) && !is_subset(replicas, state.leadership.isr)) {
      return fmt::format("the store still has {}", to_string(state));
    }
  }
  return {};
}

struct ConvergenceRule {
  const char* name;
  Complaint (*check)(Scene&, const Partitions&);
};

/// The one that runs the cluster comes last, so that the others see the store as it was read.
constexpr std::array convergence_rules{
    ConvergenceRule{"a healthy partition is never unserved because of its neighbour",
                    neighbours_are_served},
    ConvergenceRule{"every deletion and move ends", work_ends},
    ConvergenceRule{"every partition that can have a leader has one", all_are_led},
    ConvergenceRule{"every broker agrees with the store", brokers_agree},
    ConvergenceRule{"every replica rejoins the ISR", replicas_rejoin},
    ConvergenceRule{"the context agrees with the store", context_agrees}};

} // namespace

std::optional<Violation> check_convergence(Scene& scene) {
  if (Complaint complaint = scene.shape.upkeep ? check_upkeep_ends(scene) : std::nullopt) {
    return Violation{"every plan and drain ends, and leaves no throttle", *std::move(complaint)};
  }
  const Partitions stored = stored_partitions(scene.history);
  for (const auto& [name, check] : convergence_rules) {
    if (Complaint complaint = check(scene, stored)) {
      return Violation{name, *std::move(complaint)};
    }
  }
  return std::nullopt;
}

Complaint check_statistics(const ClusterState& state) {
  const auto count = [&](auto condition) -> std::int64_t {
    return std::ranges::count_if(state.partitions,
                                 [&](const PartitionPtr& one) { return condition(*one); });
  };
  const auto is_offline = [&](const PartitionState& one) {
    const BrokerId leader = one.leadership.leader;
    return leader == no_leader ||
           (state.members->find(leader) == nullptr &&
            std::ranges::count(state.set_aside, paths::partition_state(one.id), &SetAside::path) >
                0);
  };
  using Gauge = std::tuple<const char*, std::int64_t, std::int64_t>;
  const Statistics& kept = state.statistics;
  std::vector<Gauge> gauges{
      {"refused_transitions", kept.refused_transitions, 0},
      {"topics_to_delete", kept.topics_to_delete, std::ssize(state.deleting)}};
  // A snapshot does not show all partitions of topics that are being deleted.
  if (state.deleting.empty()) {
    std::set<std::string_view> topics;
    for (const PartitionPtr& one : state.partitions) {
      topics.insert(one->id.topic);
    }
    gauges.insert(gauges.end(), {{"topics", kept.topics, std::ssize(topics)},
                                 {"partitions", kept.partitions, std::ssize(state.partitions)},
                                 {"replicas_to_delete", kept.replicas_to_delete, 0},
                                 {"offline_partitions", kept.offline_partitions, count(is_offline)},
                                 {"moving_partitions", kept.moving_partitions,
                                  count([](const auto& one) { return one.assignment.moving(); })},
                                 {"under_replicated_partitions", kept.under_replicated_partitions,
                                  count([](const auto& one) {
                                    return one.leadership.stored() &&
                                           one.leadership.isr.size() <
                                               one.assignment.origin().size();
                                  })},
                                 {"preferred_replica_imbalance", kept.preferred_replica_imbalance,
                                  count([](const auto& one) {
                                    return one.leadership.stored() &&
                                           one.leadership.leader != one.assignment.replicas.front();
                                  })}});
  }
  for (const auto& [name, value, recount] : gauges) {
    if (value != recount) {
      return fmt::format("{} is {}, and should be {}", name, value, recount);
    }
  }
  return {};
}

} // namespace regent::testkit
