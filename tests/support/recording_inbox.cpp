#include "tests/support/recording_inbox.hpp"

#include "messages/wire/codec.hpp"
#include "messages/wire/control.hpp"
#include "messages/wire/schemas/cluster.hpp"
#include "messages/wire/schemas/configs.hpp"
#include "messages/wire/schemas/control.hpp"

namespace regent::test {
namespace {

template <class Message>
Result<wire::Payload> reply_with(const wire::RequestHeader& header, const Message& message) {
  return wire::response_payload(Message::api, header, *wire::encode(message, header.version));
}

/// Regent asks each broker for its settings. These are Kafka 3.9's defaults.
wire::DescribeConfigsResponse default_settings() {
  return {.resources = {{.type = wire::ResourceType::Broker,
                         .configs = {{.key = "inter.broker.protocol.version",
                                      .value = "3.9-IV0",
                                      .source = wire::ConfigSource::Default}}}}};
}

/// Reads no further than the fields with which every control request begins.
template <class Request>
ControlHeader read_addressing(wire::Reader& reader) {
  decltype(Request::addressing) addressing;
  decltype(addressing)::fields(addressing, reader);
  return {addressing.controller_id, addressing.controller_epoch, addressing.broker_epoch};
}

ControlHeader read_control_header(wire::ApiKey key, wire::Reader& reader) {
  switch (key) {
  case wire::ApiKey::LeaderAndIsr: return read_addressing<wire::LeaderAndIsrRequest>(reader);
  case wire::ApiKey::UpdateMetadata: return read_addressing<wire::UpdateMetadataRequest>(reader);
  default: return read_addressing<wire::StopReplicaRequest>(reader);
  }
}

/// Both controllers take a partition without a row as accepted, unless it was to be deleted.
Result<wire::Bytes> without_rows(const wire::RequestHeader& header, ErrorCode error) {
  switch (header.key) {
  case wire::ApiKey::LeaderAndIsr:
    return wire::encode(wire::LeaderAndIsrResponse{error}, header.version);
  case wire::ApiKey::UpdateMetadata:
    return wire::encode(wire::UpdateMetadataResponse{error}, header.version);
  default: return wire::encode(wire::StopReplicaResponse{error}, header.version);
  }
}

} // namespace

void RecordingInbox::open(BrokerEpoch at_least) {
  const std::scoped_lock lock(mutex_);
  open_ = true;
  epoch_ = at_least;
  controller_epoch_ = {};
  failed_.clear();
}

void RecordingInbox::close() {
  const std::scoped_lock lock(mutex_);
  open_ = false;
}

void RecordingInbox::fail(const std::set<TopicPartition>& partitions) {
  const std::scoped_lock lock(mutex_);
  failed_.insert(partitions.begin(), partitions.end());
}

RecordingInbox::Clock::time_point RecordingInbox::last_arrival() const {
  const std::scoped_lock lock(mutex_);
  return last_arrival_;
}

std::vector<RecordingInbox::Arrival> RecordingInbox::take() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(arrivals_, {});
}

Result<wire::Payload> RecordingInbox::answer(const network::Request& request) {
  const std::scoped_lock lock(mutex_);
  const wire::RequestHeader& header = request.header;
  if (!open_) {
    return Error{ErrorCode::NetworkException, "the broker is down"};
  }
  if (header.key == wire::ApiKey::ApiVersions) {
    return reply_with(header, wire::ApiVersionsResponse{.ranges = {{wire::ApiKey::Metadata}}});
  }
  if (header.key == wire::ApiKey::DescribeConfigs) {
    return reply_with(header, default_settings());
  }
  const wire::Api* api = wire::find_control_api(header.key);
  if (api == nullptr) {
    return Error{ErrorCode::InvalidRequest, "a recording broker serves only its controller"};
  }
  auto body = accept(*api, request);
  if (!body) {
    return body.error();
  }
  return wire::response_payload(*api, header, *std::move(body));
}

Result<wire::Bytes> RecordingInbox::accept(const wire::Api& api, const network::Request& request) {
  const auto now = Clock::now();
  const auto body = wire::request_body(api, *request.payload);
  if (!body) {
    return body.error();
  }
  wire::Reader reader(*body, api, request.header.version);
  const ControlHeader header = read_control_header(api.key, reader);
  if (reader.error()) {
    return reader.error();
  }
  if (header.broker_epoch != unknown_broker_epoch && header.broker_epoch < epoch_) {
    return without_rows(request.header, ErrorCode::StaleBrokerEpoch);
  }
  if (header.controller_epoch < controller_epoch_) {
    return without_rows(request.header, ErrorCode::StaleControllerEpoch);
  }
  controller_epoch_ = header.controller_epoch;
  last_arrival_ = now;
  arrivals_.push_back({now, request, header.controller_epoch, *body, reader.rest()});
  return acknowledge(arrivals_.back());
}

Result<wire::Bytes> RecordingInbox::acknowledge(Arrival& arrival) const {
  const wire::RequestHeader& header = arrival.request.header;
  const auto is_refused = [&](const TopicPartition& id) {
    return failed_.contains(id) && arrival.refused.insert(id).second;
  };
  if (header.key == wire::ApiKey::StopReplica) {
    const auto request = wire::decode<wire::StopReplicaRequest>(arrival.body, header.version);
    if (!request) {
      return request.error();
    }
    wire::StopReplicaResponse response;
    for (const auto& topic : request->topics) {
      for (const auto& row : topic.partitions) {
        const bool refused = is_refused({topic.name, row.index});
        response.partitions.push_back(
            {topic.name, row.index, refused ? ErrorCode::KafkaStorageError : ErrorCode::None});
      }
    }
    return wire::encode(response, header.version);
  }
  if (header.key == wire::ApiKey::UpdateMetadata || failed_.empty()) {
    return without_rows(header, ErrorCode::None);
  }
  const auto request = wire::decode_control_request(header.key, header.version, arrival.body);
  if (!request) {
    return request.error();
  }
  ControlResponse response;
  for (const auto& entry : std::get<LeaderAndIsr>(*request).partitions) {
    if (is_refused(entry.partition->id)) {
      response.failures.push_back({entry.partition->id, ErrorCode::KafkaStorageError});
    }
  }
  return wire::encode_control_response(*request, response, header.version);
}

} // namespace regent::test
