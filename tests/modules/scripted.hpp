// A module whose behaviour a test gives it, request by request.
#pragma once

#include "tests/controller/cluster.hpp"

#include <regent/module.hpp>

namespace regent::test {

/// Has the module propose what the script holds, and answers with the records that it saw.
struct Act {
  static constexpr auto module = "scripted";
  using Response = Names;
};
struct Tick {
  int number = 0;
};

struct Script {
  Proposal next;
  ProposalOutcome outcome;
  std::vector<int> ticks;
};

struct Scripted {
  Script* script;

  explicit Scripted(Script* given) : script(given) {}

  void declare(Declarations<Scripted>& on) const {
    on.event<Tick>([this](const ContextView&, Tick tick) { script->ticks.push_back(tick.number); });
    on.request<Act>([this](const ContextView& view, Act) {
      Names seen;
      for (const auto& [key, value] : view.records()) {
        seen.push_back(key + "=" + value.substr(0, 10));
      }
      Proposal proposal = std::exchange(script->next, {});
      proposal.then = [this](const ContextView&, const ProposalOutcome& outcome) {
        script->outcome = outcome;
      };
      return Answered<Act>{seen, std::move(proposal)};
    });
  }
};

/// A module that is all in one function.
struct Inline {
  using On = Declarations<Inline>;
  std::function<void(On&)> declare;

  explicit Inline(std::function<void(On&)> given) : declare(std::move(given)) {}
};

[[nodiscard]] inline Module inline_module(std::string name,
                                          std::function<void(Inline::On&)> declare) {
  return make_module<Inline>(std::move(name), std::move(declare));
}

[[nodiscard]] inline DescribeModules::Row health_of(Cluster& cluster, const std::string& name) {
  const DescribeModules::Response rows = *cluster.call(DescribeModules{});
  const auto row = std::ranges::find(rows, name, &DescribeModules::Row::name);
  REQUIRE(row != rows.end());
  return *row;
}

} // namespace regent::test
