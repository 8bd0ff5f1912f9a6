#include "actors/modules/what_if/forecast.hpp"

#include "actors/controller/reads.hpp"
#include "actors/controller/rules/partition_rules.hpp"
#include "actors/modules/what_if/rehearsal.hpp"
#include "messages/broker_list.hpp"
#include "messages/config_values.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace regent::survey {
namespace {

constexpr std::string_view min_isr_key = "min.insync.replicas";

bool holds_replica(const ClusterView& view, BrokerId id) {
  return std::ranges::any_of(view.topics, [id](const auto& topic) {
    return std::ranges::any_of(topic.second.partitions, [id](const PartitionState& state) {
      return contains(state.assignment.replicas, id);
    });
  });
}

class Forecaster {
public:
  explicit Forecaster(const ClusterView& view) : view_(view) {}

  Result<Forecast> run(const Loss& loss) {
    doubt_view();
    std::set<BrokerId> lost = loss.brokers;
    Error unknown = check_brokers(loss.brokers);
    if (loss.rack && !unknown) {
      unknown = add_rack(*loss.rack, lost);
    }
    if (unknown) {
      if (std::ranges::none_of(view_.unreadable, [](const auto& entry) {
            return entry.first.starts_with(paths::brokers);
          })) {
        return unknown;
      }
      // It may be in the registration that cannot be read.
      forecast_.doubts.insert(unknown.message);
    }
    forecast_.lost.assign(lost.begin(), lost.end());
    consider_controller();
    if (!view_.modules.empty()) {
      forecast_.notes.push_back(
          fmt::format("this program cannot run the modules of this cluster ({}): a leader policy "
                      "among them may choose other leaders than those shown",
                      fmt::join(view_.modules, ", ")));
    }
    rehearse();
    accept(loss.accepted);
    return std::move(forecast_);
  }

private:
  void doubt_view() {
    for (std::string& silence : view_.silences()) {
      forecast_.doubts.insert(std::move(silence));
    }
    for (const auto& [path, cause] : view_.unreadable) {
      forecast_.doubts.insert(fmt::format("{} is not understood: {}", path, cause));
    }
    if (view_.brokers_changed) {
      forecast_.doubts.emplace("a broker came or went while the cluster was being read");
    }
  }

  Error check_brokers(const std::set<BrokerId>& ids) {
    for (const BrokerId id : ids) {
      if (view_.brokers.contains(id)) {
        continue;
      }
      if (!holds_replica(view_, id)) {
        BrokerList registered;
        for (const auto& [other, broker] : view_.brokers) {
          registered.push_back(other);
        }
        return failure(ErrorCode::InvalidRequest,
                       "there is no broker {}: it holds no replica, and those registered are {}",
                       id, registered);
      }
      forecast_.notes.push_back(fmt::format("broker {} is down already", id));
    }
    return {};
  }

  Error add_rack(const std::string& rack, std::set<BrokerId>& lost) {
    std::set<std::string> racks;
    for (const auto& [id, broker] : view_.brokers) {
      if (!broker.info.rack) {
        forecast_.doubts.insert(
            fmt::format("broker {} names no rack, so it may be in this one", id));
        continue;
      }
      racks.insert(*broker.info.rack);
      if (*broker.info.rack == rack) {
        lost.insert(id);
      }
    }
    if (!racks.contains(rack)) {
      return failure(ErrorCode::InvalidRequest,
                     R"(no registered broker is in rack "{}"; their racks are [{}])", rack,
                     fmt::join(racks, ", "));
    }
    return {};
  }

  /// Leaders change their ISRs through the controller.
  void consider_controller() {
    const store::Node& node = view_.role.controller;
    const auto holder = decode(node, znodes::decode_controller);
    if (absent(node)) {
      forecast_.doubts.emplace("the cluster has no controller, so its ISRs may be out of date");
    } else if (!holder) {
      forecast_.doubts.insert("/controller is not understood: " + holder.error().message);
    } else if (holder->kind == znodes::Controller::Kind::KRaft) {
      forecast_.doubts.emplace("a KRaft controller has the role, so ZooKeeper may be out of date");
    } else if (contains(forecast_.lost, holder->id)) {
      forecast_.notes.push_back(fmt::format(
          "broker {} is the controller, so another would have to be elected", holder->id));
    }
  }

  void rehearse() {
    Rehearsal rehearsal(view_);
    const ControllerContext& context = rehearsal.context();
    struct Case {
      PartitionKey key;
      const PartitionState* stored;
      PartitionPtr settled;
    };
    std::vector<Case> cases;
    for (const auto& [name, topic] : context.topics()) {
      for (const PartitionState& stored : view_.topics.at(name).partitions) {
        const PartitionKey key{topic.key, stored.id.partition};
        cases.push_back({key, &stored, context.at(key).state});
      }
    }
    const PartitionSet unclean = rehearsal.lose(forecast_.lost);
    forecast_.doubts.insert(rehearsal.refusals().begin(), rehearsal.refusals().end());

    for (const auto& [key, stored, settled] : cases) {
      const PartitionState& after = *context.at(key).state;
      const Leadership& was = settled->leadership;
      const Leadership& now = after.leadership;
      doubt_missing_state(*stored);
      if (now.leader != was.leader && now.leader != no_leader) {
        forecast_.moves.push_back({after.id, was.leader, now.leader});
      }
      std::optional<Trouble> caused;
      if (unclean.contains(key)) {
        caused = Trouble{Trouble::Kind::UncleanElection, after};
      } else if (now.leader == no_leader && was.leader != no_leader) {
        const bool rescuable = rules::needs_unclean_election(context, key, after);
        caused = Trouble{rescuable ? Trouble::Kind::NeedsUncleanElection : Trouble::Kind::Offline,
                         after};
      } else if (now.leader != was.leader || now.isr != was.isr) {
        caused = shortfall(after);
      }
      if (caused) {
        forecast_.caused.push_back(*std::move(caused));
      } else {
        note_existing(*stored, *settled);
      }
    }
  }

  void accept(const std::set<std::string>& topics) {
    for (Trouble& trouble : std::exchange(forecast_.caused, {})) {
      auto& list = topics.contains(trouble.state.id.topic) ? forecast_.accepted : forecast_.caused;
      list.push_back(std::move(trouble));
    }
    // A misspelt name errs on the safe side, and a topic may go in the middle of a rolling restart.
    for (const std::string& name : topics) {
      if (!view_.topics.contains(name)) {
        forecast_.notes.push_back(fmt::format("there is no topic {} to accept", name));
      }
    }
  }

  /// The rehearsal takes it for a new partition, with every live replica in sync. But its state may
  /// have been removed.
  void doubt_missing_state(const PartitionState& stored) {
    const auto is_lost = [this](BrokerId id) {
      return contains(forecast_.lost, id) && view_.brokers.contains(id);
    };
    if (!stored.leadership.stored() && std::ranges::any_of(stored.assignment.replicas, is_lost)) {
      forecast_.doubts.insert(
          fmt::format("topic {} has a partition without a state znode, so its ISR is not known",
                      stored.id.topic));
    }
  }

  /// What is stored has the last word on a leader: the rules do not know of failed disks here.
  void note_existing(const PartitionState& stored, const PartitionState& settled) {
    if (!view_.brokers.contains(stored.leadership.leader)) {
      forecast_.existing.push_back({Trouble::Kind::Offline, stored});
    } else if (auto trouble = shortfall(settled)) {
      forecast_.existing.push_back(*std::move(trouble));
    }
  }

  /// It is the leader that enforces the setting, so its value counts.
  std::optional<Trouble> shortfall(const PartitionState& state) {
    const auto leader = view_.brokers.find(state.leadership.leader);
    if (leader == view_.brokers.end() || hides_min_isr(state)) {
      return std::nullopt;
    }
    const BrokerView& broker = leader->second;
    const std::array<std::pair<const ConfigMap*, std::string_view>, 4> layers{{
        {&view_.topics.at(state.id.topic).config, "topic"},
        {&broker.dynamic_config, "leader's dynamic config"},
        {&view_.default_config, "cluster default"},
        {broker.static_config ? &*broker.static_config : nullptr, "leader's static config"},
    }};
    for (const auto& [layer, source] : layers) {
      if (layer == nullptr || !layer->contains(min_isr_key)) {
        continue;
      }
      const std::string_view value = config::value_of(*layer, min_isr_key);
      const auto least = config::parse_integer(value);
      if (!least || *least < 1) {
        forecast_.doubts.insert(fmt::format(R"({} is "{}" for topic {}, from: {})", min_isr_key,
                                            value, state.id.topic, source));
      } else if (std::ssize(state.leadership.isr) < *least) {
        return Trouble{Trouble::Kind::BelowMinIsr, state, *least, std::string(source)};
      }
      return std::nullopt;
    }
    if (broker.static_config && broker_kind(broker.info) == BrokerKind::Kafka) {
      forecast_.doubts.insert(
          fmt::format("broker {} has not told its {}", broker.info.id, min_isr_key));
    }
    return std::nullopt;
  }

  /// Whether a config that cannot be read comes before the first that has the setting.
  [[nodiscard]] bool hides_min_isr(const PartitionState& state) const {
    const auto& unreadable = view_.unreadable;
    if (unreadable.empty() || view_.topics.at(state.id.topic).config.contains(min_isr_key)) {
      return false;
    }
    const BrokerId leader = state.leadership.leader;
    return unreadable.contains(paths::topic_config(state.id.topic)) ||
           unreadable.contains(paths::broker_config(leader)) ||
           (unreadable.contains(paths::default_broker_config) &&
            !view_.brokers.at(leader).dynamic_config.contains(min_isr_key));
  }

  const ClusterView& view_;
  Forecast forecast_;
};

} // namespace

Result<std::set<BrokerId>> parse_broker_ids(std::string_view text) {
  std::set<BrokerId> ids;
  for (const std::string_view item : config::parse_list(text)) {
    const auto id = paths::number(item);
    if (!id) {
      return failure(ErrorCode::InvalidRequest, R"("{}" is not a broker id)", item);
    }
    ids.emplace(*id);
  }
  if (ids.empty()) {
    return Error{ErrorCode::InvalidRequest, "no broker is named"};
  }
  return ids;
}

Result<Forecast> forecast_loss(const ClusterView& view, const Loss& loss) {
  return Forecaster(view).run(loss);
}

} // namespace regent::survey
