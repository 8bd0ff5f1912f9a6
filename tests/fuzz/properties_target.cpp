// The reader of `--config` files.
#include "tests/fuzz/targets.hpp"
#include "tools/properties/properties.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace regent::fuzz {
namespace {

/// Takes the first character off a text, which must be UTF-8.
std::uint32_t take_character(std::string_view& text) {
  const auto first = static_cast<unsigned char>(text.front());
  const int ones = std::countl_one(first);
  const auto size = static_cast<std::size_t>(std::max(ones, 1));
  require(ones != 1 && size <= 4 && size <= text.size(), "the text is UTF-8");
  std::uint32_t code = first & (0x7FU >> ones);
  for (const char byte : text.substr(1, size - 1)) {
    require(std::countl_one(static_cast<unsigned char>(byte)) == 1, "the text is UTF-8");
    code = (code << 6U) | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  text.remove_prefix(size);
  return code;
}

/// With every character as an escape, which leaves one way to read it.
std::string spelled_out(std::string_view text) {
  std::string escapes;
  while (!text.empty()) {
    const std::uint32_t code = take_character(text);
    escapes += code < 0x1'0000 ? fmt::format("\\u{:04x}", code)
                               : fmt::format("\\u{:04x}\\u{:04x}", 0xD7C0 + (code >> 10U),
                                             0xDC00 + (code & 0x3FFU));
  }
  return escapes;
}

bool feed_properties(std::string_view text) {
  auto properties = tools::parse_properties(text);
  if (!properties) {
    require(properties.error().message.starts_with("line "), "a refusal names its line");
    return false;
  }
  const auto lines = 1 + std::ranges::count(text, '\n') + std::ranges::count(text, '\r');
  std::string written;
  int last_line = 0;
  int count = 0;
  for (tools::Property& property : *properties) {
    require(property.line > last_line && property.line <= lines, "an entry has a line of its own");
    last_line = property.line;
    property.line = ++count;
    written += fmt::format("{}={}\n", spelled_out(property.key), spelled_out(property.value));
  }
  const auto again = tools::parse_properties(written);
  require(again && *again == *properties, "a round trip loses nothing");
  return true;
}

Inputs properties_seeds() {
  return {"# A broker\nbroker.id=1\nlisteners = PLAINTEXT://:9092\n",
          "\xEF\xBB\xBFzookeeper.connect: a:2181,\\\r\n   b:2181\r\n! note\r\n",
          "a\\ b\\=c\tvalue \\t\\n\\\\\rempty\n\f key\\",
          "name=\\u00e9\\uD83D\\uDE00\\uD83D \xE9\n"};
}

} // namespace

Target properties_target() {
  return {"properties", feed_properties, properties_seeds};
}

} // namespace regent::fuzz
