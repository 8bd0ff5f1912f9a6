#include "messages/config_values.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace regent::config {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

} // namespace

std::string_view trim(std::string_view text) {
  const auto blank = [](char letter) { return static_cast<unsigned char>(letter) <= ' '; };
  while (!text.empty() && blank(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && blank(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

std::string_view value_of(const ConfigMap& config, std::string_view key) {
  const auto found = config.find(key);
  return found == config.end() ? std::string_view{} : trim(found->second);
}

std::optional<bool> parse_bool(std::string_view text) {
  const auto word = absl::AsciiStrToLower(std::string(trim(text)));
  if (word != "true" && word != "false") {
    return std::nullopt;
  }
  return word == "true";
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t number = 0;
  if (!absl::SimpleAtoi(std::string(trim(text)), &number)) {
    return std::nullopt;
  }
  return number;
}

std::vector<std::string_view> parse_list(std::string_view text) {
  std::vector<std::string_view> items;
  text = trim(text);
  if (text.empty()) {
    return items;
  }
  for (std::size_t start = 0; start <= text.size();) {
    const auto end = std::min(text.find(',', start), text.size());
    // Beside a comma Kafka passes over white space only, and not over other control characters.
    constexpr std::string_view white = " \t\n\v\f\r";
    auto item = text.substr(start, end - start);
    item.remove_prefix(std::min(item.find_first_not_of(white), item.size()));
    items.push_back(item.substr(0, item.find_last_not_of(white) + 1));
    start = end + 1;
  }
  return items;
}

std::string listener_name(std::string_view text) {
  return absl::AsciiStrToUpper(std::string(trim(text)));
}

std::string_view nearest(std::string_view text, const std::vector<std::string_view>& names) {
  // The text may come from a client, and what lies beyond the longest name tells nothing.
  constexpr std::size_t enough = 100;
  return std::ranges::min(names, {}, [&](std::string_view name) {
    return edit_distance(text.substr(0, enough), name);
  });
}

} // namespace regent::config
