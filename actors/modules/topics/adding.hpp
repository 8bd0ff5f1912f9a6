// What the creation of topics and their growth have in common.
#pragma once

#include "actors/controller/term/answers.hpp"
#include "messages/format.hpp"

#include <algorithm>
#include <set>

namespace regent {

/// A large request is worked off in slices of this many topics.
inline constexpr std::size_t topics_per_slice = 2000;

/// Between two slices, so that no election waits for the whole request.
inline Task<> attend_to_brokers(Term& term) {
  co_await term.catch_up_with_brokers();
  term.tell_brokers();
}

/// Leaves one item of each name, and returns the names that came more than once.
template <class Item>
std::set<std::string> remove_repeats(std::vector<Item>& items, std::string Item::* name) {
  std::set<std::string> seen;
  std::set<std::string> repeated;
  std::erase_if(items, [&](const Item& item) {
    const bool again = !seen.insert(item.*name).second;
    if (again) {
      repeated.insert(item.*name);
    }
    return again;
  });
  return repeated;
}

inline Error named_twice(const std::string& topic) {
  return failure(ErrorCode::InvalidRequest, "the request names topic {} more than once", topic);
}

inline Error unwritable(const std::string& topic) {
  return failure(ErrorCode::InvalidRequest,
                 "the znodes of topic {} cannot be written, for their size or an ACL", topic);
}

/// Whether each partition of the topic has had its first leader.
inline bool is_online(const ControllerContext& context, const std::string& name) {
  const Topic* topic = context.find(name);
  if (topic == nullptr) {
    return false;
  }
  // States are made in order, so the last is the likeliest to be missing.
  return topic->being_deleted() ||
         std::all_of(std::reverse_iterator(topic->partitions.end()),
                     std::reverse_iterator(topic->partitions.begin()),
                     [](const auto& entry) { return entry.second.state->leadership.stored(); });
}

template <class Request>
void answer_when_online(Term& term, Caller caller, const Request& request,
                        typename Request::Response response) {
  if (request.validate_only) {
    caller.answer(std::move(response));
    return;
  }
  answer_when_done(
      term, std::move(caller), std::move(response), request.timeout,
      [&term](const auto& row) { return is_online(term.context, row.name); }, AtTermsEnd::Response);
}

} // namespace regent
