// Everything that Regent reads from a socket. An input is one byte that tells a request from a
// response, and a request's header. Then comes that request's body, or its response's payload.
#include "messages/overloaded.hpp"
#include "messages/wire/broker_config.hpp"
#include "messages/wire/hosted_control.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/wire/arbitrary.hpp"
#include "tests/wire/samples.hpp"

#include <algorithm>

namespace regent::fuzz {
namespace {

using wire::Api;
using wire::ApiKey;
using wire::Bytes;
using wire::Version;

constexpr char request_mark = 0;
constexpr char response_mark = 1;

/// The value must be writable, and what is written must read back as a value that is written the
/// same. `write` may refuse only if `may_refuse`.
template <class Value, class Write, class Read>
void require_stable(const Value& value, Write write, Read read, bool may_refuse = false) {
  const Result<Bytes> bytes = write(value);
  if (!bytes) {
    require(may_refuse, "what is read can be written");
    return;
  }
  const auto again = read(*bytes);
  require(static_cast<bool>(again), "what is written can be read");
  const Result<Bytes> rewritten = write(*again);
  require(rewritten && *rewritten == *bytes, "a round trip changes nothing");
}

template <class Value>
bool is_accepted(const Result<Value>& result) {
  require(result || (result.error() && !result.error().message.empty()), "a refusal has a cause");
  return static_cast<bool>(result);
}

// What the code behind the decoders takes for granted.

void require_sound(const PartitionPtr& partition) {
  require(partition && partition->leadership.recovery <= LeaderRecovery::Recovering,
          "a partition has a known recovery state");
}

void require_sound(const MembershipPtr& members) {
  require(members && std::ranges::adjacent_find(members->brokers, std::greater_equal{},
                                                &BrokerInfo::id) == members->brokers.end(),
          "brokers come by rising id");
}

void require_sound(const std::vector<PartitionPtr>& partitions) {
  for (const PartitionPtr& partition : partitions) {
    require_sound(partition);
  }
}

void require_sound(const ClusterState& state) {
  require_sound(state.members);
  require_sound(state.partitions);
}

void require_sound(const Explanation& explanation) {
  require_sound(explanation.partitions);
  for (const auto& change : explanation.changes) {
    require_sound(change.partition);
  }
  for (const auto& wait : explanation.waits) {
    require(wait.kind <= Explanation::Wait::Kind::SetAside, "a wait is of a known kind");
  }
}

void require_sound(const FetchChanges::Response& response) {
  if (response.snapshot) {
    require_sound(*response.snapshot);
  }
  for (const Change& change : response.changes) {
    std::visit(Overloaded{[](const PartitionChanged& each) { require_sound(each.partition); },
                          [](const MembershipChanged& each) { require_sound(each.members); },
                          [](const PartitionRemoved&) {}},
               change);
  }
}

void require_sound(const AlterPartition::Response& response) {
  for (const auto& outcome : response.partitions) {
    require(outcome.leadership.recovery <= LeaderRecovery::Recovering,
            "an outcome has a known recovery state");
  }
}

void require_sound(const UpdateMetadata& request) {
  require_sound(request.members);
  require_sound(request.partitions->changed);
  require_sound(request.partitions->deleted);
}

void require_sound(const LeaderAndIsr& request) {
  require_sound(request.members);
  for (const auto& entry : request.partitions) {
    require_sound(entry.partition);
  }
}

void require_sound(const StopReplica& request) {
  for (const auto& entry : request.partitions) {
    require_sound(entry.partition);
    require(entry.mode <= StopReplica::Mode::DeleteTopic, "a stop has a known mode");
  }
}

/// The other responses hold nothing that could be out of range.
void require_sound(const auto& /*response*/) {}

template <class Variant>
void require_each_sound(const Variant& value) {
  std::visit([](const auto& each) { require_sound(each); }, value);
}

// Messages, as their field lists describe them.

void interpret(const wire::HostedControlRequest& message) {
  if (const auto request = wire::from_hosted(message); is_accepted(request)) {
    require_each_sound(*request);
    require_stable(
        *request, [](const auto& each) { return wire::encode(wire::to_hosted(each), 0); },
        [](const Bytes& body) {
          return wire::from_hosted(*wire::decode<wire::HostedControlRequest>(body, 0));
        });
  }
}

void interpret(const wire::HostedControlResponse& message) {
  require(*wire::encode(wire::to_hosted(wire::from_hosted(message)), 0) ==
              *wire::encode(message, 0),
          "a host's response is passed on whole");
}

void interpret(const wire::DescribeConfigsResponse& message) {
  const auto config = wire::static_config(message);
  require(!config || config->size() <= message.resources.at(0).configs.size(),
          "a broker's config has no key that the broker did not tell");
}

void interpret(const auto& /*message*/) {}

struct MessageKind {
  const Api* api;
  bool (*feed)(std::string_view body, Version version);
  Bytes (*make_up)(std::uint64_t seed, Version version);
};

template <class Message>
MessageKind kind_of() {
  const auto feed = [](std::string_view body, Version version) {
    const auto message = wire::decode<Message>(body, version);
    if (!is_accepted(message)) {
      return false;
    }
    require_stable(
        *message, [&](const Message& each) { return wire::encode(each, version); },
        [&](const Bytes& bytes) {
          require(bytes.size() <= body.size(), "a message holds no more than its bytes told");
          return wire::decode<Message>(bytes, version);
        });
    interpret(*message);
    return true;
  };
  const auto make_up = [](std::uint64_t seed, Version version) {
    return *wire::encode(wire::test::arbitrary<Message>(seed, version), version);
  };
  return {&Message::api, feed, make_up};
}

/// Each request, and then its response.
const std::vector<MessageKind>& message_kinds() {
  static const auto kinds = std::apply(
      []<class... Messages>(const Messages&...) { return std::vector{kind_of<Messages>()...}; },
      wire::test::AllMessages{});
  return kinds;
}

// Calls and control requests, which are made of those messages.

void feed_call(const Api& api, Version version, std::string_view body) {
  const auto read = [&](std::string_view bytes) {
    return wire::decode_call(api.key, version, bytes);
  };
  const auto call = read(body);
  if (!is_accepted(call)) {
    return;
  }
  // A proposal about a topic with neither name nor id is the controller's to turn down.
  require_stable(
      *call, [&](const Call& each) { return wire::encode_call(each, version); }, read,
      api.key == ApiKey::AlterPartition);

  const auto refusal = wire::encode_reply(*call, {Error{ErrorCode::NotController, "no"}}, version);
  require(refusal ? static_cast<bool>(wire::decode_reply(*call, version, *refusal))
                  : api.key == ApiKey::ElectLeaders && version == 0,
          "any call can be refused");
}

void feed_reply(const Api& api, Version version, std::string_view body) {
  std::vector<wire::test::Conversation> samples = wire::test::sample_calls(version);
  samples.insert(samples.end(),
                 {{{DescribeCluster{}}}, {{FetchChanges{}}}, {{ExplainTopic{}}}, {{ModuleCall{}}}});
  const Call& call = std::ranges::find(samples, api.key, [](const auto& sample) {
                       return wire::api_of(sample.call)->key;
                     })->call;
  const auto read = [&](std::string_view bytes) {
    return wire::decode_reply(call, version, bytes);
  };
  if (const auto reply = read(body); is_accepted(reply)) {
    require_each_sound(reply->response);
    require_stable(
        *reply, [&](const Reply& each) { return wire::encode_reply(call, each, version); }, read);
  }
}

void feed_control_request(ApiKey key, Version version, std::string_view body) {
  const auto read = [&](std::string_view bytes) {
    return wire::decode_control_request(key, version, bytes);
  };
  const auto request = read(body);
  if (!is_accepted(request)) {
    return;
  }
  require_each_sound(*request);
  constexpr std::array<ProtocolVersion, 4> protocols{{{2, 6}, {2, 8}, {3, 2}, {3, 4}}};
  const ProtocolVersion protocol = *std::ranges::find(
      protocols, version, [&](ProtocolVersion each) { return wire::version_of(*request, each); });
  const auto write = [&](const ControlRequest& each) -> Result<Bytes> {
    const auto payload = wire::ControlEncoder().encode(each, {protocol});
    return payload ? Result<Bytes>(payload->joined()) : payload.error();
  };
  require_stable(*request, write, read);

  const auto consent = wire::encode_control_response(*request, {}, version);
  const auto heard = wire::decode_control_response(*request, version, *consent);
  require(heard && heard->failures.empty(), "a broker's consent reads as consent");
}

void feed_control_response(ApiKey key, Version version, std::string_view body) {
  static const std::array<ControlRequest, 3> requests{wire::test::sample_leader_and_isr(),
                                                      wire::test::sample_update_metadata(),
                                                      wire::test::sample_stop_replica()};
  const ControlRequest& request = *std::ranges::find(
      requests, key, [](const ControlRequest& each) { return wire::api_of(each).key; });
  if (const auto response = wire::decode_control_response(request, version, body);
      is_accepted(response)) {
    require(std::ranges::count(response->failures, ErrorCode::None,
                               &ControlResponse::Failure::error) == 0,
            "a failure has an error");
  }
}

// Frames and headers.

/// The header's own bytes, as a request without tagged fields has them.
Bytes header_bytes(const wire::RequestHeader& header) {
  return wire::request_payload({.flexible = {1, 0}}, header, {}).joined();
}

bool feed_body(const MessageKind& kind, bool is_response, Version version, std::string_view body) {
  const Api& api = *kind.api;
  if (!kind.feed(body, version)) {
    return false;
  }
  if (wire::find_control_api(api.key) != nullptr) {
    (is_response ? feed_control_response : feed_control_request)(api.key, version, body);
  } else if (std::ranges::count(wire::call_apis(), api.key, &Api::key) > 0) {
    (is_response ? feed_reply : feed_call)(api, version, body);
  }
  return true;
}

bool feed_wire(std::string_view input) {
  if (const auto size = wire::decode_size_prefix(input); is_accepted(size)) {
    require(*size <= wire::max_frame_bytes && input.starts_with(wire::encode_size_prefix(*size)),
            "a frame's size is what was sent, and within the limit");
  }
  const bool is_response = input.starts_with(response_mark);
  const std::string_view payload = input.substr(input.empty() ? 0 : 1);
  const auto header = wire::decode_request_header(payload);
  if (!is_accepted(header)) {
    return false;
  }
  const Bytes head = header_bytes(*header);
  require(payload.starts_with(head), "a header is written as it was read");

  if (header->key == ApiKey::Produce) {
    const auto body = wire::request_body(wire::produce_api, payload);
    return is_accepted(body) &&
           is_accepted(wire::decode<wire::ProduceOpening>(*body, header->version));
  }
  const auto request = std::ranges::find(message_kinds(), header->key,
                                         [](const MessageKind& kind) { return kind.api->key; });
  if (request == message_kinds().end()) {
    return false;
  }
  const Api& api = *request->api;
  const auto body = is_response
                        ? wire::response_body(api, header->version, payload.substr(head.size()))
                        : wire::request_body(api, payload);
  return is_accepted(body) &&
         feed_body(request[is_response ? 1 : 0], is_response, header->version, *body);
}

Inputs wire_seeds() {
  Inputs seeds;
  const auto add = [&](const Bytes& request, const Bytes& response) {
    seeds.push_back(request_mark + request);
    seeds.push_back(response_mark + header_bytes(*wire::decode_request_header(request)) + response);
  };
  for (const auto& transcript : wire::test::sample_transcripts()) {
    add(transcript.request, transcript.response);
  }
  const auto& kinds = message_kinds();
  for (std::size_t index = 0; index < kinds.size(); index += 2) {
    const Api& api = *kinds[index].api;
    for (Version version = api.versions.min; version <= api.versions.max; ++version) {
      const wire::RequestHeader header{api.key, version, {}, "c"};
      for (std::uint64_t seed = 0; seed < 2; ++seed) {
        add(wire::request_payload(api, header, {kinds[index].make_up(seed, version)}).joined(),
            wire::response_payload(api, header, kinds[index + 1].make_up(seed, version)).joined());
      }
    }
  }
  return seeds;
}

} // namespace

Target wire_target() {
  return {"wire", feed_wire, wire_seeds};
}

} // namespace regent::fuzz
