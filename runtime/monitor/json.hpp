#pragma once

#include <regent/ids.hpp>

#include <nlohmann/json.hpp>

#include <string>

namespace regent::monitor {

using Json = nlohmann::ordered_json;

template <class Range, class Convert>
[[nodiscard]] Json array_of(const Range& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) {
    array.push_back(convert(item));
  }
  return array;
}

[[nodiscard]] inline Json ids_json(const BrokerList& brokers) {
  return array_of(brokers, [](BrokerId id) { return id.value(); });
}

/// One line of ASCII, so that no terminal acts on it. Bytes that are not UTF-8 become U+FFFD.
[[nodiscard]] inline std::string json_line(const Json& document) {
  return document.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n';
}

} // namespace regent::monitor
