// A term's care for what it has had to set aside.
#pragma once

#include "actors/controller/term/term.hpp"

#include <string>
#include <tuple>
#include <vector>

namespace regent {

namespace event {

/// Time to try again what an ACL has refused.
struct RetryRefused {};

} // namespace event

/// One for each term.
class Refusals {
public:
  /// Keeps the count of offline partitions true, and a retry scheduled while there is cause.
  void after_turn(Term& term);
  Task<> retry(Term& term);

private:
  [[nodiscard]] std::vector<std::string> next_slice(const Term& term);

  bool scheduled_ = false;
  /// The last path of the last slice.
  std::string tried_up_to_;
  /// Partitions that are set aside with a leader that has gone, and what that was counted from.
  std::int64_t stranded_ = 0;
  std::tuple<MembershipPtr, std::uint64_t, std::int64_t> counted_from_;
};

} // namespace regent
