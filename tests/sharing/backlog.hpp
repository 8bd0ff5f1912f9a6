// A cluster whose controller is given many requests at once, in a known order.
#pragma once

#include "testkit/world.hpp"

#include <catch2/catch.hpp>
#include <regent/testkit/catch2.hpp>

namespace regent::test {

using namespace testkit;

/// Adds one to a record, and answers with the sum.
struct Count {
  static constexpr auto module = "counter";
  using Response = std::int32_t;

  std::string key;
  static auto fields(auto& self) { return std::tie(self.key); }
};

/// Sets a record, or removes it, without looking at any.
struct Jot {
  static constexpr auto module = "notes";
  using Response = bool;

  std::string key;
  std::string value;
  static auto fields(auto& self) { return std::tie(self.key, self.value); }
};

struct Recorder {
  static void declare(Declarations<Recorder>& on) {
    on.request<Count>([](const ContextView& view, const Count& count) -> Answered<Count> {
      const auto found = view.records().find(count.key);
      const int sum = 1 + (found == view.records().end() ? 0 : std::stoi(found->second));
      return {sum, {.records = {{count.key, std::to_string(sum)}}}};
    });
    on.request<Jot>([](const ContextView&, const Jot& jot) -> Answered<Jot> {
      return {
          true,
          {.records = {{jot.key, jot.value.empty() ? std::nullopt : std::optional(jot.value)}}}};
    });
    on.event<Jot>([](const ContextView&, const Jot& jot) {
      return Proposal{.records = {{jot.key, jot.value}}};
    });
  }
};

class Backlog : public Cluster {
public:
  explicit Backlog(bool share_turns = true)
      : Cluster({.brokers = 4,
                 .controllers = 0,
                 .settings = {{"auto.leader.rebalance.enable", "false"}},
                 .modules = {make_module<Recorder>("counter"), make_module<Recorder>("notes")}}) {
    world_of(*this).adjust_controller = [share_turns](ControllerSetup& setup) {
      setup.share_turns = share_turns;
    };
    add_controller(100);
  }

  /// Puts all of them in the queue before the first has ended, and settles.
  void submit_all(const std::vector<Calls::Request>& requests) {
    answers.assign(requests.size(), "no answer");
    clear_transcript();
    pause();
    for (std::size_t index = 0; index < requests.size(); ++index) {
      inject(event::Request{requests[index], [this, index](const Reply& reply) {
                              answers[index] = std::visit(
                                  [](const auto& one) { return text_of(one); }, reply.response);
                            }});
    }
    resume();
    settle();
  }

  [[nodiscard]] std::size_t commits_below(const std::string& path) const {
    return received(Match<Commit>().where([&](const Commit& one) { return one.writes(path); }))
        .size();
  }

  /// What the partition's leader would send.
  [[nodiscard]] AlterPartition proposal(const PartitionState& state, BrokerList isr) {
    const Leadership& now = state.leadership;
    const BrokerEpoch epoch = describe().members->find(now.leader)->epoch;
    return {
        now.leader, epoch, {{state.id, {}, now.leader_epoch, now.partition_epoch, std::move(isr)}}};
  }

  std::vector<std::string> answers;

private:
  static std::string text_of(const ModuleCall::Response& response) {
    return fmt::format(
        "bytes {}", fmt::join(std::vector<int>(response.body.begin(), response.body.end()), " "));
  }
  static std::string text_of(const FetchChanges::Response& /*response*/) { return "changes"; }
  template <class Response>
  static std::string text_of(const Response& response) {
    return to_string(Message::Body(response));
  }
};

} // namespace regent::test
