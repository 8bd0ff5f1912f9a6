// CreatePartitions.
#include "actors/controller/reads.hpp"
#include "actors/controller/term/joined_requests.hpp"
#include "actors/controller/term/load.hpp"
#include "actors/modules/topics/adding.hpp"
#include "actors/modules/topics/policies.hpp"
#include "actors/modules/topics/topics.hpp"
#include "messages/znodes/paths.hpp"

namespace regent {

namespace {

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

} // namespace

void trace_growth(const Term& term, const CreatePartitions& request, Footprint& footprint) {
  // Policies are asked in the order of arrival, of creations and growths alike.
  if (request.validate_only || term.on.place || !term.on.admit.empty()) {
    footprint.add_everything();
  }
  for (const CreatePartitions::Growth& growth : request.topics) {
    footprint.add_topic(growth.topic);
    footprint.add_weight(std::max(growth.count, 1));
  }
}

Task<> create_partitions(Term& term, std::vector<Asked> run) {
  JoinedRequests<CreatePartitions> requests(std::move(run));
  Caller& caller = requests.first_caller();
  if (Error error = check_growth_size(term.context, requests.first())) {
    caller.answer(std::move(error));
    co_return;
  }
  std::set<std::string> repeated;
  CreatePartitions request{.validate_only = requests.first().validate_only};
  request.topics = requests.take_rows([&repeated](CreatePartitions& one) {
    repeated.merge(remove_repeats(one.topics, &CreatePartitions::Growth::topic));
    return std::move(one.topics);
  });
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
  requests.answer_each(std::move(response.topics),
                       std::bind_front(answer_when_online<CreatePartitions>, std::ref(term)));
}

} // namespace regent
