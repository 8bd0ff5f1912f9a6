#include "tests/support/recording_brokers.hpp"

#include "messages/wire/control.hpp"
#include "messages/znodes/codecs.hpp"
#include "messages/znodes/paths.hpp"
#include "runtime/network/listener.hpp"
#include "tests/support/loopback.hpp"
#include "tests/support/recording_inbox.hpp"

#include <algorithm>
#include <stdexcept>

namespace regent::test {
namespace {

using Arrival = RecordingInbox::Arrival;

void obey(BrokerKnowledge& known, const LeaderAndIsr& request, const Arrival& arrival) {
  for (const auto& [state, is_new] : request.partitions) {
    if (arrival.refused.contains(state->id)) {
      continue;
    }
    PartitionPtr& role = known.roles[state->id];
    if (!role || state->leadership.leader_epoch > role->leadership.leader_epoch) {
      role = state;
      known.last_new_role[state->id.topic] = arrival.time;
    }
    known.logs.insert(state->id);
  }
}

void obey(BrokerKnowledge& known, const UpdateMetadata& request, const Arrival& /*arrival*/) {
  known.live_brokers.clear();
  std::ranges::transform(request.members->brokers, std::back_inserter(known.live_brokers),
                         &BrokerInfo::id);
  std::ranges::sort(known.live_brokers);
  for (const PartitionPtr& state : request.partitions->changed) {
    auto& topic = known.metadata[state->id.topic];
    const auto index = static_cast<std::size_t>(state->id.partition.value());
    topic.resize(std::max(topic.size(), index + 1));
    topic[index] = state;
  }
  for (const PartitionPtr& state : request.partitions->deleted) {
    if (known.find(state->id) != nullptr) {
      auto& topic = known.metadata.at(state->id.topic);
      topic[static_cast<std::size_t>(state->id.partition.value())] = nullptr;
      if (std::ranges::count(topic, nullptr) == std::ssize(topic)) {
        known.metadata.erase(state->id.topic);
      }
    }
  }
}

void obey(BrokerKnowledge& known, const StopReplica& request, const Arrival& arrival) {
  for (const auto& [state, mode] : request.partitions) {
    const auto role = known.roles.find(state->id);
    const LeaderEpoch epoch = state->leadership.leader_epoch;
    const bool fenced = role != known.roles.end() && epoch >= LeaderEpoch(0) &&
                        epoch < role->second->leadership.leader_epoch;
    if (fenced || arrival.refused.contains(state->id)) {
      continue;
    }
    known.roles.erase(state->id);
    if (mode != StopReplica::Mode::Keep) {
      known.logs.erase(state->id);
    }
  }
}

bool is_only_about(const ControlRequest& request, std::string_view topic) {
  const auto* update = std::get_if<UpdateMetadata>(&request);
  return update != nullptr && update->partitions->deleted.empty() &&
         !update->partitions->changed.empty() &&
         std::ranges::all_of(update->partitions->changed,
                             [&](const PartitionPtr& state) { return state->id.topic == topic; });
}

/// Decodes once what was sent to many brokers, so that they share the states too.
class SharedDecoder {
public:
  const ControlRequest& decode(const Arrival& arrival) {
    const wire::RequestHeader& header = arrival.request.header;
    const auto [entry, is_new] = decoded_.try_emplace({header.key, arrival.content});
    if (is_new) {
      auto request = wire::decode_control_request(header.key, header.version, arrival.body);
      if (!request) {
        throw std::runtime_error("a control request is malformed: " + request.error().message);
      }
      entry->second = {arrival.request.payload, *std::move(request)};
    }
    return entry->second.request;
  }

private:
  struct Decoded {
    /// Holds the bytes of the key.
    std::shared_ptr<const wire::Bytes> payload;
    ControlRequest request;
  };

  std::map<std::pair<wire::ApiKey, std::string_view>, Decoded> decoded_;
};

} // namespace

const PartitionState* BrokerKnowledge::find(const TopicPartition& id) const {
  const auto topic = metadata.find(id.topic);
  const auto index = static_cast<std::size_t>(id.partition.value());
  return topic != metadata.end() && index < topic->second.size() ? topic->second[index].get()
                                                                 : nullptr;
}

struct RecordingBrokers::Broker {
  Broker(const std::shared_ptr<network::Reactor>& reactor, const ConfigMap& tls) {
    const auto silent = std::make_shared<spdlog::logger>("silent");
    if (!tls.empty()) {
      endpoint.listener = endpoint.security_protocol = "SSL";
    }
    auto port = network::open_port(*reactor, endpoint, *security::Security::load(tls, silent));
    if (!port) {
      throw std::runtime_error(port.error().message);
    }
    listener.emplace(reactor, std::make_shared<network::Listener>(
                                  *reactor, silent, endpoint.listener, std::move(port->acceptor),
                                  ConnectionLimits{}, port->door));
    listener->post([inbox = inbox](network::Listener& bound) {
      bound.serve([inbox]() -> network::Service {
        return [inbox](const network::Request& request, const network::Respond& respond) {
          respond(inbox->answer(request));
        };
      });
    });
  }

  Endpoint endpoint{recording_listener, loopback, free_port()};
  std::shared_ptr<RecordingInbox> inbox = std::make_shared<RecordingInbox>();
  std::optional<network::Resident<network::Listener>> listener;
  bool running = false;
  BrokerEpoch epoch;
  BrokerKnowledge known;
};

RecordingBrokers::RecordingBrokers(ZnodeBatches& znodes, std::string quiet_topic, ConfigMap tls)
    : znodes_(&znodes), quiet_topic_(std::move(quiet_topic)), tls_(std::move(tls)),
      reactor_(std::make_shared<network::Reactor>([](std::string_view cause) {
        fmt::print(stderr, "A recording broker has failed: {}\n", cause);
      })) {}

RecordingBrokers::~RecordingBrokers() {
  brokers_.clear();
  sinks_.clear();
  reactor_->stop();
}

void RecordingBrokers::start(BrokerId id) {
  auto& broker = brokers_[id];
  if (!broker) {
    broker = std::make_unique<Broker>(reactor_, tls_);
  }
  broker->inbox->open(broker->epoch.next());
  digest();
  broker->known = {.logs = std::move(broker->known.logs)};

  std::vector<ZnodeOp> ops;
  if (std::exchange(broker->running, true)) {
    ops.push_back({ZnodeOp::Kind::Remove, paths::broker(id)});
  }
  const BrokerInfo info{.id = id, .endpoints = {broker->endpoint}};
  ops.push_back(
      {ZnodeOp::Kind::CreateEphemeral, paths::broker(id), znodes::encode_broker(info, {})});
  znodes_->write(ops);
  broker->epoch = BrokerEpoch(znodes_->read_one(paths::broker(id)).value().created_zxid);
}

void RecordingBrokers::kill(BrokerId id) {
  Broker& broker = *brokers_.at(id);
  broker.running = false;
  broker.inbox->close();
  znodes_->write({{ZnodeOp::Kind::Remove, paths::broker(id)}});
}

std::uint16_t RecordingBrokers::open_sink() {
  const auto& sink = sinks_.emplace_back(std::make_unique<Broker>(reactor_, tls_));
  sink->inbox->open({});
  return sink->endpoint.port;
}

void RecordingBrokers::wipe(BrokerId id) {
  brokers_.at(id)->known = {};
}

void RecordingBrokers::fail_disk(BrokerId id, const std::set<TopicPartition>& partitions) {
  Broker& broker = *brokers_.at(id);
  broker.inbox->fail(partitions);
  digest();
  for (const TopicPartition& partition : partitions) {
    broker.known.roles.erase(partition);
  }
}

void RecordingBrokers::adopt(BrokerId id, const TopicPartition& partition,
                             const Leadership& leadership) {
  auto& roles = brokers_.at(id)->known.roles;
  const auto role = roles.find(partition);
  if (role != roles.end() && role->second->leadership.leader_epoch == leadership.leader_epoch) {
    auto state = std::make_shared<PartitionState>(*role->second);
    state->leadership = leadership;
    role->second = std::move(state);
  }
}

BrokerList RecordingBrokers::running() const {
  BrokerList ids;
  for (const auto& [id, broker] : brokers_) {
    if (broker->running) {
      ids.push_back(id);
    }
  }
  return ids;
}

BrokerEpoch RecordingBrokers::epoch(BrokerId id) const {
  return brokers_.at(id)->epoch;
}

RecordingBrokers::Clock::time_point RecordingBrokers::last_arrival() const {
  Clock::time_point last;
  for (const auto& [id, broker] : brokers_) {
    last = std::max(last, broker->inbox->last_arrival());
  }
  return last;
}

void RecordingBrokers::digest() {
  for (const auto& sink : sinks_) {
    std::ignore = sink->inbox->take();
  }
  SharedDecoder decoder;
  for (const auto& entry : brokers_) {
    BrokerKnowledge& known = entry.second->known;
    for (const Arrival& arrival : entry.second->inbox->take()) {
      const ControlRequest& request = decoder.decode(arrival);
      std::visit([&](const auto& body) { obey(known, body, arrival); }, request);
      known.controller_epoch = arrival.controller_epoch;
      if (!is_only_about(request, quiet_topic_)) {
        last_news_ = std::max(last_news_, arrival.time);
      }
    }
  }
}

const BrokerKnowledge& RecordingBrokers::knowledge(BrokerId id) const {
  return brokers_.at(id)->known;
}

} // namespace regent::test
