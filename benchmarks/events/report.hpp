#pragma once

#include "benchmarks/events/bench.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace regent::bench {

[[nodiscard]] std::string to_table(const Report& report);
[[nodiscard]] std::string to_json(const Report& report);

/// The options and the rates of a report in JSON.
[[nodiscard]] Result<Report> parse_baseline(std::string_view json);
/// Refuses a baseline that measured something else.
[[nodiscard]] Error check_comparable(const Options& baseline, const Options& options);
/// A line for each row whose median has fallen by more than the two reports' ranges together.
[[nodiscard]] std::vector<std::string> slowdowns(const Report& baseline, const Report& report);

} // namespace regent::bench
