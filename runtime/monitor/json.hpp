#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace regent::monitor {

using Json = nlohmann::ordered_json;

/// One line of ASCII, so that no terminal acts on it. Bytes that are not UTF-8 become U+FFFD.
[[nodiscard]] inline std::string json_line(const Json& document) {
  return document.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n';
}

} // namespace regent::monitor
