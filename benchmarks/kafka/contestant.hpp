#pragma once

#include "benchmarks/kafka/layout.hpp"
#include "benchmarks/kafka/load.hpp"
#include "benchmarks/kafka/report.hpp"

#include <functional>

namespace regent::versus {

/// The work of one run, and where its figures go.
struct Round {
  Layout layout;
  /// The most single requests from which a rate is taken.
  int requests = 0;
  std::function<void(const Figure&, double)> record;
};

/// What a request is to make of a partition, known by its index in the layout.
struct Effect {
  int index = 0;
  BrokerId leader;
  BrokerList isr;
};

/// Any of the three controllers, as far as single requests need it. Each time is in seconds until
/// the last broker has the news, and is returned only once the end state has been checked.
class Contestant : public Round {
public:
  explicit Contestant(Round round) : Round(std::move(round)) {}
  virtual ~Contestant() = default;

  [[nodiscard]] virtual std::uint16_t port() const = 0;
  [[nodiscard]] virtual BrokerEpoch epoch(BrokerId broker) const = 0;
  /// The timeout to put in a request.
  [[nodiscard]] virtual std::chrono::milliseconds timeout() const = 0;
  /// Each partition of the layout, by index.
  [[nodiscard]] virtual std::vector<PartitionPtr> states() const = 0;

  [[nodiscard]] virtual double time_changes(Load& load, const std::vector<Effect>& effects) = 0;
  /// Of topics beside those of the layout.
  [[nodiscard]] virtual double time_creation(Load& load, const Layout& topics) = 0;
  [[nodiscard]] virtual double time_deletion(const Layout& topics) = 0;
};

} // namespace regent::versus
