#pragma once

#include <algorithm>
#include <cstddef>
#include <random>
#include <utility>
#include <vector>

namespace regent::soak {

using Random = std::mt19937_64;

/// Deals its cards in a random order, and each of them once before any again. So even a short run
/// sees them all.
template <class Card>
class Deck {
public:
  explicit Deck(std::vector<Card> cards) : cards_(std::move(cards)) {}

  [[nodiscard]] Card draw(Random& random) {
    if (left_ == 0) {
      std::ranges::shuffle(cards_, random);
      left_ = cards_.size();
    }
    return cards_[--left_];
  }

private:
  std::vector<Card> cards_;
  std::size_t left_ = 0;
};

} // namespace regent::soak
