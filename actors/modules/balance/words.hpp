// Small helpers, as this folder has only what a user's module has.
#pragma once

#include <regent/upkeep.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>

namespace regent::upkeep {

[[nodiscard]] bool has(const auto& items, const auto& item) {
  return std::ranges::find(items, item) != items.end();
}

[[nodiscard]] inline BrokerList minus(BrokerList brokers, const BrokerList& unwanted) {
  std::erase_if(brokers, [&](BrokerId id) { return has(unwanted, id); });
  return brokers;
}

/// "1, 2".
[[nodiscard]] inline std::string listed(const BrokerList& brokers) {
  std::string text;
  for (const BrokerId id : brokers) {
    text += (text.empty() ? "" : ", ") + std::to_string(id.value());
  }
  return text;
}

template <class... Args>
[[nodiscard]] Error cannot(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
  return {code, fmt::format(format, std::forward<Args>(args)...)};
}

/// As in "the drain of broker 3".
[[nodiscard]] inline std::string name_of(const PlanProgress& plan) {
  const std::string whom =
      fmt::format("broker{} {}", plan.brokers.size() == 1 ? "" : "s", listed(plan.brokers));
  switch (plan.purpose) {
  case PlanPurpose::Balance: return plan.automatic ? "the automatic balance" : "the balance";
  case PlanPurpose::Drain: return "the drain of " + whom;
  case PlanPurpose::ReplicationFactor: return "the change of a replication factor";
  case PlanPurpose::Rebuild: return "the rebuild of " + whom;
  case PlanPurpose::Custom: break;
  }
  return "a plan of moves";
}

} // namespace regent::upkeep
