#include "actors/controller/term/load.hpp"

#include "actors/controller/log_text.hpp"
#include "actors/controller/reads.hpp"
#include "actors/controller/rules/oddities.hpp"
#include "actors/controller/rules/partition_rules.hpp"
#include "actors/controller/term/enact.hpp"
#include "actors/controller/term/later_epoch.hpp"
#include "actors/controller/term/topic_nodes.hpp"
#include "actors/controller/term/topics.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>
#include <span>

namespace regent {

namespace {

/// Bounds the memory that replies take.
constexpr std::size_t reads_per_batch = 10'000;

/// One pass over some topics: their znodes first, then the states that these call for.
class Loader {
public:
  Loader(Term& term, Writer writer) : term_(term), context_(term.context), writer_(writer) {}

  /// Returns the topics to go over again.
  Task<TopicQueries> run(const TopicQueries& queries, Rounds rounds, bool just_made = false) {
    const auto nodes = co_await read_topic_nodes(term_, queries, just_made);
    for (auto node = nodes.begin(); const auto& [name, partitions] : queries) {
      take_topic(name, partitions, node->topic, node->listing);
      ++node;
    }
    term_.modifications->watch(std::move(seen_));

    co_await read_states();
    for (const TopicKey key : matching_) {
      context_.at(key).matches_znode = !to_rewrite_.contains(key);
    }
    co_await report_unusable();
    log_oddities();
    watch_states(term_, introduced_);
    co_await transition(term_, std::move(introduced_), rules::introduce, Tell::No);
    auto again = co_await rewrite_topics(term_, to_rewrite_, rounds);
    co_return again;
  }

private:
  struct StateQuery {
    PartitionKey key;
    bool has_node = false;
    /// Set for a partition that the context does not have yet.
    std::optional<Assignment> assignment;
    /// Set where the mirror's copy has been shown to be current.
    const Leadership* mirrored = nullptr;

    [[nodiscard]] bool needs_read() const { return has_node && mirrored == nullptr; }
  };

  struct Unusable {
    std::string path;
    store::Node node;
    std::string cause;
  };

  void take_topic(const std::string& name, const std::set<PartitionId>& wanted,
                  const store::Node& node, const std::optional<store::Node>& listing) {
    const std::string path = paths::topic(name);
    auto stored = decode(node, znodes::decode_topic);
    Topic* topic = context_.find(name);
    if (topic != nullptr && is_another(*topic, node, stored)) {
      term_.log.warn("topic {} has gone without a deletion marker; its data is left", name);
      if (topic->deletion) {
        context_.marker_list.forget();
        term_.post(event::TopicDeletion{});
      }
      forget_topic(term_, std::exchange(topic, nullptr)->key);
    }
    if (absent(node)) {
      term_.set_aside.remove(path);
      return;
    }
    seen_.push_back(SeenZnode::of(path, node));
    if (!stored) {
      term_.set_aside.add(path, stored.error().message);
      if (topic == nullptr) {
        return;
      }
    } else if (topic == nullptr) {
      topic = &context_.add_topic(name, node.stat.created);
      if (term_.set_aside.contains(path)) {
        mended_.insert(topic->key);
      }
    }

    const auto has_node = [&](PartitionId id) {
      return !listing || std::ranges::binary_search(listing->children, std::to_string(id.value()));
    };
    topic->has_partitions_node = !listing || !absent(*listing);
    topic->matches_znode = false;
    for (const PartitionId id : wanted) {
      if (topic->partitions.contains(id)) {
        states_.push_back({{topic->key, id}, has_node(id)});
      }
    }
    if (stored) {
      take_assignment(*topic, *stored, node.stat.version, has_node);
    } else {
      topic->set_aside = true;
    }
  }

  static bool is_another(const Topic& topic, const store::Node& node,
                         const Result<znodes::Topic>& stored) {
    return absent(node) || (node.exists() && node.stat.created != topic.created) ||
           (stored && !stored->id.empty() && !topic.id.empty() && stored->id != topic.id);
  }

  /// Only new partition numbers count: replicas are changed by reassignment, never by an edit.
  template <class HasNode>
  void take_assignment(Topic& topic, znodes::Topic& stored, store::Version version,
                       HasNode has_node) {
    if (topic.set_aside && version == topic.version) {
      return;
    }
    topic.version = version;
    if (topic.deletion && term_.set_aside.contains(paths::topic(topic.name))) {
      // Nothing else would try again to erase it.
      context_.deletions_due.insert(topic.key);
    }
    term_.set_aside.remove(paths::topic(topic.name));
    if (std::exchange(topic.set_aside, false)) {
      const PartitionKeys keys = topic.keys();
      context_.backlog.insert(keys.begin(), keys.end());
    }
    if (topic.id.empty() && !stored.id.empty()) {
      adopt_topic_id(term_, topic, stored.id);
    }
    // Older tools write no id, also when they only add partitions.
    bool rewrite = stored.id.empty() && (!topic.id.empty() || context_.protocol().has_topic_ids());
    take_odd_lists(topic, std::move(stored.odd));
    if (std::ranges::all_of(topic.partitions, [&](const auto& known) {
          const auto found = stored.partitions.find(known.first);
          return found != stored.partitions.end() &&
                 found->second == known.second.state->assignment;
        })) {
      matching_.push_back(topic.key);
    }
    topic.partitions.reserve(stored.partitions.size());
    for (auto& [id, assignment] : stored.partitions) {
      if (topic.partitions.contains(id)) {
        continue;
      }
      if (topic.deletion) {
        rewrite = true;
        topic.odd.erase(id);
      } else {
        states_.push_back({{topic.key, id}, has_node(id), std::move(assignment)});
      }
    }
    if (rewrite) {
      to_rewrite_.insert(topic.key);
    }
  }

  void take_odd_lists(Topic& topic, znodes::OddPartitions odd) {
    for (const auto& [id, lists] : topic.odd) {
      const auto now = odd.find(id);
      if (!lists.usable() && (now == odd.end() || now->second.usable())) {
        term_.set_aside.remove(paths::partition({topic.name, id}));
        mended_partitions_.insert({topic.key, id});
      }
    }
    topic.odd = std::move(odd);
    for (const auto& [id, lists] : topic.odd) {
      if (!lists.usable()) {
        const Oddity oddity = oddity_of({topic.name, id}, lists);
        term_.set_aside.add(oddity.path, oddity.text());
      }
    }
  }

  /// One line for each topic that has new partitions. `status` lists the rest.
  void log_oddities() const {
    std::optional<TopicKey> last;
    for (const PartitionKey key : introduced_) {
      if (std::exchange(last, key.topic) == key.topic) {
        continue;
      }
      auto found = find_oddities(context_, context_.at(key.topic));
      std::erase_if(found, [&](const Oddity& one) { return term_.set_aside.contains(one.path); });
      if (!found.empty()) {
        term_.log.warn("{} is odd: {}{}", found.front().path, found.front().text(),
                       and_more(found.size() - 1));
      }
    }
  }

  /// Not where a dead broker is still in the ISR: the last controller has most likely changed that.
  [[nodiscard]] const Leadership* likely_current(PartitionKey key) const {
    const Topic& topic = context_.at(key.topic);
    const Mirror::Topic* copy = term_.mirror.find(topic.name, topic.created, topic.version);
    if (copy == nullptr || !copy->states.contains(key.partition)) {
      return nullptr;
    }
    const Leadership& state = copy->states.at(key.partition);
    const bool settled =
        state.leader == no_leader || context_.offline_among(state.isr, key).empty();
    return settled && state.controller_epoch <= context_.epoch ? &state : nullptr;
  }

  Task<> consult_mirror(std::span<StateQuery> batch) {
    std::vector<StateQuery*> candidates;
    std::vector<store::Op> checks;
    for (StateQuery& query : batch) {
      query.mirrored = query.has_node ? likely_current(query.key) : nullptr;
      if (query.mirrored != nullptr) {
        candidates.push_back(&query);
        checks.push_back(store::Op::check(state_path(query.key), state_version(*query.mirrored)));
      }
    }
    const auto holds = co_await check_versions(term_.host, context_.epoch_version, checks);
    for (std::size_t index = 0; index < candidates.size(); ++index) {
      if (!holds[index]) {
        candidates[index]->mirrored = nullptr;
      } else {
        context_.unread_states.push_back(candidates[index]->key);
      }
    }
  }

  [[nodiscard]] std::string state_path(PartitionKey key) const {
    return paths::partition_state({context_.at(key.topic).name, key.partition});
  }

  Task<> read_states() {
    const store::Node no_state;
    for (std::size_t first = 0; first < states_.size(); first += reads_per_batch) {
      const auto batch =
          std::span(states_).subspan(first, std::min(reads_per_batch, states_.size() - first));
      co_await consult_mirror(batch);
      Reads reads;
      for (const StateQuery& query : batch) {
        if (query.needs_read()) {
          reads.data(state_path(query.key));
        }
      }
      const auto nodes = co_await reads.from(term_.host);
      auto node = nodes.begin();
      for (StateQuery& query : batch) {
        take_state(query, query.needs_read() ? *node++ : no_state);
      }
    }
  }

  /// A successor's work looks like damage to a controller that has yet to hear of its successor.
  Task<> report_unusable() {
    if (unusable_.empty()) {
      co_return;
    }
    const WriteGroup still_in_charge{
        store::Op::check(paths::controller_epoch, context_.epoch_version)};
    WriteOutcome result = WriteOutcome::Conflict;
    for (Rounds rounds; result == WriteOutcome::Conflict; rounds.next()) {
      result = co_await term_.commit_one(still_in_charge);
    }
    for (const auto& [path, node, cause] : unusable_) {
      term_.set_aside_until_changed(path, node, cause);
    }
  }

  static Result<Leadership> usable_state(const store::Node& node, const Leadership& known) {
    if (absent(node)) {
      if (known.stored()) {
        // Making it again would put every live replica in the ISR, in sync or not.
        return Error{ErrorCode::UnknownServerError, "it has been removed, and its topic has not"};
      }
      return known;
    }
    return decode_state(node);
  }

  static bool was_replaced(const Leadership& known, const Leadership& stored) {
    return stored != known && stored.partition_epoch <= known.partition_epoch;
  }

  void take_state(StateQuery& query, const store::Node& node) {
    const Topic& topic = context_.at(query.key.topic);
    const bool is_new = query.assignment.has_value();
    if (!is_new && topic.being_deleted() && query.mirrored == nullptr && absent(node)) {
      // The erasure of its topic has begun.
      return;
    }
    PartitionState state;
    if (query.assignment) {
      state = {{topic.name, query.key.partition}, topic.id, *std::move(query.assignment)};
      state.offline_replicas = context_.offline_among(state.assignment.replicas, query.key);
      introduced_.push_back(query.key);
    } else {
      state = *context_.at(query.key).state;
    }
    const Leadership known = state.leadership;
    auto stored = query.mirrored != nullptr ? Result(*query.mirrored) : usable_state(node, known);
    if (stored) {
      state.leadership = *stored;
    }
    const bool changed = is_new || state.leadership != known;
    const bool is_mended = !is_new && stored && context_.at(query.key).set_aside;
    if (is_mended) {
      // Those that went meanwhile are to be told of it when they come back, however soon.
      state.offline_replicas = only(state.assignment.replicas, [&](BrokerId id) {
        return contains(state.offline_replicas, id) || !context_.is_serving(id, query.key);
      });
    }
    if (changed || is_mended) {
      context_.put(query.key, std::make_shared<const PartitionState>(std::move(state)));
    }

    Partition& partition = context_.at(query.key);
    partition.has_node = query.has_node;
    const bool later = stored && has_later_epoch(context_, *partition.state);
    const bool was_set_aside = std::exchange(partition.set_aside, !stored || later);
    const bool counts_anew =
        known.stored() && (stored ? was_replaced(known, *stored) : absent(node) && !was_set_aside);
    if (counts_anew && !topic.set_aside) {
      to_rewrite_.insert(topic.key);
    }
    if (!stored) {
      unusable_.push_back(
          {paths::partition_state(partition.state->id), node, stored.error().message});
    } else if (later) {
      const Oddity oddity = later_epoch_of(*partition.state, context_.epoch);
      unusable_.push_back({oddity.path, node, oddity.text()});
      if (changed) {
        follow_up(query.key, known, was_set_aside);
      }
    } else if (changed || was_set_aside) {
      term_.set_aside.remove(paths::partition_state(partition.state->id));
      if (was_set_aside && stored->leader != no_leader && !context_.is_registered(stored->leader)) {
        // Its next life may register before the election that the last one's end called for.
        context_.require_new_epoch(query.key);
      }
      follow_up(query.key, known, was_set_aside);
    }
  }

  /// Passes a state that this controller did not write on to the brokers, if they will take it.
  void follow_up(PartitionKey key, const Leadership& known, bool was_set_aside) {
    Partition& partition = context_.at(key);
    const Leadership& now = partition.state->leadership;
    context_.backlog.insert(key);

    const bool by_leader = writer_ == Writer::Leader || context_.protocol().leaders_write_isr();
    const bool as_leaders_do =
        by_leader && now.leader == known.leader && now.leader_epoch == known.leader_epoch;
    if (known.stored() && now != known && now.leader_epoch <= known.leader_epoch &&
        !as_leaders_do) {
      partition.epoch_floor =
          std::max(known.leader_epoch, partition.epoch_floor.value_or(LeaderEpoch{}));
    } else if (now.stored() && (mended_.contains(key.topic) || mended_partitions_.contains(key) ||
                                now.leader_epoch.value() < 0)) {
      // A leader that was told that there is no such partition changes no ISR until a new epoch,
      // and a negative one is no epoch to a broker.
      context_.require_new_epoch(key);
    } else if (!partition.epoch_floor) {
      // A replica that restarted while the state was set aside has been given no role.
      announce_state(term_, key, !as_leaders_do || now == known || was_set_aside,
                     provenance_of_read(key, known, as_leaders_do));
    }
  }

  Provenance provenance_of_read(PartitionKey key, const Leadership& known, bool by_leader) {
    const CausePtr& outside = known.stored() ? edited_ : found_;
    return Provenance::of(key, known, context_.at(key).state->leadership,
                          by_leader && known.stored() ? reported_ : outside);
  }

  Term& term_;
  ControllerContext& context_;
  Writer writer_;
  CausePtr found_ = term_.cause("this controller found it so");
  CausePtr reported_ = term_.cause("its leader wrote the state znode");
  CausePtr edited_ = term_.cause("someone else wrote the state znode");
  std::vector<SeenZnode> seen_;
  std::vector<StateQuery> states_;
  std::vector<Unusable> unusable_;
  PartitionKeys introduced_;
  /// Topics that were set aside before they were ever loaded.
  std::set<TopicKey> mended_;
  /// Those that had no usable replica.
  std::set<PartitionKey> mended_partitions_;
  std::set<TopicKey> to_rewrite_;
  /// Those whose znode has all that the context knew of them.
  std::vector<TopicKey> matching_;
};

} // namespace

Task<> load_topics(Term& term, TopicQueries queries, Writer writer) {
  for (Rounds rounds; !queries.empty(); rounds.next()) {
    Loader loader(term, writer);
    auto again = co_await loader.run(queries, rounds);
    queries = std::move(again);
  }
}

Task<> load_new_topics(Term& term, TopicQueries queries) {
  Loader loader(term, Writer::Outsider);
  auto again = co_await loader.run(queries, Rounds(), true);
  co_await load_topics(term, std::move(again));
}

Task<> reload_partitions(Term& term, const PartitionKeys& keys) {
  TopicQueries queries;
  for (const PartitionKey key : keys) {
    queries[term.context.at(key.topic).name].insert(key.partition);
  }
  return load_topics(term, std::move(queries));
}

} // namespace regent
