// A shard's actor that reports all that it is told, and can be made to dawdle, hang or die.
#pragma once

#include <regent/shards.hpp>

#include <functional>
#include <string>

namespace regent::test {

/// Answered with the text and the node, as in "hello@2". "die" and "refuse" are obeyed, and
/// "silence" is never answered.
struct Echo {
  using Response = std::string;
  std::string text;
  friend auto inspect(auto& f, Echo& echo) { return compat::fields(f, echo.text); }
};

struct EchoAgain : Echo {
  static constexpr bool repeatable = true;
  friend auto inspect(auto& f, EchoAgain& echo) { return compat::fields(f, echo.text); }
};

/// No witness takes it.
struct Stranger {
  using Response = bool;
  std::int32_t number = 0;
  friend auto inspect(auto& f, Stranger& stranger) { return compat::fields(f, stranger.number); }
};

struct Testimony {
  std::function<void(const ShardContext&, const Token&)> on_lead = [](auto&&...) {};
  /// It has answered the notice that ends its lead, or has ended.
  std::function<void(const ShardContext&, const Token&)> on_end = [](auto&&...) {};
  /// "follow 2", "stop", "drop", or a request's text.
  std::function<void(const ShardContext&, const std::string&)> on_other = [](auto&&...) {};
  /// How long a leader takes to stop.
  std::function<std::chrono::milliseconds(const ShardContext&)> stop_time = [](auto&&) {
    return std::chrono::milliseconds(0);
  };
};

/// The testimony must outlive the actors.
[[nodiscard]] Shards witnesses(std::string topics, const Testimony& testimony);

} // namespace regent::test

REGENT_ROUTED_MESSAGE(regent::test::Echo)
REGENT_ROUTED_MESSAGE(regent::test::EchoAgain)
REGENT_ROUTED_MESSAGE(regent::test::Stranger)
