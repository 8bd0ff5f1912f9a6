#include "actors/controller/reads.hpp"
#include "actors/controller/term/answers.hpp"
#include "actors/controller/term/load.hpp"
#include "actors/controller/term/topics.hpp"
#include "actors/modules/topics/policies.hpp"
#include "actors/modules/topics/topic_config.hpp"
#include "actors/modules/topics/topics.hpp"
#include "messages/format.hpp"
#include "messages/limits.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>
#include <span>

namespace regent {

namespace {

/// A large request is worked off in slices of this many topics or partitions.
constexpr std::size_t topics_per_slice = 2000;
constexpr std::int64_t partitions_per_slice = 50'000;

/// Between two slices, so that no election waits for the whole request.
Task<> attend_to_brokers(Term& term) {
  co_await term.catch_up_with_brokers();
  term.tell_brokers();
}

/// Leaves one item of each name, and returns the names that came more than once.
template <class Item>
std::set<std::string> remove_repeats(std::vector<Item>& items, std::string Item::* name) {
  std::set<std::string> seen;
  std::set<std::string> repeated;
  std::erase_if(items, [&](const Item& item) {
    const bool again = !seen.insert(item.*name).second;
    if (again) {
      repeated.insert(item.*name);
    }
    return again;
  });
  return repeated;
}

Error named_twice(const std::string& topic) {
  return failure(ErrorCode::InvalidRequest, "the request names topic {} more than once", topic);
}

Error already_exists(const std::string& topic) {
  return failure(ErrorCode::TopicAlreadyExists, "topic {} already exists", topic);
}

Error unwritable(const std::string& topic) {
  return failure(ErrorCode::InvalidRequest,
                 "the znodes of topic {} cannot be written, for their size or an ACL", topic);
}

/// Whether each partition of the topic has had its first leader.
bool is_online(const ControllerContext& context, const std::string& name) {
  const Topic* topic = context.find(name);
  if (topic == nullptr) {
    return false;
  }
  // States are made in order, so the last is the likeliest to be missing.
  return topic->being_deleted() ||
         std::all_of(std::reverse_iterator(topic->partitions.end()),
                     std::reverse_iterator(topic->partitions.begin()),
                     [](const auto& entry) { return entry.second.state->leadership.stored(); });
}

/// One CreateTopics request, from its checks to its writes.
class Creation {
public:
  Creation(Term& term, const CreateTopics& request, Caller& caller, std::vector<std::string> marked,
           ConfigMap cluster_default)
      : term_(term), request_(request), caller_(caller), facts_(placement_facts(term)),
        marked_(std::move(marked)), cluster_default_(std::move(cluster_default)),
        settings_(settings_for_topics(term.context.settings, cluster_default_)) {}
  Creation(const Creation&) = delete;
  Creation& operator=(const Creation&) = delete;

  /// If the term ends after some slices, NotController would have the caller ask for those again.
  ~Creation() {
    if (settled_ == 0 || request_.validate_only) {
      return;
    }
    response_.topics.resize(settled_);
    for (const NewTopic& topic : std::span(request_.topics).subspan(settled_)) {
      refuse(topic.name, {ErrorCode::RequestTimedOut,
                          "the controller changed, and the topic may or may not have been made"});
    }
    caller_.answer(std::move(response_));
  }

  /// A module's request is one commit, with its records.
  [[nodiscard]] bool has_full_slice() const {
    return caller_.proposer() == nullptr &&
           (response_.topics.size() - settled_ >= topics_per_slice ||
            partitions_in_slice_ >= partitions_per_slice);
  }

  Task<> end_slice() {
    if (request_.validate_only) {
      co_await consult_store();
      open_.clear();
    } else {
      co_await write(caller_.proposer());
    }
    settled_ = response_.topics.size();
    partitions_in_slice_ = 0;
  }

  Task<> begin_next_slice() {
    const MembershipPtr before = term_.context.members;
    co_await attend_to_brokers(term_);
    if (term_.context.members != before) {
      facts_ = placement_facts(term_);
    }
  }

  void refuse(const std::string& name, Error error) {
    response_.topics.push_back({.name = name, .error = std::move(error)});
  }

  void add(const NewTopic& request) {
    auto draft = check(request);
    if (!draft) {
      refuse(request.name, draft.error());
      return;
    }
    if (!request_.validate_only && term_.context.protocol().has_topic_ids()) {
      draft->topic.id = make_topic_id(term_);
    }
    const auto& partitions = draft->topic.partitions;
    open_.push_back({response_.topics.size(), znodes::encode_config(draft->config),
                     znodes::encode_topic(draft->topic)});
    response_.topics.push_back({.name = request.name,
                                .id = draft->topic.id,
                                .partitions = static_cast<std::int32_t>(partitions.size()),
                                .replication_factor = static_cast<std::int32_t>(
                                    partitions.begin()->second.replicas.size())});
    partitions_in_slice_ += std::ssize(partitions);
    if (response_.topics.size() <= max_explained_rows) {
      response_.topics.back().configs = effective_topic_config(
          draft->config, cluster_default_, term_.context.settings.broker_config);
    }
  }

  /// Fails the topics that the store has and the context has not, and finds configs left behind.
  Task<> consult_store() {
    Reads reads;
    for (const Open& topic : open_) {
      const std::string& name = response_.topics[topic.row].name;
      reads.exists(paths::topic(name)).exists(paths::topic_config(name));
    }
    const auto nodes = co_await reads.from(term_.host);
    auto node = nodes.begin();
    for (Open& topic : std::exchange(open_, {})) {
      if (absent(node[0])) {
        topic.old_config = node[1].exists() ? std::optional(node[1].stat.version) : std::nullopt;
        open_.push_back(std::move(topic));
      } else {
        fail(topic, already_exists);
      }
      node += 2;
    }
  }

  Task<> write(const Proposer* proposer) {
    for (Rounds rounds; !open_.empty(); rounds.next()) {
      std::vector<WriteGroup> groups;
      std::ranges::transform(open_, std::back_inserter(groups),
                             [&](const Open& topic) { return writes(topic); });
      const auto outcomes = co_await term_.commit(std::move(groups), rounds, proposer);
      auto result = outcomes.begin();
      for (Open& topic : std::exchange(open_, {})) {
        if (*result == WriteOutcome::Impossible) {
          fail(topic, unwritable);
        } else if (*result == WriteOutcome::Conflict) {
          open_.push_back(std::move(topic));
        }
        ++result;
      }
      co_await consult_store();
    }
  }

  CreateTopics::Response take_response() {
    settled_ = 0;
    return std::move(response_);
  }

private:
  struct Open {
    std::size_t row = 0;
    std::string config;
    std::string assignment;
    std::optional<store::Version> old_config;
  };

  Result<TopicDraft> check(const NewTopic& request) {
    const ControllerContext& context = term_.context;
    const std::string& name = request.name;
    if (std::ranges::binary_search(marked_, name)) {
      return failure(ErrorCode::TopicAlreadyExists, "topic {} is marked for deletion", name);
    }
    if (context.find(name) != nullptr) {
      return already_exists(name);
    }
    auto draft =
        draft_topic(request, facts_, settings_, static_cast<std::uint32_t>(term_.random()));
    // As in Kafka, a collision outranks a bad assignment or config, and no other error.
    if (!draft && draft.error().code != ErrorCode::InvalidReplicaAssignment &&
        draft.error().code != ErrorCode::InvalidConfig) {
      return draft;
    }
    const Topic* stored = context.find_colliding(name);
    const auto added = metric_names_.find(metric_name(name));
    if (stored != nullptr || added != metric_names_.end()) {
      return failure(ErrorCode::InvalidTopic,
                     "topic {} collides with {}: metrics do not tell '.' from '_'", name,
                     stored != nullptr ? stored->name : added->second);
    }
    if (draft) {
      if (Error error = check_admission(term_, name, draft->topic, draft->config, 0)) {
        return error;
      }
      metric_names_.emplace(metric_name(name), name);
    }
    return draft;
  }

  [[nodiscard]] WriteGroup writes(const Open& topic) const {
    const std::string& name = response_.topics[topic.row].name;
    std::string path = paths::topic_config(name);
    return {topic.old_config ? store::Op::set(std::move(path), topic.config, *topic.old_config)
                             : store::Op::create(std::move(path), topic.config),
            store::Op::create(paths::topic(name), topic.assignment)};
  }

  void fail(const Open& topic, Error (*cause)(const std::string&)) {
    CreateTopics::Outcome& row = response_.topics[topic.row];
    row = {.name = row.name, .error = cause(row.name)};
  }

  Term& term_;
  const CreateTopics& request_;
  Caller& caller_;
  PlacementFacts facts_;
  std::vector<std::string> marked_;
  ConfigMap cluster_default_;
  Settings settings_;
  std::map<std::string, std::string> metric_names_;
  std::vector<Open> open_;
  CreateTopics::Response response_;
  /// The rows of the slices that have ended.
  std::size_t settled_ = 0;
  std::int64_t partitions_in_slice_ = 0;
};

Error check_growth_size(const ControllerContext& context, const CreatePartitions& request) {
  return check_request_size(request, [&](const std::string& name) -> std::optional<std::size_t> {
    const Topic* topic = context.find(name);
    return topic != nullptr ? std::optional(topic->partitions.size()) : std::nullopt;
  });
}

Result<store::Op> plan_growth(const Term& term, const CreatePartitions::Growth& growth,
                              const PlacementFacts& facts, const ConfigMap& config) {
  const ControllerContext& context = term.context;
  const Topic* topic = context.find(growth.topic);
  if (term.set_aside.contains(paths::topic(growth.topic))) {
    return failure(ErrorCode::InvalidRequest, "{} is set aside until it is mended",
                   paths::topic(growth.topic));
  }
  if (topic == nullptr) {
    return failure(ErrorCode::UnknownTopicOrPartition, "there is no topic {}", growth.topic);
  }
  if (topic->deletion) {
    return failure(ErrorCode::InvalidTopic, "topic {} is being deleted", growth.topic);
  }
  if (!keys_of(context.moving(), topic->key).empty()) {
    return failure(ErrorCode::ReassignmentInProgress, "topic {} is being reassigned", growth.topic);
  }
  const auto grown = draft_growth(growth, topic->znode(), facts);
  if (!grown) {
    return grown.error();
  }
  if (Error error = check_admission(term, topic->name, *grown, config, topic->partitions.size())) {
    return error;
  }
  return store::Op::set(paths::topic(topic->name), znodes::encode_topic(*grown), topic->version);
}

/// One try at the `open` rows. Returns those to try again.
Task<std::vector<std::size_t>> grow(Term& term, const CreatePartitions& request,
                                    const std::vector<std::size_t>& open,
                                    CreatePartitions::Response& response, Rounds rounds,
                                    const Proposer* proposer) {
  const PlacementFacts facts = placement_facts(term);
  std::vector<std::size_t> rows;
  std::vector<WriteGroup> groups;
  for (const std::size_t row : open) {
    Result<ConfigMap> config;
    if (!term.on.admit.empty() && term.context.find(request.topics[row].topic) != nullptr) {
      const store::Node node =
          co_await read_node(term.host, paths::topic_config(request.topics[row].topic));
      config = absent(node) ? ConfigMap() : decode(node, znodes::decode_config);
    }
    auto write = config ? plan_growth(term, request.topics[row], facts, *config)
                        : failure(ErrorCode::InvalidConfig,
                                  "the topic's config is needed for its admission, but {}",
                                  config.error().message);
    if (!write) {
      response.topics[row].error = write.error();
    } else if (!request.validate_only) {
      rows.push_back(row);
      groups.push_back({*std::move(write)});
    }
  }
  const auto outcomes = co_await term.commit(std::move(groups), rounds, proposer);

  std::vector<std::size_t> again;
  std::set<std::string> names;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    TopicOutcome& outcome = response.topics[rows[index]];
    names.insert(outcome.name);
    if (outcomes[index] == WriteOutcome::Conflict) {
      again.push_back(rows[index]);
    } else if (outcomes[index] == WriteOutcome::Impossible) {
      outcome.error = unwritable(outcome.name);
    }
  }
  co_await reread_topics(term, names);
  co_return again;
}

template <class Response>
void answer_when_online(Term& term, Caller caller, Response response, bool validate_only,
                        std::chrono::milliseconds timeout) {
  if (validate_only) {
    caller.answer(std::move(response));
    return;
  }
  answer_when_done(
      term, std::move(caller), std::move(response), timeout,
      [&term](const auto& row) { return is_online(term.context, row.name); }, AtTermsEnd::Response);
}

} // namespace

Task<> create_topics(Term& term, CreateTopics request, Caller caller) {
  co_await term.catch_up_with_brokers();
  if (Error error = check_request_size(request, term.context.settings)) {
    caller.answer(std::move(error));
    co_return;
  }
  Reads reads;
  auto nodes = co_await reads.children(paths::deletion_markers)
                   .data(paths::default_broker_config)
                   .from(term.host);
  auto defaults = decode(nodes[1], znodes::decode_config);
  Creation creation(term, request, caller, std::move(nodes[0].children),
                    defaults ? *std::move(defaults) : ConfigMap());

  const auto repeated = remove_repeats(request.topics, &NewTopic::name);
  for (const NewTopic& topic : request.topics) {
    if (creation.has_full_slice()) {
      co_await creation.end_slice();
      co_await creation.begin_next_slice();
    }
    if (repeated.contains(topic.name)) {
      creation.refuse(topic.name, named_twice(topic.name));
    } else {
      creation.add(topic);
    }
  }
  co_await creation.end_slice();
  // TopicChange takes it from here, as for a topic that anyone else has made.
  answer_when_online(term, std::move(caller), creation.take_response(), request.validate_only,
                     request.timeout);
}

Task<> create_partitions(Term& term, CreatePartitions request, Caller caller) {
  if (Error error = check_growth_size(term.context, request)) {
    caller.answer(std::move(error));
    co_return;
  }
  const auto repeated = remove_repeats(request.topics, &CreatePartitions::Growth::topic);
  CreatePartitions::Response response;
  struct Slice {
    std::vector<std::size_t> open;
    std::set<std::string> names;
  };
  std::vector<Slice> slices(1);
  for (const CreatePartitions::Growth& growth : request.topics) {
    if (repeated.contains(growth.topic)) {
      response.topics.push_back({.name = growth.topic, .error = named_twice(growth.topic)});
    } else {
      if (slices.back().open.size() == topics_per_slice && caller.proposer() == nullptr) {
        slices.emplace_back();
      }
      slices.back().open.push_back(response.topics.size());
      slices.back().names.insert(growth.topic);
      response.topics.push_back({.name = growth.topic});
    }
  }
  for (const Slice& slice : slices) {
    co_await term.catch_up_with_brokers();
    if (slices.size() > 1) {
      term.tell_brokers();
    }
    co_await reread_topics(term, slice.names);
  }
  // Topics that only the store knew of count from here on.
  if (Error error = check_growth_size(term.context, request)) {
    caller.answer(std::move(error));
    co_return;
  }
  for (Slice& slice : slices) {
    if (slices.size() > 1) {
      co_await attend_to_brokers(term);
    }
    for (Rounds rounds; !slice.open.empty(); rounds.next()) {
      auto again = co_await grow(term, request, slice.open, response, rounds, caller.proposer());
      slice.open = std::move(again);
    }
  }
  answer_when_online(term, std::move(caller), std::move(response), request.validate_only,
                     request.timeout);
}

} // namespace regent
