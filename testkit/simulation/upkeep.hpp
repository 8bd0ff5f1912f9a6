// What the simulator's operators and its rules both know of plans.
#pragma once

#include "actors/modules/balance/stored.hpp"
#include "testkit/simulation/scene.hpp"

namespace regent::testkit {

inline constexpr const char* upkeep_record_path = "/regent/modules/regent.upkeep/state.1";
inline constexpr const char* leader_rate_key = "leader.replication.throttled.rate";
inline constexpr std::int64_t regents_rate = 1000;
inline constexpr std::int64_t operators_rate = 777;
inline constexpr int most_moves_per_broker = 2;
inline constexpr Duration rebuild_delay{3000};

[[nodiscard]] upkeep::Stored stored_upkeep(const Scene& scene);

} // namespace regent::testkit
