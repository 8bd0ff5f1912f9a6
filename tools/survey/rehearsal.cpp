#include "tools/survey/rehearsal.hpp"

#include "actors/controller/rules/partition_rules.hpp"
#include "messages/broker_list.hpp"
#include "messages/config_values.hpp"
#include "messages/format.hpp"

#include <algorithm>

namespace regent::survey {

Rehearsal::Rehearsal(const ClusterView& view) : view_(&view) {
  context_.settings = resolve_settings({}, view.static_configs());
  auto members = std::make_shared<Membership>();
  for (const auto& [id, broker] : view.brokers) {
    members->brokers.push_back(broker.info);
  }
  context_.members = std::move(members);

  for (const auto& [name, topic] : view.topics) {
    // A deletion waits for the topic's moves, and the topic is served meanwhile.
    const bool doomed = topic.marked_for_deletion && context_.settings.delete_topic_enable &&
                        std::ranges::none_of(topic.partitions, [](const PartitionState& state) {
                          return state.assignment.moving();
                        });
    if (!doomed) {
      load(name, topic);
    }
  }
}

void Rehearsal::load(const std::string& name, const TopicView& topic) {
  const Topic& loaded = context_.add_topic(name, {});
  for (PartitionState state : topic.partitions) {
    const PartitionKey key{loaded.key, state.id.partition};
    state.offline_replicas = context_.offline_among(state.assignment.replicas, key);
    context_.put(key, std::make_shared<const PartitionState>(std::move(state)));
  }
  enact(loaded.keys(), rules::introduce);
  enact(loaded.keys(), [](const ControllerContext& context, PartitionChange& change) {
    (change.before->leadership.stored() ? rules::settle : rules::create_state)(context, change);
  });
}

PartitionSet Rehearsal::lose(const BrokerList& brokers) {
  auto survivors = std::make_shared<Membership>(*context_.members);
  std::erase_if(survivors->brokers,
                [&](const BrokerInfo& broker) { return contains(brokers, broker.id); });
  context_.members = std::move(survivors);

  PartitionSet hosted;
  for (const BrokerId broker : brokers) {
    const PartitionKeys keys = context_.hosted_by(broker);
    hosted.insert(keys.begin(), keys.end());
  }
  return enact({hosted.begin(), hosted.end()}, [this](const ControllerContext& context,
                                                      PartitionChange& change) {
    // One that has no leader now would have had its unclean election by now.
    change.unclean_allowed = change.before->leadership.leader != no_leader &&
                             rules::needs_unclean_election(context, change.key, *change.before) &&
                             allows_unclean_election(change.before->id.topic);
    rules::settle(context, change);
  });
}

PartitionSet Rehearsal::enact(const PartitionKeys& keys, const Rule& rule) {
  Decision decision;
  decision.changes.reserve(keys.size());
  for (const PartitionKey key : keys) {
    rule(context_, decision.changes.emplace_back(key, context_.at(key).state));
  }
  partitions_.plan(context_, decision);
  replicas_.plan(context_, decision);

  PartitionSet unclean;
  std::vector<bool> landed;
  for (PartitionChange& change : decision.changes) {
    landed.push_back(change.refusal.empty());
    if (!landed.back()) {
      refusals_.push_back(
          fmt::format("nothing is decided for {}: {}", change.before->id, change.refusal));
      continue;
    }
    PartitionState& after = change.after;
    after.offline_replicas = context_.offline_among(after.assignment.replicas, change.key);
    if (after.leadership != change.before->leadership) {
      after.leadership.partition_epoch = after.leadership.partition_epoch.next();
    }
    if (change.elected_unclean) {
      unclean.insert(change.key);
    }
    context_.put(change.key, std::make_shared<const PartitionState>(std::move(after)));
  }
  partitions_.confirm(landed);
  replicas_.confirm(landed);
  return unclean;
}

bool Rehearsal::allows_unclean_election(const std::string& topic) const {
  for (const ConfigMap* layer : {&view_->topics.at(topic).config, &view_->default_config}) {
    if (const auto found = layer->find("unclean.leader.election.enable"); found != layer->end()) {
      return config::parse_bool(found->second).value_or(false);
    }
  }
  return context_.settings.unclean_leader_election_enable;
}

} // namespace regent::survey
