#pragma once

#include "messages/calls.hpp"

#include <functional>
#include <utility>

namespace regent {

/// Someone who waits for an answer. If the term ends first, the answer is NotController, so that
/// no path leaves a caller hanging.
class Caller {
public:
  explicit Caller(std::function<void(Reply)> reply) : reply_(std::move(reply)) {}
  Caller(const Caller&) = delete;
  Caller(Caller&& other) noexcept : reply_(std::exchange(other.reply_, nullptr)) {}
  Caller& operator=(const Caller&) = delete;
  Caller& operator=(Caller&&) = delete;
  ~Caller() {
    if (reply_) {
      reply_({Error{ErrorCode::NotController, "this node is not the active controller"}});
    }
  }

  void answer(Calls::Response response) { std::exchange(reply_, nullptr)({std::move(response)}); }

private:
  std::function<void(Reply)> reply_;
};

} // namespace regent
