#include "actors/modules/what_if/rehearsal.hpp"

#include "actors/controller/rules/partition_rules.hpp"
#include "actors/modules/what_if/reading_host.hpp"
#include "actors/state_machines/partition_state_machine.hpp"
#include "actors/state_machines/replica_state_machine.hpp"
#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent::survey {
namespace {

template <class Machine>
class InlineMachine final : public StateMachine {
  Pending<Decision> plan(std::shared_ptr<const ControllerContext> context,
                         Decision decision) override {
    machine_.plan(*context, decision);
    return ReadingHost::at_once(std::move(decision));
  }
  void confirm(std::vector<bool> landed) override { machine_.confirm(landed); }
  void forget(PartitionKeys keys) override { machine_.forget(keys); }

  Machine machine_;
};

class NoWatcher final : public NodeWatcher {
  void watch(std::vector<SeenZnode> /*nodes*/) override {}
};

class RehearsalHost final : public ReadingHost {
  using ReadingHost::ReadingHost;

  Pending<store::MultiResult> write(store::Multi /*multi*/) override {
    return at_once(store::MultiResult());
  }
  std::unique_ptr<StateMachine> start_partition_state_machine(TermId /*term*/) override {
    return std::make_unique<InlineMachine<PartitionStateMachine>>();
  }
  std::unique_ptr<StateMachine> start_replica_state_machine(TermId /*term*/) override {
    return std::make_unique<InlineMachine<ReplicaStateMachine>>();
  }
  std::unique_ptr<Channels> start_channels(TermId /*term*/) override { return nullptr; }
};

/// A decision whose commits all land reads nothing but the configs that allow an unclean election.
store::ReadResults read_configs(const ClusterView& view, const store::ReadBatch& batch) {
  store::ReadResults results;
  for (const store::Read& read : batch.reads) {
    const ConfigMap& config =
        read.path == paths::default_broker_config
            ? view.default_config
            : view.topics.at(read.path.substr(read.path.rfind('/') + 1)).config;
    results.nodes.push_back({.status = store::Status::Ok, .data = znodes::encode_config(config)});
  }
  return results;
}

} // namespace

Rehearsal::Rehearsal(const ClusterView& view)
    : sources_{std::bind_front(read_configs, std::cref(view))},
      host_(std::make_unique<RehearsalHost>(sources_)),
      setup_{.log = std::make_shared<spdlog::logger>("rehearsal"),
             .now = [] { return znodes::Timestamp(); }} {
  ControllerContext& context = term_.context;
  term_.modifications = std::make_unique<NoWatcher>();
  term_.on.partitions_committed.add(
      [this](Term&, const Decision& decision, const std::vector<bool>& landed) {
        for (std::size_t index = 0; index < landed.size(); ++index) {
          if (const PartitionChange& change = decision.changes[index]; !change.refusal.empty()) {
            refusals_.push_back(
                fmt::format("nothing is decided for {}: {}", change.before->id, change.refusal));
          }
        }
      });
  context.settings = resolve_settings({}, view.static_configs());
  if (view.inside) {
    context.settings = view.inside->settings;
    context.leader_policy = view.inside->leader_policy;
    context.shutting_down = view.inside->shutting_down;
    context.closed = view.inside->closed;
  }
  auto members = std::make_shared<Membership>();
  for (const auto& [id, broker] : view.brokers) {
    members->brokers.push_back(broker.info);
  }
  context.members = std::move(members);

  for (const auto& [name, topic] : view.topics) {
    // A deletion waits for the topic's moves, and the topic is served meanwhile.
    if (!topic.marked_for_deletion || !context.settings.delete_topic_enable ||
        std::ranges::any_of(topic.partitions, &Assignment::moving, &PartitionState::assignment)) {
      load(name, topic);
    }
  }
}

void Rehearsal::load(const std::string& name, const TopicView& topic) {
  const Topic& loaded = term_.context.add_topic(name, {});
  for (PartitionState state : topic.partitions) {
    const PartitionKey key{loaded.key, state.id.partition};
    state.offline_replicas = context().offline_among(state.assignment.replicas, key);
    term_.context.put(key, std::make_shared<const PartitionState>(std::move(state)));
  }
  ReadingHost::result_of(transition(term_, loaded.keys(), rules::introduce, Tell::No));
  const Rule catch_up = [](const ControllerContext& now, PartitionChange& change) {
    // One that has no leader now would have had its unclean election by now.
    change.unclean_allowed = false;
    (change.before->leadership.stored() ? rules::settle : rules::create_state)(now, change);
  };
  std::ignore = ReadingHost::result_of(enact(term_, loaded.keys(), catch_up, {}));
}

PartitionSet Rehearsal::lose(const BrokerList& brokers) {
  PartitionSet unclean;
  const Rule settle = [&unclean](const ControllerContext& now, PartitionChange& change) {
    change.unclean_allowed =
        change.unclean_allowed && change.before->leadership.leader != no_leader;
    if (change.unclean_allowed) {
      unclean.insert(change.key);
    }
    rules::settle(now, change);
  };
  term_.context.remove_brokers(brokers);
  std::ignore = ReadingHost::result_of(enact(term_, context().hosted_by_any(brokers), settle, {}));
  return unclean;
}

} // namespace regent::survey
