#pragma once

#include "actors/controller/commit.hpp"
#include "messages/calls.hpp"

#include <functional>
#include <string>
#include <utility>

namespace regent {

/// A module that makes an admin request, and whose records are to land with the request's writes.
struct Proposer {
  /// For the history.
  std::string cause;
  /// Stands in for Term::commit. It throws if the proposal can no longer land.
  std::function<Task<std::vector<WriteOutcome>>(std::vector<WriteGroup>, Rounds)> commit;
};

/// Someone who waits for an answer. If the term ends first, the answer is NotController, so that
/// no path leaves a caller hanging.
class Caller {
public:
  explicit Caller(std::function<void(Reply)> reply, const Proposer* proposer = nullptr)
      : reply_(std::move(reply)), proposer_(proposer) {}
  Caller(const Caller&) = delete;
  Caller(Caller&& other) noexcept
      : reply_(std::exchange(other.reply_, nullptr)), proposer_(other.proposer_) {}
  Caller& operator=(const Caller&) = delete;
  Caller& operator=(Caller&&) = delete;
  ~Caller() {
    if (reply_) {
      reply_({Error{ErrorCode::NotController, "this node is not the active controller"}});
    }
  }

  void answer(Calls::Response response) { std::exchange(reply_, nullptr)({std::move(response)}); }
  /// Null unless it is a module, which is answered in the same turn.
  [[nodiscard]] const Proposer* proposer() const { return proposer_; }

private:
  std::function<void(Reply)> reply_;
  const Proposer* proposer_;
};

} // namespace regent
