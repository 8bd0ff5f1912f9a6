#include "actors/controller/throttle_configs.hpp"

#include "messages/config_values.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>
#include <set>

namespace regent {
namespace {

bool is_replica_list(std::string_view value) {
  return value == "*" || std::ranges::all_of(config::parse_list(value), [](std::string_view item) {
           const auto colon = item.find(':');
           return item.empty() ||
                  (colon != std::string_view::npos && paths::number(item.substr(0, colon)) &&
                   paths::number(item.substr(colon + 1)));
         });
}

bool is_rate(std::string_view value) {
  return value.empty() || config::parse_integer(value) >= 0;
}

} // namespace

std::string ThrottleConfigs::Entity::key(std::string_view side) const {
  return fmt::format("{}.replication.throttled.{}", side, topic.empty() ? "rate" : "replicas");
}

Throttles::Sides& ThrottleConfigs::Entity::in(Throttles& throttles) const {
  return topic.empty() ? throttles.brokers[broker] : throttles.topics[topic];
}

ThrottleConfigs::ThrottleConfigs(const std::vector<std::string>& topics,
                                 const BrokerList& brokers) {
  for (const std::string& topic : std::set(topics.begin(), topics.end())) {
    entities_.push_back({"topics/" + topic, topic, no_leader});
  }
  for (const BrokerId broker : std::set(brokers.begin(), brokers.end())) {
    entities_.push_back({fmt::format("brokers/{}", broker), {}, broker});
  }
}

Reads ThrottleConfigs::reads() const {
  Reads reads;
  for (const Entity& entity : entities_) {
    reads.data("/config/" + entity.path);
  }
  return reads;
}

Result<Throttles> ThrottleConfigs::take(const std::vector<store::Node>& nodes) {
  Throttles throttles;
  for (auto next = nodes.begin(); Entity & entity : entities_) {
    if (const store::Node& node = *next++; !absent(node)) {
      auto stored = decode(node, znodes::decode_config);
      if (!stored) {
        return failure(stored.error().code, "/config/{}: {}", entity.path, stored.error().message);
      }
      entity.config = *std::move(stored);
      entity.version = node.stat.version;
    }
    entity.in(throttles) = {std::string(config::value_of(entity.config, entity.key("leader"))),
                            std::string(config::value_of(entity.config, entity.key("follower")))};
  }
  return throttles;
}

Result<WriteGroup> ThrottleConfigs::writes(Throttles edited) const {
  WriteGroup ops;
  for (const Entity& entity : entities_) {
    ConfigMap after = entity.config;
    const Throttles::Sides& sides = entity.in(edited);
    for (const auto& [key, value] : {std::pair(entity.key("leader"), sides.leader),
                                     std::pair(entity.key("follower"), sides.follower)}) {
      if (value == config::value_of(after, key)) {
        continue;
      }
      if (entity.topic.empty() ? !is_rate(value) || entity.broker.value() < 0
                               : !is_replica_list(value)) {
        return failure(ErrorCode::InvalidConfig, R"({} of {} cannot be "{}")", key, entity.path,
                       value);
      }
      value.empty() ? void(after.erase(key)) : void(after[key] = value);
    }
    if (after != entity.config) {
      const std::string path = "/config/" + entity.path;
      const std::string data = znodes::encode_config(after);
      ops.push_back(entity.version ? store::Op::set(path, data, *entity.version)
                                   : store::Op::create(path, data));
      ops.push_back(store::Op::create_sequential(paths::config_notice_prefix,
                                                 znodes::encode_config_notice(entity.path)));
    }
  }
  return ops;
}

} // namespace regent
