// A module that listens, has a timer and a request, and proposes at random, well and badly.
#pragma once

#include "tests/simulation/witness.hpp"

namespace regent::test {

/// Its proposal also writes the record "asked-NUMBER", which is never removed.
struct Meddle {
  static constexpr auto module = "meddler";
  using Response = bool;

  int number = 0;
  static auto fields(auto& self) { return std::tie(self.number); }
};

/// What its listeners follow.
inline constexpr auto meddler_inbox = "/meddler";

[[nodiscard]] Module meddler(const WitnessPtr& witness);
[[nodiscard]] std::string meddler_record(const std::string& key);
/// To be called after each multi. It holds what has changed against the promises about records.
void check_meddling(Witness& witness);

} // namespace regent::test
