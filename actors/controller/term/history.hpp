#pragma once

#include <regent/observe.hpp>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

namespace regent {

/// The latest changes of a term, numbered from zero.
class History {
public:
  static constexpr std::size_t capacity = 65'536;

  void record(Change change) {
    if (changes_.size() == capacity) {
      changes_.pop_front();
    }
    changes_.push_back(std::move(change));
    ++end_;
  }

  /// The position of the next change.
  [[nodiscard]] std::int64_t end() const { return end_; }
  [[nodiscard]] bool reaches(std::int64_t position) const {
    return position >= end_ - std::ssize(changes_) && position <= end_;
  }
  /// At most `limit` changes from a position that the history reaches.
  [[nodiscard]] std::vector<Change> since(std::int64_t position, std::int64_t limit) const {
    const auto first = changes_.end() - (end_ - position);
    return {first, first + std::min(limit, end_ - position)};
  }

private:
  std::deque<Change> changes_;
  std::int64_t end_ = 0;
};

} // namespace regent
