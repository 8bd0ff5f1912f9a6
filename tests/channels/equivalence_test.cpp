// Whatever the queue makes of a broker's requests, the broker must end as if it had got them all.
#include "actors/channels/compaction.hpp"
#include "actors/channels/request_queue.hpp"
#include "tests/channels/requests.hpp"

#include <catch2/catch.hpp>

#include <map>
#include <random>
#include <set>

namespace regent::test {
namespace {

using StopMode = StopReplica::Mode;

/// Broker 1, as far as control requests shape it.
struct BrokerModel {
  struct Replica {
    TopicId topic;
    LeaderEpoch epoch{-1};
    BrokerId leader = no_leader;
    bool running = false;
    /// Holds records from before the requests, which only a deletion removes.
    bool has_old_data = false;

    friend bool operator==(const Replica&, const Replica&) = default;
  };

  void apply(const ControlRequest& request) {
    std::visit([this](const auto& each) { handle(each); }, request);
  }

  void handle(const UpdateMetadata& request) {
    members = *request.members;
    for (const auto& state : request.partitions->deleted) {
      metadata.erase(state->id);
      offsets_dropped.insert(state->id);
    }
    for (const auto& state : request.partitions->changed) {
      metadata[state->id] = *state;
    }
  }

  void handle(const LeaderAndIsr& request) {
    for (const auto& [state, is_new] : request.partitions) {
      if (has_failed_disk && !is_new && !replicas.contains(state->id)) {
        continue;
      }
      auto& replica = replicas.try_emplace(state->id, Replica{state->topic_id}).first->second;
      const auto& leadership = state->leadership;
      if (replica.topic == state->topic_id && leadership.leader_epoch > replica.epoch &&
          members.find(leadership.leader) != nullptr) {
        replica.epoch = leadership.leader_epoch;
        replica.leader = leadership.leader;
        replica.running = true;
      }
    }
  }

  void handle(const StopReplica& request) {
    for (const auto& [state, mode] : request.partitions) {
      if (mode == StopMode::DeleteTopic) {
        deletions_answered.emplace(state->id, state->topic_id);
      }
      const auto replica = replicas.find(state->id);
      if (replica == replicas.end() || (mode != StopMode::DeleteTopic &&
                                        state->leadership.leader_epoch < replica->second.epoch)) {
        continue;
      }
      replica->second.running = false;
      if (mode != StopMode::Keep) {
        replicas.erase(replica);
      }
    }
  }

  friend bool operator==(const BrokerModel&, const BrokerModel&) = default;

  bool has_failed_disk = false;
  Membership members;
  std::map<TopicPartition, PartitionState> metadata;
  std::map<TopicPartition, Replica> replicas;
  std::set<TopicPartition> offsets_dropped;
  std::set<std::pair<TopicPartition, TopicId>> deletions_answered;
};

/// What a controller might tell broker 1 about two topics of three partitions.
class RandomHistory {
public:
  explicit RandomHistory(unsigned seed) : random_(seed) {}

  BrokerModel first_state() {
    BrokerModel broker{.has_failed_disk = pick(2) == 0, .members = *members_};
    for (auto& [name, topic] : topics_) {
      for (int number = 0; number < 3; ++number) {
        const auto state = current(name, number);
        broker.handle(role(state, true));
        broker.handle(update({state}, members_));
        broker.replicas[state->id].has_old_data = true;
      }
    }
    return broker;
  }

  std::vector<ControlRequest> next_event() {
    const std::string name = pick(2) == 0 ? "a" : "b";
    const int number = pick(3);
    auto& partition = topics_[name].partitions[number];
    switch (pick(12)) {
    case 0:
      members_ = members_of(pick(2) == 0 ? std::vector{1, 2, 3} : std::vector{1, 2 + pick(2)});
      return {update({}, members_)};
    case 1: return pick(3) == 0 ? recreate(name) : std::vector<ControlRequest>{};
    case 2: partition.epoch += pick(2); return {stop(current(name, number))};
    case 3:
      ++partition.epoch;
      partition.hosted = false;
      return {stop(current(name, number), StopMode::DeleteReplica)};
    case 4:
    case 5: return {update({current(name, number)}, members_)};
    case 6: return {assign(name, number)};
    default:
      ++partition.epoch;
      partition.leader = pick(5) == 0 ? -1 : members_->brokers[pick(2)].id.value();
      if (pick(2) == 0) {
        return {assign(name, number)};
      }
      return {assign(name, number), update({current(name, number)}, members_)};
    }
  }

  int pick(int choices) { return static_cast<int>(random_() % choices); }

private:
  struct Partition {
    int epoch = 0;
    int leader = 1;
    bool hosted = true;
  };
  struct Topic {
    int id = 1;
    std::map<int, Partition> partitions;
  };

  PartitionPtr current(const std::string& name, int number) {
    const auto& partition = topics_[name].partitions[number];
    return state_of(name, number, partition.epoch, partition.leader, topics_[name].id);
  }

  LeaderAndIsr assign(const std::string& name, int number) {
    auto& partition = topics_[name].partitions[number];
    if (members_->find(BrokerId(partition.leader)) == nullptr && partition.leader != -1) {
      partition = {partition.epoch + 1, -1, partition.hosted};
    }
    return role(current(name, number), !std::exchange(partition.hosted, true), members_);
  }

  std::vector<ControlRequest> recreate(const std::string& name) {
    std::vector<PartitionPtr> all;
    StopReplica deletion;
    for (int number = 0; number < 3; ++number) {
      all.push_back(current(name, number));
      deletion.partitions.push_back({all.back(), StopMode::DeleteTopic});
      topics_[name].partitions[number] = {.hosted = false};
    }
    ++topics_[name].id;
    return {update({}, members_, all), deletion};
  }

  std::mt19937 random_;
  MembershipPtr members_ = members_of({1, 2, 3});
  std::map<std::string, Topic> topics_{{"a", {}}, {"b", {}}};
};

/// The wire has room for one entry for each partition, and one id for each topic.
bool fits_the_wire(const ControlRequest& request) {
  std::vector<PartitionPtr> states;
  if (const auto* metadata = std::get_if<UpdateMetadata>(&request)) {
    states = metadata->partitions->changed;
    states.insert(states.end(), metadata->partitions->deleted.begin(),
                  metadata->partitions->deleted.end());
  } else if (const auto* roles = std::get_if<LeaderAndIsr>(&request)) {
    for (const auto& entry : roles->partitions) {
      states.push_back(entry.partition);
    }
  }
  std::set<TopicPartition> seen;
  std::map<std::string, TopicId> ids;
  return std::ranges::all_of(states, [&](const PartitionPtr& state) {
    return seen.insert(state->id).second &&
           ids.emplace(state->id.topic, state->topic_id).first->second == state->topic_id;
  });
}

} // namespace

TEST_CASE("a broker ends the same with and without merging and compaction") {
  std::int64_t compactions = 0;
  for (unsigned seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    RandomHistory history(seed);
    auto told_all = history.first_state();
    auto told_less = told_all;
    RequestQueue queue(0);
    const auto deliver = [&] {
      const auto request = queue.pop().request;
      REQUIRE(fits_the_wire(request));
      told_less.apply(request);
    };
    const int slowness = 1 + history.pick(30);
    for (int event = 1; event <= 150; ++event) {
      for (auto& request : history.next_event()) {
        told_all.apply(request);
        queue.push(std::move(request), DispatchNumber(event));
      }
      if (!queue.empty() && history.pick(slowness) == 0) {
        deliver();
      }
    }
    while (!queue.empty()) {
      deliver();
    }
    REQUIRE(told_less == told_all);
    compactions += queue.compactions();
  }
  CHECK(compactions > 150);
}

// Later requests would hide most of what a compaction got wrong, so here there are none.
TEST_CASE("a compacted run of requests has the effect of the whole run") {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    CAPTURE(seed);
    RandomHistory history(seed);
    auto told_all = history.first_state();
    auto told_less = told_all;
    std::vector<ControlRequest> backlog;
    for (int events = history.pick(50); events > 0; --events) {
      for (auto& request : history.next_event()) {
        told_all.apply(request);
        backlog.push_back(std::move(request));
      }
    }
    for (const auto& request : compact(backlog)) {
      REQUIRE(fits_the_wire(request));
      told_less.apply(request);
    }
    REQUIRE(told_less == told_all);
  }
}

TEST_CASE("a topic that vanished and came back is told last under its new id") {
  const auto reborn = state_of("t", 0, 0, 1, 2);
  const auto requests = compact({update({state_of("t", 0), state_of("t", 1)}), update({reborn})});
  CHECK(std::ranges::all_of(requests, fits_the_wire));
  CHECK(std::get<UpdateMetadata>(requests.back()).partitions->changed == std::vector{reborn});
}

} // namespace regent::test
