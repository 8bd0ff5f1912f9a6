// With each action the meddler writes the record "deed": a number that is its own, and what it
// proposes, as in "7 grow own-3 2". Its topics' names are never used twice.
#include "tests/simulation/meddler.hpp"

#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/znodes/codecs.hpp"
#include "messages/znodes/paths.hpp"
#include "testkit/world.hpp"

#include <sstream>

namespace regent::test {

namespace {

constexpr std::string_view own_prefix = "own-";
constexpr std::size_t most_own_topics = 2;

struct Whim {};
struct Echo {};
struct Unhandled {};

class Meddler {
public:
  explicit Meddler(WitnessPtr witness) : witness_(std::move(witness)), random_(witness_->random) {}

  void declare(Declarations<Meddler>& on) {
    on.event<event::TermStarted>(&Meddler::start);
    on.event<event::BrokersFailed>(unasked("a failure"));
    on.event<event::BrokersStarted>(unasked("a broker's start"));
    on.event<event::DeletionBegun>(unasked("a deletion"));
    on.event<event::PartitionsChanged>(&Meddler::see_leaders);
    on.event<Whim>(unasked("its timer"));
    on.event<Echo>(unasked("its post"));
    on.every(std::chrono::milliseconds(700), Whim{});
    on.data(meddler_inbox, unasked("a znode's data"));
    on.children(meddler_inbox, unasked("a znode's children"));
    on.request<Meddle>(&Meddler::answer);
  }

private:
  struct Unasked {
    Meddler* self;
    const char* occasion;

    Proposal operator()(const ContextView& view, const auto& /*news*/) const {
      self->enter(occasion);
      if (self->witness_->whims == 0 || self->random_.percent(60)) {
        return {};
      }
      --self->witness_->whims;
      ++self->witness_->taken[fmt::format("meddler acts on {}", occasion)];
      return self->propose(view, std::nullopt);
    }
  };

  Unasked unasked(const char* occasion) { return {this, occasion}; }

  void enter(const char* occasion) const {
    witness_->require(started_ && !awaits_outcome_, promise::in_order, occasion);
  }

  /// A deposed controller's records may be behind.
  [[nodiscard]] bool is_in_charge(const ContextView& view) const {
    return witness_->cluster != nullptr &&
           witness_->cluster->read(paths::controller_epoch) == fmt::format("{}", view.epoch());
  }

  void compare_records(const ContextView& view) const {
    Records stored;
    for (const std::string& key :
         witness_->cluster->children(paths::child(paths::modules, Meddle::module))) {
      stored[key] = witness_->cluster->read(meddler_record(key)).value();
    }
    witness_->require(stored == view.records(), promise::true_records,
                      stored == view.records()
                          ? ""
                          : fmt::format("it has {}, and the store {}", view.records(), stored));
  }

  void start(const ContextView& view, event::TermStarted /*event*/) {
    witness_->require(!std::exchange(started_, true), promise::in_order, "a second start");
    if (is_in_charge(view)) {
      compare_records(view);
      witness_->taken["meddler inherits records"] += view.records().empty() ? 0 : 1;
    }
  }

  void see_leaders(const ContextView& /*view*/, const event::PartitionsChanged& news) {
    enter("a change of partitions");
    for (const PartitionPtr& state : news.partitions) {
      const auto chosen = witness_->chosen.extract(state->id);
      if (chosen && chosen.mapped() == state->leadership.leader) {
        ++witness_->taken["leaders overrules the default"];
      }
    }
  }

  Answered<Meddle> answer(const ContextView& view, const Meddle& request) {
    enter("a request");
    return {true, propose(view, request.number)};
  }

  Proposal propose(const ContextView& view, std::optional<int> asked) {
    if (random_.percent(8)) {
      witness_->throw_something("meddler");
    }
    const int number = ++witness_->last_number;
    Proposal proposal;
    const bool valid = random_.percent(75);
    const std::string deed = fmt::format("{} {}", number, act(view, number, proposal.action));
    proposal.records["deed"] = deed;
    proposal.records[fmt::format("slot-{}", random_.below(3))] =
        random_.percent(60) ? std::optional(deed) : std::nullopt;
    if (asked) {
      proposal.records[fmt::format("asked-{}", *asked)] = "";
    }
    if (random_.percent(25)) {
      proposal.posts.push_back({Echo{}, testkit::Duration(random_.pick(std::array{0, 300}))});
    }
    if (!valid) {
      spoil(view, proposal);
    }
    awaits_outcome_ = true;
    proposal.then = std::bind_front(&Meddler::conclude, this, deed, valid);
    return proposal;
  }

  void conclude(const std::string& deed, bool valid, const ContextView& view,
                const ProposalOutcome& outcome) {
    awaits_outcome_ = false;
    witness_->require(valid || outcome.error, promise::refusal_holds,
                      "invalid, but taken: " + deed);
    if (is_in_charge(view)) {
      compare_records(view);
      const bool stored = witness_->cluster->read(meddler_record("deed")) == deed;
      witness_->require(stored || outcome.error, promise::durable, deed);
      witness_->require(!stored || !outcome.error, promise::refusal_holds,
                        deed + ": " + outcome.error.message);
    }
    if (random_.percent(8)) {
      witness_->throw_something("meddler afterwards");
    }
  }

  /// Chooses an action that is valid as far as the view shows, and describes it.
  std::string act(const ContextView& view, int number, Proposal::Action& action) {
    std::vector<std::string> own;
    std::vector<PartitionPtr> partitions;
    for (const std::string& topic : view.topics()) {
      std::ranges::copy(view.partitions(topic), std::back_inserter(partitions));
      if (topic.starts_with(own_prefix) && !view.is_marked_for_deletion(topic)) {
        own.push_back(topic);
      }
    }
    if (own.size() < most_own_topics && random_.percent(30)) {
      const std::string name = fmt::format("{}{}", own_prefix, number);
      action = CreateTopics{{{name, random_.between(1, 2), random_.between(1, 3)}}};
      return "create " + name;
    }
    if (!own.empty() && random_.percent(25)) {
      const std::string name = random_.pick(own);
      const auto count = static_cast<std::int32_t>(view.partitions(name).size()) + 1;
      if (count > 3 || random_.percent(50)) {
        action = DeleteTopics{{{name}}};
        return "delete " + name;
      }
      action = CreatePartitions{{{name, count}}};
      return fmt::format("grow {} {}", name, count);
    }
    if (partitions.empty() || view.members().brokers.empty() || random_.percent(20)) {
      return "nothing";
    }
    const TopicPartition id = random_.pick(partitions)->id;
    if (random_.percent(50)) {
      action = ElectLeaders{.partitions = std::vector{id}};
      return fmt::format("elect {} {}", id.topic, id.partition);
    }
    BrokerList target;
    for (const BrokerInfo& broker : random_.sample(view.members().brokers, 1 + random_.below(3))) {
      target.push_back(broker.id);
    }
    action = AlterPartitionReassignments{{{id, target}}};
    return fmt::format("move {} {} {}", id.topic, id.partition, fmt::join(target, " "));
  }

  /// Makes it one that must be refused as a whole.
  void spoil(const ContextView& view, Proposal& proposal) {
    const auto path = witness_->take(
        "meddler proposes", {"a bad key", "a huge record", "a stray post", "a bad name",
                             "a repeated replica", "an unknown replica", "an unknown topic"});
    const std::vector<std::string> topics = view.topics();
    const TopicPartition id{topics.empty() ? "none" : random_.pick(topics), PartitionId(0)};
    if (path == "a bad key") {
      proposal.records["../escape"] = "";
    } else if (path == "a huge record") {
      proposal.records["huge"] = std::string(Proposal::max_record_bytes + 1, 'x');
    } else if (path == "a stray post") {
      proposal.posts.push_back({Unhandled{}});
    } else if (path == "a bad name") {
      proposal.action = CreateTopics{{{"no/name", 1, 1}}};
    } else if (path == "an unknown topic") {
      proposal.action = DeleteTopics{{{"none"}}};
    } else {
      const int second = path == "a repeated replica" ? 1 : 77;
      proposal.action = AlterPartitionReassignments{{{id, testkit::ids({1, second})}}};
    }
  }

  WitnessPtr witness_;
  testkit::Random& random_;
  bool started_ = false;
  bool awaits_outcome_ = false;
};

/// What has become of the meddler's topics since the last look. Nobody else does these things.
std::string new_deeds(Witness& witness) {
  std::string deeds;
  for (const std::string& name : witness.cluster->children(paths::topics)) {
    if (!name.starts_with(own_prefix)) {
      continue;
    }
    const std::string data = witness.cluster->read(paths::topic(name)).value();
    const std::size_t count = znodes::decode_topic(data)->partitions.size();
    const std::size_t before = std::exchange(witness.partition_counts[name], count);
    if (before == 0) {
      witness.require(!witness.refused_topics.contains(name), promise::refusal_holds, name);
      deeds += "create " + name;
    } else if (count > before) {
      deeds += fmt::format("grow {} {}", name, count);
    }
    if (witness.cluster->version(paths::deletion_marker(name)) &&
        witness.marked.insert(name).second) {
      deeds += "delete " + name;
    }
  }
  return deeds;
}

} // namespace

Module meddler(const WitnessPtr& witness) {
  return make_module<Meddler>(Meddle::module, witness);
}

std::string meddler_record(const std::string& key) {
  return paths::child(paths::child(paths::modules, Meddle::module), key);
}

void check_meddling(Witness& witness) {
  const MemoryEnsemble& ensemble = testkit::world_of(*witness.cluster).ensemble();
  const store::Node record = ensemble.read(meddler_record("deed"));
  const bool rewritten = std::exchange(witness.last_deed, record.data) != record.data;
  const std::string recorded = rewritten ? record.data.substr(record.data.find(' ') + 1) : "";
  const std::string done = new_deeds(witness);

  std::istringstream words(recorded);
  std::string verb;
  std::string topic;
  int partition = 0;
  words >> verb >> topic >> partition;
  const bool exclusive = verb == "create" || verb == "grow" || verb == "delete";
  if (done != (exclusive ? recorded : "")) {
    witness.require(false, promise::one_multi,
                    fmt::format(R"(a multi does "{}", and records "{}")", done, recorded));
  }
  if (verb == "move") {
    // The simulator moves too, so this shows only that the record is not ahead of the move.
    BrokerList target;
    for (int id = 0; words >> id;) {
      target.emplace_back(id);
    }
    witness.require(witness.cluster->stored(topic, partition).assignment.target() == target,
                    promise::one_multi, "only the record has landed of: " + recorded);
  }
  const auto state_is_as_new = [&] {
    const std::string path = paths::partition_state(testkit::partition(topic, partition));
    return ensemble.read(path).stat.modified == record.stat.modified;
  };
  if (rewritten && (exclusive || verb == "nothing" || state_is_as_new())) {
    ++witness.taken["a record lands with " + verb];
  }
}

} // namespace regent::test
