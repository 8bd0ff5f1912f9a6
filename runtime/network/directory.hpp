#pragma once

#include "runtime/network/client.hpp"
#include "runtime/network/options.hpp"

#include <spdlog/logger.h>

#include <map>
#include <set>

namespace regent::network {

using VersionTable = std::map<wire::ApiKey, wire::Versions>;

[[nodiscard]] wire::Versions overlap(wire::Versions one, wire::Versions other);

/// The client id of the relay's probes. A Regent answers it with `regents_answer`, which no broker
/// gives, so that no Regent relays to itself or to another, under whatever name.
inline constexpr std::string_view probe_client_id = "regent-relay";
inline constexpr ErrorCode regents_answer = ErrorCode::NotController;

/// The brokers' listeners, as targets for the relay, on the reactor's thread. Each is asked for its
/// versions again and again, which tells both what it serves and whether it works.
class Directory {
public:
  /// From the best to the worst.
  enum class Health : std::uint8_t { Working, Untried, Failing, IsRegent };
  /// A broker, and the name of one of its listeners.
  using Way = std::pair<BrokerId, std::string>;

  struct Choice {
    BrokerId broker;
    Endpoint endpoint;
    Health health = Health::Untried;

    [[nodiscard]] Way way() const { return {broker, endpoint.listener}; }
  };

  Directory(Reactor& reactor, std::shared_ptr<spdlog::logger> log, const ServerSetup& setup);
  Directory(const Directory&) = delete;
  Directory& operator=(const Directory&) = delete;
  ~Directory();

  void update(const Membership& members);
  [[nodiscard]] const Membership& members() const { return members_; }
  [[nodiscard]] const security::SecurityPtr& security() const { return security_; }

  /// What all the brokers serve that have told. Until one has, what every broker since 3.0 serves:
  /// a client that is offered no Metadata gives up for good, where it should try again.
  [[nodiscard]] VersionTable shared_versions() const;

  /// The healthiest ways for a request that came to `listener`; never none. They are by another
  /// listener only if that is healthier, as when the brokers' outside addresses cannot be reached.
  [[nodiscard]] Result<std::vector<Choice>> best(const wire::RequestHeader& request,
                                                 const std::string& listener,
                                                 const std::set<Way>& excluded) const;

  /// Failing, for one that has left.
  [[nodiscard]] Health health(const Way& way) const;

  /// An exchange that changes nothing.
  [[nodiscard]] Exchange probe_of(const Endpoint& endpoint) const;

private:
  struct Target;

  void probe(Target& target);
  void record(Target& target, Result<VersionTable> versions);

  Reactor* reactor_;
  std::shared_ptr<spdlog::logger> log_;
  std::set<std::string> listeners_;
  RelayOptions options_;
  security::SecurityPtr security_;
  Membership members_;
  std::map<Way, std::unique_ptr<Target>> targets_;
};

} // namespace regent::network
