#include "actors/controller/rules/oddities.hpp"
#include "actors/modules/modules.hpp"
#include "actors/modules/observe/explain.hpp"
#include "messages/format.hpp"
#include "messages/limits.hpp"

#include <algorithm>
#include <iterator>

namespace regent {

namespace {

ClusterState snapshot(const Term& term) {
  const ControllerContext& context = term.context;
  ClusterState state{
      .controller_id = context.id,
      .cursor = {context.epoch, term.history.end()},
      .members = context.members,
      .shutting_down = {context.shutting_down.begin(), context.shutting_down.end()},
      .set_aside = term.live_brokers.set_aside().list(),
      .statistics = context.statistics,
  };
  std::ranges::move(term.set_aside.list(), std::back_inserter(state.set_aside));
  for (const auto& [name, topic] : context.topics()) {
    if (topic.deletion) {
      state.deleting.push_back(name);
    }
    for (const Oddity& oddity : find_oddities(context, topic)) {
      if (!term.set_aside.contains(oddity.path)) {
        state.set_aside.push_back({oddity.path, oddity.text()});
      }
    }
    if (!topic.being_deleted()) {
      for (const auto& [number, partition] : topic.partitions) {
        state.partitions.push_back(partition.state);
      }
    }
  }
  return state;
}

FetchChanges::Response changes_after(const Term& term, Cursor cursor) {
  if (cursor.epoch != term.context.epoch || !term.history.reaches(cursor.position)) {
    return {.snapshot = snapshot(term), .next = {term.context.epoch, term.history.end()}};
  }
  auto changes = term.history.since(cursor.position, changes_per_fetch);
  cursor.position += std::ssize(changes);
  return {.changes = std::move(changes), .next = cursor};
}

Task<> describe_cluster(Term& term, DescribeCluster /*request*/, Caller caller) {
  caller.answer(snapshot(term));
  co_return;
}

Task<> fetch_changes(Term& term, FetchChanges request, Caller caller) {
  const Cursor after = request.after;
  const auto shared = std::make_shared<Caller>(std::move(caller));
  term.wait(request.max_wait,
            {[&term, after] { return after != Cursor{term.context.epoch, term.history.end()}; },
             [&term, after, shared] { shared->answer(changes_after(term, after)); }});
  co_return;
}

Task<Result<Metrics>> describe_metrics(Term& term, DescribeMetrics /*request*/) {
  if (!term.setup.instruments) {
    co_return failure(ErrorCode::UnsupportedVersion, "controller {} keeps no metrics",
                      term.context.id);
  }
  co_return term.setup.instruments->metrics();
}

} // namespace

void declare_observe(Term& term) {
  term.on.request<DescribeCluster>(ControllerState::Idle, describe_cluster);
  term.on.request<FetchChanges>(ControllerState::Idle, fetch_changes);
  term.on.request<ExplainTopic>(ControllerState::Idle, explain_topic);
  term.on.request<DescribeMetrics>(describe_metrics);
}

} // namespace regent
