// Witnesses and the example's store under the simulator's faults.
#include "examples/replicated_store/store.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"
#include "testkit/world.hpp"
#include "tests/shards/witness.hpp"

#include <catch2/catch.hpp>
#include <regent/testkit/simulation.hpp>

#include <atomic>

namespace regent::test {
namespace {

using namespace std::chrono_literals;
using testkit::Cluster;
using testkit::Duration;
using Complaint = std::optional<std::string>;

constexpr Duration handover_deadline = 3s;
constexpr int shards_each = 2;
constexpr std::array<const char*, 3> topic_names{"watched-data", "watched-locks", "kv"};

struct Totals {
  std::atomic<std::int64_t> leads;
  std::atomic<std::int64_t> handovers;
  std::atomic<std::int64_t> writes;
  std::atomic<std::int64_t> generations;
};

store::Stat stat_of(Cluster& cluster, const std::string& path) {
  return testkit::world_of(cluster).ensemble().read(path, store::Read::Kind::Exists).stat;
}

/// Holds what one shard's actors do against what the store has said.
class Audit {
public:
  explicit Audit(TopicPartition id) : id_(std::move(id)) {}

  void look_at_store(Cluster& cluster) {
    const store::Zxid modified = stat_of(cluster, path_).modified;
    if (std::exchange(seen_, modified) == modified) {
      return;
    }
    if (modified == store::Zxid()) {
      // The deletion supersedes all of its generation.
      stored_.try_emplace({generation_, LeaderEpoch(1 << 30)}, Stored{cluster.now()});
      return;
    }
    const Leadership now = cluster.stored(id_.topic, id_.partition.value()).leadership;
    generation_ = stat_of(cluster, paths::topic(id_.topic)).created.value();
    stored_.try_emplace({generation_, now.leader_epoch},
                        Stored{cluster.now(), now.leader, registration(cluster, now.leader)});
  }

  Complaint begin(Cluster& cluster, BrokerId node, const Token& token, Totals& totals) {
    look_at_store(cluster);
    const auto stored = stored_.find({token.generation, token.epoch});
    if (stored == stored_.end() || stored->second.leader != node || !given_.insert(token).second) {
      return fmt::format("node {} got {} for {}, which is not its own", node, to_string(token),
                         id_);
    }
    ++totals.leads;
    totals.handovers += std::exchange(last_, node) != node ? 1 : 0;
    for (const Token& other : leading_) {
      const Token& earlier = std::min(token, other);
      const auto first = stored_.find({earlier.generation, earlier.epoch});
      const bool planned =
          first->second.registration == registration(cluster, first->second.leader);
      const auto next = std::next(first);
      if (next == stored_.end() ||
          (planned && cluster.now() < next->second.at + handover_deadline)) {
        return fmt::format("{} is led with {} and with {}", id_, to_string(other),
                           to_string(token));
      }
    }
    leading_.insert(token);
    return {};
  }

  void end(const Token& token) { leading_.erase(token); }
  [[nodiscard]] std::size_t leaders() const { return leading_.size(); }

private:
  struct Stored {
    Duration at;
    BrokerId leader;
    store::Zxid registration;
  };

  static store::Zxid registration(Cluster& cluster, BrokerId node) {
    return stat_of(cluster, paths::broker(node)).created;
  }

  TopicPartition id_;
  std::string path_ = paths::partition_state(id_);
  store::Zxid seen_;
  std::int64_t generation_ = 0;
  std::map<std::pair<std::int64_t, LeaderEpoch>, Stored> stored_;
  std::set<Token> given_;
  std::set<Token> leading_;
  BrokerId last_ = no_leader;
};

class Trial {
public:
  explicit Trial(Totals& totals) : totals_(&totals) {
    for (const char* topic : {topic_names[0], topic_names[1]}) {
      for (PartitionId shard; shard.value() < shards_each; shard = shard.next()) {
        audits_.try_emplace({topic, shard}, TopicPartition{topic, shard});
      }
    }
    testimony.on_lead = [this](const ShardContext& place, const Token& token) {
      complain(audits_.at(place.shard).begin(*cluster_, place.node, token, *totals_));
    };
    testimony.on_end = [this](const ShardContext& place, const Token& token) {
      audits_.at(place.shard).end(token);
    };
    testimony.on_other = [this](const ShardContext&, const std::string& what) {
      complain(what.starts_with("unled") ? Complaint("a request came to no leader") : std::nullopt);
    };
    testimony.stop_time = [this](const ShardContext&) { return stop_time_; };
  }

  void prepare(Cluster& cluster) {
    cluster_ = &cluster;
    std::ranges::for_each(topic_names, std::bind_front(&Trial::create, this));
  }

  void operate(std::uint64_t bits) {
    const auto draw = [&bits](int below) {
      return static_cast<int>(std::exchange(bits, bits / below) % below);
    };
    stop_time_ = Duration(draw(2) * draw(4000));
    const char* topic = topic_names.at(draw(3));
    const testkit::Node node(1 + draw(3));
    const testkit::Node from = cluster_->running(node) && draw(2) == 0 ? node : testkit::the_client;
    const int what = draw(100);
    if (what < 2) {
      cluster_->ask<Result<DeleteTopics::Response>>(cluster_->admin(), DeleteTopics{{{topic}}});
    } else if (what < 30 && !cluster_->version(paths::topic(topic))) {
      ++totals_->generations;
      create(topic);
    } else if (what < 40) {
      const Echo echo{what < 10 ? "die" : "hello"};
      echoes_.push_back(cluster_->route(cluster_->router(topic_names.at(draw(2))),
                                        PartitionId(draw(shards_each)), echo));
    } else {
      const std::string key = std::to_string(writes_.size());
      const store::Zxid made_in = generation();
      writes_.emplace_back(
          made_in, cluster_->route(cluster_->router("kv", from), key, kv::Access{key, "v" + key}));
    }
  }

  Complaint always() {
    for (auto& [id, audit] : audits_) {
      audit.look_at_store(*cluster_);
    }
    return complaint_;
  }

  Complaint all_is_served() {
    for (const auto& [id, audit] : audits_) {
      if (audit.leaders() != (cluster_->version(paths::topic(id.topic)) ? 1U : 0U)) {
        return fmt::format("{} has {} leaders", id, audit.leaders());
      }
    }
    return std::ranges::all_of(echoes_, &Answer::ready) ? Complaint() : "a request has no answer";
  }

  Complaint no_write_is_lost() {
    std::map<std::string, Answer> reads;
    for (std::size_t number = 0; number < writes_.size(); ++number) {
      const auto& [made_in, answer] = writes_[number];
      if (answer.ready() && !answer.error() && made_in == generation() &&
          made_in != store::Zxid()) {
        const std::string key = std::to_string(number);
        reads[key] = cluster_->route(cluster_->router("kv"), key, kv::Access{key});
      }
    }
    cluster_->advance(1s);
    for (const auto& [key, read] : reads) {
      if (!read.ready() || read.error() || *read != "v" + key) {
        return fmt::format("key {} does not read back", key);
      }
    }
    totals_->writes += std::ssize(reads);
    return {};
  }

  Testimony testimony;
  kv::Disks disks;

private:
  using Answer = testkit::Pending<std::string>;

  void create(const std::string& name) {
    const NewTopic topic =
        name == topic_names[1] ? without_data(name, shards_each) : NewTopic{name, shards_each, 3};
    cluster_->ask<Result<CreateTopics::Response>>(cluster_->admin(), CreateTopics{{topic}});
  }

  [[nodiscard]] store::Zxid generation() const {
    return stat_of(*cluster_, paths::topic("kv")).created;
  }

  void complain(Complaint complaint) {
    complaint_ = complaint_ ? complaint_ : std::move(complaint);
  }

  Totals* totals_;
  Cluster* cluster_ = nullptr;
  std::map<TopicPartition, Audit> audits_;
  Complaint complaint_;
  Duration stop_time_{0};
  std::vector<Answer> echoes_;
  std::vector<std::pair<store::Zxid, Answer>> writes_;
};

testkit::SimulationReport simulate_shards(std::uint64_t seed, std::int64_t runs, Totals& totals,
                                          Duration handover_timeout = handover_deadline) {
  const auto application = [&] {
    const auto trial = std::make_shared<Trial>(totals);
    return testkit::Application{
        .prepare = [trial](Cluster& cluster) { trial->prepare(cluster); },
        .operate = [trial](Cluster&, std::uint64_t bits) { trial->operate(bits); },
        .always = {{"no token is held twice, and no planned handover overlaps",
                    [trial](Cluster&) { return trial->always(); }}},
        .eventually = {{"every shard is led, and every request answered",
                        [trial](Cluster&) { return trial->all_is_served(); }},
                       {"no acknowledged write is lost",
                        [trial](Cluster&) { return trial->no_write_is_lost(); }}},
        .shards = {witnesses("watched*", trial->testimony), kv::store(trial->disks)},
        .handover_timeout = handover_timeout};
  };
  return testkit::simulate({.seed = seed, .runs = runs, .jobs = 2, .application = application});
}

void require_passing(std::uint64_t seed, std::int64_t runs) {
  Totals totals;
  const testkit::SimulationReport report = simulate_shards(seed, runs, totals);
  for (const testkit::Finding& finding : report.findings) {
    FAIL(to_string(finding, 150));
  }
  WARN(fmt::format("{} runs: {} leads, {} of them on another node; {} writes read back; {} topics "
                   "made again",
                   runs, totals.leads.load(), totals.handovers.load(), totals.writes.load(),
                   totals.generations.load()));
  CHECK(totals.handovers > 4 * runs);
  CHECK(totals.writes > 4 * runs);
}

TEST_CASE("shards hold every rule in 100 seeds") {
  require_passing(1, 100);
}

TEST_CASE("shards hold every rule in 20,000 seeds", "[.slow]") {
  require_passing(1, 20'000);
}

TEST_CASE("a follower that has yet to hear that it was dropped does not count as caught up") {
  kv::Disks disks;
  Cluster cluster({.shards = {kv::store(disks)}});
  const auto move_to = [&](std::initializer_list<int> nodes) {
    cluster.call(AlterPartitionReassignments{{{{"kv", {}}, testkit::ids(nodes)}}});
    cluster.advance(3s);
  };
  cluster.create_topic("kv", {{1, 2}});
  CHECK(*cluster.route(cluster.router("kv"), "", kv::Access{"key", "value"}) == "value");
  cluster.cut(2, 100);
  move_to({1});
  move_to({2});
  CHECK(cluster.isr("kv", 0) == std::vector{1});
  cluster.mend(2, 100);
  cluster.advance(3s);
  CHECK(cluster.leader("kv", 0) == 2);
  CHECK(*cluster.route(cluster.router("kv"), "", kv::Access{"key"}) == "value");
}

TEST_CASE("the rule on handovers notices nodes that do not wait") {
  Totals totals;
  const auto findings = simulate_shards(1, 100, totals, 1ms).findings;
  CHECK_THAT(findings.at(0).detail, Catch::Contains("is led with"));
  CHECK(findings.at(0).replays);
}

} // namespace
} // namespace regent::test
