// The calls for which Kafka has no request.
#include "messages/overloaded.hpp"
#include "messages/wire/mapping.hpp"

namespace regent::wire {
namespace {

// Between a call's response and the value in its message, which mostly is the same.

template <class Value>
Value pack_answer(const Value& value) {
  return value;
}

template <class Value>
Value unpack_answer(const Value& value) {
  return value;
}

DescribedCluster pack_answer(const ClusterState& state) {
  return {state};
}

ClusterState unpack_answer(const DescribedCluster& described) {
  return described.state;
}

FetchedChanges pack_answer(const FetchChanges::Response& answer) {
  using Row = FetchedChanges::Row;
  const Overloaded to_row{
      [](const PartitionChanged& each) { return Row{{each.partition}}; },
      [](const PartitionRemoved& each) {
        return Row{{std::make_shared<const PartitionState>(PartitionState{each.partition})}, true};
      },
      [](const MembershipChanged& each) { return Row{.members = {each.members}}; }};
  FetchedChanges fetched{.next = answer.next};
  if (answer.snapshot) {
    fetched.snapshot.push_back(*answer.snapshot);
  }
  for (const Change& change : answer.changes) {
    fetched.changes.push_back(std::visit(to_row, change));
  }
  return fetched;
}

Result<FetchChanges::Response> unpack_answer(const FetchedChanges& fetched) {
  FetchChanges::Response answer{.next = fetched.next};
  if (!fetched.snapshot.empty()) {
    answer.snapshot = fetched.snapshot.front();
  }
  for (const auto& row : fetched.changes) {
    if (row.partition.size() + row.members.size() != 1) {
      return Error{ErrorCode::InvalidRequest,
                   "a change must be of one partition or one membership"};
    }
    if (!row.members.empty()) {
      answer.changes.emplace_back(MembershipChanged{row.members.front()});
    } else if (row.removed) {
      answer.changes.emplace_back(PartitionRemoved{row.partition.front()->id});
    } else {
      answer.changes.emplace_back(PartitionChanged{row.partition.front()});
    }
  }
  return answer;
}

/// For a Whole and its WholeOrError.
template <class Request, class Response, class Asked = decltype(Request::value)>
struct OwnMapping : Mapping<Asked, Request, Response> {
  using Answer = Result<typename Asked::Response>;

  Result<Request> to_request(const Asked& asked) const { return Request{asked}; }

  Result<Asked> from_request(const Request& message) const { return message.value; }

  Result<Response> to_response(const Asked& /*asked*/, const Answer& answer) const {
    if (!answer) {
      return Response{answer.error().code, message_of(answer.error())};
    }
    return Response{.value = pack_answer(*answer)};
  }

  Answer from_response(const Asked& /*asked*/, const Response& message) const {
    if (message.error != ErrorCode::None) {
      return error_of(message.error, message.message);
    }
    return unpack_answer(message.value);
  }
};

} // namespace

std::span<const CallCodec> regent_codecs() {
  return codecs_of<OwnMapping<ClusterStateRequest, ClusterStateResponse>,
                   OwnMapping<ChangesRequest, ChangesResponse>,
                   OwnMapping<ExplainRequest, ExplainResponse>,
                   OwnMapping<ModuleCallRequest, ModuleCallResponse>>();
}

} // namespace regent::wire
