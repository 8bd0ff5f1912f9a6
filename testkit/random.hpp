#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <utility>
#include <vector>

namespace regent::testkit {

/// The standard fixes its engines but not its distributions, and a seed must replay anywhere.
class Random {
public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }
  std::size_t below(std::size_t limit) { return static_cast<std::size_t>(engine_() % limit); }
  /// Both ends are included.
  int between(int least, int most) {
    return least + static_cast<int>(below(static_cast<std::size_t>(most - least) + 1));
  }
  bool percent(int chance) { return between(1, 100) <= chance; }

  template <class Items>
  auto pick(const Items& items) {
    return *std::next(items.begin(), static_cast<std::ptrdiff_t>(below(items.size())));
  }

  /// `count` of the items, or all if there are fewer, in any order.
  template <class T>
  std::vector<T> sample(std::vector<T> items, std::size_t count) {
    std::size_t taken = 0;
    for (; taken < count && taken < items.size(); ++taken) {
      std::swap(items[taken], items[taken + below(items.size() - taken)]);
    }
    items.erase(items.begin() + static_cast<std::ptrdiff_t>(taken), items.end());
    return items;
  }

private:
  std::mt19937_64 engine_;
};

} // namespace regent::testkit
