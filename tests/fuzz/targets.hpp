// The parsers under test, each as a function that takes any bytes. libFuzzer drives them through
// entry.cpp, and the ordinary build through replay_test.cpp.
#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace regent::fuzz {

/// A parser has broken one of its promises.
class Finding : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

inline void require(bool holds, const char* promise) {
  if (!holds) {
    throw Finding(promise);
  }
}

using Inputs = std::vector<std::string>;

struct Target {
  std::string_view name;
  /// Whether the parser accepted the input. Throws Finding.
  bool (*feed)(std::string_view input);
  /// Inputs to start from, most of which are accepted.
  Inputs (*seeds)();
};

[[nodiscard]] Target wire_target();
[[nodiscard]] Target znode_target();
[[nodiscard]] Target properties_target();
[[nodiscard]] Target scenario_target();
[[nodiscard]] Target jaas_target();
[[nodiscard]] Target store_target();
[[nodiscard]] Target rules_target();
[[nodiscard]] Target rights_target();
[[nodiscard]] Target login_target();
[[nodiscard]] Target guarded_target();
[[nodiscard]] Target letter_target();

[[nodiscard]] inline std::array<Target, 11> all_targets() {
  return {wire_target(),  znode_target(),   properties_target(), scenario_target(),
          jaas_target(),  store_target(),   rules_target(),      rights_target(),
          login_target(), guarded_target(), letter_target()};
}

} // namespace regent::fuzz
