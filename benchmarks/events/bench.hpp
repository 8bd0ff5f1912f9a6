// The kinds of event, and what only `regent bench` needs: JSON and baselines.
#pragma once

#include <regent/benchmark.hpp>

#include <map>

namespace regent::bench {

enum class Kind : std::uint8_t { Isr, Move, Elect, Create, Delete, Shutdown, Failure, Start };

[[nodiscard]] std::string_view to_string(Kind kind);

/// Each of these touches half the cluster, where the others touch one partition.
[[nodiscard]] constexpr bool is_broker_event(Kind kind) {
  return kind >= Kind::Shutdown;
}

/// The weight of each kind.
using Mix = std::map<Kind, std::int64_t>;
[[nodiscard]] Result<Mix> parse_mix(const Options& options);
[[nodiscard]] Error check_options(const Options& options);

inline constexpr std::string_view bare_actor_row = "bare actor";

[[nodiscard]] std::string to_json(const Report& report);

/// The options and the rates of a report in JSON.
[[nodiscard]] Result<Report> parse_baseline(std::string_view json);
/// Refuses a baseline that measured something else.
[[nodiscard]] Error check_comparable(const Options& baseline, const Options& options);
/// A line for each row whose median has fallen by more than the two reports' ranges together.
[[nodiscard]] std::vector<std::string> slowdowns(const Report& baseline, const Report& report);

} // namespace regent::bench
