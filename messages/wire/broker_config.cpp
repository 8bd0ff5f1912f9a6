#include "messages/wire/broker_config.hpp"

#include "messages/format.hpp"
#include "messages/security/keys.hpp"

namespace regent::wire {
namespace {

std::optional<std::string> static_value(const DescribeConfigsResponse::Config& config) {
  // A synonym can be another key in another unit, as log.retention.hours is to log.retention.ms.
  for (const ConfigSource source : {ConfigSource::StaticBroker, ConfigSource::Default}) {
    for (const auto& synonym : config.synonyms) {
      if (synonym.source == source && synonym.key == config.key) {
        return synonym.value;
      }
    }
  }
  const bool is_dynamic =
      config.source == ConfigSource::DynamicBroker || config.source == ConfigSource::DynamicDefault;
  return is_dynamic ? std::nullopt : config.value;
}

} // namespace

DescribeConfigsRequest broker_config_request(BrokerId broker) {
  return {.resources = {{.type = ResourceType::Broker, .name = std::to_string(broker.value())}},
          .include_synonyms = true};
}

Result<ConfigMap> static_config(const DescribeConfigsResponse& response) {
  if (response.resources.size() != 1) {
    return failure(ErrorCode::UnknownServerError, "{} configs were described instead of one",
                   response.resources.size());
  }
  const auto& resource = response.resources.front();
  if (resource.error != ErrorCode::None) {
    return Error{resource.error, resource.message.value_or("")};
  }
  ConfigMap values;
  for (const auto& config : resource.configs) {
    if (auto value = static_value(config)) {
      values.emplace(config.key, std::move(*value));
    } else if (config.is_sensitive && config.source != ConfigSource::Default &&
               security::matters_when_hidden(config.key)) {
      values.emplace(config.key, security::hidden_value);
    }
  }
  return values;
}

} // namespace regent::wire
