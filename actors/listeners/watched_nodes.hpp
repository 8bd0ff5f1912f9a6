#pragma once

#include "actors/listeners/listeners.hpp"

#include <cstddef>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace regent {

/// The bookkeeping of a listener on many znodes: which to read next, and which have changed.
class WatchedNodes {
public:
  /// Small enough that the controller's own reads never wait long behind one batch.
  static constexpr std::size_t batch_size = 500;

  explicit WatchedNodes(store::Watch watch) : watch_(watch) {}

  void add(std::vector<SeenZnode> nodes);
  void watch_fired(const std::string& path);
  /// Makes one batch of the znodes without a watch due.
  void poll();
  [[nodiscard]] bool needs_polling() const { return !unwatched_.empty(); }

  /// The reads that renew the due watches. Empty if none is due.
  [[nodiscard]] std::vector<store::Read> take_due();
  /// Takes the answers to `reads`, and returns the paths that have changed.
  [[nodiscard]] std::vector<std::string> compare(const std::vector<store::Read>& reads,
                                                 const std::vector<store::Node>& nodes);

private:
  struct Seen {
    std::optional<store::Version> version;
    store::Zxid created;
  };

  store::Watch watch_;
  std::map<std::string, Seen> seen_;
  std::set<std::string> due_;
  std::deque<std::string> unwatched_;
};

} // namespace regent
