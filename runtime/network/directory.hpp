#pragma once

#include "runtime/network/client.hpp"
#include "runtime/network/options.hpp"

#include <spdlog/logger.h>

#include <map>
#include <set>

namespace regent::network {

using VersionTable = std::map<wire::ApiKey, wire::Versions>;

[[nodiscard]] wire::Versions overlap(wire::Versions one, wire::Versions other);

/// The brokers that have one listener name, as targets for the relay, on the reactor's thread. Each
/// is asked for its versions again and again, which tells both what it serves and whether it works.
class Directory {
public:
  /// From the best to the worst.
  enum class Health : std::uint8_t { Working, Untried, Failing };

  struct Choice {
    BrokerId broker;
    Endpoint endpoint;
    Health health = Health::Untried;
  };

  Directory(Reactor& reactor, std::shared_ptr<spdlog::logger> log, std::string listener,
            const ServerSetup& setup);
  Directory(const Directory&) = delete;
  Directory& operator=(const Directory&) = delete;
  ~Directory();

  void update(const Membership& members);

  /// What all the brokers serve that have told. Until one has, what every broker since 3.0 serves:
  /// a client that is offered no Metadata gives up for good, where it should try again.
  [[nodiscard]] VersionTable shared_versions() const;

  /// The healthiest broker that may serve the request. Among equals it is `favourite`, else each in
  /// its turn.
  [[nodiscard]] Result<Choice> choose(const wire::RequestHeader& request,
                                      const std::set<BrokerId>& excluded,
                                      std::optional<BrokerId> favourite);

  /// Failing, for one that has left.
  [[nodiscard]] Health health(BrokerId broker) const;

private:
  struct Target;

  void probe(Target& target);
  void record(Target& target, Result<VersionTable> versions);

  Reactor* reactor_;
  std::shared_ptr<spdlog::logger> log_;
  std::string listener_;
  std::string client_id_;
  RelayOptions options_;
  std::map<BrokerId, std::unique_ptr<Target>> targets_;
  std::size_t turn_ = 0;
};

} // namespace regent::network
