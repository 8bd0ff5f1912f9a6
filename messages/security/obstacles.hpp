// What Regent does not serve of Kafka's security, and where it would be laxer than a broker.
#pragma once

#include <regent/cluster.hpp>
#include <regent/error.hpp>

#include <string_view>
#include <vector>

namespace regent::security {

/// Java plug-ins, Kerberos, OAuth and delegation tokens, each by the name of its setting. `holder`
/// says whose config and listeners these are, as in "broker 1".
[[nodiscard]] std::vector<Error> unserved(std::string_view holder, const ConfigMap& config,
                                          const std::vector<Endpoint>& listeners);

/// The same for one setting of a secured node's.
[[nodiscard]] Error unserved_setting(std::string_view holder, const std::string& key,
                                     std::string_view value);

/// Where a Regent with the settings `own` would let in whom the broker keeps out.
[[nodiscard]] std::vector<Error> laxities(const ConfigMap& own, const BrokerInfo& broker,
                                          const ConfigMap& theirs);

} // namespace regent::security
