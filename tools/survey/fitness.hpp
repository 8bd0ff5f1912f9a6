// regent check: whether a Regent with a given setup could take a cluster over.
#pragma once

#include "actors/modules/what_if/verdict.hpp"
#include "actors/modules/what_if/view.hpp"

namespace regent::survey {

/// A setting on which the brokers differ from Regent, or from each other.
struct Difference {
  struct Group {
    /// Empty where they have none.
    std::string value;
    BrokerList brokers;
  };

  std::string key;
  /// What Regent would act on. Empty for its default.
  std::string value;
  /// Whether that was given, and not taken from the brokers.
  bool given = false;
  std::vector<Group> groups;
};

struct Fitness {
  BrokerList brokers;
  std::size_t topics = 0;
  std::size_t partitions = 0;
  std::optional<znodes::Controller> controller;

  std::vector<std::string> obstacles;
  /// What could hide an obstacle.
  std::vector<std::string> doubts;
  /// Worth knowing, and no obstacle.
  std::vector<std::string> notes;
  std::vector<Difference> differences;

  [[nodiscard]] Verdict verdict() const { return verdict_of(!obstacles.empty(), !doubts.empty()); }
};

/// `self` has passed check_self, and its id was the view's candidate.
[[nodiscard]] Fitness judge_fitness(const Result<ClusterView>& view, const ControllerSetup& self);

} // namespace regent::survey
