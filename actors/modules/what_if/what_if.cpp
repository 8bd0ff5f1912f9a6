// WhatIf: the controller copies what it knows, and the forecast is made on another thread.
#include "actors/controller/reads.hpp"
#include "actors/controller/term/term.hpp"
#include "actors/modules/modules.hpp"
#include "actors/modules/what_if/forecast.hpp"
#include "messages/format.hpp"
#include "messages/thrown_by.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent {
namespace {

struct ForecastMade {
  Result<ModuleCall::Response> response;
};

/// One is made at a time, for the first of these.
using AskedForecasts = std::deque<std::pair<WhatIf, Caller>>;

/// Without the partitions, which are dearer to copy.
Task<survey::ClusterView> view_configs(Term& term) {
  const ControllerContext& context = term.context;
  survey::ClusterView view;
  view.inside = {context.settings, context.leader_policy, context.shutting_down, context.closed};
  view.role = co_await read_controller_znodes(term.host);
  std::vector<std::pair<std::string, ConfigMap*>> places;
  places.emplace_back(paths::default_broker_config, &view.default_config);
  for (const BrokerInfo& broker : context.members->brokers) {
    survey::BrokerView& seen = view.brokers[broker.id] = {broker};
    if (const ConfigMap* told = term.live_brokers.config_of(broker.id)) {
      seen.static_config = *told;
    } else {
      seen.static_config = Error{ErrorCode::BrokerNotAvailable, "it has not answered"};
    }
    places.emplace_back(paths::broker_config(broker.id), &seen.dynamic_config);
  }
  for (const auto& [name, topic] : context.topics()) {
    if (!topic.being_deleted()) {
      places.emplace_back(paths::topic_config(name), &view.topics[name].config);
    }
  }
  Reads reads;
  for (const auto& place : places) {
    reads.data(place.first);
  }
  const auto nodes = co_await reads.from(term.host);
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    if (auto config = decode(nodes[index], znodes::decode_config)) {
      *places[index].second = *std::move(config);
    } else if (!absent(nodes[index])) {
      view.unreadable[places[index].first] = config.error().message;
    }
  }
  for (const SetAside& znode : term.set_aside.list()) {
    if (znode.path.starts_with(paths::topics)) {
      view.unreadable[znode.path] = znode.cause;
    }
  }
  co_return view;
}

LossForecast as_told(const survey::Forecast& forecast) {
  using enum LossForecast::Verdict;
  LossForecast told{.verdict = forecast.doubts.empty() ? Safe : CannotTell,
                    .harm_count = std::ssize(forecast.caused),
                    .move_count = std::ssize(forecast.moves)};
  told.verdict = forecast.caused.empty() ? told.verdict : Unsafe;
  for (std::size_t row = 0; row < std::min(forecast.caused.size(), LossForecast::max_rows); ++row) {
    const survey::Trouble& trouble = forecast.caused[row];
    told.harms.push_back({trouble.kind, trouble.state.id, trouble.state.leadership.isr});
  }
  std::copy_n(forecast.moves.begin(), std::min(forecast.moves.size(), LossForecast::max_rows),
              std::back_inserter(told.moves));
  std::copy_n(forecast.doubts.begin(), std::min(forecast.doubts.size(), LossForecast::max_rows),
              std::back_inserter(told.doubts));
  return told;
}

Result<ModuleCall::Response> forecast_of(survey::ClusterView& view,
                                         const std::vector<PartitionPtr>& partitions,
                                         const WhatIf& asked) {
  for (const PartitionPtr& state : partitions) {
    view.topics.at(state->id.topic).partitions.push_back(*state);
  }
  const auto forecast =
      survey::forecast_loss(view, {{asked.brokers.begin(), asked.brokers.end()},
                                   asked.rack,
                                   {asked.accepted.begin(), asked.accepted.end()}});
  if (!forecast) {
    return forecast.error();
  }
  return ModuleCall::Response{ModuleCall::encode(as_told(*forecast))};
}

Task<> begin_forecast(Term& term, WhatIf asked) {
  survey::ClusterView view = co_await view_configs(term);
  std::vector<PartitionPtr> partitions;
  for (const auto& entry : view.topics) {
    for (const auto& [number, partition] : term.context.find(entry.first)->partitions) {
      partitions.push_back(partition.state);
    }
  }
  term.host.run_aside([view = std::move(view), partitions = std::move(partitions),
                       asked = std::move(asked), id = term.id]() mutable {
    ForecastMade made;
    if (const auto thrown = thrown_by([&] { made = {forecast_of(view, partitions, asked)}; })) {
      made = {Error{ErrorCode::UnknownServerError, *thrown}};
    }
    return Event{std::move(made), id};
  });
}

Task<> on_what_if(AskedForecasts& queue, Term& term, const ModuleCall& call, Caller caller) {
  const auto asked = ModuleCall::decode<WhatIf>(call.body);
  if (!asked || (asked->brokers.empty() && !asked->rack)) {
    caller.answer(asked ? Error{ErrorCode::InvalidRequest, "no broker and no rack is named"}
                        : asked.error());
    return done();
  }
  queue.emplace_back(*asked, std::move(caller));
  return queue.size() == 1 ? begin_forecast(term, *asked) : done();
}

Task<> on_forecast_made(AskedForecasts& queue, Term& term, const ForecastMade& made) {
  queue.front().second.answer(made.response ? Calls::Response(*made.response)
                                            : made.response.error());
  queue.pop_front();
  return queue.empty() ? done() : begin_forecast(term, queue.front().first);
}

} // namespace

void declare_what_if(Term& term) {
  auto& queue = term.on.state<AskedForecasts>();
  term.on.call(WhatIf::module, unqualified_name(typeid(WhatIf)),
               std::bind_front(on_what_if, std::ref(queue)));
  term.on.event<ForecastMade>(std::bind_front(on_forecast_made, std::ref(queue)));
}

} // namespace regent
