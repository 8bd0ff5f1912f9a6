// Answering a request only when its effect can be seen at the brokers.
#pragma once

#include "actors/controller/term/term.hpp"

#include <algorithm>
#include <chrono>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

namespace regent {

/// What a caller that still waits is told when the term ends.
enum class AtTermsEnd : bool {
  NotController,
  /// For work that is stored, that the next controller finishes, and that cannot be asked for
  /// twice.
  Response,
};

/// Answers when `done` has held for each row of `response.topics` that has no error. Rows for which
/// it has not when the time is up get RequestTimedOut. A module waits for neither.
template <class Response, class Done>
void answer_when_done(Term& term, Caller caller, Response response,
                      std::chrono::milliseconds timeout, const Done& done,
                      AtTermsEnd at_end = AtTermsEnd::NotController) {
  if (caller.proposer() != nullptr) {
    caller.answer(std::move(response));
    return;
  }
  const auto is_open = [&done](const auto& row) { return !row.error && !done(row); };
  if (timeout.count() > 0 && std::ranges::none_of(response.topics, is_open)) {
    term.answer_when_told(std::move(caller), std::move(response));
    return;
  }
  struct State {
    State(Caller asker, Response rows, bool stands)
        : caller(std::move(asker)), response(std::move(rows)), is_owed(stands) {}
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() {
      if (is_owed) {
        caller.answer(std::move(response));
      }
    }

    Caller caller;
    Response response;
    bool is_owed;
    std::vector<std::size_t> open;
  };
  auto state = std::make_shared<State>(std::move(caller), std::move(response),
                                       at_end == AtTermsEnd::Response);
  for (std::size_t row = 0; row < state->response.topics.size(); ++row) {
    if (!state->response.topics[row].error) {
      state->open.push_back(row);
    }
  }
  const auto ready = [state, done] {
    while (!state->open.empty() && done(state->response.topics[state->open.back()])) {
      state->open.pop_back();
    }
    return state->open.empty();
  };
  const auto answer = [&term, state, done, timeout] {
    state->is_owed = false;
    for (const std::size_t index : state->open) {
      if (auto& row = state->response.topics[index]; timeout.count() <= 0 || !done(row)) {
        row.error = {ErrorCode::RequestTimedOut, "the work has begun, and goes on"};
      }
    }
    if (timeout.count() <= 0) {
      state->caller.answer(std::move(state->response));
    } else {
      term.answer_when_told(std::move(state->caller), std::move(state->response));
    }
  };
  term.wait(timeout, {ready, answer});
}

} // namespace regent
