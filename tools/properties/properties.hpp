// Java's properties format, read as a Kafka broker reads its server.properties.
#pragma once

#include <regent/error.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace regent::tools {

struct Property {
  std::string key;
  std::string value;
  /// On which the key begins, counted from 1.
  int line;

  friend bool operator==(const Property&, const Property&) = default;
};

/// Every entry in the order of the text; of those with one key, the last counts. As for a broker,
/// each byte of the text is a character of ISO 8859-1. Keys and values come back in UTF-8, with
/// U+FFFD for half a surrogate pair. UTF-8's byte-order mark is skipped. An error's message begins
/// "line N: ".
[[nodiscard]] Result<std::vector<Property>> parse_properties(std::string_view text);

} // namespace regent::tools
