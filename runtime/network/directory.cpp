#include "runtime/network/directory.hpp"

#include "messages/format.hpp"
#include "messages/wire/addresses.hpp"
#include "messages/wire/codec.hpp"
#include "messages/wire/schemas/cluster.hpp"

#include <algorithm>
#include <array>

namespace regent::network {
namespace {

/// Every broker serves it, and its request has no body.
constexpr wire::Version probe_version = 0;

/// The highest version of each request in Kafka 3.0, by key. Later 3.x brokers have dropped none.
VersionTable versions_of_oldest_broker() {
  constexpr wire::Version none = -1;
  // clang-format off
  constexpr std::array<wire::Version, 68> highest{
      9, 12,    7,   11,    5,    3, 7, 3,    8,    8,  //  0 Produce
      4,  7,    4,    4,    5,    5, 4, 1,    3,    7,  // 10 FindCoordinator
      6,  2,    4,    4,    3,    3, 3, 1,    3,    2,  // 20 DeleteTopics
      2,  2,    4,    2,    2,    2, 2, 3,    2,    2,  // 30 CreateAcls
      2,  2,    2,    2,    1,    0, 0, 0,    1,    1,  // 40 ExpireDelegationToken
      0,  0, none, none, none, none, 0, 0, none, none,  // 50 DescribeUserScramCredentials
      0,  0, none, none, none,    0, 0, 0};             // 60 DescribeCluster
  // clang-format on
  VersionTable table;
  for (std::size_t key = 0; key < highest.size(); ++key) {
    if (highest.at(key) != none) {
      table.emplace(static_cast<wire::ApiKey>(key), wire::until(highest.at(key)));
    }
  }
  return table;
}

Result<VersionTable> versions_in(std::string_view payload) {
  const auto body = wire::response_body(wire::api_versions_api, probe_version, payload);
  const auto response =
      body ? wire::decode<wire::ApiVersionsResponse>(*body, probe_version) : body.error();
  if (!response) {
    return response.error();
  }
  if (response->error != ErrorCode::None) {
    return failure(response->error, "it answers ApiVersions with {}", response->error);
  }
  VersionTable table;
  for (const auto& range : response->ranges) {
    table.emplace(range.key, wire::Versions{range.min, range.max});
  }
  if (!table.contains(wire::ApiKey::Metadata)) {
    return Error{ErrorCode::UnsupportedVersion, "it does not serve clients"};
  }
  return table;
}

bool serves(const VersionTable& table, const wire::RequestHeader& request) {
  const auto found = table.find(request.key);
  return found != table.end() && found->second.contains(request.version);
}

} // namespace

wire::Versions overlap(wire::Versions one, wire::Versions other) {
  return {std::max(one.min, other.min), std::min(one.max, other.max)};
}

struct Directory::Target {
  Target(Reactor& reactor, security::SecurityPtr security, const BrokerInfo& broker,
         Endpoint address)
      : id(broker.id), epoch(broker.epoch), endpoint(std::move(address)),
        client(reactor, std::move(security)), next_probe(reactor) {}

  BrokerId id;
  BrokerEpoch epoch;
  Endpoint endpoint;
  Client client;
  Timer next_probe;
  Health health = Health::Untried;
  /// As last told, in this life of the broker.
  std::optional<VersionTable> versions;
};

Directory::Directory(Reactor& reactor, std::shared_ptr<spdlog::logger> log,
                     const ServerSetup& setup)
    : reactor_(&reactor), log_(std::move(log)), options_(setup.relay), security_(setup.security) {
  for (const Endpoint& endpoint : setup.listeners) {
    listeners_.insert(setup.guarded_relay.empty() ? endpoint.listener : setup.guarded_relay);
  }
}

Directory::~Directory() = default;

void Directory::update(const Membership& members) {
  members_ = members;
  auto known = std::exchange(targets_, {});
  for (const BrokerInfo& broker : members.brokers) {
    for (const Endpoint& endpoint : broker.endpoints) {
      // An embedded broker serves no client, and would log each probe as a fault.
      if (!listeners_.contains(endpoint.listener) || broker_kind(broker) != BrokerKind::Kafka) {
        continue;
      }
      const Way way{broker.id, endpoint.listener};
      auto target = std::move(known[way]);
      if (!target || target->epoch != broker.epoch || target->endpoint != endpoint) {
        target = std::make_unique<Target>(*reactor_, security_, broker, endpoint);
        probe(*target);
      }
      targets_.emplace(way, std::move(target));
    }
  }
}

VersionTable Directory::shared_versions() const {
  std::optional<VersionTable> shared;
  for (const auto& [way, target] : targets_) {
    if (!target->versions) {
      continue;
    }
    VersionTable narrowed;
    for (const auto& [key, versions] : shared ? *shared : *target->versions) {
      const auto found = target->versions->find(key);
      if (found != target->versions->end() && !overlap(versions, found->second).empty()) {
        narrowed.emplace(key, overlap(versions, found->second));
      }
    }
    shared = std::move(narrowed);
  }
  return shared ? *std::move(shared) : versions_of_oldest_broker();
}

Result<std::vector<Directory::Choice>> Directory::best(const wire::RequestHeader& request,
                                                       const std::string& listener,
                                                       const std::set<Way>& excluded) const {
  std::vector<Choice> choices;
  std::pair best_rank(Health::Failing, true);
  for (const auto& [way, target] : targets_) {
    const bool is_detour = way.second != listener;
    const std::pair rank(target->health, is_detour);
    if (rank > best_rank || excluded.contains(way) ||
        (target->versions && !serves(*target->versions, request)) ||
        (is_detour &&
         !(wire::can_readdress(request) && targets_.contains({way.first, listener})))) {
      continue;
    }
    if (std::exchange(best_rank, rank) != rank) {
      choices.clear();
    }
    choices.push_back({target->id, target->endpoint, target->health});
  }
  if (choices.empty()) {
    const bool is_offered = serves(shared_versions(), request);
    return failure(is_offered ? ErrorCode::BrokerNotAvailable : ErrorCode::UnsupportedVersion,
                   "no broker serves request key {} at version {}", static_cast<int>(request.key),
                   request.version);
  }
  return choices;
}

Directory::Health Directory::health(const Way& way) const {
  const auto found = targets_.find(way);
  return found == targets_.end() ? Health::Failing : found->second->health;
}

Exchange Directory::probe_of(const Endpoint& endpoint) const {
  const wire::RequestHeader header{
      wire::ApiKey::ApiVersions, probe_version, {}, std::string(probe_client_id)};
  return {.to = endpoint,
          .request = wire::request_payload(wire::api_versions_api, header, {}),
          .correlation = header.correlation,
          .connect_timeout = options_.probe_timeout,
          .request_timeout = options_.probe_timeout};
}

void Directory::probe(Target& target) {
  target.client.send(
      probe_of(target.endpoint), [this, &target](const Result<wire::Bytes>& payload) {
        record(target, payload ? versions_in(*payload) : payload.error());
        target.next_probe.start(options_.probe_interval, [this, &target] { probe(target); });
      });
}

void Directory::record(Target& target, Result<VersionTable> versions) {
  const Health before = target.health;
  const Endpoint& endpoint = target.endpoint;
  if (versions) {
    target.health = Health::Working;
    target.versions = *std::move(versions);
    if (before >= Health::Failing) {
      log_->info("Relaying can use listener {} of broker {}", endpoint.listener, target.id);
    }
  } else if (versions.error().code == regents_answer) {
    target.health = Health::IsRegent;
    if (before != Health::IsRegent) {
      log_->warn("Broker {} advertises {}://{}:{}, where a Regent listens. Nothing is relayed "
                 "there; mend that broker's advertised.listeners",
                 target.id, endpoint.listener, endpoint.host, endpoint.port);
    }
  } else if (before < Health::Failing) {
    target.health = Health::Failing;
    log_->info("Relaying passes over listener {} of broker {}: {}", endpoint.listener, target.id,
               versions.error().message);
  }
}

} // namespace regent::network
