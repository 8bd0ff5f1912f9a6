#include "tools/hand_back/listed_nodes.hpp"

#include "messages/wire/codec.hpp"
#include "runtime/network/client.hpp"

#include <algorithm>
#include <future>
#include <list>

namespace regent::tools {
namespace {

constexpr wire::Version listing_version = 1;
constexpr wire::Api listing_api{
    wire::ApiKey::Metadata, "Metadata", {listing_version, listing_version}, wire::since(9)};

/// A Metadata request for no topics.
struct ListingRequest {
  static constexpr wire::Api api = listing_api;

  std::vector<std::string> topics;

  static void fields(auto& m, auto& field) { field(m.topics); }
};

struct ListingResponse {
  static constexpr wire::Api api = listing_api;

  struct Node {
    BrokerId id;
    std::string host;
    std::int32_t port = 0;
    std::optional<std::string> rack;

    static void fields(auto& m, auto& field) { field(m.id, m.host, m.port, m.rack); }
  };

  std::vector<Node> nodes;
  BrokerId controller;
  std::int32_t topic_count = 0;

  static void fields(auto& m, auto& field) { field(m.nodes, m.controller, m.topic_count); }
};

Result<BrokerList> nodes_in(const Result<wire::Bytes>& payload) {
  const auto body =
      payload ? wire::response_body(listing_api, listing_version, *payload) : payload.error();
  const auto response = body ? wire::decode<ListingResponse>(*body, listing_version) : body.error();
  if (!response) {
    return response.error();
  }
  BrokerList ids;
  std::ranges::transform(response->nodes, std::back_inserter(ids), &ListingResponse::Node::id);
  return ids;
}

} // namespace

std::vector<Result<BrokerList>> ask_listed_nodes(const std::vector<BrokerInfo>& brokers,
                                                 std::chrono::milliseconds patience,
                                                 const security::SecurityPtr& security) {
  const wire::RequestHeader header{wire::ApiKey::Metadata, listing_version, {}, "regent"};
  const wire::Payload request = wire::request_payload(
      listing_api, header, {.head = *wire::encode(ListingRequest(), listing_version)});
  const auto reactor = std::make_shared<network::Reactor>([](std::string_view) {});
  std::list<network::Resident<network::Client>> clients;
  std::vector<std::future<Result<wire::Bytes>>> replies;

  for (const BrokerInfo& broker : brokers) {
    const auto reply = std::make_shared<std::promise<Result<wire::Bytes>>>();
    replies.push_back(reply->get_future());
    const auto way = std::ranges::max_element(broker.endpoints, {}, [&](const Endpoint& each) {
      return std::pair(each.listener == security::inter_broker_listener(security->config()),
                       each.security_protocol == "PLAINTEXT");
    });
    if (way == broker.endpoints.end()) {
      reply->set_value(Error{ErrorCode::BrokerNotAvailable, "it has no listener"});
      continue;
    }
    const network::Exchange exchange{*way, request, header.correlation, patience, patience};
    clients.emplace_back(reactor, std::make_shared<network::Client>(*reactor, security))
        .post([exchange, reply](network::Client& client) {
          client.send(exchange, [reply](auto payload) { reply->set_value(std::move(payload)); });
        });
  }
  std::vector<Result<BrokerList>> listings;
  std::ranges::transform(replies, std::back_inserter(listings),
                         [](auto& reply) { return nodes_in(reply.get()); });
  reactor->stop();
  return listings;
}

} // namespace regent::tools
