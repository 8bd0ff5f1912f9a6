#include "messages/znodes/json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace regent::znodes::json {
namespace {

constexpr std::size_t max_depth = 32;
constexpr std::size_t excerpt_bytes = 60;

std::string describe(simdjson::dom::element value) {
  using Type = simdjson::dom::element_type;
  switch (value.type()) {
  case Type::ARRAY: return "a list";
  case Type::OBJECT: return "an object";
  case Type::STRING: return "the string " + excerpt(value.get_string().value_unsafe());
  case Type::INT64: return fmt::to_string(value.get_int64().value_unsafe());
  case Type::UINT64: return fmt::to_string(value.get_uint64().value_unsafe());
  case Type::DOUBLE: return fmt::format("{:#}", value.get_double().value_unsafe());
  case Type::BOOL: return fmt::to_string(value.get_bool().value_unsafe());
  case Type::NULL_VALUE: break;
  }
  return "null";
}

std::string describe(simdjson::error_code error) {
  switch (error) {
  case simdjson::DEPTH_ERROR: return fmt::format("is nested {} or more levels deep", max_depth);
  case simdjson::NUMBER_ERROR: return "holds a number that is malformed or out of range";
  case simdjson::UTF8_ERROR: return "is not UTF-8";
  case simdjson::UNCLOSED_STRING: return "is not JSON (a string is never closed)";
  case simdjson::STRING_ERROR: return "is not JSON (a string holds a bad escape)";
  case simdjson::UNESCAPED_CHARS: return "is not JSON (a string holds a control character)";
  default: return "is not JSON";
  }
}

/// Of the character that `text` starts with. Zero if that is not UTF-8.
std::size_t character_bytes(std::string_view text) {
  if (static_cast<unsigned char>(text.front()) < 0x80) {
    return 1;
  }
  for (std::size_t size = 2; size <= std::min<std::size_t>(4, text.size()); ++size) {
    if (simdjson::validate_utf8(text.substr(0, size))) {
      return size;
    }
  }
  return 0;
}

} // namespace

std::optional<Field> Field::find(std::string_view key) const& {
  std::optional<Field> found;
  for (const auto member : object()) {
    if (member.key != key) {
      continue;
    }
    if (found) {
      found->fail("is given twice");
    }
    found = Field(member.value, this, member.key);
  }
  return found && found->value_.is_null() ? std::nullopt : found;
}

Field Field::at(std::string_view key) const& {
  if (const auto found = find(key)) {
    return *found;
  }
  Field(value_, this, key).fail("is missing");
}

std::string Field::written() const {
  return simdjson::minify(value_);
}

std::string_view Field::text(std::string_view expected) const {
  std::string_view result;
  if (value_.get(result) != simdjson::SUCCESS) {
    mismatch(expected);
  }
  return result;
}

std::int64_t Field::integer(const Range& range) const {
  if (!value_.is_int64() && !value_.is_uint64()) {
    mismatch(range.name);
  }
  std::int64_t result = 0;
  if (value_.get(result) != simdjson::SUCCESS || result < range.least || result > range.most) {
    mismatch(fmt::format("{} ({} to {})", range.name, range.least, range.most));
  }
  return result;
}

double Field::number() const {
  double result = 0;
  if (value_.get(result) != simdjson::SUCCESS) {
    mismatch("a number");
  }
  return result;
}

std::int64_t Field::integer_or_digits(const Range& range) const {
  if (!value_.is_string()) {
    return integer(range);
  }
  if (const auto result = parse_integer(text(), range)) {
    return *result;
  }
  mismatch(fmt::format("{} ({} to {})", range.name, range.least, range.most));
}

void Field::fail(std::string_view fault) const {
  throw Fault(fmt::format("{} {}", parent_ != nullptr ? name() : "the content", fault));
}

void Field::mismatch(std::string_view expected) const {
  fail(fmt::format("is {}, not {}", describe(value_), expected));
}

simdjson::dom::object Field::object() const {
  simdjson::dom::object result;
  if (value_.get(result) != simdjson::SUCCESS) {
    mismatch("an object");
  }
  return result;
}

simdjson::dom::array Field::array() const {
  simdjson::dom::array result;
  if (value_.get(result) != simdjson::SUCCESS) {
    mismatch("a list");
  }
  return result;
}

std::string Field::name() const {
  std::string result;
  for (const Field* field = this; field->parent_ != nullptr; field = field->parent_) {
    if (field->index_) {
      result.insert(0, fmt::format("[{}]", *field->index_));
      continue;
    }
    // Keys come from the znode, and go to the log.
    const std::string shown = excerpt(field->key_);
    const bool plain = !field->key_.empty() && shown.size() == field->key_.size() + 2;
    result.insert(0, fmt::format("{}{}", field->parent_->parent_ != nullptr ? "." : "",
                                 plain ? field->key_ : std::string_view(shown)));
  }
  return result;
}

std::string_view trimmed(std::string_view data) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  constexpr std::string_view space = " \t\r\n";
  if (data.starts_with(byte_order_mark)) {
    data.remove_prefix(byte_order_mark.size());
  }
  const std::size_t first = data.find_first_not_of(space);
  if (first == std::string_view::npos) {
    return {};
  }
  return data.substr(first, data.find_last_not_of(space) - first + 1);
}

std::optional<std::int64_t> parse_integer(std::string_view digits, const Range& range) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc{} || end != digits.data() + digits.size() || value < range.least ||
      value > range.most) {
    return std::nullopt;
  }
  return value;
}

std::string excerpt(std::string_view text) {
  return quote(text.substr(0, excerpt_bytes)) + (text.size() > excerpt_bytes ? "..." : "");
}

Error malformed(std::string message) {
  return {ErrorCode::InvalidRequest, std::move(message)};
}

void parse(std::string_view data, const std::function<void(const Field&)>& use) {
  data = trimmed(data);
  if (data.empty()) {
    throw Fault("the content is empty");
  }
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  simdjson::error_code error = parser.allocate(data.size(), max_depth);
  if (error == simdjson::SUCCESS) {
    error = parser.parse(data.data(), data.size()).get(root);
  }
  if (error != simdjson::SUCCESS) {
    throw Fault(fmt::format("the content {}: {}", describe(error), excerpt(data)));
  }
  use(Field(root));
}

std::string quote(std::string_view text) {
  std::string result = "\"";
  while (!text.empty()) {
    const std::size_t size = character_bytes(text);
    const auto first = static_cast<unsigned char>(text.front());
    if (size == 0) {
      result += "\xEF\xBF\xBD";
    } else if (first < 0x20) {
      result += fmt::format("\\u{:04X}", first);
    } else {
      if (first == '"' || first == '\\') {
        result += '\\';
      }
      result += text.substr(0, size);
    }
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  result += '"';
  return result;
}

} // namespace regent::znodes::json
