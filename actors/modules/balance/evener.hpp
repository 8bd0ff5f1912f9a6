// Evens out pieces over seats, at a low price: replicas over brokers, or leaderships.
//
// It is a flow problem. A sweep makes the moves that go straight from a heavy seat to a light one,
// which are nearly all. A search finds chains of moves for the rest, and then chains that lower
// the price and harm nothing.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace regent::upkeep {

using Seat = std::uint32_t;

struct Piece {
  /// Its partition.
  std::uint32_t row = 0;
  std::uint32_t topic = 0;
  Seat seat = 0;
};

/// `Rules` has allows(piece, seat), each_destination(piece, visit) for the same seats, price(piece,
/// seat) of 0 or 1, and move(piece, seat).
template <class Rules>
class Evener {
public:
  /// The pieces are in the order of their rows, and those of their topics. With several topics, no
  /// move leaves one less even. `tie` decides between seats of equal load, and is kept up to date.
  Evener(std::span<Piece> pieces, Rules& rules, std::vector<int>& tie)
      : pieces_(pieces), rules_(rules), tie_(tie), held_(tie.size()), marks_(tie.size(), unmarked) {
    for (Index index = 0; index < pieces_.size(); ++index) {
      const Piece& piece = pieces_[index];
      held_[piece.seat].push_back(index);
      if (index == 0 || piece.topic != pieces_[index - 1].topic) {
        topics_.push_back({index});
      }
      topics_.back().end = index + 1;
      topic_of_.push_back(static_cast<Index>(topics_.size() - 1));
    }
    for (Topic& topic : topics_) {
      if (topics_.size() > 1 && pieces_[topic.begin].row != pieces_[topic.end - 1].row) {
        topic.cells.resize(held_.size());
        for (Index index = topic.begin; index < topic.end; ++index) {
          ++topic.cells[pieces_[index].seat].count;
        }
      }
    }
  }

  /// `racks` are the groups of seats within which a piece can always move. `thrift` bounds the
  /// search for a lower price, in moves looked at.
  void run(const std::vector<std::vector<Seat>>& racks, std::int64_t thrift) {
    std::vector<Seat> all(held_.size());
    std::iota(all.begin(), all.end(), Seat{0});
    for (const int most : {0, 1}) {
      is_even(all) ? void() : sweep(all, most);
    }
    for (const auto& rack : racks) {
      is_even(rack) ? void() : sweep(rack, 1);
    }
    while (!is_even(all) && lighten(all)) {
    }
    for (bool saved = thrift > 0; saved;) {
      saved = false;
      for (const Seat source : all) {
        unmark(0);
        saved = (thrift > 0 && search(source, &thrift)) || saved;
      }
    }
  }

private:
  using Index = std::uint32_t;
  static constexpr int unmarked = std::numeric_limits<int>::min();
  /// A chain that saves costs no more than this on its way.
  static constexpr int dearest_detour = 2;

  /// One topic on one seat.
  struct Cell {
    int count = 0;
    /// The best way in which a chain has come here within the topic.
    int mark = unmarked;
  };

  struct Topic {
    Index begin = 0;
    Index end = 0;
    /// By seat. Empty where no move can make it less even: it is the only one, or has one row.
    std::vector<Cell> cells{};
  };

  /// One move of a chain. A run of moves in one topic takes a piece of it from the first seat, and
  /// gives one to the last.
  struct Link {
    int parent = -1;
    Index piece = 0;
    Seat to = 0;
    int price = 0;
    /// The run goes on, so the next piece is of the same topic.
    bool open = false;
    Seat entry = 0;
    /// The topic's pieces on `entry`, or zero if it has no cells.
    int level = 0;
  };

  [[nodiscard]] int load(Seat seat) const { return static_cast<int>(held_[seat].size()); }
  [[nodiscard]] std::pair<int, int> weight(Seat seat) const { return {load(seat), tie_[seat]}; }

  [[nodiscard]] bool is_even(const std::vector<Seat>& seats) const {
    const auto [light, heavy] =
        std::ranges::minmax(seats, {}, [&](Seat seat) { return load(seat); });
    return load(heavy) <= load(light) + 1;
  }

  [[nodiscard]] std::span<const Index> cell(Index piece, Seat seat) const {
    const Topic& topic = topics_[topic_of_[piece]];
    const auto first = std::ranges::lower_bound(held_[seat], topic.begin);
    return {first, std::lower_bound(first, held_[seat].end(), topic.end)};
  }

  [[nodiscard]] int count(Index piece, Seat seat) const {
    const std::vector<Cell>& cells = topics_[topic_of_[piece]].cells;
    return cells.empty() ? 0 : cells[seat].count;
  }

  [[nodiscard]] bool topic_allows(Index piece, Seat to, int level) const {
    return level == 0 || count(piece, to) < level;
  }

  [[nodiscard]] int price(const Piece& piece, Seat to) const {
    return rules_.price(piece, to) - rules_.price(piece, piece.seat);
  }

  void move(Index index, Seat to) {
    Piece& piece = pieces_[index];
    rules_.move(piece, to);
    held_[piece.seat].erase(std::ranges::lower_bound(held_[piece.seat], index));
    held_[to].insert(std::ranges::lower_bound(held_[to], index), index);
    if (std::vector<Cell>& cells = topics_[topic_of_[index]].cells; !cells.empty()) {
      --cells[piece.seat].count;
      ++cells[to].count;
    }
    --tie_[piece.seat];
    ++tie_[to];
    piece.seat = to;
  }

  /// From those of `sources` that are above their mean, to seats that are below it.
  void sweep(std::vector<Seat> sources, int most) {
    double mean = 0;
    for (const Seat seat : sources) {
      mean += load(seat);
    }
    mean /= static_cast<double>(sources.size());
    std::erase_if(sources, [&](Seat seat) { return load(seat) <= mean; });
    if (sources.empty()) {
      return;
    }
    std::vector<Seat> targets;
    for (Seat seat = 0; seat < held_.size(); ++seat) {
      load(seat) < mean ? targets.push_back(seat) : void();
    }
    // The heaviest source and the lightest target are first.
    const auto heavier = [&](Seat one, Seat other) {
      return std::pair(weight(one), one) > std::pair(weight(other), other);
    };
    const auto lighter = [&](Seat light, Seat heavy) { return heavier(heavy, light); };
    std::ranges::sort(sources, heavier);
    std::ranges::sort(targets, lighter);
    const auto requeue = [](std::vector<Seat>& seats, auto place, auto order, bool stays) {
      if (stays) {
        std::rotate(place, place + 1, std::upper_bound(place + 1, seats.end(), *place, order));
      } else {
        seats.erase(place);
      }
    };
    std::vector<Index> next(held_.size());
    while (!sources.empty() && !targets.empty()) {
      const Seat from = sources.front();
      auto target = targets.end();
      auto candidate = std::ranges::lower_bound(held_[from], next[from]);
      for (; target == targets.end() && candidate != held_[from].end(); ++candidate) {
        next[from] = *candidate + 1;
        target = first_fit(*candidate, targets, most);
      }
      const bool found = target != targets.end();
      if (found) {
        move(next[from] - 1, *target);
        requeue(targets, target, lighter, load(*target) < mean);
      }
      requeue(sources, sources.begin(), heavier, found && load(from) > mean);
    }
  }

  [[nodiscard]] std::vector<Seat>::iterator first_fit(Index index, std::vector<Seat>& targets,
                                                      int most) const {
    const Piece& piece = pieces_[index];
    // Only a piece that has been moved already can move for nothing.
    if (most == 0 && rules_.price(piece, piece.seat) == 0) {
      return targets.end();
    }
    const int level = count(index, piece.seat);
    const auto end = std::ranges::partition_point(
        targets, [&](Seat to) { return load(to) + 1 < load(piece.seat); });
    const auto found = std::find_if(targets.begin(), end, [&](Seat to) {
      return topic_allows(index, to, level) && rules_.allows(piece, to);
    });
    return found == end ? targets.end() : found;
  }

  /// What a search has marked in vain stays a dead end for every lighter source.
  bool lighten(std::vector<Seat>& seats) {
    std::ranges::sort(seats, std::greater{},
                      [&](Seat seat) { return std::pair(weight(seat), seat); });
    const int lightest = load(seats.back());
    return std::ranges::any_of(seats, [&](Seat source) {
      const std::size_t dead_ends = marked_.size();
      const bool found =
          load(source) > lightest + 1 && marks_[source] == unmarked && search(source, nullptr);
      unmark(found ? dead_ends : marked_.size());
      return found;
    });
  }

  bool mark(int& place, int worth) {
    if (worth <= place) {
      return false;
    }
    marked_.emplace_back(&place, std::exchange(place, worth));
    return true;
  }

  void unmark(std::size_t keep) {
    for (; marked_.size() > keep; marked_.pop_back()) {
      *marked_.back().first = marked_.back().second;
    }
  }

  template <class Test>
  [[nodiscard]] bool on_chain(int last, Test test) const {
    for (; last > 0; last = links_[last].parent) {
      if (test(links_[last])) {
        return true;
      }
    }
    return false;
  }

  /// Makes the first chain that evens the loads or, given `thrift`, that lowers the price.
  bool search(Seat source, std::int64_t* thrift) {
    links_.assign(1, {.to = source});
    mark(marks_[source], 0);
    for (int at = 0; at < std::ssize(links_) && (thrift == nullptr || *thrift > 0); ++at) {
      const Link link = links_[at];
      for (const Index index : link.open ? cell(link.piece, link.to) : held_[link.to]) {
        // Two moves in one row, each allowed alone, may not be allowed together.
        const std::uint32_t row = pieces_[index].row;
        if (!on_chain(at, [&](const Link& one) { return pieces_[one.piece].row == row; }) &&
            extend(at, index, thrift)) {
          for (int last = static_cast<int>(links_.size()) - 1; last > 0;
               last = links_[last].parent) {
            move(links_[last].piece, links_[last].to);
          }
          return true;
        }
      }
    }
    return false;
  }

  /// True if the last link now ends a chain that is worth making.
  bool extend(int at, Index index, std::int64_t* thrift) {
    const Link link = links_[at];
    const Piece& piece = pieces_[index];
    const Seat source = links_.front().to;
    Link next{.parent = at,
              .piece = index,
              .entry = link.open ? link.entry : link.to,
              .level = link.open ? link.level : count(index, link.to)};
    bool found = false;
    rules_.each_destination(piece, [&](Seat to) {
      next.to = to;
      next.price = thrift != nullptr ? link.price + price(piece, to) : 0;
      if (thrift != nullptr) {
        --*thrift;
      }
      if (found || next.price > dearest_detour) {
        return;
      }
      const bool ends = thrift != nullptr
                            ? next.price < 0 && (to == source || load(to) < load(source))
                            : load(to) + 1 < load(source);
      if ((ends || (to != source && -next.price > marks_[to])) && may_close(next)) {
        found = ends;
        mark(marks_[to], -next.price);
        links_.push_back(next);
      }
      if (!found) {
        pass_through(next);
      }
    });
    return found;
  }

  [[nodiscard]] bool may_close(const Link& link) const {
    return (link.to == link.entry || topic_allows(link.piece, link.to, link.level)) &&
           !on_chain(link.parent, [&](const Link& one) { return !one.open && one.to == link.to; });
  }

  void pass_through(Link link) {
    // A run from a higher level can end in more places, so that counts for more than its price.
    constexpr int prices = 64;
    if (count(link.piece, link.to) > 0 && mark(topics_[topic_of_[link.piece]].cells[link.to].mark,
                                               (link.level * prices) - link.price)) {
      link.open = true;
      links_.push_back(link);
    }
  }

  std::span<Piece> pieces_;
  Rules& rules_;
  std::vector<int>& tie_;
  /// By seat, and sorted, so that a topic's pieces lie together.
  std::vector<std::vector<Index>> held_;
  std::vector<Topic> topics_;
  std::vector<Index> topic_of_;
  std::vector<Link> links_;
  /// By seat: the best way in which a run has ended there.
  std::vector<int> marks_;
  /// Each with what it was before.
  std::vector<std::pair<int*, int>> marked_;
};

} // namespace regent::upkeep
