// Partition states that outlive a term, or precede one. Reading a state costs twenty times as much
// as checking its version in a multi, so a new controller that has a mirror is ready that much
// sooner.
#pragma once

#include "actors/controller/context.hpp"
#include "actors/controller/host.hpp"

#include <absl/container/btree_map.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace regent {

/// Each state here was stored at its version once. It is used only after that version is checked.
struct Mirror {
  struct Topic {
    /// A topic that is made again counts its states' versions from zero again.
    store::Zxid created;
    /// So does a state that is made again. A term that sees that rewrites the topic's znode.
    store::Version version;
    absl::btree_map<PartitionId, Leadership> states;
    /// The topic's own data. Empty unless each of its partitions had a state.
    std::string znode;
  };

  /// Of /controller_epoch, when the states were read. Only the very next term may use them: a
  /// controller in between would have made a removed state again, with versions from zero.
  std::optional<store::Version> epoch_version;
  /// Of /brokers/topics. A version check does not tell a topic from an earlier one of its name, so
  /// `znode` is used only while this holds.
  RemovalStamp topic_removals;
  std::map<std::string, Topic> topics;

  [[nodiscard]] static Mirror of(const ControllerContext& context);
  /// Takes what is newer in a page of the same term. Returns the topics that it shows to have
  /// changed.
  std::vector<std::string> follow(znodes::JournalPage page);
  [[nodiscard]] const Topic* find(const std::string& name, store::Zxid created,
                                  store::Version version) const;
};

/// Which of the checks hold. False also stands for one that was not worth trying, amid many that
/// fail: reading is then cheaper.
Task<std::vector<bool>> check_versions(Host& host, store::Version fence,
                                       const std::vector<store::Op>& checks);

} // namespace regent
