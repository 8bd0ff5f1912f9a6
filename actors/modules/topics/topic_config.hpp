// The settings that a topic can have, as Kafka 3.9 knows them.
#pragma once

#include "messages/settings.hpp"

#include <regent/requests.hpp>

#include <vector>

namespace regent {

/// The settings by which new topics are judged. Their `broker_config` has the cluster's dynamic
/// defaults laid over it, and the protocol that all the brokers speak.
[[nodiscard]] Settings settings_for_topics(Settings settings, const ConfigMap& cluster_default);

/// The config to store. InvalidConfig for an unknown key, a null, or a value that a broker would
/// refuse or could not load.
[[nodiscard]] Result<ConfigMap> check_topic_config(const std::vector<NewTopic::Config>& configs,
                                                   const ConfigMap& broker_config);

/// Every topic setting: the topic's own, else the cluster's dynamic default, else the broker's.
[[nodiscard]] std::vector<EffectiveConfig> effective_topic_config(const ConfigMap& topic,
                                                                  const ConfigMap& cluster_default,
                                                                  const ConfigMap& broker_config);

} // namespace regent
