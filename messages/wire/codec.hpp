// The two walkers of a message's field list. Each remembers its first failure, for one check at the
// end. Tagged fields are skipped when read, and written only from a structure's `tagged()`.
#pragma once

#include "messages/wire/limits.hpp"
#include "messages/wire/schema.hpp"

#include <regent/error.hpp>
#include <regent/ids.hpp>

#include <array>
#include <chrono>
#include <concepts>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace regent::wire {

template <class T>
concept Enum = std::is_enum_v<T>;

template <class T, class Walker>
concept Structure = requires(T& value, Walker& walker) { fields_of(value, walker); };

/// Only what has a length can be null.
template <class T>
concept Sized = requires(T& value) { value.size(); };

using TimeOfDay = std::chrono::sys_time<std::chrono::milliseconds>;

/// Outside flexible versions, a string's length takes two bytes and any other four.
enum class Width : std::uint8_t { Short, Long };

template <class T>
inline constexpr Width length_width = std::same_as<T, std::string> ? Width::Short : Width::Long;

class Writer {
public:
  /// Appends to `out`. Fails at a version that `api` does not describe.
  Writer(Bytes& out, const Api& api, Version version);

  void operator()(const auto&... fields) { (write(fields), ...); }

  [[nodiscard]] const Error& error() const { return error_; }

private:
  template <std::integral T>
  void write(T value) {
    std::array<char, sizeof(T)> bytes{};
    for (std::size_t i = 0; i < sizeof(T); ++i) {
      bytes[i] = static_cast<char>(static_cast<std::uint64_t>(value) >> (8 * (sizeof(T) - 1 - i)));
    }
    out_->append(bytes.data(), bytes.size());
  }

  template <Enum T>
  void write(T value) {
    write(static_cast<std::underlying_type_t<T>>(value));
  }

  template <class Tag, class Rep>
  void write(Strong<Tag, Rep> id) {
    write(id.value());
  }

  template <class T>
  void write(const std::vector<T>& values) {
    write_length(values.size(), Width::Long);
    for (const T& value : values) {
      write(value);
    }
  }

  template <class T>
  void write(Versioned<T> field) {
    if (field.present.contains(version_)) {
      write(field.value);
    }
  }

  template <class T>
  void write(NullableAt<T> field) {
    write(field.value, field.nullable);
  }

  template <class T>
  void write(const std::optional<T>& value, Versions nullable = always) {
    if constexpr (!Sized<T>) {
      write(value ? std::vector{*value} : std::vector<T>());
    } else if (value) {
      write(*value);
    } else if (nullable.contains(version_)) {
      write_length(std::nullopt, length_width<T>);
    } else {
      fail("a field is null that cannot be");
    }
  }

  /// Null, as beside an error, is written as the default.
  template <class T>
  void write(const std::shared_ptr<const T>& value) {
    value ? write(*value) : write(T{});
  }

  template <class Row>
  void write(const Generated<Row>& rows) {
    write_length(rows.count, Width::Long);
    Row row;
    for (std::size_t index = 0; index < rows.count; ++index) {
      rows.fill(index, row);
      write(row);
    }
  }

  template <Structure<Writer> T>
  void write(const T& value) {
    fields_of(value, *this);
    if constexpr (requires { value.tagged(); }) {
      out_->append(flexible_ ? value.tagged() : Bytes());
    } else if (flexible_) {
      out_->push_back(0);
    }
  }

  void write(const std::string& text);
  void write(Blob<const Bytes> blob);
  void write(std::chrono::milliseconds duration);
  void write(TimeOfDay time) { write(time.time_since_epoch().count()); }
  void write(const TopicId& id);
  void write_length(std::optional<std::size_t> length, Width width);
  void fail(std::string_view cause);

  Bytes* out_;
  std::string_view name_;
  Version version_;
  bool flexible_;
  Error error_;
};

class Reader {
public:
  /// Fails at a version that `api` does not describe.
  Reader(std::string_view in, const Api& api, Version version);

  void operator()(auto&&... fields) { (read(fields), ...); }

  /// Does nothing outside flexible versions.
  void skip_tagged_fields();

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] const Error& error() const { return error_; }

private:
  template <class T>
  T next() {
    T value{};
    read(value);
    return value;
  }

  template <std::integral T>
  void read(T& value) {
    std::uint64_t bits = 0;
    for (const char byte : take(sizeof(T))) {
      bits = (bits << 8U) | static_cast<std::uint8_t>(byte);
    }
    value = static_cast<T>(bits);
  }

  template <Enum T>
  void read(T& value) {
    value = static_cast<T>(next<std::underlying_type_t<T>>());
  }

  template <class Tag, class Rep>
  void read(Strong<Tag, Rep>& id) {
    id = Strong<Tag, Rep>(next<Rep>());
  }

  template <class T>
  void read(std::vector<T>& values) {
    read_content(values, read_length(Width::Long, false).value_or(0));
  }

  template <class T>
  void read(Versioned<T> field) {
    if (field.present.contains(version_)) {
      read(field.value);
    }
  }

  template <class T>
  void read(NullableAt<T> field) {
    read(field.value, field.nullable);
  }

  template <class T>
  void read(std::optional<T>& value, Versions nullable = always) {
    if constexpr (!Sized<T>) {
      const auto values = next<std::vector<T>>();
      value = values.empty() ? std::nullopt : std::optional(values.front());
    } else if (const auto length = read_length(length_width<T>, nullable.contains(version_))) {
      read_content(value.emplace(), *length);
    } else {
      value.reset();
    }
  }

  template <class T>
  void read(std::shared_ptr<const T>& value) {
    value = std::make_shared<const T>(next<T>());
  }

  template <Structure<Reader> T>
  void read(T& value) {
    fields_of(value, *this);
    skip_tagged_fields();
    if constexpr (requires { value.name.size() * value.partitions.size(); }) {
      admit_topic(value.name.size(), value.partitions.size());
    }
  }

  template <class T>
  void read_content(std::vector<T>& values, std::size_t count) {
    constexpr bool is_pointer = requires { typename T::element_type; };
    admit(count, Structure<T, Reader> || is_pointer || std::same_as<T, std::string>);
    while (values.size() < count && !error_) {
      read(values.emplace_back());
    }
  }

  void read(std::string& text);
  void read(Blob<Bytes> blob);
  void read(std::chrono::milliseconds& duration);
  void read(TimeOfDay& time);
  void read(TopicId& id);
  void read_content(std::string& text, std::size_t length);
  /// Absent for null, and after a failure. Never more than the bytes that are left.
  std::optional<std::size_t> read_length(Width width, bool nullable);
  std::uint32_t read_varint();
  /// Empty after a failure.
  std::string_view take(std::size_t count);
  void admit(std::size_t count, bool are_rows);
  void admit_topic(std::size_t name_bytes, std::size_t partitions);
  void fail(std::string_view cause);

  std::string_view rest_;
  std::size_t size_;
  std::size_t rows_ = 0;
  std::size_t flattened_bytes_ = 0;
  std::string_view name_;
  Version version_;
  bool flexible_;
  Error error_;
};

/// A message's body, without any header.
template <class Message>
[[nodiscard]] Result<Bytes> encode(const Message& message, Version version) {
  Bytes out;
  Writer writer(out, Message::api, version);
  writer(message);
  if (writer.error()) {
    return writer.error();
  }
  return out;
}

/// Like Kafka, ignores what follows the message: some clients send a few bytes too many.
template <class Message>
[[nodiscard]] Result<Message> decode(std::string_view body, Version version) {
  Message message;
  Reader reader(body, Message::api, version);
  reader(message);
  if (reader.error()) {
    return reader.error();
  }
  return message;
}

} // namespace regent::wire
