#include "runtime/network/admission.hpp"

#include "messages/format.hpp"
#include "messages/limits.hpp"
#include "messages/wire/limits.hpp"
#include "runtime/network/service.hpp"

#include <algorithm>

namespace regent::network {
namespace {

/// What a part of a call takes in memory beyond its bytes on the wire: each row has a size of its
/// own, and each partition a copy of its topic's name.
template <class Part>
std::size_t swelling(const Part& part) {
  if constexpr (std::same_as<Part, TopicPartition>) {
    return part.topic.size();
  } else if constexpr (std::ranges::range<Part> && !std::same_as<Part, BrokerList>) {
    std::size_t bytes = 0;
    for (const auto& row : part) {
      bytes += wire::flattened_partition_bytes + swelling(row);
    }
    return bytes;
  } else if constexpr (requires { part.has_value(); }) {
    return part ? swelling(*part) : 0;
  } else if constexpr (std::same_as<Part, NewTopic>) {
    return swelling(part.placements) + swelling(part.configs);
  } else if constexpr (requires { part.placements; }) {
    return swelling(part.placements);
  } else if constexpr (requires { part.partition.topic; }) {
    return swelling(part.partition);
  } else if constexpr (requires { part.topics; }) {
    return swelling(part.topics);
  } else if constexpr (requires { part.partitions; }) {
    return swelling(part.partitions);
  } else if constexpr (requires { part.proposals; }) {
    return swelling(part.proposals);
  } else if constexpr (requires { part.moves; }) {
    return swelling(part.moves);
  } else {
    return 0;
  }
}

template <class Asked>
void cut_wait(Asked& request, std::chrono::milliseconds longest) {
  if constexpr (requires { request.timeout; }) {
    request.timeout = std::min(request.timeout, longest);
  } else if constexpr (requires { request.max_wait; }) {
    request.max_wait = std::min(request.max_wait, longest);
  }
}

/// Each takes four bytes on the wire, and a hundred times that on its way to an answer.
std::size_t partitions_named(const Calls::Request& request) {
  const auto count = [](const auto& named) { return named ? named->size() : 0; };
  if (const auto* election = std::get_if<ElectLeaders>(&request)) {
    return count(election->partitions);
  }
  if (const auto* listing = std::get_if<ListPartitionReassignments>(&request)) {
    return count(listing->partitions);
  }
  const auto* moves = std::get_if<AlterPartitionReassignments>(&request);
  return moves != nullptr ? moves->moves.size() : 0;
}

} // namespace

Admission::Ticket Admission::weigh(wire::ApiKey key, std::size_t wire_bytes, const Call& call) {
  return {is_from_broker(key),
          wire_bytes +
              std::visit([](const auto& request) { return swelling(request); }, call.request)};
}

Result<Admission::Ticket> Admission::admit(wire::ApiKey key, std::size_t wire_bytes, Call& call) {
  if (const std::size_t named = partitions_named(call.request);
      named > max_partitions_per_request) {
    return failure(ErrorCode::PolicyViolation, "a request may name {} partitions, not {}; split it",
                   max_partitions_per_request, named);
  }
  std::visit([&](auto& request) { cut_wait(request, limits_.longest_wait); }, call.request);
  const Ticket ticket = weigh(key, wire_bytes, call);

  const std::scoped_lock lock(mutex_);
  if (Error error = check_load(ticket)) {
    return error;
  }
  Load& load = ticket.is_brokers ? brokers_ : clients_;
  ++load.calls;
  load.bytes += ticket.bytes;
  return ticket;
}

Error Admission::check_room(Ticket ticket) {
  const std::scoped_lock lock(mutex_);
  return check_load(ticket);
}

Error Admission::check_load(Ticket ticket) const {
  const Load& load = ticket.is_brokers ? brokers_ : clients_;
  if (load.calls >= limits_.calls) {
    return failure(ErrorCode::OperationNotAttempted,
                   "the controller has its limit of {} requests in hand; try again", limits_.calls);
  }
  if (load.calls > 0 && load.bytes + ticket.bytes > limits_.bytes) {
    return failure(ErrorCode::OperationNotAttempted,
                   "the controller's requests would pass its limit of {} bytes; try again",
                   limits_.bytes);
  }
  return {};
}

void Admission::release(Ticket ticket) {
  const std::scoped_lock lock(mutex_);
  Load& load = ticket.is_brokers ? brokers_ : clients_;
  --load.calls;
  load.bytes -= ticket.bytes;
}

} // namespace regent::network
