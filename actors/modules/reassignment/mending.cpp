#include "actors/modules/reassignment/mending.hpp"

#include "actors/controller/reads.hpp"
#include "actors/controller/term/load.hpp"
#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent {

namespace {

using Drafts = std::map<std::string, znodes::Topic>;

Result<BrokerList> first_replicas(const store::Node& state_node, const BrokerList& target) {
  if (absent(state_node)) {
    return target;
  }
  const auto state = decode_state(state_node);
  if (!state) {
    return state.error();
  }
  BrokerList holders = state->isr;
  if (state->leader != no_leader && !contains(holders, state->leader)) {
    holders.push_back(state->leader);
  }
  return holders.empty() ? target : holders;
}

Task<Drafts> draft_mending(Term& term, const znodes::ReassignmentPlan& targets) {
  Drafts drafts;
  for (const auto& [id, target] : targets) {
    const Topic* topic = term.context.find(id.topic);
    if (topic == nullptr || topic->set_aside || topic->deletion ||
        !topic->odd.contains(id.partition)) {
      continue;
    }
    Result<BrokerList> replicas;
    const bool hidden = !topic->partitions.contains(id.partition);
    if (hidden) {
      const store::Node node = co_await read_node(term.host, paths::partition_state(id));
      replicas = first_replicas(node, target);
    }
    if (!replicas) {
      term.log.error("{} is not moved until {} is mended: {}", id, paths::partition_state(id),
                     replicas.error().message);
      continue;
    }
    const auto [draft, added] = drafts.try_emplace(id.topic);
    if (added) {
      draft->second = topic->znode();
    }
    draft->second.odd.erase(id.partition);
    if (hidden) {
      draft->second.partitions[id.partition].replicas = *std::move(replicas);
    }
  }
  co_return drafts;
}

} // namespace

Task<> mend_odd_lists(Term& term, const znodes::ReassignmentPlan& targets) {
  for (Rounds rounds;; rounds.next()) {
    const Drafts drafts = co_await draft_mending(term, targets);
    if (drafts.empty()) {
      co_return;
    }
    std::vector<WriteGroup> groups;
    TopicQueries queries;
    for (const auto& [name, draft] : drafts) {
      groups.emplace_back().push_back(store::Op::set(
          paths::topic(name), znodes::encode_topic(draft), term.context.find(name)->version));
      queries.try_emplace(name);
    }
    const auto outcomes = co_await term.commit(std::move(groups), rounds);
    if (std::ranges::count(outcomes, WriteOutcome::Impossible) > 0) {
      term.log.error("odd replicas are not mended: their topic's znode cannot be written, for its "
                     "size or its ACL");
    }
    co_await load_and_follow(term, std::move(queries));
    if (std::ranges::count(outcomes, WriteOutcome::Conflict) == 0) {
      co_return;
    }
  }
}

} // namespace regent
