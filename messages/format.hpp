// Lets fmt and spdlog print Regent's values. A BrokerList comes out as "[1, 2]".
#pragma once

#include <regent/error.hpp>
#include <regent/ids.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>

template <class Tag, class Rep>
struct fmt::formatter<regent::Strong<Tag, Rep>> : fmt::formatter<Rep> {
  auto format(regent::Strong<Tag, Rep> id, fmt::format_context& context) const {
    return fmt::formatter<Rep>::format(id.value(), context);
  }
};

namespace regent {

template <class T>
struct FormatByToString : fmt::formatter<fmt::string_view> {
  auto format(const T& value, fmt::format_context& context) const {
    return fmt::formatter<fmt::string_view>::format(to_string(value), context);
  }
};

/// An Error whose message is formatted.
template <class... Args>
[[nodiscard]] Error failure(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
  return {code, fmt::format(format, std::forward<Args>(args)...)};
}

} // namespace regent

template <>
struct fmt::formatter<regent::TopicId> : regent::FormatByToString<regent::TopicId> {};
template <>
struct fmt::formatter<regent::TopicPartition> : regent::FormatByToString<regent::TopicPartition> {};
template <>
struct fmt::formatter<regent::ErrorCode> : regent::FormatByToString<regent::ErrorCode> {};
template <>
struct fmt::formatter<regent::Error> : regent::FormatByToString<regent::Error> {};
