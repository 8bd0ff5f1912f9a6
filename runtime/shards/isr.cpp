#include "runtime/shards/isr.hpp"

#include "messages/broker_list.hpp"
#include "runtime/embed/actor_support.hpp"
#include "runtime/shards/lines.hpp"

#include <deque>
#include <set>

namespace regent::shard {
struct Attend {
  std::shared_ptr<Isr> isr;
};
struct KeeperTick {};
} // namespace regent::shard

REGENT_MESSAGE(regent::shard::Attend)
REGENT_MESSAGE(regent::shard::KeeperTick)

namespace regent::shard {
namespace {

class Keeper {
public:
  Keeper(caf::event_based_actor* self, BrokerHost host) : self_(self), host_(std::move(host)) {}

  caf::behavior behavior() {
    return {[this](const Attend& attend) {
              // One that is watched already waits for the tick, or a follower that keeps failing
              // would be tried without a pause.
              if (!watched_.contains(attend.isr.get()) && attend.isr->nudge(*members_)) {
                watch(attend.isr);
              }
              due_.push_back(attend.isr);
              propose();
            },
            [this](const NewMembers& news) {
              members_ = news.members;
              review();
            },
            [this](KeeperTick) {
              tick_due_ = false;
              review();
            }};
  }

private:
  using IsrPtr = std::shared_ptr<Isr>;

  void watch(const IsrPtr& isr) {
    if (watched_.insert(isr.get()).second) {
      in_order_.push_back(isr);
    }
    if (!std::exchange(tick_due_, true)) {
      compat::send_after(self_, std::chrono::seconds(1), caf::actor_cast<caf::actor>(self_),
                         KeeperTick{});
    }
  }

  void review() {
    watched_.clear();
    const bool idle = due_.empty();
    for (const IsrPtr& isr : std::exchange(in_order_, {})) {
      if (isr->nudge(*members_)) {
        watch(isr);
        if (idle) {
          due_.push_back(isr);
        }
      }
    }
    propose();
  }

  void propose() {
    constexpr std::size_t most_at_once = 5000;
    ProposeIsr request;
    std::vector<IsrPtr> asked;
    for (std::set<const Isr*> seen; !asking_ && !due_.empty() && asked.size() < most_at_once;
         due_.pop_front()) {
      if (auto proposal = due_.front()->proposal();
          proposal && seen.insert(due_.front().get()).second) {
        request.proposals.push_back(*std::move(proposal));
        asked.push_back(due_.front());
      }
    }
    if (asked.empty()) {
      return;
    }
    asking_ = true;
    compat::ask(
        self_, host_, std::move(request),
        [this, asked](const Result<ProposeIsr::Response>& response) {
          asking_ = false;
          for (std::size_t row = 0; row < asked.size(); ++row) {
            watch(asked[row]);
            if (response && asked[row]->conclude(response->partitions.at(row))) {
              due_.push_back(asked[row]);
            }
          }
          propose();
        },
        [this](const caf::error& error) { self_->quit(error); });
  }

  caf::event_based_actor* self_;
  BrokerHost host_;
  MembershipPtr members_ = std::make_shared<Membership>();
  /// Those to look at each second. The order of addresses would differ when a seed is replayed.
  std::set<const Isr*> watched_;
  std::vector<IsrPtr> in_order_;
  std::deque<IsrPtr> due_;
  bool asking_ = false;
  bool tick_due_ = false;
};

bool same_members(const BrokerList& one, const BrokerList& other) {
  return std::ranges::is_permutation(one, other);
}

} // namespace

caf::actor spawn_isr_keeper(caf::actor_system& system, BrokerHost host) {
  return embed::spawn_untyped<Keeper>(system, std::move(host));
}

Isr::Isr(PartitionPtr state, Claim claim, std::shared_ptr<const LeaderServices> services)
    : state_(std::move(state)), claim_(claim), services_(std::move(services)),
      stored_(state_->leadership), wanted_(stored_.isr) {}

Followers Isr::followers() {
  return {shared_from_this(), caf::actor_cast<detail::Courier>(services_->courier)};
}

void Isr::attach(caf::actor leader) {
  const std::scoped_lock lock(mutex_);
  std::swap(leader_, leader);
  if (leader_ && (proposed_ || stored_.recovery == LeaderRecovery::Recovering ||
                  !same_members(wanted_, stored_.isr) ||
                  !same_members(wanted_, state_->assignment.replicas))) {
    call_keeper();
  }
}

void Isr::call_keeper() {
  compat::post(services_->keeper, Attend{shared_from_this()});
}

void Isr::learn(const Leadership& stored) {
  const std::scoped_lock lock(mutex_);
  adopt(stored);
}

void Isr::adopt(const Leadership& stored) {
  if (stored.leader_epoch == claim_.epoch && stored.partition_epoch > stored_.partition_epoch) {
    stored_ = stored;
  }
}

BrokerList Isr::all() const {
  return without(state_->assignment.replicas, {state_->leadership.leader});
}

bool Isr::counts(BrokerId replica) const {
  return contains(stored_.isr, replica) || contains(wanted_, replica) ||
         (proposed_ && contains(*proposed_, replica));
}

BrokerList Isr::in_sync() const {
  const std::scoped_lock lock(mutex_);
  return only(all(), [this](BrokerId replica) { return counts(replica); });
}

void Isr::want(BrokerId follower, bool in_sync) {
  const std::scoped_lock lock(mutex_);
  if (!contains(all(), follower) || contains(wanted_, follower) == in_sync) {
    return;
  }
  if (in_sync) {
    wanted_.push_back(follower);
  } else {
    std::erase(wanted_, follower);
  }
  call_keeper();
}

detail::Parcel Isr::address(BrokerId follower, detail::Packed request,
                            std::chrono::milliseconds timeout) const {
  detail::Parcel parcel =
      Order::of(services_->sender,
                {.kind = Letter::Kind::Replicate,
                 .shard = state_->id,
                 .claim = claim_,
                 .leader = state_->leadership.leader,
                 .timeout = std::max(embed::bounded(timeout), std::chrono::milliseconds(1))},
                std::move(request));
  parcel.order->follower = follower;
  return parcel;
}

std::optional<AlterPartition::Proposal> Isr::proposal() {
  const std::scoped_lock lock(mutex_);
  if (leader_ && !proposed_ &&
      (!same_members(wanted_, stored_.isr) || stored_.recovery == LeaderRecovery::Recovering)) {
    proposed_ = wanted_;
  }
  if (!leader_ || !proposed_) {
    return std::nullopt;
  }
  return AlterPartition::Proposal{state_->id, state_->topic_id, claim_.epoch,
                                  stored_.partition_epoch, *proposed_};
}

bool Isr::conclude(const AlterPartition::Outcome& outcome) {
  const std::scoped_lock lock(mutex_);
  if (outcome.error.code == ErrorCode::IneligibleReplica) {
    // It does not say which, so all newcomers must catch up again.
    wanted_ = only(wanted_, [this](BrokerId replica) { return contains(stored_.isr, replica); });
    proposed_.reset();
  } else if (!outcome.error) {
    adopt(outcome.leadership);
    proposed_.reset();
  }
  return !outcome.error;
}

bool Isr::nudge(const Membership& members) {
  const std::scoped_lock lock(mutex_);
  const BrokerList lagging = without(all(), wanted_);
  for (const BrokerId replica : lagging) {
    if (leader_ && members.find(replica) != nullptr) {
      compat::post(leader_, CatchUp{replica});
    }
  }
  return leader_ && (proposed_ || !lagging.empty() || !same_members(wanted_, stored_.isr));
}

} // namespace regent::shard

namespace regent {

BrokerList Followers::all() const {
  return isr_ ? isr_->all() : BrokerList();
}

BrokerList Followers::in_sync() const {
  return isr_ ? isr_->in_sync() : BrokerList();
}

void Followers::caught_up(BrokerId follower) const {
  if (isr_) {
    isr_->want(follower, true);
  }
}

void Followers::fell_behind(BrokerId follower) const {
  if (isr_) {
    isr_->want(follower, false);
  }
}

detail::Parcel Followers::address(BrokerId follower, detail::Packed request,
                                  std::chrono::milliseconds timeout) const {
  return isr_ ? isr_->address(follower, std::move(request), timeout) : detail::Parcel();
}

} // namespace regent
