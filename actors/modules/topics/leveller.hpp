// The part of placement that knows only of loads, and nothing of racks or ids.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <limits>
#include <map>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

namespace regent::placement {

/// A broker's place in the order of brokers.
using Seat = std::size_t;
/// A replica that has no broker yet, or whose broker is down.
inline constexpr Seat no_seat = std::numeric_limits<Seat>::max();
/// One partition's replicas.
using SeatRow = std::vector<Seat>;

/// One replica of one partition.
struct ReplicaSlot {
  std::size_t row = 0;
  std::size_t position = 0;
};

/// Evens out a load that brokers carry in slots. A broker that cannot pass a slot straight to a
/// lighter one may do so through a chain of others, whose loads stay the same.
template <class MayMove, class Move>
class Leveller {
public:
  Leveller(const std::vector<SeatRow>& rows, const std::vector<ReplicaSlot>& slots,
           std::vector<int>& load, MayMove may_move, Move move)
      : load_(load), held_(load.size()), may_move_(may_move), move_(move) {
    for (const auto slot : slots) {
      held_[rows[slot.row][slot.position]].push_back(slot);
    }
  }

  void run() {
    // A move can make a slot movable that a search has passed, so the last word is a fresh one's.
    while (lighten_one()) {
      while (lighten_one()) {
      }
      searched_.clear();
    }
  }

private:
  struct Hop {
    Seat from = no_seat;
    /// Of the slot, among those that `from` holds.
    std::size_t index = 0;
  };
  using Hops = std::vector<std::optional<Hop>>;

  bool lighten_one() {
    std::vector<Seat> heaviest(load_.size());
    std::iota(heaviest.begin(), heaviest.end(), Seat{0});
    std::ranges::stable_sort(heaviest, std::greater{}, [&](Seat seat) { return load_[seat]; });
    // A broker that was a dead end for a heavier source is one for a lighter source too.
    Hops hops(load_.size());
    return std::ranges::any_of(heaviest, [&](Seat source) {
      return !hops[source] && load_[source] > load_[heaviest.back()] + 1 && lighten(source, hops);
    });
  }

  bool lighten(Seat source, Hops& hops) {
    hops[source] = Hop{};
    std::vector<Seat> reached{source};
    for (std::size_t next = 0; next < reached.size(); ++next) {
      const Seat from = reached[next];
      for (Seat to = 0; to < load_.size(); ++to) {
        if (hops[to]) {
          continue;
        }
        hops[to] = find_hop(from, to, hops);
        if (hops[to] && load_[to] + 1 < load_[source]) {
          shift(to, hops);
          return true;
        }
        if (hops[to]) {
          reached.push_back(to);
        }
      }
    }
    return false;
  }

  [[nodiscard]] std::optional<Hop> find_hop(Seat from, Seat to, const Hops& hops) {
    for (auto& index = searched_[{from, to}]; index < held_[from].size(); ++index) {
      const auto slot = held_[from][index];
      if (may_move_(slot, to) && !chain_touches(slot.row, from, hops)) {
        return Hop{from, index};
      }
    }
    return std::nullopt;
  }

  /// Two moves in one row, each allowed alone, may not be allowed together.
  [[nodiscard]] bool chain_touches(std::size_t row, Seat end, const Hops& hops) const {
    for (auto hop = hops[end]; hop && hop->from != no_seat; hop = hops[hop->from]) {
      if (held_[hop->from][hop->index].row == row) {
        return true;
      }
    }
    return false;
  }

  void shift(Seat to, const Hops& hops) {
    for (auto hop = hops[to]; hop && hop->from != no_seat; to = hop->from, hop = hops[to]) {
      auto& slots = held_[hop->from];
      const auto slot = std::exchange(slots[hop->index], slots.back());
      slots.pop_back();
      move_(slot, to);
      held_[to].push_back(slot);
      --load_[hop->from];
      ++load_[to];
    }
  }

  std::vector<int>& load_;
  std::vector<std::vector<ReplicaSlot>> held_;
  /// How far one broker's slots have been searched for one to give another. Without it, a large
  /// topic would take quadratic time.
  std::map<std::pair<Seat, Seat>, std::size_t> searched_;
  MayMove may_move_;
  Move move_;
};

} // namespace regent::placement
