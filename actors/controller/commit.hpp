// Writing to the store behind the fence, and finding out exactly what landed.
#pragma once

#include "actors/controller/host.hpp"
#include "messages/settings.hpp"

#include <cstddef>
#include <cstdint>
#include <vector>

namespace regent {

/// Ops that land together or not at all. The last that writes is the witness by which a lost reply
/// is resolved, so it should be the most distinctive.
using WriteGroup = std::vector<store::Op>;

enum class WriteOutcome : std::uint8_t {
  Landed,
  /// It, or another group in its multi, met a state that it did not expect. Read and decide again.
  Conflict,
  /// It is too large, or an ACL forbids it for now.
  Impossible,
};

/// The most that a group may take, beside the fence.
inline constexpr std::size_t max_group_bytes = store::max_multi_bytes - 512;

/// The same for a group that has a multi to itself, where the ensemble may have been set to take
/// more.
[[nodiscard]] inline std::size_t largest_group(const Settings& settings) {
  return max_group_bytes +
         static_cast<std::size_t>(settings.jute_maxbuffer - default_jute_maxbuffer);
}

[[nodiscard]] std::size_t bytes_of(const WriteGroup& group);

/// A multi that so far holds only the check of /controller_epoch at `fence`.
[[nodiscard]] store::Multi fenced_multi(store::Version fence);
/// Throws SessionLost, Deposed or Unservable, if the answer to such a multi means one of them.
void throw_if_ousted(store::MultiResult result);

/// Counts the rounds of a read, decide and commit loop. Each round halves the multis, so that one
/// busy znode cannot hold back its neighbours for long.
class Rounds {
public:
  /// Throws TermFailed when there have been too many.
  void next();
  [[nodiscard]] bool first() const { return count_ == 0; }
  /// Once, when the conflicts have outlasted a fresh read.
  [[nodiscard]] bool suspicious() const { return count_ == 2; }
  [[nodiscard]] bool last() const;
  [[nodiscard]] std::size_t ops_per_multi(std::size_t most) const;

private:
  std::size_t count_ = 0;
};

struct CommitLimits {
  std::size_t ops_per_multi = 0;
  std::size_t group_bytes = max_group_bytes;
};

/// Sends the groups in order, many to a multi and many multis at once, each multi behind a check of
/// /controller_epoch at `fence`. Any subset may land. Throws Deposed and SessionLost.
Task<std::vector<WriteOutcome>> commit(Host& host, store::Version fence,
                                       std::vector<WriteGroup> groups, CommitLimits limits);

} // namespace regent
