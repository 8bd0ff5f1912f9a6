// A leader works in rounds. It applies the accesses that wait, copies the shard to its followers,
// and answers once all that are in sync have it. Reads take a round too: a deposed leader may not
// know that it is, but its followers refuse it.
#include "store.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace kv {
namespace {

using regent::BrokerId;
using Actor = regent::ShardActorWith<Access, Copy>;

struct Waiter {
  Access access;
  caf::typed_response_promise<std::string> promise;
};

struct Round {
  std::vector<Waiter> waiters;
  std::set<BrokerId> asked;
  std::set<BrokerId> copied{};
};

class Shard {
public:
  explicit Shard(Actor::pointer self) : self_(self) {}

  Actor::behavior_type start(Disks* disks, const regent::ShardContext& place) {
    save_ = [=](const Table& table) { disks->save(place, table); };
    table_ = disks->load(place);
    return {[this](const regent::Lead& lead) { change_role(lead.followers); },
            [this](regent::Follow) { return change_role({}); },
            [this](regent::CatchUp lagging) {
              next_.asked.insert(lagging.follower);
              begin_round();
            },
            [this](regent::StopShard stop) {
              save_(stop.drop ? Table() : table_);
              return change_role({});
            },
            [this](Access& access) {
              auto promise = self_->make_response_promise<std::string>();
              next_.waiters.push_back({std::move(access), promise});
              begin_round();
              return promise;
            },
            [this](Copy& copy) {
              save_(table_ = std::move(copy.table));
              return true;
            }};
  }

private:
  regent::Done change_role(regent::Followers followers) {
    followers_ = std::move(followers);
    answer(std::exchange(next_, {}).waiters, false);
    if (const auto round = std::exchange(round_, nullptr)) {
      answer(round->waiters, false);
    }
    return {};
  }

  void begin_round() {
    if (round_ || (next_.waiters.empty() && next_.asked.empty())) {
      return;
    }
    const auto round = round_ = std::make_shared<Round>(std::exchange(next_, {}));
    for (auto& [access, promise] : round->waiters) {
      if (!access.value.empty()) {
        table_[access.key] = access.value;
      }
    }
    save_(table_);
    std::ranges::copy(followers_.in_sync(), std::inserter(round->asked, round->asked.end()));
    for (const BrokerId follower : round->asked) {
      followers_.ask(self_, follower, Copy{table_}, [=, this](const regent::Result<bool>& copied) {
        if (round == round_) {
          copied ? followers_.caught_up(follower) : followers_.fell_behind(follower);
          copied ? void(round->copied.insert(follower)) : void();
          round->asked.erase(follower);
          end_round();
        }
      });
    }
    end_round();
  }

  void end_round() {
    if (round_->asked.empty()) {
      const auto round = std::exchange(round_, nullptr);
      answer(round->waiters, std::ranges::all_of(followers_.in_sync(), [&](BrokerId follower) {
               return round->copied.contains(follower);
             }));
      begin_round();
    }
  }

  /// The router sends a refused access again.
  void answer(std::vector<Waiter> waiters, bool safe) {
    for (auto& [access, promise] : waiters) {
      safe ? promise.deliver(table_.contains(access.key) ? table_[access.key] : std::string())
           : promise.deliver(regent::refusal(
                 {regent::ErrorCode::NotLeaderOrFollower, "a replica that is in sync lacks it"}));
    }
  }

  Actor::pointer self_;
  std::function<void(const Table&)> save_;
  Table table_;
  regent::Followers followers_;
  std::shared_ptr<Round> round_;
  Round next_;
};

Actor::behavior_type run_shard(Actor::stateful_pointer<Shard> self, Disks* disks,
                               const regent::ShardContext& place) {
  return regent::compat::state(self).start(disks, place);
}

} // namespace

Table Disks::load(const regent::ShardContext& place) {
  const std::scoped_lock lock(mutex_);
  return tables_[{place.node, place.shard}];
}

void Disks::save(const regent::ShardContext& place, const Table& table) {
  const std::scoped_lock lock(mutex_);
  tables_[{place.node, place.shard}] = table;
}

regent::Shards store(Disks& disks) {
  return regent::shards("kv",
                        [&disks](caf::actor_system& system, const regent::ShardContext& place) {
                          return system.spawn(run_shard, &disks, place);
                        });
}

} // namespace kv
