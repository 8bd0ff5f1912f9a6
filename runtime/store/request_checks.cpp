#include "runtime/store/request_checks.hpp"

namespace regent::store {
namespace {

/// Far below the packet limit: a read that breaks the connection would be retried for ever.
constexpr std::size_t max_path_bytes = 65'536;

/// ZooKeeper refuses control characters, private use, U+FFF0 and all above. UTF-8 sorts as its code
/// points do.
bool starts_with_forbidden_character(std::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  if (first < 0x80) {
    return first < 0x20 || first == 0x7F;
  }
  return (text >= "\xC2\x80" && text < "\xC2\xA0") ||
         (text >= "\xED\xA0\x80" && text < "\xEF\xA4\x80") || text >= "\xEF\xBF\xB0";
}

} // namespace

std::optional<std::string_view> path_fault(std::string_view path) {
  if (!path.starts_with('/')) {
    return "does not start with a slash";
  }
  if (path.size() > max_path_bytes) {
    return "is too long";
  }
  if (path.size() > 1 && path.ends_with('/')) {
    return "ends in a slash";
  }
  const char* const end = path.data() + path.size();
  for (const char* at = path.data(); at != end; ++at) {
    if (*at > '/' && *at <= '~') {
      continue;
    }
    if (*at == '/' && at + 1 != end && (at[1] == '/' || at[1] == '.')) {
      const std::string_view rest(at + 1, end);
      const std::string_view name = rest.substr(0, rest.find('/'));
      if (name.empty() || name == "." || name == "..") {
        return R"(has a part that is empty, "." or "..")";
      }
    } else if ((*at < ' ' || *at > '~') && starts_with_forbidden_character({at, end})) {
      return "has a character that ZooKeeper does not allow";
    }
  }
  return std::nullopt;
}

MultiResult check_multi(const Multi& multi) {
  std::size_t bytes = 0;
  for (const Op& op : multi.ops) {
    bytes += op.bytes();
  }
  if (bytes > multi.max_bytes) {
    return {Status::TooLarge};
  }
  for (std::size_t index = 0; index < multi.ops.size(); ++index) {
    const Op& op = multi.ops[index];
    // A sequence number completes the last name.
    const bool bad = op.kind == Op::Kind::CreateSequential ? path_fault(op.path + '0').has_value()
                                                           : path_fault(op.path).has_value();
    if (bad || (op.kind == Op::Kind::Remove && op.path == "/")) {
      return {Status::Rejected, index};
    }
  }
  return {};
}

} // namespace regent::store
