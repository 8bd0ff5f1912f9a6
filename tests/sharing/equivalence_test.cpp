// Sharing turns changes no answer and nothing that is stored, whatever the requests and the faults.
#include "messages/broker_list.hpp"
#include "messages/znodes/paths.hpp"
#include "tests/sharing/backlog.hpp"

namespace regent::test {
namespace {

using Requests = std::vector<Calls::Request>;

constexpr int standing_topics = 4;
constexpr int partitions_each = 4;

std::string standing(int number) {
  return fmt::format("t{}", number);
}

void lay_out(Backlog& cluster) {
  for (int topic = 0; topic < standing_topics; ++topic) {
    cluster.create_topic(standing(topic), {{1, 2, 3}, {2, 3, 4}, {3, 4, 1}, {4, 1, 2}});
  }
  // So that there are elections to hold.
  cluster.bounce(1);
  cluster.replicate();
  cluster.submit_all({ModuleCall::of(Jot{"a", "first"})});
}

/// Draws requests that often name the same things. Most ISR changes rest on the right epochs.
class Draws {
public:
  Draws(Backlog& cluster, std::uint64_t seed) : cluster_(cluster), random_(seed) {}

  Requests sequence() {
    Requests requests(static_cast<std::size_t>(random_.between(2, 60)));
    std::ranges::generate(requests, [this] { return next(); });
    return requests;
  }

private:
  Calls::Request next() {
    const int kind = random_.between(1, 100);
    if (kind <= 30) {
      return isr_change();
    }
    if (kind <= 45) {
      return ElectLeaders{.partitions = std::vector{any_partition(), any_partition()}};
    }
    if (kind <= 62) {
      return move();
    }
    if (kind <= 74) {
      return CreateTopics{{{.name = any_name(),
                            .partitions = random_.between(0, 3),
                            .replication_factor = random_.between(1, 5)}}};
    }
    if (kind <= 79) {
      return DeleteTopics{{{.name = any_name()}}};
    }
    if (kind <= 84) {
      return CreatePartitions{{{any_name(), random_.between(2, 6)}}};
    }
    if (kind <= 91) {
      return ModuleCall::of(Count{random_.percent(50) ? "a" : "b"});
    }
    if (kind <= 98) {
      return ModuleCall::of(
          Jot{random_.percent(50) ? "a" : "b", random_.percent(70) ? std::to_string(kind) : ""});
    }
    return kind == 99 ? Calls::Request(ListPartitionReassignments{})
                      : ControlledShutdown{BrokerId(random_.between(1, 4))};
  }

  std::string any_name() {
    return random_.percent(50) ? standing(random_.between(0, standing_topics - 1))
                               : random_.pick(std::array{"new", "other", "n.w", "n_w"});
  }

  TopicPartition any_partition() {
    return partition(random_.percent(90) ? standing(random_.between(0, standing_topics - 1))
                                         : any_name(),
                     random_.between(0, partitions_each - 1));
  }

  PartitionState& forecast() {
    const TopicPartition id = partition(standing(random_.between(0, standing_topics - 1)),
                                        random_.between(0, partitions_each - 1));
    return forecasts_.try_emplace(id, cluster_.stored(id.topic, id.partition.value()))
        .first->second;
  }

  AlterPartition isr_change() {
    PartitionState& state = forecast();
    Leadership& now = state.leadership;
    const BrokerList isr = only(state.assignment.replicas, [&](BrokerId id) {
      return id == now.leader || random_.percent(75);
    });
    AlterPartition request = cluster_.proposal(state, isr);
    if (!is_subset(isr, now.isr) || isr.size() != now.isr.size()) {
      now.partition_epoch = now.partition_epoch.next();
      now.isr = isr;
    }
    return request;
  }

  AlterPartitionReassignments move() {
    if (random_.percent(25)) {
      return {{{any_partition(), random_.percent(50) ? std::nullopt : std::optional(ids({4, 3}))}}};
    }
    PartitionState& state = forecast();
    const BrokerList target = random_.sample(ids({1, 2, 3, 4}), 3);
    std::ranges::copy(without(target, state.assignment.replicas),
                      std::back_inserter(state.assignment.replicas));
    state.leadership.leader_epoch = state.leadership.leader_epoch.next();
    state.leadership.partition_epoch = state.leadership.partition_epoch.next();
    return {{{state.id, target}}};
  }

  Backlog& cluster_;
  Random random_;
  std::map<TopicPartition, PartitionState> forecasts_;
};

/// Someone else writes znodes that the controller thinks it knows, and it hears only later.
void plant_conflicts(Backlog& cluster, Random& random) {
  cluster.hold(Match<Notification>());
  for (int left = random.between(1, 5); left > 0; --left) {
    const std::string topic = standing(random.between(0, standing_topics - 1));
    const std::string path = random.pick(
        std::array{paths::partition_state(partition(topic, random.between(0, partitions_each - 1))),
                   paths::topic(topic), std::string("/regent/modules/notes/a")});
    cluster.write(path, cluster.read(path).value());
  }
}

void lose_replies(Backlog& cluster, Random& random) {
  for (const char* type : {"Commit", "CommitResult", "CommitResult"}) {
    const auto after_some = [spared = random.between(0, 8)](const Message&) mutable {
      return spared-- <= 0;
    };
    cluster.drop({.type = type, .condition = after_some}, random.between(1, 2));
  }
}

/// With the version where that is a partition's epoch. Any other counts commits.
void dump(const Backlog& cluster, const std::string& path, std::vector<std::string>& lines) {
  lines.push_back(fmt::format("{} {} {}", path, cluster.read(path).value(),
                              path.ends_with("/state") ? cluster.version(path).value() : 0));
  for (const std::string& name : cluster.children(path)) {
    dump(cluster, paths::child(path, name), lines);
  }
}

struct Outcome {
  std::vector<std::string> answers;
  std::vector<std::string> stored;
  std::size_t commits = 0;
  bool met_conflict = false;
  bool lost_reply = false;
};

Outcome play(std::uint64_t seed, bool share_turns) {
  Backlog cluster(share_turns);
  lay_out(cluster);
  const Requests requests = Draws(cluster, seed).sequence();
  Random random(seed);
  if (seed % 2 == 1) {
    plant_conflicts(cluster, random);
  }
  if (seed % 4 >= 2) {
    lose_replies(cluster, random);
  }
  cluster.submit_all(requests);
  cluster.release();
  cluster.advance(default_request_timeout + std::chrono::seconds(3));

  Outcome outcome{cluster.answers, {}, cluster.commits_below("/brokers")};
  for (const char* root :
       {"/admin", "/brokers/topics", "/config/topics", "/regent/modules", "/regent/strays"}) {
    dump(cluster, root, outcome.stored);
  }
  outcome.met_conflict =
      !cluster.received(Match<CommitResult>().containing("another version")).empty();
  outcome.lost_reply = std::ranges::any_of(cluster.transcript(), &Message::lost);
  return outcome;
}

void compare(std::uint64_t seeds) {
  std::size_t shared_commits = 0;
  std::size_t lone_commits = 0;
  std::size_t with_both_faults = 0;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    const Outcome shared = play(seed, true);
    const Outcome alone = play(seed, false);
    for (std::size_t request = 0; request < alone.answers.size(); ++request) {
      CAPTURE(request);
      REQUIRE(shared.answers[request] == alone.answers[request]);
      REQUIRE(alone.answers[request] != "no answer");
    }
    REQUIRE(fmt::format("{}", fmt::join(shared.stored, "\n")) ==
            fmt::format("{}", fmt::join(alone.stored, "\n")));
    shared_commits += shared.commits;
    lone_commits += alone.commits;
    with_both_faults += shared.met_conflict && shared.lost_reply ? 1 : 0;
  }
  CHECK(shared_commits < lone_commits);
  CHECK(with_both_faults > seeds / 20);
}

TEST_CASE("requests get the same answers, and leave the same znodes, with and without sharing") {
  compare(300);
}

TEST_CASE("sharing changes nothing in 10,000 sequences", "[.slow]") {
  compare(10'000);
}

} // namespace
} // namespace regent::test
