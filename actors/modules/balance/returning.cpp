#include "actors/modules/balance/balance.hpp"
#include "actors/modules/balance/words.hpp"

namespace regent::upkeep {
namespace {

struct ReturnLeaderships {};

class LeaderReturning {
public:
  static void declare(Declarations<LeaderReturning>& on) {
    on.every(std::chrono::seconds(1), ReturnLeaderships{});
    on.event<ReturnLeaderships>(&LeaderReturning::give_back);
  }

private:
  /// Each partition is asked for once in a broker's life, as a leader policy may say no.
  struct Life {
    BrokerEpoch epoch = unknown_broker_epoch;
    std::vector<TopicPartition> owed;
  };

  Proposal give_back(const ContextView& view, ReturnLeaderships /*event*/) {
    std::vector<TopicPartition> due;
    for (const BrokerInfo& broker : view.members().brokers) {
      const auto is_owed = [&](const PartitionPtr& state) {
        return state && state->assignment.replicas.front() == broker.id &&
               state->leadership.leader != broker.id &&
               !view.is_marked_for_deletion(state->id.topic);
      };
      Life& life = lives_[broker.id];
      if (std::exchange(life.epoch, broker.epoch) != broker.epoch) {
        life.owed.clear();
        for (const PartitionPtr& state : view.hosted_by(broker.id)) {
          is_owed(state) ? life.owed.push_back(state->id) : void();
        }
      }
      std::erase_if(life.owed, [&](const TopicPartition& id) {
        const PartitionPtr state = view.partition(id);
        const bool in_sync = is_owed(state) && has(state->leadership.isr, broker.id);
        in_sync ? due.push_back(id) : void();
        return in_sync || !is_owed(state);
      });
    }
    if (due.empty()) {
      return {};
    }
    return {.action = ElectLeaders{.partitions = std::move(due)},
            .cause = "its preferred leader had come back"};
  }

  std::map<BrokerId, Life> lives_;
};

} // namespace
} // namespace regent::upkeep

namespace regent {

Module leader_returning() {
  return make_module<upkeep::LeaderReturning>("regent.returning");
}

} // namespace regent
