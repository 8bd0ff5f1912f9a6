// What another process takes of the machine.
#pragma once

#include <sys/types.h>

#include <chrono>

namespace regent::versus {

inline constexpr std::chrono::milliseconds usual_quiet{100};
/// Enough around a single request.
inline constexpr std::chrono::milliseconds brief_quiet{20};

/// Sleeps for `window`, and returns the share of a core that the process used meanwhile.
[[nodiscard]] double core_share(pid_t process, std::chrono::milliseconds window);
/// The same, and returns whether it used no more than timers and heartbeats do.
[[nodiscard]] bool stays_idle(pid_t process, std::chrono::milliseconds window);

[[nodiscard]] double peak_resident_bytes(pid_t process);

} // namespace regent::versus
