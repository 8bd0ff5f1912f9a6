#include "messages/printable.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace regent {

namespace {

/// Beyond ASCII: controls, and what turns the direction of text, breaks a line or cannot be seen.
constexpr std::array<std::pair<char32_t, char32_t>, 10> deceptive{{{0x80, 0x9F},
                                                                   {0xAD, 0xAD},
                                                                   {0x61C, 0x61C},
                                                                   {0x180E, 0x180E},
                                                                   {0x200B, 0x200F},
                                                                   {0x2028, 0x202E},
                                                                   {0x2060, 0x206F},
                                                                   {0xFEFF, 0xFEFF},
                                                                   {0xFFF9, 0xFFFB},
                                                                   {0xE0000, 0xE007F}}};

/// Takes one valid character of several bytes.
bool is_deceptive(std::string_view character) {
  char32_t code = static_cast<unsigned char>(character.front()) & (0x7FU >> character.size());
  for (const char byte : character.substr(1)) {
    code = (code << 6U) | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  return std::ranges::any_of(
      deceptive, [code](const auto& range) { return code >= range.first && code <= range.second; });
}

/// The length of the character at the front, or zero if it is to be escaped.
std::size_t printable_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  if (first < 0x80) {
    return first >= 0x20 && first != 0x7F ? 1 : 0;
  }
  const std::string_view character = text.substr(0, std::countl_one(first));
  return simdjson::validate_utf8(character) && !is_deceptive(character) ? character.size() : 0;
}

} // namespace

std::string printable(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    if (length == 0) {
      out += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    }
    out += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out;
}

} // namespace regent
