// How each call corresponds to a pair of messages. To put a new call on the wire, give it a mapping
// here, list that in Mappings, and define its four conversions.
#pragma once

#include "messages/calls.hpp"
#include "messages/wire/schemas/brokers.hpp"
#include "messages/wire/schemas/partitions.hpp"
#include "messages/wire/schemas/regent.hpp"
#include "messages/wire/schemas/topics.hpp"

#include <regent/requests.hpp>

#include <tuple>

namespace regent::wire {

template <class Domain, class RequestMessage, class ResponseMessage>
struct Mapping {
  using Asked = Domain;
  using Answer = Result<typename Domain::Response>;
  using Request = RequestMessage;
  using Response = ResponseMessage;
};

struct AlterPartitionMapping
    : Mapping<AlterPartition, AlterPartitionRequest, AlterPartitionResponse> {
  static Result<Request> to_request(const Asked& asked, Version version);
  static Result<Asked> from_request(const Request& message, Version version);
  static Result<Response> to_response(const Asked& asked, const Answer& answer, Version version);
  static Answer from_response(const Asked& asked, const Response& message, Version version);
};

struct AllocateProducerIdsMapping
    : Mapping<AllocateProducerIds, AllocateProducerIdsRequest, AllocateProducerIdsResponse> {
  static Result<Request> to_request(const Asked& asked, Version version);
  static Result<Asked> from_request(const Request& message, Version version);
  static Result<Response> to_response(const Asked& asked, const Answer& answer, Version version);
  static Answer from_response(const Asked& asked, const Response& message, Version version);
};

struct ControlledShutdownMapping
    : Mapping<ControlledShutdown, ControlledShutdownRequest, ControlledShutdownResponse> {
  static Result<Request> to_request(const Asked& asked, Version version);
  static Result<Asked> from_request(const Request& message, Version version);
  static Result<Response> to_response(const Asked& asked, const Answer& answer, Version version);
  static Answer from_response(const Asked& asked, const Response& message, Version version);
};

struct CreateTopicsMapping : Mapping<CreateTopics, CreateTopicsRequest, CreateTopicsResponse> {
  static Result<Request> to_request(const Asked& asked, Version version);
  static Result<Asked> from_request(const Request& message, Version version);
  static Result<Response> to_response(const Asked& asked, const Answer& answer, Version version);
  static Answer from_response(const Asked& asked, const Response& message, Version version);
};

struct CreatePartitionsMapping
    : Mapping<CreatePartitions, CreatePartitionsRequest, CreatePartitionsResponse> {
  static Result<Request> to_request(const Asked& asked, Version version);
  static Result<Asked> from_request(const Request& message, Version version);
  static Result<Response> to_response(const Asked& asked, const Answer& answer, Version version);
  static Answer from_response(const Asked& asked, const Response& message, Version version);
};

struct DeleteTopicsMapping : Mapping<DeleteTopics, DeleteTopicsRequest, DeleteTopicsResponse> {
  static Result<Request> to_request(const Asked& asked, Version version);
  static Result<Asked> from_request(const Request& message, Version version);
  static Result<Response> to_response(const Asked& asked, const Answer& answer, Version version);
  static Answer from_response(const Asked& asked, const Response& message, Version version);
};

struct ElectLeadersMapping : Mapping<ElectLeaders, ElectLeadersRequest, ElectLeadersResponse> {
  static Result<Request> to_request(const Asked& asked, Version version);
  static Result<Asked> from_request(const Request& message, Version version);
  static Result<Response> to_response(const Asked& asked, const Answer& answer, Version version);
  static Answer from_response(const Asked& asked, const Response& message, Version version);
};

struct AlterPartitionReassignmentsMapping
    : Mapping<AlterPartitionReassignments, AlterPartitionReassignmentsRequest,
              AlterPartitionReassignmentsResponse> {
  static Result<Request> to_request(const Asked& asked, Version version);
  static Result<Asked> from_request(const Request& message, Version version);
  static Result<Response> to_response(const Asked& asked, const Answer& answer, Version version);
  static Answer from_response(const Asked& asked, const Response& message, Version version);
};

struct ListPartitionReassignmentsMapping
    : Mapping<ListPartitionReassignments, ListPartitionReassignmentsRequest,
              ListPartitionReassignmentsResponse> {
  static Result<Request> to_request(const Asked& asked, Version version);
  static Result<Asked> from_request(const Request& message, Version version);
  static Result<Response> to_response(const Asked& asked, const Answer& answer, Version version);
  static Answer from_response(const Asked& asked, const Response& message, Version version);
};

struct DescribeClusterMapping
    : Mapping<DescribeCluster, ClusterStateRequest, ClusterStateResponse> {
  static Result<Request> to_request(const Asked& asked, Version version);
  static Result<Asked> from_request(const Request& message, Version version);
  static Result<Response> to_response(const Asked& asked, const Answer& answer, Version version);
  static Answer from_response(const Asked& asked, const Response& message, Version version);
};

struct FetchChangesMapping : Mapping<FetchChanges, ChangesRequest, ChangesResponse> {
  static Result<Request> to_request(const Asked& asked, Version version);
  static Result<Asked> from_request(const Request& message, Version version);
  static Result<Response> to_response(const Asked& asked, const Answer& answer, Version version);
  static Answer from_response(const Asked& asked, const Response& message, Version version);
};

struct ExplainTopicMapping : Mapping<ExplainTopic, ExplainRequest, ExplainResponse> {
  static Result<Request> to_request(const Asked& asked, Version version);
  static Result<Asked> from_request(const Request& message, Version version);
  static Result<Response> to_response(const Asked& asked, const Answer& answer, Version version);
  static Answer from_response(const Asked& asked, const Response& message, Version version);
};

struct ModuleCallMapping : Mapping<ModuleCall, ModuleCallRequest, ModuleCallResponse> {
  static Result<Request> to_request(const Asked& asked, Version version);
  static Result<Asked> from_request(const Request& message, Version version);
  static Result<Response> to_response(const Asked& asked, const Answer& answer, Version version);
  static Answer from_response(const Asked& asked, const Response& message, Version version);
};

using Mappings =
    std::tuple<AlterPartitionMapping, AllocateProducerIdsMapping, ControlledShutdownMapping,
               CreateTopicsMapping, CreatePartitionsMapping, DeleteTopicsMapping,
               ElectLeadersMapping, AlterPartitionReassignmentsMapping,
               ListPartitionReassignmentsMapping, DescribeClusterMapping, FetchChangesMapping,
               ExplainTopicMapping, ModuleCallMapping>;

/// The message of an error's row: null if there is none, and cut to what a string can hold.
[[nodiscard]] std::optional<std::string> message_of(const Error& error);
[[nodiscard]] Error error_of(ErrorCode code, const std::optional<std::string>& message);
[[nodiscard]] std::int32_t timeout_of(std::chrono::milliseconds timeout);

} // namespace regent::wire
