// Requests that share a turn, served as one request with all their rows.
#pragma once

#include "actors/controller/registry.hpp"

#include <iterator>
#include <vector>

namespace regent {

/// Their footprints do not overlap, so no row bears on those of another request.
template <class Request>
class JoinedRequests {
public:
  explicit JoinedRequests(std::vector<Asked> run) : run_(std::move(run)) {}

  /// Whatever else a request says, beside its rows and its timeout, holds for all of them.
  [[nodiscard]] Request& first() { return std::get<Request>(run_.front().request); }
  [[nodiscard]] Caller& first_caller() { return run_.front().caller; }
  [[nodiscard]] const Proposer* proposer() const { return run_.front().caller.proposer(); }

  /// Takes the rows out of the requests. `rows_of` gives those of one.
  template <class RowsOf>
  [[nodiscard]] auto take_rows(RowsOf rows_of) {
    std::remove_cvref_t<std::invoke_result_t<RowsOf, Request&>> all;
    for (Asked& asked : run_) {
      auto rows = std::move(std::invoke(rows_of, std::get<Request>(asked.request)));
      counts_.push_back(rows.size());
      std::ranges::move(rows, std::back_inserter(all));
    }
    return all;
  }

  /// Calls `answer` with each Caller, its request, and a response that has its own of the outcomes.
  template <class Outcome, class Answer>
  void answer_each(std::vector<Outcome> outcomes, Answer answer) {
    auto next = std::make_move_iterator(outcomes.begin());
    for (std::size_t index = 0; index < run_.size(); ++index) {
      const auto from = std::exchange(next, next + static_cast<std::ptrdiff_t>(counts_[index]));
      answer(std::move(run_[index].caller), std::get<Request>(run_[index].request),
             typename Request::Response{std::vector<Outcome>(from, next)});
    }
  }

private:
  std::vector<Asked> run_;
  std::vector<std::size_t> counts_;
};

} // namespace regent
