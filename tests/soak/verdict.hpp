// What a soak has seen, and the rules by which it passes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace regent::soak {

enum class Victim : std::uint8_t { Broker, Regent, ZooKeeper };
enum class Signal : std::uint8_t { Kill, Terminate };
enum class Chore : std::uint8_t { Creation, Move, Deletion };

inline constexpr std::array all_victims{Victim::Broker, Victim::Regent, Victim::ZooKeeper};
inline constexpr std::array all_signals{Signal::Kill, Signal::Terminate};
inline constexpr std::array all_chores{Chore::Creation, Chore::Move, Chore::Deletion};

[[nodiscard]] std::string to_string(Victim victim);
[[nodiscard]] std::string to_string(Signal signal);
[[nodiscard]] std::string to_string(Chore chore);

/// How far the spared Regent's memory may rise after its warm-up.
inline constexpr std::int64_t allowed_growth_kib = 2048;

struct Record {
  std::size_t offered = 0;
  std::size_t acknowledged = 0;
  /// Acknowledged, and not read back.
  std::vector<std::string> missing;

  std::multimap<Victim, Signal> kills;
  /// Those that a Regent accepted.
  std::map<Chore, int> chores;
  /// How often the spared Regent was made to give the role to the other.
  int depositions = 0;

  /// The parts of the time for which a running Regent, and the spared one, held /controller.
  double regent_share = 0;
  double spared_share = 0;
  /// The spared Regent's resident anonymous memory, sampled evenly.
  std::vector<std::int64_t> memory_kib;
};

/// One paragraph, for people.
[[nodiscard]] std::string summary(const Record& record);

/// A line for each rule that is broken.
[[nodiscard]] std::vector<std::string> broken_rules(const Record& record);

} // namespace regent::soak
