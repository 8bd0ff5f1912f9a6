#include "actors/modules/topics/placement.hpp"

#include "actors/modules/topics/leveller.hpp"
#include "messages/format.hpp"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

namespace regent {
namespace {

using placement::Leveller;
using placement::no_seat;
using placement::ReplicaSlot;
using placement::Seat;
using placement::SeatRow;

/// The brokers in the order in which they take turns to lead: each rack's are evenly spaced, so any
/// run of partitions has its leaders spread over the racks.
class BrokerRing {
public:
  explicit BrokerRing(const std::vector<BrokerInfo>& brokers) {
    // A broker without a rack fails alone, so it is a rack of its own.
    std::map<std::pair<std::string_view, BrokerId>, BrokerList> racks;
    for (const auto& broker : brokers) {
      racks[{broker.rack ? std::string_view(*broker.rack) : std::string_view{},
             broker.rack ? no_leader : broker.id}]
          .push_back(broker.id);
    }
    std::size_t rack = 0;
    for (auto& [name, ids] : racks) {
      std::ranges::sort(ids);
      for (std::size_t i = 0; i < ids.size(); ++i) {
        const auto angle = static_cast<double>((2 * i) + 1) / static_cast<double>(ids.size());
        members_.push_back({ids[i], rack, angle});
      }
      ++rack;
    }
    std::ranges::stable_sort(members_, {}, &Member::angle);
  }

  [[nodiscard]] std::size_t size() const { return members_.size(); }
  [[nodiscard]] BrokerId id(Seat seat) const { return members_[seat].id; }

  [[nodiscard]] Seat seat(BrokerId id) const {
    const auto found = std::ranges::find(members_, id, &Member::id);
    return found == members_.end() ? no_seat : static_cast<Seat>(found - members_.begin());
  }

  /// How many of the row's other replicas would share a rack with `seat` at `position`. Absent if
  /// that broker holds one of them.
  [[nodiscard]] std::optional<int> crowding(const SeatRow& row, std::size_t position,
                                            Seat seat) const {
    int neighbours = 0;
    for (std::size_t other = 0; other < row.size(); ++other) {
      if (other == position || row[other] == no_seat) {
        continue;
      }
      if (row[other] == seat) {
        return std::nullopt;
      }
      neighbours += members_[row[other]].rack == members_[seat].rack ? 1 : 0;
    }
    return neighbours;
  }

private:
  struct Member {
    BrokerId id;
    std::size_t rack = 0;
    double angle = 0;
  };

  std::vector<Member> members_;
};

/// A count for each pair of a leader and a follower.
class PairCounts {
public:
  int& operator()(Seat leader, Seat follower) { return counts_[{leader, follower}]; }

private:
  absl::flat_hash_map<std::pair<Seat, Seat>, int> counts_;
};

/// Gives each open slot a broker. Racks come first, then an even load, then variety in who follows
/// each leader. Every row has a broker to spare for each of its open slots.
void fill_slots(const BrokerRing& ring, std::vector<SeatRow>& rows,
                const std::vector<ReplicaSlot>& open, std::size_t rotation) {
  const auto seats = ring.size();
  std::vector<int> load(seats);
  for (const auto& row : rows) {
    for (const Seat seat : row) {
      if (seat != no_seat) {
        ++load[seat];
      }
    }
  }
  PairCounts together;
  std::vector<std::optional<int>> crowding(seats);
  for (const auto slot : open) {
    auto& row = rows[slot.row];
    std::pair lightest{std::numeric_limits<int>::max(), 0};
    for (Seat seat = 0; seat < seats; ++seat) {
      crowding[seat] = ring.crowding(row, slot.position, seat);
      if (const auto neighbours = crowding[seat]) {
        lightest = std::min(lightest, {*neighbours, load[seat]});
      }
    }
    // Ties fall differently on each lap of the ring, or topics of one partition would all be alike.
    const auto turn = rotation + slot.row;
    const auto start = turn + 1 + (turn / seats % std::max<std::size_t>(seats - 1, 1));
    std::tuple best{std::numeric_limits<int>::max(), 0, Seat{0}};
    for (std::size_t step = 0; step < seats; ++step) {
      const Seat seat = (start + step) % seats;
      if (crowding[seat] == lightest.first && load[seat] <= lightest.second + 1) {
        best = std::min(best, {together(row.front(), seat), load[seat], step});
      }
    }
    const Seat chosen = (start + std::get<2>(best)) % seats;
    ++together(row.front(), chosen);
    ++load[chosen];
    row[slot.position] = chosen;
  }

  const auto keeps_racks = [&](ReplicaSlot slot, Seat to) {
    const auto& row = rows[slot.row];
    const auto after = ring.crowding(row, slot.position, to);
    return after && after <= ring.crowding(row, slot.position, row[slot.position]);
  };
  const auto move = [&](ReplicaSlot slot, Seat to) { rows[slot.row][slot.position] = to; };
  Leveller(rows, open, load, keeps_racks, move).run();
}

/// Reorders the replicas from `position` on, in the given rows, so that every broker stands at that
/// position equally often.
void level_position(std::vector<SeatRow>& rows, const std::vector<std::size_t>& free_rows,
                    std::size_t position, std::size_t seats) {
  std::vector<int> load(seats);
  for (const auto& row : rows) {
    if (row[position] != no_seat) {
      ++load[row[position]];
    }
  }
  std::vector<ReplicaSlot> slots;
  for (const auto row : free_rows) {
    if (rows[row][position] != no_seat) {
      slots.push_back({row, position});
    }
  }
  const auto place_of = [&](ReplicaSlot slot, Seat seat) {
    auto& row = rows[slot.row];
    return std::find(row.begin() + static_cast<std::ptrdiff_t>(position), row.end(), seat);
  };
  const auto holds = [&](ReplicaSlot slot, Seat to) {
    return place_of(slot, to) != rows[slot.row].end();
  };
  const auto promote = [&](ReplicaSlot slot, Seat to) {
    std::swap(rows[slot.row][position], *place_of(slot, to));
  };
  Leveller(rows, slots, load, holds, promote).run();
}

/// The second replica takes over when the leader fails, so each leader's should be all different.
void spread_successors(std::vector<SeatRow>& rows, std::size_t seats) {
  PairCounts succeeds;
  std::vector<int> load(seats);
  for (auto& row : rows) {
    const auto successor = std::ranges::min_element(row.begin() + 1, row.end(), {}, [&](Seat seat) {
      return std::pair{succeeds(row[0], seat), load[seat]};
    });
    std::swap(row[1], *successor);
    ++succeeds(row[0], row[1]);
    ++load[row[1]];
  }
  std::vector<std::size_t> all(rows.size());
  std::iota(all.begin(), all.end(), std::size_t{0});
  level_position(rows, all, 1, seats);
}

Error check_placement(const std::vector<BrokerInfo>& brokers, std::int32_t count,
                      std::int32_t replication_factor) {
  if (count <= 0) {
    return failure(ErrorCode::InvalidPartitions, "a topic needs at least 1 partition, not {}",
                   count);
  }
  if (replication_factor <= 0) {
    return failure(ErrorCode::InvalidReplicationFactor,
                   "the replication factor must be at least 1, not {}", replication_factor);
  }
  if (std::cmp_greater(replication_factor, brokers.size())) {
    return failure(
        ErrorCode::InvalidReplicationFactor,
        "a replication factor of {} needs as many brokers, but only {} can take a replica",
        replication_factor, brokers.size());
  }
  for (const auto& broker : brokers) {
    if (broker.rack.has_value() != brokers.front().rack.has_value()) {
      // Kafka has no code of its own for this.
      return failure(
          ErrorCode::UnknownServerError,
          "only one of brokers {} and {} has a rack; set broker.rack on all brokers or on "
          "none, or choose the replicas yourself",
          brokers.front().id, broker.id);
    }
  }
  return {};
}

} // namespace

Result<std::vector<BrokerList>> place_replicas(const std::vector<BrokerInfo>& brokers,
                                               std::int32_t count, std::int32_t replication_factor,
                                               std::uint32_t rotation) {
  if (auto error = check_placement(brokers, count, replication_factor)) {
    return error;
  }
  const BrokerRing ring(brokers);
  std::vector<SeatRow> rows(count, SeatRow(replication_factor, no_seat));
  std::vector<ReplicaSlot> followers;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    rows[row][0] = (rotation + row) % ring.size();
    for (std::size_t position = 1; position < rows[row].size(); ++position) {
      followers.push_back({row, position});
    }
  }
  fill_slots(ring, rows, followers, rotation);
  if (replication_factor > 2) {
    spread_successors(rows, ring.size());
  }
  std::vector<BrokerList> placed(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const Seat seat : rows[row]) {
      placed[row].push_back(ring.id(seat));
    }
  }
  return placed;
}

std::uint32_t rotation_of(const std::vector<BrokerInfo>& brokers, BrokerId leader) {
  const Seat seat = BrokerRing(brokers).seat(leader);
  return seat == no_seat ? 0 : static_cast<std::uint32_t>(seat);
}

std::map<PartitionId, BrokerList>
replace_replicas(const std::vector<BrokerInfo>& brokers,
                 const std::map<PartitionId, BrokerList>& partitions,
                 const std::set<BrokerId>& unwanted) {
  auto usable = brokers;
  std::erase_if(usable, [&](const BrokerInfo& broker) { return unwanted.contains(broker.id); });
  const BrokerRing ring(usable);

  std::map<PartitionId, BrokerList> replaced;
  std::vector<SeatRow> rows;
  std::vector<std::size_t> changed_rows;
  std::vector<ReplicaSlot> open;
  for (const auto& [partition, replicas] : partitions) {
    SeatRow row;
    std::vector<ReplicaSlot> holes;
    for (const auto id : replicas) {
      if (unwanted.contains(id)) {
        holes.push_back({rows.size(), row.size()});
      }
      row.push_back(ring.seat(id));
    }
    const auto seated = row.size() - static_cast<std::size_t>(std::ranges::count(row, no_seat));
    if (!holes.empty() && seated + holes.size() <= ring.size()) {
      open.insert(open.end(), holes.begin(), holes.end());
      changed_rows.push_back(rows.size());
      replaced.emplace(partition, replicas);
    }
    if (!row.empty()) {
      rows.push_back(std::move(row));
    }
  }
  fill_slots(ring, rows, open, 0);
  level_position(rows, changed_rows, 0, ring.size());

  // A replica on a broker that is down has no seat, and has kept its position.
  auto changed = changed_rows.begin();
  for (auto& [partition, replicas] : replaced) {
    const auto& row = rows[*changed++];
    for (std::size_t position = 0; position < row.size(); ++position) {
      if (row[position] != no_seat) {
        replicas[position] = ring.id(row[position]);
      }
    }
  }
  return replaced;
}

} // namespace regent
