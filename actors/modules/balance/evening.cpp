// What the Evener may do with replicas and with leaderships, and in which order.
#include "actors/modules/balance/board.hpp"
#include "actors/modules/balance/words.hpp"

namespace regent::upkeep {
namespace {

struct ReplicaRules {
  /// Enough to find the very fewest copies in a small cluster, where one more is a large share.
  static constexpr std::int64_t thrift = 2'000'000;
  Board* board;

  [[nodiscard]] bool allows(const Piece& piece, Seat to) const {
    const Row& row = board->rows[piece.row];
    return board->may_replace(row, piece.seat, to) && is_free(row, piece, to);
  }

  [[nodiscard]] bool is_free(const Row& row, const Piece& piece, Seat to) const {
    return row.freedom == Row::Freedom::All || (row.freedom == Row::Freedom::NewReplicas &&
                                                price(piece, to) <= price(piece, piece.seat));
  }

  template <class Visit>
  void each_destination(const Piece& piece, Visit visit) const {
    const Row& row = board->rows[piece.row];
    if (row.freedom == Row::Freedom::None) {
      return;
    }
    board->each_vacancy(row, piece.seat, board->crowding(row, piece.seat, piece.seat),
                        [&](Seat to, int) { is_free(row, piece, to) ? visit(to) : void(); });
  }

  [[nodiscard]] int price(const Piece& piece, Seat seat) const {
    return has(board->rows[piece.row].holders, seat) ? 0 : 1;
  }

  void move(const Piece& piece, Seat to) const {
    *std::ranges::find(board->rows[piece.row].seats, piece.seat) = to;
  }
};

struct LeaderRules {
  static constexpr std::int64_t thrift = 50'000;
  Board* board;

  [[nodiscard]] bool allows(const Piece& piece, Seat to) const {
    const Row& row = board->rows[piece.row];
    return row.freedom != Row::Freedom::None && has(row.seats, to);
  }

  template <class Visit>
  void each_destination(const Piece& piece, Visit visit) const {
    const Row& row = board->rows[piece.row];
    for (const Seat seat : row.seats) {
      if (row.freedom != Row::Freedom::None && seat != piece.seat && seat < board->open_seats()) {
        visit(seat);
      }
    }
  }

  [[nodiscard]] int price(const Piece& piece, Seat seat) const {
    return board->rows[piece.row].state->assignment.replicas.front() == board->id(seat) ? 0 : 1;
  }

  void move(const Piece& piece, Seat to) const {
    std::vector<Seat>& seats = board->rows[piece.row].seats;
    std::swap(seats.front(), *std::ranges::find(seats, to));
  }
};

/// Of one topic. `counts` is all zeros, before and after.
bool is_even(std::span<const Piece> pieces, std::vector<int>& counts) {
  int most = 0;
  for (const Piece& piece : pieces) {
    most = std::max(most, ++counts[piece.seat]);
  }
  const bool even = most <= 1 || most <= std::ranges::min(counts) + 1;
  for (const Piece& piece : pieces) {
    counts[piece.seat] = 0;
  }
  return even;
}

/// Of the first `width` seats of each row. Returns the loads.
template <class Rules>
std::vector<int> even_out(Board& board, std::size_t width) {
  std::vector<Piece> pieces;
  std::vector<int> loads(board.open_seats());
  for (std::uint32_t index = 0; index < board.rows.size(); ++index) {
    const Row& row = board.rows[index];
    for (const Seat seat : std::span(row.seats).first(std::min(width, row.seats.size()))) {
      if (seat < loads.size()) {
        pieces.push_back({index, row.topic, seat});
        ++loads[seat];
      }
    }
  }
  if (pieces.empty()) {
    return loads;
  }
  Rules rules{&board};
  std::vector<std::vector<Seat>> racks = board.racks();
  std::erase_if(racks, [](const auto& rack) { return rack.size() < 2; });
  std::vector<int> counts(loads.size());
  for (auto first = pieces.begin(); first != pieces.end();) {
    const auto end = std::ranges::upper_bound(first, pieces.end(), first->topic, {}, &Piece::topic);
    if (const std::span topic(std::exchange(first, end), end); !is_even(topic, counts)) {
      Evener(topic, rules, loads).run(racks, 0);
    }
  }
  Evener(std::span(pieces), rules, loads).run(racks, Rules::thrift);
  return loads;
}

/// Topics with one replica lead wherever they are, so the brokers that have most of them may have
/// to trade one for a follower's place.
class Trader {
public:
  Trader(Board& board, std::vector<int> leads)
      : board_(board), leads_(std::move(leads)), held_(leads_.size()) {
    for (std::uint32_t index = 0; index < board.rows.size(); ++index) {
      for (const Seat seat : board.rows[index].seats) {
        if (seat < held_.size()) {
          held_[seat].push_back(index);
        }
      }
    }
  }

  /// Whether it has made any trade. The cheapest come first.
  bool run(std::int64_t& budget) {
    bool traded = false;
    for (int most = 0; most <= 2 && !traded; ++most) {
      for (Seat heavy = 0; heavy < leads_.size(); ++heavy) {
        for (Seat light = 0; light < leads_.size(); ++light) {
          while (budget > 0 && leads_[heavy] > leads_[light] + 1 &&
                 trade(heavy, light, most, budget)) {
            traded = true;
          }
        }
      }
    }
    return traded;
  }

private:
  struct Offer {
    std::uint32_t row = 0;
    /// In copies. The default is no offer, and is too dear for any trade.
    int price = 10;
  };

  /// The replicas and the leaderships that a seat has of a topic.
  [[nodiscard]] std::pair<int, int> share(std::uint32_t topic, Seat seat) const {
    std::pair<int, int> found;
    const auto topic_of = [&](std::uint32_t row) { return board_.rows[row].topic; };
    for (const std::uint32_t row : std::ranges::equal_range(held_[seat], topic, {}, topic_of)) {
      ++found.first;
      found.second += board_.rows[row].seats.front() == seat ? 1 : 0;
    }
    return found;
  }

  /// A row of `from` whose topic is left no less even if `to` takes its place. The cheapest.
  [[nodiscard]] Offer offer(Seat from, Seat to, bool as_leader) const {
    Offer best;
    for (const std::uint32_t index : held_[from]) {
      const Row& row = board_.rows[index];
      const int price = (has(row.holders, from) ? 1 : 0) - (has(row.holders, to) ? 1 : 0);
      if (row.freedom != Row::Freedom::All || (row.seats.front() == from) != as_leader ||
          price >= best.price) {
        continue;
      }
      const auto [gives, takes] = std::pair(share(row.topic, from), share(row.topic, to));
      if (gives.first > takes.first && (!as_leader || gives.second > takes.second) &&
          board_.may_replace(row, from, to)) {
        best = {index, price};
      }
    }
    return best;
  }

  void hand_over(std::uint32_t row, Seat from, Seat to) {
    *std::ranges::find(board_.rows[row].seats, from) = to;
    held_[from].erase(std::ranges::lower_bound(held_[from], row));
    held_[to].insert(std::ranges::lower_bound(held_[to], row), row);
  }

  bool trade(Seat heavy, Seat light, int most, std::int64_t& budget) {
    budget -= std::ssize(held_[heavy]) + std::ssize(held_[light]);
    const bool owes_one = held_[heavy].size() <= held_[light].size();
    const Offer given = offer(heavy, light, true);
    if (given.price == Offer().price) {
      return false;
    }
    hand_over(given.row, heavy, light);
    const Offer back = owes_one ? offer(light, heavy, false) : Offer{.price = 0};
    if (given.price + back.price > most) {
      hand_over(given.row, light, heavy);
      return false;
    }
    if (owes_one) {
      hand_over(back.row, light, heavy);
    }
    --leads_[heavy];
    ++leads_[light];
    return true;
  }

  Board& board_;
  std::vector<int> leads_;
  std::vector<std::vector<std::uint32_t>> held_;
};

} // namespace

void even_replicas(Board& board) {
  even_out<ReplicaRules>(board, std::numeric_limits<std::size_t>::max());
}

void even_leaders(Board& board) {
  constexpr int most_rounds = 12;
  // In rows looked at.
  std::int64_t budget = 3'000'000;
  for (int round = 0;; ++round) {
    const std::vector<int> leads = even_out<LeaderRules>(board, 1);
    if (leads.empty() || std::ranges::max(leads) <= std::ranges::min(leads) + 1 ||
        round == most_rounds || !Trader(board, leads).run(budget)) {
      return;
    }
  }
}

} // namespace regent::upkeep
