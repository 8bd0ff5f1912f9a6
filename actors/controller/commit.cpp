#include "actors/controller/commit.hpp"

#include "actors/controller/interruptions.hpp"
#include "actors/controller/reads.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>
#include <numeric>

namespace regent {

namespace {

using store::Op;

constexpr std::size_t most_rounds = 32;

/// One multi on its way, with the indexes of the groups in it.
struct Flight {
  std::vector<std::size_t> groups;
  Pending<store::MultiResult> reply;
};

std::vector<Flight> send_in_multis(Host& host, store::Version fence,
                                   const std::vector<WriteGroup>& groups, CommitLimits limits,
                                   std::vector<WriteOutcome>& outcomes) {
  std::vector<Flight> flights;
  std::vector<std::size_t> members;
  store::Multi multi;
  std::size_t bytes = 0;
  const auto send = [&] {
    if (!members.empty()) {
      flights.push_back({std::exchange(members, {}), host.write(std::exchange(multi, {}))});
      bytes = 0;
    }
  };

  for (std::size_t index = 0; index < groups.size(); ++index) {
    const WriteGroup& group = groups[index];
    const std::size_t size = bytes_of(group);
    if (group.empty() || size > limits.group_bytes) {
      outcomes[index] = group.empty() ? WriteOutcome::Landed : WriteOutcome::Impossible;
      continue;
    }
    if (bytes + size > max_group_bytes ||
        multi.ops.size() + group.size() > limits.ops_per_multi + 1) {
      send();
    }
    if (members.empty()) {
      multi = fenced_multi(fence);
      multi.max_bytes += limits.group_bytes - max_group_bytes;
      multi.ops.reserve(std::min(limits.ops_per_multi, groups.size() - index) + 1);
    }
    multi.ops.insert(multi.ops.end(), group.begin(), group.end());
    members.push_back(index);
    bytes += size;
  }
  send();
  return flights;
}

std::size_t group_of_op(const Flight& flight, const std::vector<WriteGroup>& groups,
                        std::size_t op) {
  std::size_t end = 1;
  for (const std::size_t index : flight.groups) {
    end += groups[index].size();
    if (op < end) {
      return index;
    }
  }
  return flight.groups.back();
}

/// A sequential node's name is not known, so it shows nothing.
const Op* witness_of(const WriteGroup& group) {
  const Op* witness = nullptr;
  for (const Op& op : group) {
    if (op.writes() && op.kind != Op::Kind::CreateSequential) {
      witness = &op;
    }
  }
  return witness;
}

bool shows(const store::Node& node, const Op& op) {
  if (op.kind == Op::Kind::Remove) {
    return absent(node);
  }
  const store::Version expected = op.kind == Op::Kind::Set ? op.version.next() : store::Version{0};
  return node.exists() && node.stat.version == expected && node.data == op.data;
}

/// A group that cannot be shown to have landed counts as a conflict, so its caller reads again.
Task<> resolve_by_reading(Host& host, store::Version fence, const std::vector<WriteGroup>& groups,
                          std::vector<std::size_t> unknown, std::vector<WriteOutcome>& outcomes) {
  std::erase_if(unknown, [&](std::size_t index) { return witness_of(groups[index]) == nullptr; });
  Reads reads;
  for (const std::size_t index : unknown) {
    reads.data(witness_of(groups[index])->path);
  }
  if (unknown.empty()) {
    co_return;
  }
  // A successor's write can look just the same. So the fence is read too, and last.
  const auto nodes = co_await reads.data(paths::controller_epoch).synced().from(host);
  if (nodes.back().exists() && nodes.back().stat.version != fence) {
    throw Deposed();
  }
  for (std::size_t position = 0; position < unknown.size(); ++position) {
    const WriteGroup& group = groups[unknown[position]];
    const Op& witness = *witness_of(group);
    if (shows(nodes[position], witness)) {
      outcomes[unknown[position]] = WriteOutcome::Landed;
    } else if (nodes[position].status == store::Status::Rejected &&
               std::ranges::count_if(group, &Op::writes) > 1) {
      // Reading again would not take in the rest, such as a new assignment. A new term does.
      throw TermFailed("the ACL of " + witness.path + " hides whether a write has landed");
    }
  }
}

} // namespace

std::size_t bytes_of(const WriteGroup& group) {
  return std::accumulate(group.begin(), group.end(), std::size_t{0},
                         [](std::size_t sum, const Op& op) { return sum + op.bytes(); });
}

store::Multi fenced_multi(store::Version fence) {
  return {{Op::check(paths::controller_epoch, fence)}};
}

void throw_if_ousted(store::MultiResult result) {
  if (result.status == store::Status::SessionExpired) {
    throw SessionLost();
  }
  const bool conflict =
      result.status == store::Status::BadVersion || result.status == store::Status::NoNode;
  if (conflict && result.failed_op == 0) {
    throw Deposed();
  }
  if (result.status == store::Status::Rejected && result.failed_op == 0) {
    throw Unservable(
        "the ACL of /controller_epoch forbids the check with which every write begins");
  }
}

void Rounds::next() {
  if (++count_ > most_rounds) {
    throw TermFailed("writes to the store keep meeting conflicts");
  }
}

bool Rounds::last() const {
  return count_ + 1 >= most_rounds;
}

std::size_t Rounds::ops_per_multi(std::size_t most) const {
  return std::max<std::size_t>(most >> std::min<std::size_t>(count_, 16), 1);
}

Task<std::vector<WriteOutcome>> commit(Host& host, store::Version fence,
                                       std::vector<WriteGroup> groups, CommitLimits limits) {
  std::vector<WriteOutcome> outcomes(groups.size(), WriteOutcome::Conflict);
  const auto flights = send_in_multis(host, fence, groups, limits, outcomes);

  std::vector<std::size_t> unknown;
  for (const Flight& flight : flights) {
    const store::MultiResult result = co_await flight.reply;
    throw_if_ousted(result);
    if (result.status == store::Status::Ok) {
      for (const std::size_t index : flight.groups) {
        outcomes[index] = WriteOutcome::Landed;
      }
    } else if (result.status == store::Status::ReplyLost) {
      unknown.insert(unknown.end(), flight.groups.begin(), flight.groups.end());
    } else if (result.status == store::Status::TooLarge) {
      throw TermFailed("the store refused a multi that is within its stated limit");
    } else if (result.status == store::Status::Rejected) {
      outcomes[group_of_op(flight, groups, result.failed_op)] = WriteOutcome::Impossible;
    }
  }
  co_await resolve_by_reading(host, fence, groups, std::move(unknown), outcomes);
  co_return outcomes;
}

} // namespace regent
