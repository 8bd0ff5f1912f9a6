// The fuzz targets in the ordinary build: their seeds, and the same mutations of them in each run.
#include "tests/fuzz/targets.hpp"

#include <absl/strings/escaping.h>
#include <catch2/catch.hpp>

#include <algorithm>
#include <random>

namespace regent::fuzz {
namespace {

/// Overwrites a byte, cuts a piece out, or puts in a piece of `donor`.
void mutate(std::string& input, const std::string& donor, std::mt19937& random) {
  const std::size_t place = random() % (input.size() + 1);
  const std::size_t length = 1 + (random() % 8);
  switch (random() % 4) {
  case 0: input.replace(place, 1, 1, static_cast<char>(random())); break;
  case 1: input.replace(place, 1, 1, donor[random() % donor.size()]); break;
  case 2: input.erase(place, length); break;
  default: input.insert(place, donor.substr(random() % donor.size(), length));
  }
}

bool replay(const Target& target, const std::string& input) {
  try {
    return target.feed(input);
  } catch (const std::exception& exception) {
    FAIL(exception.what() << ": not so for \"" << absl::CHexEscape(input) << '"');
    return false;
  }
}

TEST_CASE("each parser accepts its seeds, and keeps its promises when they are damaged") {
  const Target target = GENERATE(from_range(all_targets()));
  CAPTURE(target.name, Catch::rngSeed());
  const Inputs seeds = target.seeds();
  for (const std::string& seed : seeds) {
    CAPTURE(absl::CHexEscape(seed));
    REQUIRE(replay(target, seed));
  }

  constexpr int rounds = 5000;
  std::mt19937 random(Catch::rngSeed());
  int accepted = 0;
  for (int round = 0; round < rounds; ++round) {
    std::string input = seeds[random() % seeds.size()];
    for (auto left = 1 + (random() % 3); left > 0; --left) {
      mutate(input, seeds[random() % seeds.size()], random);
    }
    accepted += replay(target, input) ? 1 : 0;
  }
  // Otherwise the mutations reach only one side of the parser.
  CHECK(accepted > 0);
  CHECK(accepted < rounds);
}

} // namespace
} // namespace regent::fuzz
