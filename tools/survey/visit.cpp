#include "tools/survey/visit.hpp"

#include "messages/format.hpp"
#include "messages/owned.hpp"
#include "messages/printable.hpp"
#include "runtime/network/network.hpp"
#include "runtime/scheduler_config.hpp"
#include "tools/visitor.hpp"

#include <algorithm>
#include <future>

namespace regent::survey {
namespace {

std::vector<Endpoint> ways_to(const BrokerInfo& broker, const Visit& visit) {
  std::vector<Endpoint> ways = broker.endpoints;
  for (const std::string& name :
       {visit.listener.value_or(""), security::inter_broker_listener(visit.security->config())}) {
    if (const auto named = std::ranges::find(ways, name, &Endpoint::listener);
        named != ways.end()) {
      return {*named};
    }
  }
  ways.resize(visit.listener ? std::min<std::size_t>(ways.size(), 1) : ways.size());
  std::ranges::stable_partition(
      ways, [](const Endpoint& way) { return way.security_protocol == "PLAINTEXT"; });
  return ways;
}

Result<ConfigMap> ask_broker(caf::actor_system& system, const LinkFactory& links,
                             const BrokerInfo& broker, const Visit& visit) {
  std::vector<std::string> failures;
  for (const Endpoint& way : ways_to(broker, visit)) {
    const Owned<BrokerLink> link(links(system, broker));
    auto answer =
        tools::await_reply<BrokerConfig>(*link, DescribeBroker{way.listener}, caf::infinite);
    if (answer) {
      return std::move(answer->config);
    }
    visit.log->info("Broker {} at {}:{}: {}", broker.id, printable(way.host), way.port,
                    printable(answer.error().message));
    const bool refused = answer.error().code == ErrorCode::BrokerNotAvailable;
    failures.push_back(fmt::format("{}:{} {}", way.host, way.port,
                                   refused ? "takes no connection" : "gives no usable answer"));
    if (way.security_protocol != "PLAINTEXT") {
      failures.back() +=
          fmt::format(" over {} ({})", way.security_protocol, printable(answer.error().message));
    }
  }
  if (failures.empty()) {
    return Error{ErrorCode::BrokerNotAvailable, "it has no listener"};
  }
  return failure(ErrorCode::BrokerNotAvailable, "{}", fmt::join(failures, ", and "));
}

/// All at once, so that silent brokers cost one wait together.
std::vector<Result<ConfigMap>> ask_brokers(caf::actor_system& system, const LinkFactory& links,
                                           const std::vector<BrokerInfo>& brokers,
                                           const Visit& visit) {
  std::vector<std::future<Result<ConfigMap>>> answers;
  answers.reserve(brokers.size());
  for (const BrokerInfo& broker : brokers) {
    answers.push_back(
        std::async(std::launch::async, [&] { return ask_broker(system, links, broker, visit); }));
  }
  std::vector<Result<ConfigMap>> configs;
  configs.reserve(answers.size());
  for (auto& answer : answers) {
    configs.push_back(answer.get());
  }
  return configs;
}

} // namespace

Result<ClusterView> visit_cluster(const Visit& visit) {
  caf::actor_system_config config;
  configure_scheduler(config);
  caf::actor_system system(config);
  const Network network(visit.log);
  const LinkFactory links = network.links({.controller_id = visit.candidate.value_or(no_leader),
                                           .connect_timeout = visit.patience,
                                           .request_timeout = visit.patience,
                                           .security = visit.security});

  const auto visitor =
      tools::Visitor::connect(system, visit.zookeeper, visit.patience, visit.log, visit.security);
  if (!visitor) {
    return visitor.error();
  }
  const auto read = [&](store::ReadBatch batch) { return visitor->read(std::move(batch)); };
  const auto ask = [&](const std::vector<BrokerInfo>& brokers) {
    return ask_brokers(system, links, brokers, visit);
  };
  return read_view({read, ask}, visit.candidate);
}

} // namespace regent::survey
