#include "messages/names.hpp"

#include "messages/format.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>

namespace regent {

Error check_topic_name(std::string_view name, std::string_view kind) {
  constexpr std::size_t max_topic_name = 249;
  if (name.empty() || name == "." || name == "..") {
    return failure(ErrorCode::InvalidTopic, "a {} cannot be named \"{}\"", kind, name);
  }
  if (name.size() > max_topic_name) {
    return failure(ErrorCode::InvalidTopic, "a {}'s name has at most {} characters, not {}", kind,
                   max_topic_name, name.size());
  }
  const auto is_allowed = [](char letter) {
    return absl::ascii_isalnum(static_cast<unsigned char>(letter)) || letter == '.' ||
           letter == '_' || letter == '-';
  };
  if (!std::ranges::all_of(name, is_allowed)) {
    return failure(ErrorCode::InvalidTopic,
                   "{} name \"{}\" may hold only ASCII letters, digits, '.', '_' and '-'", kind,
                   name);
  }
  return {};
}

} // namespace regent
