#pragma once

#include "testkit/simulation/scene.hpp"

namespace regent::testkit {

struct RunOutcome {
  Coverage coverage;
  std::optional<Violation> violation;

  friend bool operator==(const RunOutcome&, const RunOutcome&) = default;
};

/// One run. With a `trace` it goes the same way, and says what happens.
[[nodiscard]] RunOutcome run_seed(const Simulation& simulation, std::uint64_t seed,
                                  std::vector<std::string>* trace);

} // namespace regent::testkit
