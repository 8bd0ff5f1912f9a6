// Requests that a module answers, and the form in which they travel between processes.
//
//   struct Release {
//     static constexpr auto module = "quarantine";
//     using Response = bool;
//
//     regent::BrokerId broker;
//     static auto fields(auto& self) { return std::tie(self.broker); }
//   };
//
// A field, like a Response, is a number, a bool, an enum, an id, a std::string, a std::vector or
// std::optional of these, or a struct that is empty or lists its own `fields`. The struct's name
// and its fields are the contract between builds: to change them, add another request.
#pragma once

#include <regent/error.hpp>
#include <regent/events.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace regent {

struct ModuleCall;

template <class T>
concept ModuleRequest = !std::same_as<T, ModuleCall> && requires(const T& request) {
  typename T::Response;
  std::string(request.module);
};

namespace detail {

// Not CAF's serialisation, whose interface and bytes differ between the versions of CAF.

struct FormWriter {
  std::string bytes;

  template <class T>
  void operator()(const T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      static_assert(std::endian::native == std::endian::little);
      bytes.append(std::bit_cast<std::array<char, sizeof(T)>>(value).data(), sizeof(T));
    } else if constexpr (requires { value.has_value(); }) {
      (*this)(value.has_value());
      value ? (*this)(*value) : void();
    } else if constexpr (requires { typename T::Value; }) {
      (*this)(value.value());
    } else if constexpr (std::ranges::range<T>) {
      (*this)(static_cast<std::uint32_t>(value.size()));
      std::ranges::for_each(value, std::ref(*this));
    } else if constexpr (std::same_as<T, TopicPartition>) {
      (*this)(value.topic);
      (*this)(value.partition);
    } else if constexpr (std::same_as<T, TopicId>) {
      std::ranges::for_each(value.bytes, std::ref(*this));
    } else if constexpr (!std::is_empty_v<T>) {
      std::apply([this](const auto&... field) { ((*this)(field), ...); }, T::fields(value));
    }
  }
};

struct FormReader {
  std::string_view bytes;
  bool broken = false;

  template <class T>
  T next() {
    T value{};
    (*this)(value);
    return value;
  }

  template <class T>
  void operator()(T& value) {
    if constexpr (std::same_as<T, bool>) {
      value = next<char>() != 0;
    } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      std::array<char, sizeof(T)> raw{};
      broken = broken || bytes.size() < raw.size();
      bytes.remove_prefix(bytes.copy(raw.data(), raw.size()));
      value = std::bit_cast<T>(raw);
    } else if constexpr (requires { value.has_value(); }) {
      value = next<bool>() ? T(next<typename T::value_type>()) : std::nullopt;
    } else if constexpr (requires { typename T::Value; }) {
      value = T(next<typename T::Value>());
    } else if constexpr (std::ranges::range<T>) {
      value.clear();
      auto left = next<std::uint32_t>();
      broken = broken || left > bytes.size();
      for (; left > 0 && !broken; --left) {
        value.push_back(next<typename T::value_type>());
      }
    } else if constexpr (std::same_as<T, TopicPartition>) {
      value = {next<std::string>(), next<PartitionId>()};
    } else if constexpr (std::same_as<T, TopicId>) {
      std::ranges::for_each(value.bytes, std::ref(*this));
    } else if constexpr (!std::is_empty_v<T>) {
      std::apply([this](auto&... field) { ((*this)(field), ...); }, T::fields(value));
    }
  }
};

} // namespace detail

/// Any such request as bytes: what actors send, and what crosses the network.
struct ModuleCall {
  struct Response {
    std::string body;

    template <class Request>
    [[nodiscard]] Result<typename Request::Response> to() const {
      return decode<typename Request::Response>(body);
    }
  };

  /// Of a request's body, and of a response's.
  static constexpr std::size_t max_bytes = 1 << 20;

  std::string module;
  std::string request;
  std::string body;
  /// Whether it may be sent again after a failover. A request says so with a member of this name.
  /// Otherwise it is sent once, and NetworkException means that it may have taken effect.
  bool repeatable = false;

  template <ModuleRequest Request>
  [[nodiscard]] static ModuleCall of(const Request& request) {
    ModuleCall call{std::string(request.module), unqualified_name(typeid(Request)),
                    encode(request)};
    if constexpr (requires { request.repeatable; }) {
      call.repeatable = request.repeatable;
    }
    return call;
  }

  template <class T>
  [[nodiscard]] static std::string encode(const T& value) {
    detail::FormWriter writer;
    writer(value);
    return std::move(writer.bytes);
  }

  template <class T>
  [[nodiscard]] static Result<T> decode(std::string_view bytes) {
    detail::FormReader reader{bytes};
    T value = reader.next<T>();
    if (reader.broken || !reader.bytes.empty()) {
      return Error{ErrorCode::InvalidRequest,
                   "the two ends do not agree on the fields of " + unqualified_name(typeid(T))};
    }
    return value;
  }
};

/// Asks the active controller how its modules, automatic balancing first, have fared in this term.
struct DescribeModules {
  static constexpr auto module = "regent";
  static constexpr bool repeatable = true;

  struct Row {
    std::string name;
    /// False if it is left out of this term, for `last_fault`.
    bool running = true;
    /// Exceptions, bad answers and refused proposals.
    std::int64_t faults = 0;
    std::string last_fault;

    static auto fields(auto& self) {
      return std::tie(self.name, self.running, self.faults, self.last_fault);
    }
  };
  using Response = std::vector<Row>;
};

/// Says that a broker is gone for good, so that no deletion of a topic waits for it. That holds
/// until a broker registers with its id, which must then have an empty disk. It is refused for a
/// broker that is registered.
struct ForgetBroker {
  static constexpr auto module = "regent";
  static constexpr bool repeatable = true;
  struct Response {};

  BrokerId broker;

  static auto fields(auto& self) { return std::tie(self.broker); }
};

} // namespace regent
