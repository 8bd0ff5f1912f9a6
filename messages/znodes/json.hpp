// JSON for the znode codecs: reading with errors that name the field, and quoting.
#pragma once

#include <regent/error.hpp>
#include <regent/ids.hpp>

#include <fmt/format.h>
#include <simdjson.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace regent::znodes::json {

/// Thrown by a Field. It never gets past decode().
class Fault : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// A kind of whole number, named as in "a broker id".
struct Range {
  std::string_view name;
  std::int64_t least = 0;
  std::int64_t most = std::numeric_limits<std::int32_t>::max();
};

/// A value and the way to it, which is spelled out only for an error. A field refers to its
/// parent, and must not outlive it.
class Field {
public:
  explicit Field(simdjson::dom::element value) : value_(value) {}

  /// Absent if the key is missing or null. A key that is there twice is a fault.
  [[nodiscard]] std::optional<Field> find(std::string_view key) const&;
  [[nodiscard]] Field at(std::string_view key) const&;
  void find(std::string_view key) const&& = delete;
  void at(std::string_view key) const&& = delete;

  template <class Visit>
  void each_member(Visit visit) const {
    for (const auto member : object()) {
      visit(member.key, Field(member.value, this, member.key));
    }
  }

  template <class Visit>
  void each_item(Visit visit) const {
    std::size_t index = 0;
    for (const auto item : array()) {
      visit(Field(item, this, {}, index++));
    }
  }

  [[nodiscard]] std::string_view text(std::string_view expected = "a string") const;
  [[nodiscard]] std::int64_t integer(const Range& range) const;
  [[nodiscard]] double number() const;
  /// Kafka writes some 64-bit numbers as strings.
  [[nodiscard]] std::int64_t integer_or_digits(const Range& range) const;

  template <class Id>
  [[nodiscard]] Id id(const Range& range) const {
    return Id{static_cast<typename Id::Value>(integer(range))};
  }

  /// As in "partitions.0[1]".
  [[nodiscard]] std::string name() const;
  /// The value as JSON.
  [[nodiscard]] std::string written() const;

  /// The error is this field's name, and then `fault`.
  [[noreturn]] void fail(std::string_view fault) const;
  /// "NAME is WHAT IT IS, not `expected`".
  [[noreturn]] void mismatch(std::string_view expected) const;

private:
  Field(simdjson::dom::element value, const Field* parent, std::string_view key,
        std::optional<std::size_t> index = std::nullopt)
      : value_(value), parent_(parent), key_(key), index_(index) {}

  [[nodiscard]] simdjson::dom::object object() const;
  [[nodiscard]] simdjson::dom::array array() const;

  simdjson::dom::element value_;
  const Field* parent_ = nullptr;
  std::string_view key_;
  std::optional<std::size_t> index_;
};

/// Without a byte-order mark, and without white space at either end.
[[nodiscard]] std::string_view trimmed(std::string_view data);

/// Absent unless all of `digits` is a decimal number within the range.
[[nodiscard]] std::optional<std::int64_t> parse_integer(std::string_view digits,
                                                        const Range& range);

/// The start of a text, quoted for an error message.
[[nodiscard]] std::string excerpt(std::string_view text);

[[nodiscard]] Error malformed(std::string message);

/// The value lives for the length of the call. The parser stays in one file, as its layout depends
/// on the flags that simdjson is compiled with.
void parse(std::string_view data, const std::function<void(const Field&)>& use);

template <class Read>
[[nodiscard]] auto decode(std::string_view data, Read read)
    -> Result<std::invoke_result_t<Read, const Field&>> {
  try {
    std::invoke_result_t<Read, const Field&> value{};
    parse(data, [&](const Field& root) { value = read(root); });
    return value;
  } catch (const Fault& fault) {
    return malformed(fault.what());
  }
}

/// Starts the next member or item of the object or list that `out` ends in.
inline void separate(std::string& out) {
  if (out.back() != '{' && out.back() != '[') {
    out += ',';
  }
}

inline void append_number(std::string& out, std::int32_t number) {
  // Most are one digit, and most of what is written is numbers.
  if (number >= 0 && number < 10) {
    out += static_cast<char>('0' + number);
  } else {
    const fmt::format_int digits(number);
    out.append(digits.data(), digits.size());
  }
}

inline void append_brokers(std::string& out, const BrokerList& brokers) {
  out += '[';
  for (const BrokerId id : brokers) {
    separate(out);
    append_number(out, id.value());
  }
  out += ']';
}

/// As a JSON string. Bytes that are not UTF-8 become U+FFFD, or Kafka could not read the znode.
[[nodiscard]] std::string quote(std::string_view text);

} // namespace regent::znodes::json
