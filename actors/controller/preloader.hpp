#pragma once

#include "actors/controller/mirror.hpp"

#include <chrono>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

namespace regent {

/// Fills a standby's mirror and keeps it near the truth, by reads alone, and in slices so that an
/// election never waits long.
class Preloader {
public:
  /// Between two looks at whether anything has happened.
  static constexpr std::chrono::milliseconds pause{5000};

  enum class Progress : std::uint8_t { Busy, Warmed, Idle };

  /// Does one slice. Busy means that there is more to do at once.
  Task<Progress> step(Host& host);

  /// Whether every state has been read since /controller_epoch reached this version.
  [[nodiscard]] bool is_warm(store::Version epoch_version) const {
    return warm_ && mirror_.epoch_version == epoch_version;
  }

  /// The same, as of the last look at /controller_epoch.
  [[nodiscard]] bool has_read_all() const { return warm_; }

  /// Takes in the pages that the active controller has written since the last look.
  Task<> follow_journal(Host& host);

  /// Starts over from what a term that is ending knew.
  void inherit(Mirror mirror);
  /// Gives up the mirror to the term with this fence: empty, unless that follows the mirrored one.
  [[nodiscard]] Mirror hand_over(store::Version fence);

private:
  Task<> plan_pass(Host& host);
  void drop_gone_topics(const store::Node& listing);
  Task<> list_partitions(Host& host);
  Task<> read_states(Host& host);

  Mirror mirror_;
  bool warm_ = false;
  /// From the mirrored term itself, whose journal then has nothing to add.
  bool inherited_ = false;
  /// The mirrored term keeps a journal, as a broker's does not.
  bool has_journal_ = false;
  std::map<std::string, store::Zxid> pages_seen_;
  /// The last changes to the children of /brokers/ids and /brokers/topics that have been followed.
  store::Zxid brokers_seen_;
  store::Zxid topics_seen_;
  int pauses_until_full_pass_ = 0;
  /// New in the last pass, when their states may not have been written yet.
  std::vector<std::string> recent_;
  std::deque<std::string> topics_due_;
  std::deque<TopicPartition> states_due_;
};

} // namespace regent
