#include "testkit/simulation/safety.hpp"

#include "messages/broker_list.hpp"
#include "messages/znodes/paths.hpp"

namespace regent::testkit {

namespace {

using PartitionChange = StoreChange::Partition;

std::string transition(const PartitionChange& change) {
  return fmt::format("{} went from {} on {} to {} on {}", change.id,
                     to_string(change.leadership_before), change.assignment_before.replicas,
                     to_string(change.after->leadership), change.after->assignment.replicas);
}

Complaint unless(bool holds, const PartitionChange& change) {
  return holds ? Complaint{} : transition(change);
}

bool rewritten(const PartitionChange& change) {
  return change.leadership_before.stored() && change.after->leadership.stored();
}

bool elects_uncleanly(const PartitionChange& change) {
  const BrokerId leader = change.after->leadership.leader;
  return rewritten(change) && leader != no_leader &&
         !contains(change.leadership_before.isr, leader);
}

class Fencing final : public SafetyRule {
public:
  explicit Fencing(Scene& scene)
      : SafetyRule(scene, "only the holder of the current epoch writes") {}

  Complaint on_commit(const StoreChange& change) override {
    if (change.began_term) {
      holder_ = change.session;
    }
    const auto owner = scene().world.session_owners.find(change.session);
    if (change.session == holder_ || owner == scene().world.session_owners.end() ||
        scene().world.machine(owner->second).kind != Machine::Kind::Controller) {
      return {};
    }
    for (const store::Op& op : change.multi->ops) {
      if (op.writes() && !prepares_the_store(op)) {
        return fmt::format("controller {} wrote {}, but epoch {} is another's", owner->second.id(),
                           op.path, scene().history.controller_epoch());
      }
    }
    return {};
  }

private:
  /// What any candidate does before it stands.
  static bool prepares_the_store(const store::Op& op) {
    return op.kind == store::Op::Kind::Create &&
           (op.path == paths::controller_epoch || op.path.starts_with(paths::regent_root) ||
            std::ranges::count(paths::persistent(), op.path) > 0);
  }

  store::SessionId holder_;
};

class WellFormed final : public SafetyRule {
public:
  explicit WellFormed(Scene& scene) : SafetyRule(scene, "every znode written can be read") {}

  Complaint on_commit(const StoreChange& change) override {
    return change.malformed.empty() ? Complaint{} : change.malformed.front();
  }
};

class OneLeader final : public SafetyRule {
public:
  explicit OneLeader(Scene& scene) : SafetyRule(scene, "one leader per leader epoch") {}

  Complaint on_change(const PartitionChange& change) override {
    const Leadership& before = change.leadership_before;
    const Leadership& after = change.after->leadership;
    return unless(!rewritten(change) || after.leader == before.leader ||
                      after.leader_epoch != before.leader_epoch,
                  change);
  }
};

class RisingEpochs final : public SafetyRule {
public:
  explicit RisingEpochs(Scene& scene) : SafetyRule(scene, "epochs never fall") {}

  Complaint on_commit(const StoreChange& change) override {
    const ControllerEpoch epoch = scene().history.controller_epoch();
    if (epoch < (change.began_term ? change.epoch_before.next() : change.epoch_before)) {
      return fmt::format("the controller epoch went from {} to {}", change.epoch_before, epoch);
    }
    return {};
  }

  Complaint on_change(const PartitionChange& change) override {
    const Leadership& before = change.leadership_before;
    const Leadership& after = change.after->leadership;
    if (!after.stored()) {
      return unless(!before.stored() || change.topic->marked || !change.topic->exists, change);
    }
    return unless(after.leader_epoch >= before.leader_epoch &&
                      after.partition_epoch >= before.partition_epoch &&
                      after.controller_epoch >= before.controller_epoch,
                  change);
  }
};

class Containment final : public SafetyRule {
public:
  explicit Containment(Scene& scene)
      : SafetyRule(scene, "the leader is in the ISR, and the ISR within the replicas") {}

  Complaint on_change(const PartitionChange& change) override {
    const Leadership& state = change.after->leadership;
    return unless(!state.stored() ||
                      ((state.leader == no_leader || contains(state.isr, state.leader)) &&
                       !has_repeats(state.isr) &&
                       is_subset(state.isr, change.after->assignment.replicas)),
                  change);
  }
};

class LastInSync final : public SafetyRule {
public:
  explicit LastInSync(Scene& scene) : SafetyRule(scene, "the ISR keeps its last member") {}

  Complaint on_change(const PartitionChange& change) override {
    const Leadership& state = change.after->leadership;
    return unless(!state.stored() || !state.isr.empty(), change);
  }
};

class CleanElections final : public SafetyRule {
public:
  explicit CleanElections(Scene& scene)
      : SafetyRule(scene, "no election is unclean unless that is allowed") {}

  Complaint on_change(const PartitionChange& change) override {
    if (!elects_uncleanly(change)) {
      return {};
    }
    ++scene().coverage.unclean_elections;
    return unless(scene().unclean_requests.contains(change.id) ||
                      scene()
                          .history.unclean_election(*change.topic)
                          .value_or(scene().shape.unclean_by_default),
                  change);
  }
};

class StoredFirst final : public SafetyRule {
public:
  explicit StoredFirst(Scene& scene)
      : SafetyRule(scene, "nothing reaches a broker before it is stored") {}

  Complaint on_sent(const Message& message) override {
    if (const auto* roles = std::get_if<LeaderAndIsr>(&message.body)) {
      return check(message, roles->partitions, &LeaderAndIsr::Entry::partition);
    }
    if (const auto* stop = std::get_if<StopReplica>(&message.body)) {
      return check(message, stop->partitions, &StopReplica::Entry::partition);
    }
    if (const auto* update = std::get_if<UpdateMetadata>(&message.body)) {
      return check(message, update->partitions->changed, std::identity{});
    }
    return {};
  }

private:
  Complaint check(const Message& message, const auto& entries, auto state_of) const {
    for (const auto& entry : entries) {
      const PartitionState& state = *std::invoke(state_of, entry);
      const PartitionRecord* record = scene().history.find(state.id);
      if (record == nullptr || !was_stored(record->assignments, state.assignment) ||
          (state.leadership.stored() && !was_stored(record->leaderships, state.leadership))) {
        return fmt::format("a {} to {} has {}, which the store has never had",
                           type_name(message.body), message.to.id(), to_string(state));
      }
    }
    return {};
  }

  template <class T>
  static bool was_stored(const std::vector<T>& versions, const T& value) {
    return std::find(versions.rbegin(), versions.rend(), value) != versions.rend();
  }
};

/// Any member of the stored ISR can be made leader, so each must hold every acknowledged record.
class Durability final : public SafetyRule {
public:
  explicit Durability(Scene& scene) : SafetyRule(scene, "no acknowledged record is lost") {}

  Complaint on_change(const PartitionChange& change) override {
    if (!change.after->leadership.stored()) {
      ledgers_.erase(change.id);
    } else if (elects_uncleanly(change)) {
      ledgers_[change.id] = {change.after->leadership.leader_epoch};
    }
    return check(change.id);
  }

  Complaint on_acknowledged(const TopicPartition& id, const ModelReplica& leader,
                            ModelReplica::Acknowledged record) override {
    ++scene().coverage.records_acknowledged;
    const PartitionRecord* stored = scene().history.find(id);
    if (stored == nullptr || !stored->leadership.stored() ||
        leader.leadership().leader_epoch < ledgers_[id].since) {
      return {};
    }
    ledgers_[id].records.push_back(record);
    return check(id);
  }

  Complaint on_arrived(const Message& message) override {
    if (const auto* stop = std::get_if<StopReplica>(&message.body)) {
      for (const auto& entry : stop->partitions) {
        if (Complaint complaint = check(entry.partition->id)) {
          return complaint;
        }
      }
    }
    return {};
  }

private:
  struct Ledger {
    /// Of the last unclean election, which gives up whatever earlier leaders acknowledge.
    LeaderEpoch since;
    std::vector<ModelReplica::Acknowledged> records;
  };

  [[nodiscard]] Complaint check(const TopicPartition& id) const {
    const auto ledger = ledgers_.find(id);
    if (ledger == ledgers_.end() || scene().history.find(id.topic)->marked) {
      return {};
    }
    for (const BrokerId member : scene().history.find(id)->leadership.isr) {
      ModelBroker* broker = scene().world.models().find(member);
      if (broker == nullptr) {
        continue;
      }
      const ModelReplica* replica = broker->find(id);
      for (const auto& [offset, record] : ledger->second.records) {
        if (replica == nullptr || offset >= replica->log().end() ||
            replica->log().records[offset] != record) {
          return fmt::format("broker {} is in the ISR of {}, but lacks the record at offset {} "
                             "from leader epoch {}",
                             member, id, offset, record.epoch);
        }
      }
    }
    return {};
  }

  std::map<TopicPartition, Ledger> ledgers_;
};

class WholeDeletion final : public SafetyRule {
public:
  explicit WholeDeletion(Scene& scene)
      : SafetyRule(scene, "a topic leaves the store only after its logs have gone") {}

  Complaint on_change(const PartitionChange& change) override {
    if (!change.after->assignment.replicas.empty()) {
      return {};
    }
    for (const BrokerId id : change.assignment_before.replicas) {
      ModelBroker* broker = scene().world.models().find(id);
      if (broker != nullptr && broker->find(change.id) != nullptr) {
        return fmt::format("{} is gone, but broker {} still has its log", change.id, id);
      }
    }
    return {};
  }
};

class DistinctProducerIds final : public SafetyRule {
public:
  explicit DistinctProducerIds(Scene& scene) : SafetyRule(scene, "no producer id is given twice") {}

  Complaint on_sent(const Message& message) override {
    const auto* block = std::get_if<AllocateProducerIds::Response>(&message.body);
    if (block == nullptr) {
      return {};
    }
    for (const auto& earlier : blocks_) {
      if (block->first < earlier.first + earlier.count &&
          earlier.first < block->first + block->count) {
        return fmt::format("the blocks from {} and from {} overlap", earlier.first, block->first);
      }
    }
    blocks_.push_back(*block);
    return {};
  }

private:
  std::vector<AllocateProducerIds::Response> blocks_;
};

class TrueStatistics final : public SafetyRule {
public:
  explicit TrueStatistics(Scene& scene)
      : SafetyRule(scene, "no transition is refused, and the gauges equal a recount") {}

  Complaint on_sent(const Message& message) override {
    const auto* state = std::get_if<ClusterState>(&message.body);
    return state != nullptr ? check_statistics(*state) : Complaint{};
  }
};

template <class... Rules>
std::vector<std::unique_ptr<SafetyRule>> make_rules(Scene& scene) {
  std::vector<std::unique_ptr<SafetyRule>> rules;
  (rules.push_back(std::make_unique<Rules>(scene)), ...);
  return rules;
}

} // namespace

std::vector<std::unique_ptr<SafetyRule>> safety_rules(Scene& scene) {
  return make_rules<Fencing, WellFormed, OneLeader, RisingEpochs, LastInSync, Containment,
                    CleanElections, StoredFirst, Durability, WholeDeletion, DistinctProducerIds,
                    TrueStatistics>(scene);
}

} // namespace regent::testkit
