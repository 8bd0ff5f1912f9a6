// What each request needs on a cluster that tells its callers apart. Regent cannot replay a
// client's login, so it judges a request itself, and relays in its own name only what has passed.
#include "messages/format.hpp"
#include "messages/wire/calls.hpp"
#include "messages/wire/schemas/cluster.hpp"
#include "messages/wire/schemas/configs.hpp"
#include "messages/wire/schemas/node.hpp"
#include "messages/wire/schemas/rights.hpp"
#include "runtime/network/errand.hpp"

namespace regent::network {
namespace {

using security::Operation;
using security::the_cluster;

using Guard = std::function<Error(const Errand&)>;
constexpr ErrorCode cluster_denied = ErrorCode::ClusterAuthorizationFailed;

Error open_to_all(const Errand& errand) {
  errand.pass_unchanged();
  return {};
}

/// For a request that Regent serves itself.
Guard on_cluster(Operation operation, Result<wire::Payload> (*refuse)(const Errand&)) {
  return [=](const Errand& errand) {
    errand.denial(operation, the_cluster) == ErrorCode::None ? errand.pass_unchanged()
                                                             : errand.respond(refuse(errand));
    return Error{};
  };
}

Result<wire::Payload> refuse_call(const Errand& errand) {
  const wire::RequestHeader& header = errand.request().header;
  const wire::Api& api = *std::ranges::find(wire::call_apis(), header.key, &wire::Api::key);
  const auto body = wire::request_body(api, *errand.request().payload);
  const auto call = body ? wire::decode_call(api.key, header.version, *body) : body.error();
  auto bytes =
      call ? wire::encode_reply(*call, {Error{cluster_denied, "Cluster authorization failed."}},
                                header.version)
           : call.error();
  return bytes ? Result(wire::response_payload(api, header, *std::move(bytes))) : bytes.error();
}

template <class Response>
Result<wire::Payload> refuse_whole(const Errand& errand) {
  return encode_response(errand.request().header, Response{.error = cluster_denied});
}

Result<wire::Payload> refuse_log_moves(const Errand& errand) {
  const auto message = decode_request<wire::AlterReplicaLogDirsRequest>(errand.request());
  return message ? encode_response(errand.request().header, message->refusal(cluster_denied))
                 : message.error();
}

Result<wire::Payload> refuse_new_credentials(const Errand& errand) {
  return refuse_credentials(
      errand.request(), errand.session().node->active ? cluster_denied : ErrorCode::NotController);
}

/// For a request that is relayed whole, or not at all.
template <class Message, Operation Needed>
Error relayed_on_cluster(const Errand& errand) {
  const auto message = decode_request<Message>(errand.request());
  if (!message) {
    return message.error();
  }
  const ErrorCode denial = errand.denial(Needed, the_cluster);
  denial == ErrorCode::None ? errand.pass(*message) : errand.answer(message->refusal(denial));
  return {};
}

template <class Message, class Response, Operation Needed>
Error guard_configs(const Errand& errand) {
  auto message = decode_request<Message>(errand.request());
  if (!message) {
    return message.error();
  }
  using Row = typename Response::Resource;
  auto refused = sift<Row>(message->resources, [&](const auto& asked) -> std::optional<Row> {
    const ErrorCode denial = errand.denial(Needed, asked.type == wire::ResourceType::Topic
                                                       ? security::topic_named(asked.name)
                                                       : the_cluster);
    if (denial == ErrorCode::None) {
      return std::nullopt;
    }
    return Row{denial, "Authorization failed.", asked.type, asked.name};
  });
  pass_the_rest(errand, *message, message->resources.empty(), &Response::resources,
                std::move(refused));
  return {};
}

const std::map<wire::ApiKey, Guard>& guards() {
  using Key = wire::ApiKey;
  using enum Operation;
  using namespace wire;
  static const std::map<Key, Guard> table{
      {Key::ListGroups, open_to_all},
      {Key::ListTransactions, open_to_all},

      {Key::AlterPartition, on_cluster(ClusterAction, refuse_call)},
      {Key::ControlledShutdown, on_cluster(ClusterAction, refuse_call)},
      {Key::AllocateProducerIds, on_cluster(ClusterAction, refuse_call)},
      {Key::AlterPartitionReassignments, on_cluster(Alter, refuse_call)},
      {Key::ElectLeaders, on_cluster(Alter, refuse_call)},
      // A module's request may do anything that an operator may.
      {Key::RegentModule, on_cluster(Alter, refuse_call)},
      {Key::ListPartitionReassignments, on_cluster(Describe, refuse_call)},
      {Key::RegentState, on_cluster(Describe, refuse_call)},
      {Key::RegentChanges, on_cluster(Describe, refuse_call)},
      {Key::RegentExplain, on_cluster(Describe, refuse_call)},
      {Key::UpdateFeatures, on_cluster(Alter, refuse_whole<UpdateFeaturesResponse>)},
      {Key::DescribeLogDirs, on_cluster(Describe, refuse_whole<DescribeLogDirsResponse>)},
      {Key::AlterReplicaLogDirs, on_cluster(Alter, refuse_log_moves)},
      {Key::AlterUserScramCredentials, on_cluster(Alter, refuse_new_credentials)},
      {Key::CreateTopics, guard_creation},
      {Key::CreatePartitions, guard_growth},
      {Key::DeleteTopics, guard_deletion},

      // These are all that is ever relayed.
      {Key::Metadata, guard_metadata},
      {Key::DescribeCluster, guard_cluster_description},
      {Key::FindCoordinator, guard_coordinator_search},
      {Key::DescribeConfigs,
       guard_configs<DescribeConfigsRequest, DescribeConfigsResponse, DescribeConfigs>},
      {Key::AlterConfigs, guard_configs<AlterConfigsRequest, AlterConfigsResponse, AlterConfigs>},
      {Key::IncrementalAlterConfigs, guard_configs<IncrementalAlterConfigsRequest,
                                                   IncrementalAlterConfigsResponse, AlterConfigs>},
      {Key::DescribeAcls, relayed_on_cluster<DescribeAclsRequest, Describe>},
      {Key::CreateAcls, relayed_on_cluster<CreateAclsRequest, Alter>},
      {Key::DeleteAcls, relayed_on_cluster<DeleteAclsRequest, Alter>},
      {Key::DescribeUserScramCredentials,
       relayed_on_cluster<DescribeUserScramCredentialsRequest, Describe>},
      {Key::DescribeClientQuotas, relayed_on_cluster<DescribeClientQuotasRequest, DescribeConfigs>},
      {Key::AlterClientQuotas, relayed_on_cluster<AlterClientQuotasRequest, AlterConfigs>},
  };
  return table;
}

} // namespace

/// Clients take a denial as final, and try another node after a closed connection. So that is what
/// they get for a request that is not served here, and while the ACLs are not known.
void route_guarded(Session& session, const Request& request, const Respond& respond) {
  const auto guard = guards().find(request.header.key);
  if (request.header.key == wire::ApiKey::ApiVersions) {
    route(session, request, respond);
  } else if (guard == guards().end()) {
    respond(failure(ErrorCode::BrokerNotAvailable,
                    "request key {} is not relayed on a secured cluster",
                    static_cast<int>(request.header.key)));
  } else if (!session.node->rights->can_judge(*request.sender)) {
    respond(Error{ErrorCode::BrokerNotAvailable, "the ACLs have yet to be read"});
  } else if (const Error error = guard->second({session, request, respond})) {
    respond(error);
  }
}

} // namespace regent::network
