// A cluster as the planner sees it: brokers as seats, and partitions as rows of seats.
#pragma once

#include "actors/modules/balance/evener.hpp"

#include <regent/cluster.hpp>

#include <map>

namespace regent::upkeep {

struct Row {
  const PartitionState* state = nullptr;
  std::uint32_t topic = 0;
  BrokerKind kind = BrokerKind::Kafka;
  /// The first is the preferred leader.
  std::vector<Seat> seats{};
  /// Those that have its data, and so cost nothing.
  std::vector<Seat> holders{};
  enum class Freedom : std::uint8_t { None, NewReplicas, All };
  Freedom freedom = Freedom::None;
};

class Board {
public:
  /// Registered brokers that are not `closed` are the open seats, which come first.
  Board(const Membership& members, const BrokerList& closed);

  std::vector<Row> rows;

  /// A broker that is not registered gets a seat here, in a rack of its own.
  Seat seat_of(BrokerId id);
  [[nodiscard]] BrokerId id(Seat seat) const { return places_[seat].id; }
  [[nodiscard]] std::size_t open_seats() const { return open_; }
  /// The open seats of each rack that has any.
  [[nodiscard]] const std::vector<std::vector<Seat>>& racks() const { return racks_; }

  /// How many of the row's replicas but `leaving` are in the rack of `seat`.
  [[nodiscard]] int crowding(const Row& row, Seat leaving, Seat seat) const {
    return static_cast<int>(std::ranges::count_if(row.seats, [&](Seat other) {
      return other != leaving && places_[other].rack == places_[seat].rack;
    }));
  }

  /// Whether the open seat `to` can take the place of `from`, with racks no closer.
  [[nodiscard]] bool may_replace(const Row& row, Seat from, Seat to) const {
    return places_[to].kind == row.kind && std::ranges::find(row.seats, to) == row.seats.end() &&
           crowding(row, from, to) <= crowding(row, from, from);
  }

  /// Its replicas, less the racks that they are in.
  [[nodiscard]] int sharing(const Row& row) const;

  /// Each open seat that could take the place of `leaving` with at most that crowding.
  template <class Visit>
  void each_vacancy(const Row& row, Seat leaving, int most_crowding, Visit visit) const {
    for (const std::vector<Seat>& rack : racks_) {
      const int crowd = crowding(row, leaving, rack.front());
      if (crowd > most_crowding) {
        continue;
      }
      for (const Seat seat : rack) {
        if (places_[seat].kind == row.kind && seat != leaving &&
            (crowd == 0 || std::ranges::find(row.seats, seat) == row.seats.end())) {
          visit(seat, crowd);
        }
      }
    }
  }

  static constexpr Seat nowhere = std::numeric_limits<Seat>::max();

private:
  struct Place {
    BrokerId id;
    std::size_t rack = 0;
    BrokerKind kind = BrokerKind::Kafka;
  };

  std::vector<Place> places_;
  std::map<BrokerId, Seat> seats_;
  std::vector<std::vector<Seat>> racks_;
  std::size_t open_ = 0;
};

/// Within each topic, and then over all. Only rows with some freedom change.
void even_replicas(Board& board);
/// By the order of each row. Where that is not enough, rows that are wholly free trade replicas.
void even_leaders(Board& board);

} // namespace regent::upkeep
