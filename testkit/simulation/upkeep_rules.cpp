// The rules for plans, drains and throttles that hold at every commit.
#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"
#include "testkit/simulation/upkeep.hpp"

namespace regent::testkit {
namespace {

class UpkeepRules {
public:
  explicit UpkeepRules(Scene& scene) : scene_(&scene) {}

  void operator()(const store::Multi& multi, const StoreChange& change, bool by_controller) {
    for (const store::Op& op : multi.ops) {
      if (op.writes() && op.path == upkeep_record_path) {
        on_record();
      } else if (op.writes() && op.path.starts_with("/config/brokers/")) {
        on_config(op);
      }
    }
    for (const auto& [id, partition] : change.partitions) {
      const BrokerList added =
          without(partition.after->assignment.replicas, partition.assignment_before.replicas);
      if (by_controller && !added.empty() && is_up_to_plans(partition)) {
        on_move(id, added);
      }
    }
  }

private:
  /// Not a creation, a repair, a refuge, or a move that an operator or the application may have
  /// asked for.
  [[nodiscard]] bool is_up_to_plans(const StoreChange::Partition& change) const {
    const BrokerList& before = change.assignment_before.replicas;
    const auto is_broker = [&](BrokerId id) {
      return std::ranges::count(scene_->shape.brokers, Node(id)) > 0;
    };
    const Application& application = scene_->application;
    return application.modules.empty() && !application.operate && !application.prepare &&
           application.eventually.empty() && !before.empty() &&
           std::ranges::all_of(before, is_broker) && !has_no_data(change.topic->id) &&
           !scene_->moves_asked.contains(change.id);
  }

  void on_record() {
    upkeep::Stored before = std::exchange(stored_, stored_upkeep(*scene_));
    const PlanProgress* plan = stored_.running();
    if (plan == nullptr || (before.plan && before.plan->id == plan->id)) {
      return;
    }
    ++scene_->coverage.plans;
    const bool rebuilds = plan->purpose == PlanPurpose::Rebuild;
    const bool balances = plan->automatic && plan->purpose == PlanPurpose::Balance;
    scene_->coverage.rebuilds += rebuilds ? 1 : 0;
    if ((rebuilds && !scene_->shape.auto_rebuild) || (balances && !scene_->shape.auto_balance)) {
      scene_->complain(unasked, upkeep::name_of(*plan) + " has begun, and is switched off");
    }
    const auto now = scene_->world.time_of_day().time_since_epoch();
    for (const BrokerId id : rebuilds ? plan->brokers : BrokerList()) {
      const auto gone = std::ranges::find(stored_.absences, id, &upkeep::Stored::Absence::broker);
      if (gone == stored_.absences.end() || now - Duration(gone->since_ms) < rebuild_delay ||
          std::ssize(stored_.absences) * 100 > 34 * std::ssize(scene_->shape.brokers)) {
        scene_->complain("neither a restart nor a large loss is rebuilt", upkeep::name_of(*plan));
      }
    }
  }

  void on_config(const store::Op& op) {
    const ConfigMap config = *znodes::decode_config(op.data);
    const auto rate = config.find(leader_rate_key);
    if (rate != config.end() && rate->second == std::to_string(operators_rate)) {
      operators_rates_.insert(op.path);
    } else if (operators_rates_.contains(op.path)) {
      scene_->complain("an operator's throttle stays", op.path + " is now " + op.data);
    }
  }

  void on_move(const TopicPartition& id, const BrokerList& added) {
    const PlanProgress* plan = stored_.running();
    if (plan == nullptr || plan->phase != PlanProgress::Phase::Running) {
      scene_->complain(unasked, fmt::format("{} was given to {}, and no plan runs", id, added));
      return;
    }
    if (without(added, stored_.draining()) != added) {
      scene_->complain("a draining broker gets nothing new", fmt::format("{} got {}", added, id));
    }
    if (std::exchange(plan_, plan->id) != plan->id) {
      moved_.clear();
    }
    moved_[id] = added;
    for (const BrokerId broker : added) {
      const auto copies = std::ranges::count_if(moved_, [&](const auto& entry) {
        return contains(entry.second, broker) && !scene_->moves_asked.contains(entry.first) &&
               !scene_->history.find(entry.first.topic)->first_marked &&
               contains(scene_->history.find(entry.first)->assignment.adding, broker);
      });
      // A controller cannot count the moves of a topic that it may not read.
      if (copies > plan->limits.per_broker && !scene_->shape.acls) {
        scene_->complain("a plan keeps to its limit",
                         fmt::format("broker {} copies {} partitions", broker, copies));
      }
    }
  }

  static constexpr std::string_view unasked = "nothing moves unless it is asked for or switched on";

  Scene* scene_;
  upkeep::Stored stored_;
  std::set<std::string> operators_rates_;
  /// What this plan has added to each partition.
  PlanId plan_;
  std::map<TopicPartition, BrokerList> moved_;
};

} // namespace

std::function<void(const store::Multi&, const StoreChange&, bool)> upkeep_rules(Scene& scene) {
  return UpkeepRules(scene);
}

} // namespace regent::testkit
