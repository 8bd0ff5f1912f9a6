#pragma once

#include "actors/listeners/listeners.hpp"

#include <map>
#include <set>
#include <string>
#include <vector>

namespace regent {

/// The bookkeeping of a listener on many znodes: which to read next, and which have changed.
///
/// Those that get no watch are swept with version checks, which cost a twentieth of a read. They
/// are also read in turn, slowly, as a check misses a znode that was made again.
class WatchedNodes {
public:
  /// Small enough that the controller's own reads never wait long behind one batch.
  static constexpr std::size_t batch_size = 500;
  static constexpr std::size_t polls_per_sweep = 4;

  explicit WatchedNodes(store::Watch watch) : watch_(watch) {}

  void add(std::vector<SeenZnode> nodes);
  void watch_fired(const std::string& path);
  /// Makes some of the znodes without a watch due, and a share of them due for a check.
  void poll();
  [[nodiscard]] bool needs_polling() const { return unwatched_ > 0; }

  /// The reads that renew the due watches. Empty if none is due.
  [[nodiscard]] std::vector<store::Read> take_due();
  /// Takes the answers to `reads`, and returns the paths that have changed.
  [[nodiscard]] std::vector<std::string> compare(const std::vector<store::Read>& reads,
                                                 const std::vector<store::Node>& nodes);

  /// The next checks, if any are due. Their result must come before the next `compare`.
  [[nodiscard]] store::Multi take_checks();
  void checked(store::MultiResult result);

private:
  enum class Cover : std::uint8_t { Unread, Watched, Unwatched };

  struct Seen {
    std::optional<store::Version> version;
    store::Zxid created;
    Cover cover = Cover::Unread;
  };
  using Entries = std::map<std::string, Seen>;

  void set_cover(Seen& seen, Cover cover);
  /// Those after `cursor`, which it advances, and round again at the end.
  [[nodiscard]] std::vector<Entries::const_iterator> next_unwatched(std::string& cursor,
                                                                    std::size_t count) const;

  store::Watch watch_;
  Entries seen_;
  std::set<std::string> due_;
  std::size_t unwatched_ = 0;
  /// The last read got no watch, so a read of a new znode would get none either.
  bool out_of_room_ = false;
  std::string polled_up_to_;
  std::string checked_up_to_;
  std::size_t checks_due_ = 0;
  std::size_t checks_per_multi_ = batch_size;
  std::vector<Entries::const_iterator> checking_;
};

} // namespace regent
