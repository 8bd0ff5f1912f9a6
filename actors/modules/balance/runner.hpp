// Runs the moves of one plan. How far each has come follows from its partition, so a new
// controller needs only the plan, and which moves have been begun.
#pragma once

#include "actors/modules/balance/stored.hpp"
#include "actors/modules/balance/throttle.hpp"

#include <deque>

namespace regent::upkeep {

class Runner {
public:
  Runner(PlanId plan, std::int32_t pages) : plan_(plan), pages_(pages) {}

  [[nodiscard]] PlanId plan() const { return plan_; }

  /// The next thing to do, after which it is to be asked again at once. Its `then` refers to this.
  [[nodiscard]] std::optional<Proposal> step(const ContextView& view, const PlanProgress& plan);
  [[nodiscard]] bool has_ended() const;
  /// Those that have not begun never will.
  void skip_the_rest();

  /// With the counts as they stand.
  [[nodiscard]] PlanProgress progress(PlanProgress plan) const;
  [[nodiscard]] std::vector<PlannedMove> under_way() const;
  [[nodiscard]] std::vector<Explanation::Wait> explain(const PlanProgress& plan,
                                                       const std::string& topic) const;

private:
  struct Entry {
    PlannedMove move;
    std::int32_t page = 0;
    std::size_t place = 0;
    int refusals = 0;
  };
  enum class Stage : std::uint8_t { Waiting, UnderWay, Done, Overtaken };

  [[nodiscard]] static Stage stage_of(const ContextView& view, const PlannedMove& move);
  /// `begun` if it has been under way, or has been asked to be.
  void file(const ContextView& view, Entry entry, bool begun);
  void read_page(const ContextView& view, std::int32_t page);
  void choose(const ContextView& view, const PlanProgress& plan);
  /// Empty if the move can begin.
  [[nodiscard]] static std::string obstacle_to(const ContextView& view, const PlannedMove& move);
  [[nodiscard]] ThrottleSet throttle_wanted(const ContextView& view, std::int64_t rate) const;
  [[nodiscard]] Proposal begin(const ContextView& view, const PlanProgress& plan);
  [[nodiscard]] Proposal take_back();
  void note_refusal(const ContextView& view, const Error& error);

  PlanId plan_;
  std::int32_t pages_;
  std::int32_t pages_read_ = 0;
  std::deque<Entry> waiting_;
  /// They begin as soon as they are throttled.
  std::vector<Entry> chosen_;
  std::vector<Entry> under_way_;
  std::vector<TopicPartition> to_elect_;
  std::int64_t done_ = 0;
  std::int64_t skipped_ = 0;
  /// What was last asked for in this term.
  std::optional<ThrottleSet> throttled_;
  std::chrono::sys_time<std::chrono::milliseconds> rest_until_;
  std::string waits_for_;
};

} // namespace regent::upkeep
