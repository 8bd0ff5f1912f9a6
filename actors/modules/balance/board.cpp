#include "actors/modules/balance/board.hpp"

#include "actors/modules/balance/words.hpp"

#include <set>

namespace regent::upkeep {

Board::Board(const Membership& members, const BrokerList& closed) {
  // A broker without a rack fails alone, so it is a rack of its own.
  std::map<std::pair<std::string, BrokerId>, std::size_t> rack_numbers;
  for (const bool open : {true, false}) {
    for (const BrokerInfo& broker : members.brokers) {
      if (has(closed, broker.id) == open) {
        continue;
      }
      const std::pair name(broker.rack.value_or(""), broker.rack ? no_leader : broker.id);
      const std::size_t rack = rack_numbers.try_emplace(name, rack_numbers.size()).first->second;
      const Seat seat = seat_of(broker.id);
      places_[seat] = {broker.id, rack, broker_kind(broker)};
      if (open) {
        racks_.resize(rack_numbers.size());
        racks_[rack].push_back(seat);
        ++open_;
      }
    }
  }
}

Seat Board::seat_of(BrokerId id) {
  const auto [entry, added] = seats_.try_emplace(id, static_cast<Seat>(places_.size()));
  if (added) {
    places_.push_back({id, places_.size()});
  }
  return entry->second;
}

int Board::sharing(const Row& row) const {
  std::set<std::size_t> racks;
  for (const Seat seat : row.seats) {
    racks.insert(places_[seat].rack);
  }
  return static_cast<int>(row.seats.size() - racks.size());
}

} // namespace regent::upkeep
