// The replication throttle in topics' and brokers' dynamic configs, whose other keys stay.
#pragma once

#include "actors/controller/commit.hpp"
#include "actors/controller/reads.hpp"

#include <regent/module.hpp>

namespace regent {

class ThrottleConfigs {
public:
  ThrottleConfigs(const std::vector<std::string>& topics, const BrokerList& brokers);

  [[nodiscard]] Reads reads() const;
  /// From what those reads have found.
  [[nodiscard]] Result<Throttles> take(const std::vector<store::Node>& nodes);
  /// Each config that differs, with a notice for the brokers. It refuses a value that they would.
  [[nodiscard]] Result<WriteGroup> writes(Throttles edited) const;

private:
  struct Entity {
    /// Below /config.
    std::string path;
    std::string topic;
    BrokerId broker;
    ConfigMap config{};
    std::optional<store::Version> version{};

    [[nodiscard]] std::string key(std::string_view side) const;
    [[nodiscard]] Throttles::Sides& in(Throttles& throttles) const;
  };

  std::vector<Entity> entities_;
};

} // namespace regent
