// The figures that more than one piece of code measures.
#pragma once

namespace regent::versus::figures {

inline constexpr const char* create = "Create all topics";
inline constexpr const char* failure = "Broker failure";
inline constexpr const char* shutdown = "Controlled shutdown";
inline constexpr const char* reelection = "Re-election of the same process";
inline constexpr const char* warm_standby = "Failover to a warm standby";
inline constexpr const char* cold_start = "Cold start";
inline constexpr const char* deletion = "Delete all topics";

} // namespace regent::versus::figures
