// The rules that hold at every step. Each looks only at what has just happened.
#include "messages/broker_list.hpp"
#include "messages/without_data.hpp"
#include "messages/znodes/paths.hpp"
#include "testkit/simulation/upkeep.hpp"

namespace regent::testkit {

namespace {

using PartitionChange = StoreChange::Partition;

constexpr std::string_view rising_epochs = "epochs never fall";

/// What any candidate does before it stands.
bool prepares_the_store(const store::Op& op) {
  return op.kind == store::Op::Kind::Create && !op.path.starts_with(paths::modules) &&
         op.path != paths::lives &&
         (op.path == paths::controller_epoch || op.path.starts_with(paths::regent_root) ||
          std::ranges::count(paths::persistent(), op.path) > 0);
}

template <class T>
bool was_stored(const std::vector<T>& versions, const T& value) {
  return std::find(versions.rbegin(), versions.rend(), value) != versions.rend();
}

class Safety {
public:
  explicit Safety(Scene& scene) : scene_(scene) {}

  void on_commit(store::SessionId session, const store::Multi& multi) {
    const StoreChange change = scene_.history.record(scene_.world.ensemble(), multi);
    if (change.began_term) {
      holder_ = session;
    }
    scene_.complain("only the holder of the current epoch writes", check_fence(session, multi));
    if (!change.malformed.empty()) {
      scene_.complain("every znode written can be read", change.malformed.front());
    }
    for (const TopicPartition& id : change.odd_lists_replaced) {
      if (!scene_.moves_asked.contains(id) && stored_upkeep(scene_).running() == nullptr) {
        scene_.complain("only a move replaces a partition's odd lists", to_string(id));
      }
    }
    const ControllerEpoch epoch = scene_.history.controller_epoch();
    if (epoch < (change.began_term ? change.epoch_before.next() : change.epoch_before)) {
      scene_.complain(rising_epochs, fmt::format("the controller epoch went from {} to {}",
                                                 change.epoch_before, epoch));
    }
    for (const auto& [id, partition] : change.partitions) {
      on_change(partition);
    }
    check_upkeep_(multi, change, session == holder_);
  }

  void on_sent(const Message& message) {
    if (const auto* roles = std::get_if<LeaderAndIsr>(&message.body)) {
      require_stored(message, roles->partitions, &LeaderAndIsr::Entry::partition);
      require_one_life(message.to, *roles);
    } else if (const auto* stop = std::get_if<StopReplica>(&message.body)) {
      require_stored(message, stop->partitions, &StopReplica::Entry::partition);
    } else if (const auto* update = std::get_if<UpdateMetadata>(&message.body)) {
      require_stored(message, update->partitions->changed, std::identity{});
    } else if (const auto* block = std::get_if<AllocateProducerIds::Response>(&message.body)) {
      require_distinct(*block);
    } else if (const auto* state = std::get_if<ClusterState>(&message.body)) {
      scene_.complain("no transition is refused, and the gauges equal a recount",
                      check_statistics(*state));
    }
  }

  void on_finished(const Message& message) {
    if (scene_.trace != nullptr) {
      scene_.note("{}", to_string(message));
    }
    if (message.lost) {
      ++scene_.coverage.lost_messages;
    } else if (const auto* stop = std::get_if<StopReplica>(&message.body)) {
      for (const auto& entry : stop->partitions) {
        require_durable(entry.partition->id);
      }
    }
  }

  void on_acknowledged(const TopicPartition& id, const ModelReplica& leader,
                       ModelReplica::Acknowledged record) {
    ++scene_.coverage.records_acknowledged;
    const PartitionRecord* stored = scene_.history.find(id);
    if (stored != nullptr && stored->leadership.stored() &&
        leader.leadership().leader_epoch >= ledgers_[id].since) {
      ledgers_[id].records.push_back(record);
      require_durable(id);
    }
  }

private:
  struct Ledger {
    /// Of the last unclean election, which gives up whatever earlier leaders acknowledge.
    LeaderEpoch since;
    std::vector<ModelReplica::Acknowledged> records;
  };

  [[nodiscard]] Complaint check_fence(store::SessionId session, const store::Multi& multi) const {
    const auto owner = scene_.world.session_owners.find(session);
    if (session == holder_ || owner == scene_.world.session_owners.end() ||
        scene_.world.machine(owner->second).kind != Machine::Kind::Controller) {
      return {};
    }
    for (const store::Op& op : multi.ops) {
      if (op.writes() && !prepares_the_store(op)) {
        return fmt::format("controller {} wrote {}, but epoch {} is another's", owner->second.id(),
                           op.path, scene_.history.controller_epoch());
      }
    }
    return {};
  }

  void on_change(const PartitionChange& change) {
    const Leadership& before = change.leadership_before;
    const Leadership& after = change.after->leadership;
    const BrokerList& replicas = change.after->assignment.replicas;
    const auto require = [&](std::string_view rule, bool holds) {
      if (!holds) {
        scene_.complain(rule, fmt::format("{} went from {} on {} to {} on {}", change.id,
                                          to_string(before), change.assignment_before.replicas,
                                          to_string(after), replicas));
      }
    };
    if (after.stored()) {
      const bool led_from_isr = after.leader == no_leader || contains(after.isr, after.leader);
      require("one leader per leader epoch", !before.stored() || after.leader == before.leader ||
                                                 after.leader_epoch != before.leader_epoch);
      require(rising_epochs, after.leader_epoch >= before.leader_epoch &&
                                 after.partition_epoch >= before.partition_epoch &&
                                 after.controller_epoch >= before.controller_epoch);
      require("the ISR keeps its last member", !after.isr.empty());
      require("the leader is in the ISR, and the ISR within the replicas",
              led_from_isr && !has_repeats(after.isr) && is_subset(after.isr, replicas));
      require("a broker whose shutdown is prepared gets no leadership",
              after.leader == before.leader || !is_prepared(after.leader));
      if (before.stored() && after.leader != no_leader && !contains(before.isr, after.leader) &&
          !has_no_data(change.topic->id)) {
        ++scene_.coverage.unclean_elections;
        ledgers_[change.id] = {after.leader_epoch};
        require("no election is unclean unless that is allowed", may_be_unclean(change));
      }
    } else {
      require(rising_epochs, !before.stored() || change.topic->marked || !change.topic->exists);
      ledgers_.erase(change.id);
    }
    require_durable(change.id);
    if (replicas.empty()) {
      require_logs_gone(change.id, change.assignment_before.replicas);
    }
  }

  [[nodiscard]] bool is_prepared(BrokerId broker) const {
    const auto found = scene_.prepared.find(broker);
    return found != scene_.prepared.end() && found->second.answer.ready() &&
           !found->second.answer.error() && found->second.epoch == scene_.registration_of(broker);
  }

  void require_one_life(Node broker, const LeaderAndIsr& request) {
    for (const auto& entry : request.partitions) {
      const PartitionState& state = *entry.partition;
      if (state.leadership.leader != broker.id() || state.topic_id.empty() ||
          scene_.world.models().find(broker) != nullptr) {
        continue;
      }
      const auto told =
          lives_.try_emplace({state.topic_id, state.id.partition, state.leadership.leader_epoch},
                             request.header.broker_epoch);
      if (told.first->second != request.header.broker_epoch) {
        scene_.complain("no two lives of an embedded broker lead in one epoch",
                        fmt::format("its registrations {} and {} were both told {}",
                                    told.first->second, request.header.broker_epoch,
                                    to_string(state)));
      }
    }
  }

  [[nodiscard]] bool may_be_unclean(const PartitionChange& change) const {
    return scene_.unclean_requests.contains(change.id) ||
           scene_.history.unclean_election(*change.topic).value_or(scene_.shape.unclean_by_default);
  }

  void require_stored(const Message& message, const auto& entries, auto state_of) {
    for (const auto& entry : entries) {
      const PartitionState& state = *std::invoke(state_of, entry);
      const PartitionRecord* record = scene_.history.find(state.id);
      // The order to delete the replica of a topic that has gone has no state to tell.
      if (record == nullptr ||
          (state != PartitionState{state.id} &&
           !was_stored(record->assignments, state.assignment)) ||
          (state.leadership.stored() && !was_stored(record->leaderships, state.leadership))) {
        scene_.complain("nothing reaches a broker before it is stored",
                        fmt::format("a {} to {} has {}, which the store has never had",
                                    type_name(message.body), message.to.id(), to_string(state)));
      }
    }
  }

  /// Any member of the stored ISR can be made leader, so each must hold every acknowledged record.
  void require_durable(const TopicPartition& id) {
    const auto ledger = ledgers_.find(id);
    if (ledger == ledgers_.end() || scene_.history.find(id.topic)->marked) {
      return;
    }
    for (const BrokerId member : scene_.history.find(id)->leadership.isr) {
      ModelBroker* broker = scene_.world.models().find(member);
      if (broker == nullptr) {
        continue;
      }
      const ModelReplica* replica = broker->find(id);
      for (const auto& [offset, record] : ledger->second.records) {
        if (replica == nullptr || offset >= replica->log().end() ||
            replica->log().records[offset] != record) {
          scene_.complain("no acknowledged record is lost",
                          fmt::format("broker {} is in the ISR of {}, but lacks the record at "
                                      "offset {} from leader epoch {}",
                                      member, id, offset, record.epoch));
        }
      }
    }
  }

  void require_logs_gone(const TopicPartition& id, const BrokerList& replicas) {
    for (const BrokerId replica : replicas) {
      ModelBroker* broker = scene_.world.models().find(replica);
      if (broker != nullptr && broker->find(id) != nullptr) {
        scene_.complain("a topic leaves the store only after its logs have gone",
                        fmt::format("{} is gone, but broker {} still has its log", id, replica));
      }
    }
  }

  void require_distinct(const AllocateProducerIds::Response& block) {
    for (const auto& earlier : blocks_) {
      if (block.first < earlier.first + earlier.count &&
          earlier.first < block.first + block.count) {
        scene_.complain(
            "no producer id is given twice",
            fmt::format("the blocks from {} and from {} overlap", earlier.first, block.first));
      }
    }
    blocks_.push_back(block);
  }

  Scene& scene_;
  decltype(upkeep_rules(scene_)) check_upkeep_ = upkeep_rules(scene_);
  store::SessionId holder_;
  std::map<TopicPartition, Ledger> ledgers_;
  std::vector<AllocateProducerIds::Response> blocks_;
  std::map<std::tuple<TopicId, PartitionId, LeaderEpoch>, BrokerEpoch> lives_;
};

} // namespace

void watch_safety(Scene& scene) {
  const auto safety = std::make_shared<Safety>(scene);
  scene.world.ensemble().observe(std::bind_front(&Safety::on_commit, safety));
  scene.world.network().on_sent = std::bind_front(&Safety::on_sent, safety);
  scene.world.network().on_finished = std::bind_front(&Safety::on_finished, safety);
  scene.world.models().on_acknowledged = std::bind_front(&Safety::on_acknowledged, safety);
}

} // namespace regent::testkit
