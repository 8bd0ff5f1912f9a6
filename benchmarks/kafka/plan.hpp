// Which cases there are, and which operations each is made of.
#pragma once

#include "benchmarks/kafka/kraft_stage.hpp"
#include "benchmarks/kafka/stage.hpp"

namespace regent::versus {

using Names = std::vector<std::string>;

[[nodiscard]] inline bool has(const Names& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

struct Operation {
  /// As --operations takes it.
  std::string name;
  std::function<void(Stage&)> on_zookeeper;
  /// Absent where KRaft has nothing like it.
  std::function<void(KraftStage&)> on_kraft;
  /// Some only wait, or start other processes.
  bool warms = true;
};

struct Case {
  std::string name;
  Layout layout;
  /// The first creates the topics, and the last deletes them.
  std::vector<Operation> operations;
  bool is_growth = true;
  bool runs_once = false;
};

/// Of what can be done between creation and deletion, in the order in which it is.
[[nodiscard]] Names operation_names();

/// Sized after the standard case's layout, and each with those of its operations that are `wanted`.
[[nodiscard]] std::vector<Case> all_cases(const Layout& usual, Names wanted);

} // namespace regent::versus
