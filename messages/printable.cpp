#include "messages/printable.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <bit>

namespace regent {

namespace {

/// The length of the character at the front, or zero if it is a control character or malformed.
std::size_t printable_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  if (first < 0x80) {
    return first >= 0x20 && first != 0x7F ? 1 : 0;
  }
  const std::string_view character = text.substr(0, std::countl_one(first));
  const bool is_c1_control = character >= "\xC2\x80" && character < "\xC2\xA0";
  return !is_c1_control && simdjson::validate_utf8(character) ? character.size() : 0;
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
