// A leader works in rounds. It applies the accesses that wait, sends the shard to the other
// replicas, and answers once every member of the ISR has accepted it. That is safe because:
//
// - Regent elects a leader from the ISR, so a new leader has every write that was answered.
// - A follower accepts only the leader epoch that Regent last told it. A deposed leader, even one
//   that was frozen and knows nothing of it, is refused by its successor and can answer nothing.
//   Reads take a round too, or such a leader would serve old values.
// - A replica counts as in sync from when it is proposed, since the leader may never hear that the
//   proposal was stored.
#include "node.hpp"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

namespace kv {
/// Time for another round on a shard whose ISR lacks a live replica.
struct CatchUp {
  regent::PartitionId shard;
};
} // namespace kv

REGENT_MESSAGE(kv::CatchUp)

namespace kv {
namespace {

using namespace std::chrono_literals;
using regent::BrokerId;
using regent::ErrorCode;
using regent::PartitionId;
namespace compat = regent::compat;

constexpr auto replication_timeout = 2s;
constexpr auto catch_up_interval = 50ms;

using NodeImpl = Node::extend_with<compat::Actor<void(CatchUp)>>;

struct Waiter {
  Access access;
  caf::typed_response_promise<Value> promise;
  std::optional<std::string> result{};
};

/// This node's part in one shard, for one leader epoch.
struct Shard {
  regent::PartitionState state;
  /// The last round that it has sent or accepted.
  std::int64_t round = 0;

  // A leader's.
  std::vector<Waiter> waiting{};
  std::vector<Waiter> in_round{};
  int replies_due = 0;
  std::set<BrokerId> accepted{};
  /// The ISR, and those proposed for it.
  std::set<BrokerId> required{};
  bool proposing = false;
  bool catch_up_set = false;
};

class NodeState {
public:
  explicit NodeState(NodeImpl::pointer self) : self_(self) {}

  NodeImpl::behavior_type start(Site& site, const regent::BrokerContext& context) {
    site_ = &site;
    context_ = context;
    return {[this](const regent::LeaderAndIsr& request) { return take_roles(request); },
            [this](const regent::UpdateMetadata& request) { return learn_members(request); },
            [this](const regent::StopReplica& request) { return stop_replicas(request); },
            // The epochs keep the data safe, whatever has become of the registration.
            [](const regent::RegistrationChange&) {},
            [this](Access& access) { return serve(std::move(access)); },
            [this](Replicate& request) { return follow(std::move(request)); },
            [this](CatchUp timer) { catch_up(timer.shard); }};
  }

private:
  using ShardPtr = std::shared_ptr<Shard>;

  regent::ControlResponse take_roles(const regent::LeaderAndIsr& request) {
    for (const auto& entry : request.partitions) {
      const regent::PartitionState& state = *entry.partition;
      const ShardPtr known = find(state.id.partition);
      if (known && known->state.topic_id == state.topic_id &&
          known->state.leadership.leader_epoch >= state.leadership.leader_epoch) {
        continue;
      }
      drop(state.id.partition);
      site_->open(context_.id, state.id.partition, state.topic_id);
      const auto shard = std::make_shared<Shard>(Shard{state});
      shard->required.insert(state.leadership.isr.begin(), state.leadership.isr.end());
      shards_[state.id.partition] = shard;
      plan_catch_up(shard);
    }
    return {};
  }

  regent::ControlResponse learn_members(const regent::UpdateMetadata& request) {
    members_ = request.members;
    for (const auto& [id, shard] : shards_) {
      plan_catch_up(shard);
    }
    return {};
  }

  regent::ControlResponse stop_replicas(const regent::StopReplica& request) {
    using Mode = regent::StopReplica::Mode;
    for (const auto& [partition, mode] : request.partitions) {
      const ShardPtr known = find(partition->id.partition);
      if (mode != Mode::DeleteTopic && known &&
          known->state.leadership.leader_epoch > partition->leadership.leader_epoch) {
        continue;
      }
      drop(partition->id.partition);
      if (mode != Mode::Keep) {
        site_->save(context_.id, partition->id.partition, {});
      }
    }
    return {};
  }

  Replicated follow(Replicate request) {
    const ShardPtr shard = find(request.shard);
    if (!shard || shard->state.topic_id != request.topic_id ||
        shard->state.leadership.leader_epoch != request.leader_epoch ||
        request.round < shard->round) {
      return {false};
    }
    shard->round = request.round;
    site_->save(context_.id, request.shard, std::move(request.table));
    return {true};
  }

  caf::typed_response_promise<Value> serve(Access access) {
    auto promise = self_->make_response_promise<Value>();
    const ShardPtr shard = find(access.shard);
    if (shard && leads(shard)) {
      shard->waiting.push_back({std::move(access), promise});
      begin_round(shard);
    } else {
      promise.deliver(Value({ErrorCode::NotLeaderOrFollower, "this node does not lead the shard"}));
    }
    return promise;
  }

  void begin_round(const ShardPtr& shard) {
    if (shard->replies_due > 0) {
      return;
    }
    const PartitionId id = shard->state.id.partition;
    Table table = site_->load(context_.id, id);
    shard->in_round = std::exchange(shard->waiting, {});
    for (Waiter& waiter : shard->in_round) {
      if (waiter.access.value) {
        table[waiter.access.key] = *waiter.access.value;
      }
      if (const auto found = table.find(waiter.access.key); found != table.end()) {
        waiter.result = found->second;
      }
    }
    site_->save(context_.id, id, table);

    const Replicate request{id, shard->state.topic_id, shard->state.leadership.leader_epoch,
                            ++shard->round, table};
    shard->accepted = {context_.id};
    for (const BrokerId replica : shard->state.assignment.replicas) {
      if (const Node peer = connect(replica); peer && replica != context_.id) {
        ++shard->replies_due;
        compat::ask(
            self_, replication_timeout, peer, request,
            [=, this](Replicated reply) { count_reply(shard, replica, reply.accepted); },
            [=, this](const caf::error&) { count_reply(shard, replica, false); });
      }
    }
    if (shard->replies_due == 0) {
      end_round(shard);
    }
  }

  void count_reply(const ShardPtr& shard, BrokerId replica, bool accepted) {
    if (accepted) {
      shard->accepted.insert(replica);
    }
    if (--shard->replies_due == 0 && leads(shard)) {
      end_round(shard);
      if (!shard->waiting.empty()) {
        begin_round(shard);
      }
    }
  }

  void end_round(const ShardPtr& shard) {
    const bool safe = std::ranges::includes(shard->accepted, shard->required);
    for (Waiter& waiter : std::exchange(shard->in_round, {})) {
      waiter.promise.deliver(
          safe ? Value(waiter.result)
               : Value({ErrorCode::NotLeaderOrFollower, "an in-sync replica did not accept it"}));
    }
    if (safe && !shard->proposing) {
      shard->required = shard->accepted;
    }
    propose(shard);
    plan_catch_up(shard);
  }

  void propose(const ShardPtr& shard) {
    const regent::PartitionState& state = shard->state;
    if (shard->proposing || shard->required.size() == state.leadership.isr.size()) {
      return;
    }
    shard->proposing = true;
    const regent::AlterPartition::Proposal proposal{
        .partition = state.id,
        .topic_id = state.topic_id,
        .leader_epoch = state.leadership.leader_epoch,
        .partition_epoch = state.leadership.partition_epoch,
        .isr = {shard->required.begin(), shard->required.end()}};
    compat::ask(
        self_, context_.host, regent::ProposeIsr{{proposal}},
        [this, shard](const regent::Result<regent::ProposeIsr::Response>& response) {
          shard->proposing = false;
          if (response) {
            settle_proposal(*shard, response->partitions.at(0));
          }
          plan_catch_up(shard);
        },
        [shard](const caf::error&) { shard->proposing = false; });
  }

  /// After any other error, an earlier try may have been stored: those proposed still count.
  static void settle_proposal(Shard& shard, const regent::AlterPartition::Outcome& outcome) {
    regent::Leadership& leadership = shard.state.leadership;
    if (!outcome.error) {
      leadership = outcome.leadership;
    } else if (outcome.error.code == ErrorCode::IneligibleReplica) {
      shard.required = {leadership.isr.begin(), leadership.isr.end()};
    }
  }

  void plan_catch_up(const ShardPtr& shard) {
    const regent::BrokerList& isr = shard->state.leadership.isr;
    const auto lags = [&](BrokerId replica) {
      return std::ranges::count(isr, replica) == 0 &&
             (members_->find(replica) != nullptr || shard->required.contains(replica));
    };
    if (leads(shard) && std::ranges::any_of(shard->state.assignment.replicas, lags) &&
        !std::exchange(shard->catch_up_set, true)) {
      compat::send_after(self_, catch_up_interval, NodeImpl(self_),
                         CatchUp{shard->state.id.partition});
    }
  }

  void catch_up(PartitionId id) {
    if (const ShardPtr shard = find(id); shard && leads(shard)) {
      shard->catch_up_set = false;
      begin_round(shard);
    }
  }

  void drop(PartitionId id) {
    if (const ShardPtr shard = find(id)) {
      for (auto* waiters : {&shard->in_round, &shard->waiting}) {
        for (Waiter& waiter : std::exchange(*waiters, {})) {
          waiter.promise.deliver(Value({ErrorCode::FencedLeaderEpoch, "the leader has changed"}));
        }
      }
      shards_.erase(id);
    }
  }

  [[nodiscard]] ShardPtr find(PartitionId id) const {
    const auto found = shards_.find(id);
    return found != shards_.end() ? found->second : nullptr;
  }

  /// False too once a later leader epoch has replaced `shard`.
  [[nodiscard]] bool leads(const ShardPtr& shard) const {
    return shard->state.leadership.leader == context_.id &&
           find(shard->state.id.partition) == shard;
  }

  [[nodiscard]] Node connect(BrokerId id) const {
    const regent::BrokerInfo* broker = members_->find(id);
    return broker != nullptr ? site_->connect(broker->address) : Node{};
  }

  NodeImpl::pointer self_;
  Site* site_ = nullptr;
  regent::BrokerContext context_;
  regent::MembershipPtr members_ = std::make_shared<regent::Membership>();
  std::map<PartitionId, ShardPtr> shards_;
};

NodeImpl::behavior_type run_node(NodeImpl::stateful_pointer<NodeState> self, Site* site,
                                 const regent::BrokerContext& context) {
  return regent::compat::state(self).start(*site, context);
}

} // namespace

Node Site::start_node(caf::actor_system& system, const regent::BrokerContext& context) {
  Node node = system.spawn(run_node, this, context);
  const std::scoped_lock lock(mutex_);
  nodes_[context.address] = node.address();
  return node;
}

Node Site::connect(const std::string& address) const {
  const std::scoped_lock lock(mutex_);
  const auto found = nodes_.find(address);
  return found != nodes_.end() ? caf::actor_cast<Node>(found->second) : Node{};
}

void Site::open(BrokerId node, PartitionId shard, const regent::TopicId& topic_id) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(topic_ids_[{node, shard}], topic_id) != topic_id) {
    disks_.erase({node, shard});
  }
}

Table Site::load(BrokerId node, PartitionId shard) const {
  const std::scoped_lock lock(mutex_);
  const auto found = disks_.find({node, shard});
  return found != disks_.end() ? found->second : Table{};
}

void Site::save(BrokerId node, PartitionId shard, Table table) {
  const std::scoped_lock lock(mutex_);
  disks_[{node, shard}] = std::move(table);
}

} // namespace kv
