// The least that a user's broker can be: it holds no data, so every live replica is in sync.
#pragma once

#include <regent/broker.hpp>

#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <vector>

namespace regent::test {
struct ShardTick {};
/// Answered with the partitions that the broker leads.
struct WhatDoYouLead {};
struct Led {
  std::vector<TopicPartition> partitions;
};
} // namespace regent::test

REGENT_MESSAGE(regent::test::ShardTick)
REGENT_MESSAGE(regent::test::WhatDoYouLead)
REGENT_MESSAGE(regent::test::Led)

namespace regent::test {

using ShardBroker = BrokerActorWith<Led(WhatDoYouLead), void(ShardTick)>;

/// Optional, for a broker to tell of each partition that it begins to lead.
using OnLead = std::function<void(const PartitionState&)>;

class Shards {
public:
  Shards(ShardBroker::pointer self, BrokerContext context, OnLead on_lead)
      : self_(self), context_(std::move(context)), on_lead_(std::move(on_lead)) {}

  ControlResponse assume(const LeaderAndIsr& request) {
    for (const auto& entry : request.partitions) {
      const PartitionState& told = *entry.partition;
      PartitionState& known = replicas_[told.id];
      if (told.leadership.leader_epoch > known.leadership.leader_epoch) {
        known = told;
        if (leads(known) && on_lead_) {
          on_lead_(known);
        }
      }
    }
    return {};
  }

  ControlResponse learn(const UpdateMetadata& request) {
    members_ = request.members;
    return {};
  }

  ControlResponse stop(const StopReplica& request) {
    for (const auto& entry : request.partitions) {
      replicas_.erase(entry.partition->id);
    }
    return {};
  }

  [[nodiscard]] Led led() const {
    Led led;
    for (const auto& [id, state] : replicas_) {
      if (leads(state)) {
        led.partitions.push_back(id);
      }
    }
    return led;
  }

  void tick() {
    compat::send_after(self_, std::chrono::seconds(1), ShardBroker(self_), ShardTick{});
    for (const auto& [id, state] : replicas_) {
      BrokerList isr = state.assignment.replicas;
      std::erase_if(isr, [&](BrokerId one) { return members_->find(one) == nullptr; });
      const Leadership& now = state.leadership;
      if (leads(state) && isr.size() > now.isr.size()) {
        propose({id, state.topic_id, now.leader_epoch, now.partition_epoch, isr});
      }
    }
  }

private:
  [[nodiscard]] bool leads(const PartitionState& state) const {
    return state.leadership.leader == context_.id;
  }

  void propose(const AlterPartition::Proposal& proposal) {
    compat::ask(
        self_, context_.host, ProposeIsr{{proposal}, std::chrono::seconds(1)},
        [this, proposal](const Result<ProposeIsr::Response>& response) {
          if (response && !response->partitions.front().error) {
            note(proposal, response->partitions.front().leadership);
          }
        },
        [](const caf::error&) {});
  }

  void note(const AlterPartition::Proposal& proposal, const Leadership& stored) {
    const auto known = replicas_.find(proposal.partition);
    if (known != replicas_.end() && known->second.topic_id == proposal.topic_id &&
        known->second.leadership.leader_epoch == stored.leader_epoch &&
        known->second.leadership.partition_epoch < stored.partition_epoch) {
      known->second.leadership = stored;
    }
  }

  ShardBroker::pointer self_;
  BrokerContext context_;
  OnLead on_lead_;
  MembershipPtr members_ = std::make_shared<Membership>();
  std::map<TopicPartition, PartitionState> replicas_;
};

inline ShardBroker::behavior_type shard_behavior(ShardBroker::pointer self, BrokerContext context,
                                                 OnLead on_lead) {
  const auto shards = std::make_shared<Shards>(self, std::move(context), std::move(on_lead));
  shards->tick();
  return {[shards](const LeaderAndIsr& request) { return shards->assume(request); },
          [shards](const UpdateMetadata& request) { return shards->learn(request); },
          [shards](const StopReplica& request) { return shards->stop(request); },
          [](const RegistrationChange&) {},
          [shards](WhatDoYouLead) { return shards->led(); },
          [shards](ShardTick) { shards->tick(); }};
}

inline BrokerFactory shard_brokers(OnLead on_lead = {}) {
  return [on_lead = std::move(on_lead)](caf::actor_system& system,
                                        const BrokerContext& context) -> BrokerActor {
    return system.spawn(shard_behavior, context, on_lead);
  };
}

} // namespace regent::test
