// ControlledShutdown, and its wait for the modules' shutdown policies.
#include "actors/modules/brokers/shutdown.hpp"

#include "actors/controller/log_text.hpp"
#include "actors/controller/reads.hpp"
#include "actors/controller/rules/partition_rules.hpp"
#include "actors/controller/term/enact.hpp"
#include "messages/broker_list.hpp"
#include "messages/config_values.hpp"
#include "messages/counted.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent {
namespace {

constexpr std::chrono::milliseconds shutdown_recheck_interval{1000};
/// The answer must come within a caller's usual 30 s. It may then ask again.
constexpr int shutdown_rechecks = 20;

struct ShutdownRecheck {
  std::uint64_t number = 0;
};

struct HeldShutdown {
  ControlledShutdown request;
  Caller caller;
  int rechecks_left = shutdown_rechecks;
  std::vector<TopicPartition> waits_for{};
};

struct HeldShutdowns {
  std::map<std::uint64_t, HeldShutdown> by_number;
  std::uint64_t last_number = 0;
};

Error check_stopping(const ControllerContext& context, const ControlledShutdown& request) {
  const BrokerInfo* broker = context.members->find(request.broker);
  if (broker == nullptr) {
    return failure(ErrorCode::BrokerNotAvailable, "broker {} is not registered", request.broker);
  }
  if (request.broker_epoch != unknown_broker_epoch && request.broker_epoch < broker->epoch) {
    return failure(ErrorCode::StaleBrokerEpoch, "broker {} has registered again, at epoch {}",
                   request.broker, broker->epoch);
  }
  return {};
}

/// A topic's own value, else its leader's dynamic one, else the cluster's default, else the static.
Task<> read_min_isr(Term& term, std::vector<ShutdownQuestion::Partition>& partitions) {
  constexpr std::string_view key = "min.insync.replicas";
  const auto layers_of = [](const PartitionState& state) {
    return std::array<std::string, 3>{paths::topic_config(state.id.topic),
                                      paths::broker_config(state.leadership.leader),
                                      paths::default_broker_config};
  };
  std::map<std::string, Result<ConfigMap>> configs;
  for (const auto& partition : partitions) {
    for (std::string& path : layers_of(*partition.state)) {
      configs.try_emplace(std::move(path));
    }
  }
  Reads reads;
  for (const auto& entry : configs) {
    reads.data(entry.first);
  }
  const auto nodes = co_await reads.from(term.host);
  auto node = nodes.begin();
  for (auto& entry : configs) {
    entry.second = absent(*node) ? ConfigMap() : decode(*node, znodes::decode_config);
    ++node;
  }
  for (auto& partition : partitions) {
    partition.min_isr =
        config::parse_integer(config::value_of(term.context.settings.broker_config, key))
            .value_or(1);
    for (const std::string& path : layers_of(*partition.state)) {
      if (const auto& layer = configs.at(path); !layer || layer->contains(key)) {
        partition.min_isr =
            layer ? config::parse_integer(config::value_of(*layer, key)) : std::nullopt;
        break;
      }
    }
  }
}

Task<std::vector<TopicPartition>> ask_shutdown_policies(Term& term, BrokerId broker) {
  const ControllerContext& context = term.context;
  std::vector<ShutdownQuestion::Partition> partitions;
  for (const PartitionKey key : context.hosted_by(broker)) {
    const PartitionPtr& state = context.at(key).state;
    const BrokerList& isr = state->leadership.isr;
    if (contains(isr, broker) && !has_no_data(state->topic_id) &&
        !context.at(key.topic).being_deleted()) {
      const auto stays = [&](BrokerId id) { return id != broker && context.is_live(id, key); };
      partitions.push_back({state, static_cast<std::int32_t>(std::ranges::count_if(isr, stays))});
    }
  }
  co_await read_min_isr(term, partitions);
  std::set<TopicPartition> named;
  for (const ShutdownPolicy& policy : term.on.hold_shutdown) {
    std::ranges::move(policy({broker, partitions, {}}), std::inserter(named, named.end()));
  }
  co_return std::vector(named.begin(), named.end());
}

Task<> shut_broker_down(Term& term, BrokerId broker, Caller caller) {
  ControllerContext& context = term.context;
  context.shutting_down.insert(broker);
  const Rule drain = [broker](const ControllerContext& now, PartitionChange& change) {
    rules::drain(now, change, broker);
  };
  const std::size_t written = co_await enact(term, context.hosted_by(broker), drain,
                                             fmt::format("broker {} began to shut down", broker));

  ControlledShutdown::Response response;
  for (const PartitionKey key : context.hosted_by(broker)) {
    const PartitionState& state = *context.at(key).state;
    if (state.leadership.leader == broker && state.assignment.replicas.size() > 1 &&
        !context.at(key.topic).being_deleted()) {
      response.remaining.push_back(state.id);
    }
  }
  term.log.info("broker {} is shutting down: {} changed, {} without another leader", broker,
                counted(written, "partition"), response.remaining.size());
  co_await term.on.broker_stopping(term, broker);
  term.tell_brokers();
  caller.answer(std::move(response));
}

Task<> try_shutdown(HeldShutdowns& held, Term& term, HeldShutdown asked) {
  const BrokerId broker = asked.request.broker;
  if (Error error = check_stopping(term.context, asked.request)) {
    asked.caller.answer(std::move(error));
    co_return;
  }
  // A wait must not end in the shutdown of the broker's next life.
  asked.request.broker_epoch = term.context.members->find(broker)->epoch;
  asked.waits_for.clear();
  if (!term.on.hold_shutdown.empty() && !term.context.shutting_down.contains(broker)) {
    asked.waits_for = co_await ask_shutdown_policies(term, broker);
  }
  if (asked.waits_for.empty()) {
    co_await shut_broker_down(term, broker, std::move(asked.caller));
    co_return;
  }
  if (asked.rechecks_left == shutdown_rechecks) {
    term.log.warn("the shutdown of broker {} waits for {}{}", broker, asked.waits_for.front(),
                  and_more(asked.waits_for.size() - 1));
  }
  if (asked.rechecks_left-- == 0) {
    asked.caller.answer(ControlledShutdown::Response{std::move(asked.waits_for)});
    co_return;
  }
  held.by_number.emplace(++held.last_number, std::move(asked));
  term.post_after(shutdown_recheck_interval, ShutdownRecheck{held.last_number});
}

Task<> on_controlled_shutdown(HeldShutdowns& held, Term& term, ControlledShutdown request,
                              Caller caller) {
  if (const BrokerInfo* known = term.context.members->find(request.broker);
      known == nullptr || known->epoch < request.broker_epoch) {
    co_await term.reread_brokers();
  }
  auto attempt = try_shutdown(held, term, {request, std::move(caller)});
  co_await attempt;
}

void explain_held_shutdowns(const HeldShutdowns& held, Term& /*term*/, const std::string& topic,
                            Explanation* explanation) {
  for (const auto& [number, shutdown] : held.by_number) {
    for (const TopicPartition& id : shutdown.waits_for) {
      if (id.topic == topic) {
        explanation->waits.push_back(
            {Explanation::Wait::Kind::Moving, id.partition,
             fmt::format("more replicas in sync: the shutdown of broker {} waits for it",
                         shutdown.request.broker),
             "bring its other replicas back, or drain that broker"});
      }
    }
  }
}

} // namespace

void declare_controlled_shutdown(Term& term) {
  auto& held = term.on.state<HeldShutdowns>();
  term.on.request<ControlledShutdown>(ControllerState::ControlledShutdown,
                                      std::bind_front(on_controlled_shutdown, std::ref(held)));
  term.on.event<ShutdownRecheck>([&held](Term& now, ShutdownRecheck due) {
    auto entry = held.by_number.extract(due.number);
    return try_shutdown(held, now, std::move(entry.mapped()));
  });
  term.on.explaining.add(std::bind_front(explain_held_shutdowns, std::cref(held)));
}

} // namespace regent
