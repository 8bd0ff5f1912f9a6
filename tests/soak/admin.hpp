// The operator's side: requests to whichever Regent is in charge, and what ZooKeeper then holds.
#pragma once

#include "tests/soak/chance.hpp"
#include "tests/soak/regents.hpp"

#include <optional>
#include <string>

namespace regent::soak {

class Admin {
public:
  Admin(test::ZnodeClient& znodes, Regents& regents, std::uint64_t seed)
      : znodes_(&znodes), regents_(&regents), random_(seed) {}

  void create_ledger();

  /// Creates, moves or deletes a small topic, or reorders replicas of the ledger. Returns what was
  /// accepted, if anything, and does not wait for its end.
  [[nodiscard]] std::optional<Chore> churn();

  /// Why not all partitions of the ledger, or of all topics, are at rest with every replica in
  /// sync. Empty if they are.
  [[nodiscard]] std::string ledger_unrest() const;
  [[nodiscard]] std::string any_unrest() const;

private:
  template <class Request>
  [[nodiscard]] bool is_accepted(Request request);
  [[nodiscard]] bool move(const std::string& topic, int partitions, std::size_t replicas);
  [[nodiscard]] std::string unrest(const std::string& topic) const;

  test::ZnodeClient* znodes_;
  Regents* regents_;
  Random random_;
  int topics_named_ = 0;
};

} // namespace regent::soak
