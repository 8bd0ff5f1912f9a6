// A controller's metrics, and its forecast of a loss. Both are requests as a module's are.
#pragma once

#include <regent/cluster.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace regent {

struct Metrics {
  struct Sample {
    /// As in the text, with any labels: regent_channel_failed_attempts{broker_id="3"}.
    std::string series;
    double number = 0;

    static auto fields(auto& self) { return std::tie(self.series, self.number); }
  };

  /// Of each counter and gauge. Histograms are only in the text.
  std::vector<Sample> values;
  /// In Prometheus's text format.
  std::string text;

  [[nodiscard]] std::optional<double> find(std::string_view series) const;

  static auto fields(auto& self) { return std::tie(self.values, self.text); }
};

/// The active controller's.
struct DescribeMetrics {
  static constexpr auto module = "regent";
  static constexpr bool repeatable = true;
  using Response = Metrics;
};

struct LossForecast {
  enum class Verdict : std::uint8_t { Safe, Unsafe, CannotTell };

  struct Harm {
    enum class Kind : std::uint8_t {
      Offline,
      /// Offline too, though a replica outside the ISR is live.
      NeedsUncleanElection,
      /// Such a replica leads, and acknowledged records may be lost.
      UncleanElection,
      BelowMinIsr,
    };

    Kind kind = Kind::Offline;
    TopicPartition partition;
    /// After the loss.
    BrokerList isr;

    static auto fields(auto& self) { return std::tie(self.kind, self.partition, self.isr); }
  };

  struct LeaderMove {
    TopicPartition partition;
    BrokerId from;
    BrokerId to;

    static auto fields(auto& self) { return std::tie(self.partition, self.from, self.to); }
  };

  /// Each list stops here. The counts do not.
  static constexpr std::size_t max_rows = 5000;

  Verdict verdict = Verdict::CannotTell;
  /// What the loss brings about or makes worse, outside the topics that are accepted.
  std::vector<Harm> harms;
  std::int64_t harm_count = 0;
  std::vector<LeaderMove> moves;
  std::int64_t move_count = 0;
  /// What could hide a harm.
  std::vector<std::string> doubts;

  static auto fields(auto& self) {
    return std::tie(self.verdict, self.harms, self.harm_count, self.moves, self.move_count,
                    self.doubts);
  }
};

/// What the controller, with its leader policy, would make of these brokers' deaths.
struct WhatIf {
  static constexpr auto module = "regent";
  static constexpr bool repeatable = true;
  using Response = LossForecast;

  BrokerList brokers;
  /// All its brokers too.
  std::optional<std::string> rack{};
  /// Topics whose harm does not make the loss unsafe.
  std::vector<std::string> accepted{};

  static auto fields(auto& self) { return std::tie(self.brokers, self.rack, self.accepted); }
};

} // namespace regent
