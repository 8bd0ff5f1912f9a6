// Giving a cluster back to its brokers. All that is done follows from the znodes as they are, so it
// can be cut short and run again.
#pragma once

#include "messages/store.hpp"
#include "tools/hand_back/mending.hpp"

#include <functional>
#include <optional>
#include <set>
#include <string>

namespace regent::tools {

class HandBack {
public:
  /// All three block. The first two throw when the store cannot be reached.
  struct Cluster {
    std::function<std::vector<store::Node>(std::vector<store::Read>)> read;
    std::function<store::Status(store::Multi)> write;
    /// As ask_listed_nodes.
    std::function<std::vector<Result<BrokerList>>(const std::vector<BrokerInfo>&)> ask;
  };

  /// The looks that a Regent is given to stand down by itself, before it is deposed.
  static constexpr int looks_for_a_regent = 4;
  /// A broker may be in the middle of placing replicas on a Regent, and a Regent in the middle of
  /// starting. So all must be well at this many looks in a row, under one controller.
  static constexpr int looks_to_be_sure = 4;

  /// `say` is told of each thing that is done.
  HandBack(Cluster cluster, std::function<void(const std::string&)> say)
      : cluster_(std::move(cluster)), say_(std::move(say)) {}

  struct Progress {
    /// Set once a broker is the controller, and no assignment names a Regent.
    std::optional<BrokerId> controller;
    /// Otherwise.
    std::string waits_for;
  };

  /// Looks, and does what can be done now. Call it about once a second. An error is final.
  [[nodiscard]] Result<Progress> step();

private:
  struct Role {
    store::Node epoch;
    store::Node controller;
  };

  struct Work {
    std::vector<TopicPartition> misplaced;
    znodes::ReassignmentPlan moves;
    /// Of as many topics as fit in one multi.
    std::vector<store::Op> edits;
    /// What else is in the way, if anything.
    std::string obstacle;
  };

  [[nodiscard]] Error tell_regents();
  /// Frees the role, in one multi with `more`.
  [[nodiscard]] Error depose(const Role& role, std::vector<store::Op> more = {});
  [[nodiscard]] Result<Progress> mend(const Role& role, BrokerId controller);
  [[nodiscard]] Result<MendingFacts> read_facts();
  [[nodiscard]] Result<Work> survey(MendingFacts& facts);
  [[nodiscard]] std::string awaited_listing(const MendingFacts& facts);
  [[nodiscard]] Result<std::vector<std::string>> list(const std::string& path) const;
  void plan_topic(const MendingFacts& facts, const std::string& name, znodes::Topic topic,
                  store::Version version, Work& work);
  [[nodiscard]] Error start_moves(znodes::ReassignmentPlan moves);
  [[nodiscard]] store::Node read(store::Read::Kind kind, std::string path) const;
  /// False for a conflict, which the next look resolves.
  [[nodiscard]] Result<bool> write(store::Multi multi) const;
  void say_once(const std::string& text);

  Cluster cluster_;
  std::function<void(const std::string&)> say_;
  bool regents_told_ = false;
  int looks_with_regent_ = 0;
  int good_looks_ = 0;
  /// Of /controller at the last look.
  store::Zxid elected_;
  std::set<std::string> said_;
};

} // namespace regent::tools
