// Chance and the time of day, where no test has to replay them.
#pragma once

#include "messages/znodes/codecs.hpp"

#include <chrono>
#include <cstdint>
#include <random>

namespace regent {

[[nodiscard]] inline std::uint64_t fresh_seed() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>()(device);
}

[[nodiscard]] inline znodes::Timestamp time_of_day() {
  return std::chrono::time_point_cast<std::chrono::milliseconds>(std::chrono::system_clock::now());
}

} // namespace regent
