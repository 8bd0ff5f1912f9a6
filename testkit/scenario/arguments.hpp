#pragma once

#include "testkit/scenario/script.hpp"

#include <regent/cluster.hpp>

#include <chrono>
#include <limits>

namespace regent::scenario {

/// The words of one command, each of which can be taken once. Whatever does not fit throws Mistake.
/// The step must outlive this.
class Arguments {
public:
  static constexpr int any_size = std::numeric_limits<int>::max();

  explicit Arguments(const Step& step);

  [[nodiscard]] std::string_view name() const { return name_; }
  /// Shown with every later mistake.
  void set_usage(std::string_view usage) { usage_ = usage; }

  // Words without an equals sign, in their order.

  [[nodiscard]] bool more() const;
  /// `what` names it where it is missing.
  std::string word(std::string_view what);
  int number(std::string_view what, int least = 0, int most = any_size);
  /// As in "1,2,3".
  BrokerList brokers();
  /// As in "orders-0".
  TopicPartition partition();
  std::vector<TopicPartition> partitions();
  /// As in "500ms", "20s", "5m" or "1h".
  std::chrono::milliseconds duration();
  /// Takes the very next word, and may hold an equals sign.
  std::string path();
  /// All that follows the last word taken, a `#` included.
  std::string rest();

  // Words that may stand anywhere.

  bool flag(std::string_view flag);
  std::optional<std::string> option(std::string_view key);
  std::optional<int> number_option(std::string_view key, int least = 0, int most = any_size);
  /// Every KEY=VALUE not yet taken. Its key must have a dot, as all of Kafka's do.
  ConfigMap settings();

  /// Refuses any word that is left.
  void finish() const;
  [[noreturn]] void refuse(const std::string& cause) const;

private:
  [[nodiscard]] int to_number(std::string_view text, int least, int most) const;

  std::size_t line_;
  std::string_view command_;
  std::string_view name_;
  std::string_view usage_;
  std::vector<std::string_view> words_;
  /// Where the last word that path() took ends in the command.
  std::size_t taken_up_to_ = 0;
};

} // namespace regent::scenario
