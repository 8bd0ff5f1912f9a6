#include "tools/survey/fitness.hpp"

#include "actors/controller/controller_znodes.hpp"
#include "actors/controller/reads.hpp"
#include "actors/controller/rules/obstacles.hpp"
#include "messages/config_values.hpp"
#include "messages/format.hpp"
#include "messages/setting_keys.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent::survey {
namespace {

void object(Fitness& fitness, const std::vector<Error>& findings) {
  for (const Error& finding : findings) {
    if (finding) {
      fitness.obstacles.push_back(finding.message);
    }
  }
}

void judge_controller_znodes(Fitness& fitness, const ControllerZnodes& role,
                             const ControllerSetup& self) {
  object(fitness, {check_controller_znodes(role)});
  if (const auto epoch = next_epoch(role); !epoch) {
    fitness.obstacles.push_back("/controller_epoch cannot be raised: " + epoch.error().message);
  }
  if (absent(role.controller)) {
    return;
  }
  const auto holder = decode(role.controller, znodes::decode_controller);
  if (!holder) {
    fitness.obstacles.push_back(
        "/controller is not understood, so its holder is never displaced: " +
        holder.error().message);
    return;
  }
  fitness.controller = *holder;
  if (holder->kind == znodes::Controller::Kind::Regent) {
    fitness.notes.push_back(
        fmt::format("Regent {} has the role, so this one would stand by", holder->id));
  } else if (holder->kind == znodes::Controller::Kind::Broker && !self.take_over) {
    fitness.notes.push_back(fmt::format(
        "without --take-over, Regent would wait until broker {} gives the role up", holder->id));
  }
}

/// Such an id is free now, so `run` takes it.
void note_generated_ids(Fitness& fitness, const std::vector<ConfigMap>& configs, BrokerId id) {
  for (const ConfigMap& told : configs) {
    const auto highest = config::parse_integer(config::value_of(told, "reserved.broker.max.id"));
    const auto generated =
        config::parse_bool(config::value_of(told, "broker.id.generation.enable"));
    if (highest && id.value() > *highest && generated.value_or(true)) {
      fitness.notes.push_back(fmt::format("id {} is above the brokers' reserved.broker.max.id, {}, "
                                          "so a new broker may be given it",
                                          id, *highest));
      return;
    }
  }
}

std::vector<Difference::Group> group_by_value(const ClusterView& view, std::string_view key) {
  std::vector<Difference::Group> groups;
  for (const auto& [id, broker] : view.brokers) {
    if (!broker.static_config) {
      continue;
    }
    const std::string_view value = config::value_of(*broker.static_config, key);
    auto group = std::ranges::find_if(groups, [&](const Difference::Group& other) {
      return same_setting(key, other.value, value);
    });
    if (group == groups.end()) {
      group = groups.insert(group, Difference::Group{std::string(value)});
    }
    group->brokers.push_back(id);
  }
  return groups;
}

void compare_settings(Fitness& fitness, const ClusterView& view, const ControllerSetup& self) {
  const auto configs = view.static_configs();
  for (const std::string_view key : cluster_keys()) {
    Difference difference{.key = std::string(key),
                          .value = std::string(config::trim(
                              value_in_force(key, self.settings, configs).value_or(""))),
                          .given = self.settings.contains(key),
                          .groups = group_by_value(view, key)};
    const auto& groups = difference.groups;
    if (groups.size() > 1 || (difference.given && !groups.empty() &&
                              !same_setting(key, difference.value, groups.front().value))) {
      fitness.differences.push_back(std::move(difference));
    }
  }
  note_generated_ids(fitness, configs, self.id);

  const auto ours = resolve_settings(self.settings, configs).protocol;
  const auto theirs = resolve_settings({}, configs).protocol;
  if (theirs && ours > theirs) {
    fitness.notes.push_back(
        fmt::format("inter.broker.protocol.version is given as {}, above the brokers' {}, so they "
                    "may not understand Regent; leave it out, or give theirs",
                    to_string(*ours), to_string(*theirs)));
  }
}

void note_odd_topics(Fitness& fitness, const ClusterView& view) {
  for (const auto& [name, topic] : view.topics) {
    if (topic.marked_for_deletion) {
      continue;
    }
    fitness.notes.insert(fitness.notes.end(), topic.oddities.begin(), topic.oddities.end());
    for (const PartitionState& state : topic.partitions) {
      const BrokerList& replicas = state.assignment.replicas;
      if (!state.leadership.stored() &&
          std::ranges::none_of(replicas, [&](BrokerId id) { return view.brokers.contains(id); })) {
        fitness.notes.push_back(
            fmt::format("{} has never had a leader, and none of its replicas {} is registered; "
                        "start one, reassign the partition, or delete its topic",
                        state.id, replicas));
      }
    }
  }
}

} // namespace

Fitness judge_fitness(const Result<ClusterView>& view, const ControllerSetup& self) {
  Fitness fitness;
  if (!view) {
    const bool certain = view.error().code == ErrorCode::InvalidConfig;
    (certain ? fitness.obstacles : fitness.doubts).push_back(view.error().message);
    return fitness;
  }
  judge_controller_znodes(fitness, view->role, self);
  object(fitness, {view->id_obstacle});
  for (const auto& [id, broker] : view->brokers) {
    fitness.brokers.push_back(id);
    object(fitness, registration_obstacles(self, broker.info));
    if (broker.static_config) {
      object(fitness, broker_obstacles(self, broker.info, *broker.static_config));
    }
  }
  compare_settings(fitness, *view, self);

  fitness.doubts = view->silences();
  if (view->brokers.empty()) {
    fitness.doubts.emplace_back("no broker is registered, so none can show what it needs");
  }
  if (view->brokers_changed) {
    fitness.doubts.emplace_back("a broker came or went while the cluster was being read");
  }
  for (const auto& [path, cause] : view->unreadable) {
    (path.starts_with(paths::brokers) ? fitness.doubts : fitness.notes)
        .push_back(fmt::format("{} cannot be used until it is mended: {}", path, cause));
  }
  note_odd_topics(fitness, *view);
  fitness.topics = view->topics.size();
  for (const auto& [name, topic] : view->topics) {
    fitness.partitions += topic.partitions.size();
  }
  return fitness;
}

} // namespace regent::survey
