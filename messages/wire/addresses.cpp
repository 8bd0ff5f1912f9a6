#include "messages/wire/addresses.hpp"

#include "messages/wire/codec.hpp"
#include "messages/wire/schemas/addresses.hpp"

#include <algorithm>

namespace regent::wire {
namespace {

struct AddressBook {
  const Membership* members;
  std::string_view listener;

  [[nodiscard]] bool mend_row(auto& row) const {
    const bool is_controller = members->controller && members->controller->id == row.id;
    const BrokerInfo* node = is_controller ? &*members->controller : members->find(row.id);
    if (node == nullptr) {
      return false;
    }
    const auto endpoint = std::ranges::find(node->endpoints, listener, &Endpoint::listener);
    if (endpoint == node->endpoints.end()) {
      return false;
    }
    row.host = endpoint->host;
    row.port = endpoint->port;
    return true;
  }

  void mend(auto& opening) const {
    for (auto& row : std::exchange(opening.brokers, {})) {
      if (mend_row(row)) {
        opening.brokers.push_back(std::move(row));
      }
    }
  }

  void mend(FindCoordinatorOpening& opening) const {
    const auto mend_one = [this](FindCoordinatorOpening::Coordinator& row) {
      constexpr ErrorCode coordinator_not_available{15};
      if (row.error == ErrorCode::None && !mend_row(row)) {
        row = {.key = row.key, .id = BrokerId(-1), .port = -1, .error = coordinator_not_available};
      }
    };
    mend_one(opening.only);
    std::ranges::for_each(opening.coordinators, mend_one);
  }
};

template <class Opening>
Result<Bytes> with_addresses(const AddressBook& book, Version version, std::string_view payload) {
  const auto body = response_body(Opening::api, version, payload);
  if (!body) {
    return body.error();
  }
  Opening opening;
  Reader reader(*body, Opening::api, version);
  Opening::fields(opening, reader);
  if (reader.error()) {
    return reader.error();
  }
  book.mend(opening);
  Bytes out(payload.substr(0, payload.size() - body->size()));
  Writer writer(out, Opening::api, version);
  Opening::fields(std::as_const(opening), writer);
  if (writer.error()) {
    return writer.error();
  }
  out.append(reader.rest());
  return out;
}

} // namespace

bool can_readdress(const RequestHeader& request) {
  for (const Api& api : {metadata_api, describe_cluster_api, find_coordinator_api}) {
    if (request.key == api.key) {
      return api.versions.contains(request.version);
    }
  }
  // These name a new leader's address in a tagged field. So may keys that are newer.
  constexpr ApiKey fetch{1};
  constexpr ApiKey last_known{75};
  return request.key != ApiKey::Produce && request.key != fetch && request.key <= last_known;
}

Result<Bytes> readdress(const RequestHeader& request, Bytes response_payload,
                        const Membership& members, std::string_view listener) {
  const AddressBook book{&members, listener};
  switch (request.key) {
  case ApiKey::Metadata:
    return with_addresses<MetadataOpening>(book, request.version, response_payload);
  case ApiKey::DescribeCluster:
    return with_addresses<DescribeClusterOpening>(book, request.version, response_payload);
  case ApiKey::FindCoordinator:
    return with_addresses<FindCoordinatorOpening>(book, request.version, response_payload);
  default: return {std::move(response_payload)};
  }
}

} // namespace regent::wire
