// Waiting for actors from a plain thread.
#pragma once

#include "messages/format.hpp"

#include <regent/caf_compat.hpp>

#include <chrono>
#include <future>
#include <memory>

namespace regent::embed {

/// The receiver answers within a time limit of its own, or ends.
template <class Handle, class Request>
[[nodiscard]] Result<typename Request::Response> ask_and_wait(const Handle& receiver,
                                                              Request request) {
  Result<typename Request::Response> result;
  const caf::scoped_actor self(receiver->home_system(), true);
  compat::request(self, caf::infinite, receiver, std::move(request))
      .receive([&](Result<typename Request::Response>& answer) { result = std::move(answer); },
               [&](const caf::error& error) {
                 result = failure(ErrorCode::NetworkException, "it was stopped meanwhile: {}",
                                  compat::describe(receiver->home_system(), error));
               });
  return result;
}

/// False if the actor still runs after `limit`.
template <class Handle>
bool wait_for_end(const Handle& actor, std::chrono::milliseconds limit) {
  auto ended = std::make_shared<std::promise<void>>();
  const auto end = ended->get_future();
  actor->attach_functor([ended] { ended->set_value(); });
  return end.wait_for(limit) == std::future_status::ready;
}

} // namespace regent::embed
