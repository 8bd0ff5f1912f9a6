#pragma once

#include "testkit/scenario/script.hpp"

#include <cstdint>

namespace regent::scenario {

struct Performance {
  /// One for each step.
  std::vector<Lines> outputs;
  /// In Mermaid's language.
  std::string diagram;
};

/// Runs the steps on a new test cluster, whatever they are expected to print. `seed` shuffles the
/// order of work where the scenario gives no seed itself. Throws Mistake.
[[nodiscard]] Performance perform(const std::vector<Step>& steps,
                                  std::optional<std::uint64_t> seed = {});

} // namespace regent::scenario
