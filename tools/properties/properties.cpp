#include "tools/properties/properties.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>

namespace regent::tools {
namespace {

constexpr std::string_view blanks = " \t\f";
constexpr std::string_view key_ends = " \t\f=:";

Error fault_on_line(int line, std::string_view cause) {
  return {ErrorCode::InvalidConfig, "line " + std::to_string(line) + ": " + std::string(cause)};
}

std::string_view after_blanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(blanks), text.size()));
}

/// Removes the first line from `text`, with its LF, CR or CRLF, and returns it without.
std::string_view take_line(std::string_view& text) {
  const auto line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  return line;
}

bool is_continued(std::string_view line) {
  const auto backslashes = line.size() - (line.find_last_not_of('\\') + 1);
  return backslashes % 2 == 1;
}

void append_utf8(std::string& out, char32_t code) {
  const auto put = [&](char32_t marker, int shift, char32_t mask) {
    out += static_cast<char>(marker | ((code >> shift) & mask));
  };
  if (code < 0x80) {
    put(0, 0, 0x7F);
    return;
  }
  if (code < 0x800) {
    put(0xC0, 6, 0x1F);
  } else if (code < 0x10000) {
    put(0xE0, 12, 0x0F);
    put(0x80, 6, 0x3F);
  } else {
    put(0xF0, 18, 0x07);
    put(0x80, 12, 0x3F);
    put(0x80, 6, 0x3F);
  }
  put(0x80, 0, 0x3F);
}

std::string to_utf8(std::u16string_view units) {
  const auto is_high = [](char32_t unit) { return unit >= 0xD800 && unit < 0xDC00; };
  const auto is_low = [](char32_t unit) { return unit >= 0xDC00 && unit < 0xE000; };
  std::string out;
  for (std::size_t i = 0; i < units.size(); ++i) {
    char32_t code = units[i];
    if (is_high(code) && i + 1 < units.size() && is_low(units[i + 1])) {
      code = 0x10000 + ((code - 0xD800) << 10) + (units[++i] - 0xDC00U);
    } else if (is_high(code) || is_low(code)) {
      code = 0xFFFD;
    }
    append_utf8(out, code);
  }
  return out;
}

char16_t escaped_letter(char letter) {
  switch (letter) {
  case 't': return u'\t';
  case 'n': return u'\n';
  case 'f': return u'\f';
  case 'r': return u'\r';
  default: return static_cast<unsigned char>(letter);
  }
}

/// Nothing if a \u lacks its four digits.
std::optional<std::string> unescape(std::string_view text) {
  std::u16string units;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\' || i + 1 == text.size()) {
      units += static_cast<unsigned char>(text[i]);
    } else if (text[++i] != 'u') {
      units += escaped_letter(text[i]);
    } else {
      const auto digits = text.substr(i + 1, 4);
      std::uint16_t unit = 0;
      if (digits.size() != 4 ||
          std::from_chars(digits.begin(), digits.end(), unit, 16).ptr != digits.end()) {
        return std::nullopt;
      }
      units += static_cast<char16_t>(unit);
      i += digits.size();
    }
  }
  return to_utf8(units);
}

Result<Property> parse_entry(std::string_view entry, int line) {
  std::size_t key_size = 0;
  while (key_size < entry.size() && key_ends.find(entry[key_size]) == std::string_view::npos) {
    key_size = std::min(key_size + (entry[key_size] == '\\' ? 2 : 1), entry.size());
  }
  auto rest = after_blanks(entry.substr(key_size));
  if (rest.starts_with('=') || rest.starts_with(':')) {
    rest = after_blanks(rest.substr(1));
  }
  auto key = unescape(entry.substr(0, key_size));
  auto value = unescape(rest);
  if (!key || !value) {
    return fault_on_line(line,
                         (key ? "the value of " + *key : "a key") +
                             R"( has a \u without four hex digits; write \\ for a backslash)");
  }
  return Property{*std::move(key), *std::move(value), line};
}

} // namespace

Result<std::vector<Property>> parse_properties(std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ||
      text.substr(0, 2).find('\0') != std::string_view::npos) {
    return fault_on_line(1, "the file is in UTF-16 or UTF-32, which a broker cannot read either; "
                            "save it as ASCII or UTF-8");
  }
  if (constexpr std::string_view mark = "\xEF\xBB\xBF"; text.starts_with(mark)) {
    text.remove_prefix(mark.size());
  }

  std::vector<Property> properties;
  std::string entry;
  int first_line = 0;
  for (int number = 1; !text.empty(); ++number) {
    const auto line = after_blanks(take_line(text));
    if (entry.empty()) {
      if (line.starts_with('#') || line.starts_with('!')) {
        continue;
      }
      first_line = number;
    }
    const bool continued = is_continued(line);
    entry += line.substr(0, line.size() - (continued ? 1 : 0));
    if (entry.empty() || (continued && !text.empty())) {
      continue;
    }
    auto property = parse_entry(entry, first_line);
    if (!property) {
      return property.error();
    }
    properties.push_back(*std::move(property));
    entry.clear();
  }
  return properties;
}

} // namespace regent::tools
