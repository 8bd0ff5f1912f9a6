#include "actors/controller/reads.hpp"
#include "actors/controller/term/joined_requests.hpp"
#include "actors/controller/term/load.hpp"
#include "actors/controller/term/topics.hpp"
#include "actors/modules/topics/adding.hpp"
#include "actors/modules/topics/policies.hpp"
#include "actors/modules/topics/topic_config.hpp"
#include "actors/modules/topics/topics.hpp"
#include "messages/format.hpp"
#include "messages/limits.hpp"
#include "messages/without_data.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>
#include <span>

namespace regent {

namespace {

constexpr std::int64_t partitions_per_slice = 50'000;

Error already_exists(const std::string& topic) {
  return failure(ErrorCode::TopicAlreadyExists, "topic {} already exists", topic);
}

/// A turn's new topics, from their checks to their writes. Only a request that has the turn to
/// itself can have several slices.
class Creation {
public:
  Creation(Term& term, const CreateTopics& request, JoinedRequests<CreateTopics>& asked,
           std::vector<std::string> marked, ConfigMap cluster_default)
      : term_(term), request_(request), asked_(asked), facts_(placement_facts(term)),
        marked_(std::move(marked)), cluster_default_(std::move(cluster_default)),
        settings_(settings_for_topics(term.context.settings, cluster_default_)) {}
  Creation(const Creation&) = delete;
  Creation& operator=(const Creation&) = delete;

  /// If the term ends when some are stored, NotController would have the caller ask for those
  /// again.
  ~Creation() {
    if (settled_ == 0 || request_.validate_only) {
      return;
    }
    response_.topics.resize(settled_);
    for (const NewTopic& topic : std::span(request_.topics).subspan(settled_)) {
      refuse(topic.name, {ErrorCode::RequestTimedOut,
                          "the controller changed, and the topic may or may not have been made"});
    }
    asked_.answer_each(std::move(response_.topics), [](Caller caller, const auto&, auto response) {
      caller.answer(std::move(response));
    });
  }

  /// A module's request is one commit, with its records.
  [[nodiscard]] bool has_full_slice() const {
    return asked_.proposer() == nullptr &&
           (response_.topics.size() - settled_ >= topics_per_slice ||
            partitions_in_slice_ >= partitions_per_slice);
  }

  Task<> end_slice() {
    if (request_.validate_only) {
      co_await consult_store();
      open_.clear();
    } else {
      co_await write(asked_.proposer());
    }
    settled_ = response_.topics.size();
    partitions_in_slice_ = 0;
    // TopicChange takes a module's from here, as it does a topic that anyone else has made.
    if (auto made = std::exchange(made_, {}); asked_.proposer() == nullptr) {
      term_.context.topic_list.note_created(made.size());
      co_await load_new_topics(term_, std::move(made));
    }
  }

  /// Spares the callers the wait for a step, unless that is more than a step's work.
  Task<> bring_online() {
    PartitionKeys keys;
    for (const CreateTopics::Outcome& row : response_.topics) {
      if (const Topic* topic = row.error ? nullptr : term_.context.find(row.name)) {
        std::ranges::copy(keys_of(term_.context.backlog, topic->key), std::back_inserter(keys));
      }
      if (keys.size() > partitions_per_step) {
        return done();
      }
    }
    std::ranges::sort(keys);
    return review_partitions(term_, std::move(keys));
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
      if (draft->without_data) {
        std::ranges::copy(without_data_mark, draft->topic.id.bytes.begin());
      }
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
      if (effective_.empty() || last_config_ != draft->config) {
        last_config_ = std::move(draft->config);
        effective_ = effective_topic_config(last_config_, cluster_default_,
                                            term_.context.settings.broker_config);
      }
      response_.topics.back().configs = effective_;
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
        } else {
          made_.try_emplace(response_.topics[topic.row].name);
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
  JoinedRequests<CreateTopics>& asked_;
  PlacementFacts facts_;
  std::vector<std::string> marked_;
  ConfigMap cluster_default_;
  Settings settings_;
  std::map<std::string, std::string> metric_names_;
  /// Topics that are made together mostly have the same config.
  ConfigMap last_config_;
  std::vector<EffectiveConfig> effective_;
  std::vector<Open> open_;
  TopicQueries made_;
  CreateTopics::Response response_;
  /// The rows of the slices that have ended.
  std::size_t settled_ = 0;
  std::int64_t partitions_in_slice_ = 0;
};

} // namespace

void trace_creation(const Term& term, const CreateTopics& request, Footprint& footprint) {
  // A placement policy is shown the load of every broker.
  if (request.validate_only || term.on.place) {
    footprint.add_everything();
  }
  for (const NewTopic& topic : request.topics) {
    footprint.add_topic(topic.name);
    const auto count = topic.partitions.value_or(term.context.settings.num_partitions);
    footprint.add_weight(topic.placements.empty() ? std::max(count, 1) : topic.placements.size());
    for (const NewTopic::Config& config : topic.configs) {
      footprint.add_weight(config.value.value_or("").size() / Footprint::bytes_per_weight);
    }
  }
}

Task<> create_topics(Term& term, std::vector<Asked> run) {
  JoinedRequests<CreateTopics> requests(std::move(run));
  co_await term.catch_up_with_brokers();
  if (Error error = check_request_size(requests.first(), term.context.settings)) {
    requests.first_caller().answer(std::move(error));
    co_return;
  }
  std::set<std::string> repeated;
  CreateTopics request{.validate_only = requests.first().validate_only};
  request.topics = requests.take_rows([&repeated](CreateTopics& one) {
    repeated.merge(remove_repeats(one.topics, &NewTopic::name));
    return std::move(one.topics);
  });
  Reads reads;
  auto nodes = co_await reads.children(paths::deletion_markers)
                   .data(paths::default_broker_config)
                   .from(term.host);
  auto defaults = decode(nodes[1], znodes::decode_config);
  Creation creation(term, request, requests, std::move(nodes[0].children),
                    defaults ? *std::move(defaults) : ConfigMap());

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
  co_await creation.bring_online();
  requests.answer_each(creation.take_response().topics,
                       std::bind_front(answer_when_online<CreateTopics>, std::ref(term)));
}

} // namespace regent
