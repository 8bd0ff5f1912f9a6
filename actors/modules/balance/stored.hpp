// The records of the module regent.upkeep. Each is in the form of a module's request.
#pragma once

#include "actors/modules/balance/words.hpp"

#include <regent/module.hpp>

#include <stdexcept>

namespace regent::upkeep {

struct Stored {
  static constexpr auto key = "state.1";

  struct Drain {
    BrokerId broker;
    bool share_racks = false;
    MoveLimits limits;

    static auto fields(auto& self) { return std::tie(self.broker, self.share_racks, self.limits); }
  };

  struct Absence {
    BrokerId broker;
    std::int64_t since_ms = 0;

    static auto fields(auto& self) { return std::tie(self.broker, self.since_ms); }
  };

  /// Its counts are brought up to date only at its end. Until then they follow from the cluster.
  std::optional<PlanProgress> plan;
  /// Records of its moves, under page_key().
  std::int32_t pages = 0;
  std::vector<Drain> drains;
  /// The brokers that the automatic balance has taken into account.
  BrokerList balanced;
  std::vector<Absence> absences;
  /// The last term that has confirmed `absences`, and when.
  ControllerEpoch watched;
  std::int64_t watched_ms = 0;

  /// Null if none runs.
  [[nodiscard]] PlanProgress* running() { return plan && !plan->ended() ? &*plan : nullptr; }

  [[nodiscard]] BrokerList draining() const {
    BrokerList brokers;
    std::ranges::transform(drains, std::back_inserter(brokers), &Drain::broker);
    return brokers;
  }

  static auto fields(auto& self) {
    return std::tie(self.plan, self.pages, self.drains, self.balanced, self.absences, self.watched,
                    self.watched_ms);
  }
};

inline constexpr std::string_view page_prefix = "page.";

[[nodiscard]] inline std::string page_key(PlanId plan, std::int32_t page) {
  return fmt::format("{}{:x}.{}", page_prefix, plan.value(), page);
}

/// A bit for each of the page's moves that has been begun, so that none is begun twice.
[[nodiscard]] inline std::string begun_key(PlanId plan, std::int32_t page) {
  return page_key(plan, page) + ".begun";
}

/// The default if there is none. It throws for one that is damaged, so that nothing is done.
template <class T>
[[nodiscard]] T read_record(const Records& records, const std::string& key = T::key) {
  const auto found = records.find(key);
  auto value = found == records.end() ? T() : ModuleCall::decode<T>(found->second);
  if (!value) {
    throw std::runtime_error(fmt::format("its record {} is damaged; remove that znode", key));
  }
  return *std::move(value);
}

/// An edit that writes `stored`, unless the record says the same.
[[nodiscard]] inline RecordEdits storing(const Records& records, const Stored& stored) {
  std::string bytes = ModuleCall::encode(stored);
  if (bytes == ModuleCall::encode(read_record<Stored>(records))) {
    return {};
  }
  return {{Stored::key, std::move(bytes)}};
}

} // namespace regent::upkeep
