#include "testkit/scenario/arguments.hpp"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace regent::scenario {

namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds longest_duration = 24h;

bool is_plain(std::string_view word) {
  return word.find('=') == std::string_view::npos;
}

} // namespace

Arguments::Arguments(const Step& step)
    : line_(step.line), command_(step.command), words_(words_of(command_)) {
  name_ = words_.at(0);
  words_.erase(words_.begin());
  words_.erase(std::ranges::find_if(words_, [](auto word) { return word.starts_with('#'); }),
               words_.end());
}

bool Arguments::more() const {
  return std::ranges::any_of(words_, is_plain);
}

std::string Arguments::word(std::string_view what) {
  const auto found = std::ranges::find_if(words_, is_plain);
  if (found == words_.end()) {
    refuse(fmt::format("{} is missing", what));
  }
  std::string taken(*found);
  words_.erase(found);
  return taken;
}

int Arguments::to_number(std::string_view text, int least, int most) const {
  int value = 0;
  const char* last = std::to_address(text.end());
  const auto [end, failure] = std::from_chars(std::to_address(text.begin()), last, value);
  if (failure != std::errc{} || end != last || value < least || value > most) {
    refuse(fmt::format("\"{}\" is not a whole number from {} to {}", text, least, most));
  }
  return value;
}

int Arguments::number(std::string_view what, int least, int most) {
  return to_number(word(what), least, most);
}

BrokerList Arguments::brokers() {
  const std::string text = word("a list of broker ids");
  BrokerList list;
  for (const std::string& id : std::vector<std::string>(absl::StrSplit(text, ','))) {
    if (id.empty()) {
      refuse(fmt::format("\"{}\" is not a list of broker ids such as 1,2,3, without spaces", text));
    }
    list.emplace_back(to_number(id, 0, any_size));
  }
  return list;
}

TopicPartition Arguments::partition() {
  const std::string text = word("the partition");
  const auto dash = text.rfind('-');
  if (dash == std::string::npos || dash == 0) {
    refuse(fmt::format("\"{}\" is not a partition such as orders-0", text));
  }
  return {text.substr(0, dash), PartitionId(to_number(text.substr(dash + 1), 0, any_size))};
}

std::vector<TopicPartition> Arguments::partitions() {
  std::vector<TopicPartition> list;
  while (more()) {
    list.push_back(partition());
  }
  return list;
}

std::chrono::milliseconds Arguments::duration() {
  using Unit = std::pair<std::string_view, std::chrono::milliseconds>;
  constexpr std::array units{Unit{"ms", 1ms}, Unit{"s", 1s}, Unit{"m", 1min}, Unit{"h", 1h}};
  const std::string text = word("the time");
  for (const auto& [suffix, length] : units) {
    if (text.ends_with(suffix)) {
      return length * to_number(text.substr(0, text.size() - suffix.size()), 0,
                                static_cast<int>(longest_duration / length));
    }
  }
  refuse(fmt::format("\"{}\" is not a time such as 500ms, 20s, 5m or 1h", text));
}

std::string Arguments::path() {
  if (words_.empty() || !words_.front().starts_with('/')) {
    refuse("a path that begins with / is missing");
  }
  const std::string_view taken = words_.front();
  words_.erase(words_.begin());
  taken_up_to_ = static_cast<std::size_t>(taken.data() - command_.data()) + taken.size();
  return std::string(taken);
}

std::string Arguments::rest() {
  words_.clear();
  const auto start = command_.find_first_not_of(" \t", taken_up_to_);
  return start == std::string_view::npos ? "" : std::string(command_.substr(start));
}

bool Arguments::flag(std::string_view flag) {
  return std::erase(words_, flag) > 0;
}

std::optional<std::string> Arguments::option(std::string_view key) {
  const std::string prefix = fmt::format("{}=", key);
  const auto has_key = [&](std::string_view word) { return word.starts_with(prefix); };
  const auto found = std::ranges::find_if(words_, has_key);
  if (found == words_.end()) {
    return std::nullopt;
  }
  std::string value(found->substr(prefix.size()));
  if (std::erase_if(words_, has_key) > 1) {
    refuse(fmt::format("{} is given twice", key));
  }
  return value;
}

std::optional<int> Arguments::number_option(std::string_view key, int least, int most) {
  const auto text = option(key);
  return text ? std::optional(to_number(*text, least, most)) : std::nullopt;
}

ConfigMap Arguments::settings() {
  ConfigMap settings;
  for (const std::string_view word : std::vector(words_)) {
    const std::string_view key = word.substr(0, word.find('='));
    if (!is_plain(word) && key.find('.') != std::string_view::npos) {
      settings.emplace(key, option(key).value_or(""));
    }
  }
  return settings;
}

void Arguments::finish() const {
  if (!words_.empty()) {
    refuse(fmt::format("\"{}\" is not expected here", words_.front()));
  }
}

void Arguments::refuse(const std::string& cause) const {
  throw Mistake(line_,
                usage_.empty() ? cause : fmt::format("{}\n  usage: {} {}", cause, name_, usage_));
}

} // namespace regent::scenario
