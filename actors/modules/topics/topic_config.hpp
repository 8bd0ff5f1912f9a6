// The settings that a topic can have, as Kafka 3.9 knows them.
#pragma once

#include <regent/requests.hpp>

#include <vector>

namespace regent {

/// InvalidConfig for an unknown key, a null, or a value that a broker would refuse.
[[nodiscard]] Result<ConfigMap> check_topic_config(const std::vector<NewTopic::Config>& configs,
                                                   const ConfigMap& broker_config);

/// Every topic setting: the topic's own, else the cluster's dynamic default, else the broker's.
[[nodiscard]] std::vector<EffectiveConfig> effective_topic_config(const ConfigMap& topic,
                                                                  const ConfigMap& cluster_default,
                                                                  const ConfigMap& broker_config);

} // namespace regent
