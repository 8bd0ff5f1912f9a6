// Keeps many requests in flight on a handle, and keeps their order when its connection breaks.
//
// The C client fails what is in flight at a break, but holds whatever it is given before we hear of
// the break, and sends that first on the next connection. Hence three rules:
//  - A multi is never sent while an earlier read is unanswered, as it could overtake the retry.
//  - After a break nothing is sent until all in flight has been answered. Reads among those are
//    void even if they succeeded, and reading starts again from the first.
//  - A sync goes first on the new connection, so that a lost multi has had its effect by then.
#pragma once

#include "messages/store.hpp"
#include "runtime/store/watch_table.hpp"
#include "runtime/store/zookeeper_handle.hpp"

#include <cstddef>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace regent::store {

/// For one thread. Requests are answered in the order given, or never if the session ends first.
class Pipeline {
public:
  using OnRead = std::function<void(ReadResults)>;
  using OnMulti = std::function<void(MultiResult)>;
  using OnWatch = std::function<void(WatchHandlerPtr, std::string path)>;

  Pipeline(ZooKeeperHandle& handle, OnWatch on_watch);

  /// Paths are below the chroot from now on. Nothing may be under way or watched.
  void enter(std::string chroot);

  /// A watch that the batch sets does not fire before `done` has run.
  void read(ReadBatch batch, WatchHandlerPtr handler, OnRead done);
  void multi(Multi multi, OnMulti done);
  /// Fires the watches that the server has dropped without a word, as it does with one that fires
  /// while an ACL forbids reading its znode. It always asks the server something.
  void audit_watches(std::function<void()> done);

  void on_answer(ZooKeeperHandle::Answer answer);
  void on_change(const ZooKeeperHandle::Changed& changed);
  void on_break() { broken_ = true; }

  /// Sends what it may. Call it only while connected. False if the handle is of no more use.
  [[nodiscard]] bool send();

  [[nodiscard]] bool idle() const { return jobs_.empty() && flights_.empty(); }
  [[nodiscard]] bool in_flight() const { return !flights_.empty(); }

private:
  /// Its steps are the sync, which it may skip, and then the reads.
  struct ReadJob {
    ReadBatch batch;
    WatchHandlerPtr handler;
    OnRead done;
    std::vector<Node> nodes;
    std::size_t unanswered = 0;
    std::size_t next_step = 0;
    /// The step to go back to after a break.
    std::size_t resume_step = 0;
    std::vector<std::string> fired_early;
  };
  struct MultiJob {
    Multi multi;
    OnMulti done;
    std::optional<MultiResult> result;
  };
  /// With neither job, it is the sync after a break.
  struct Flight {
    ReadJob* read = nullptr;
    std::size_t step = 0;
    bool watch = false;
    MultiJob* multi = nullptr;
    std::size_t bytes = 0;
  };
  enum class Progress : std::uint8_t { AllSent, MustWait, HandleFailed };

  [[nodiscard]] Progress send_job(ReadJob& job);
  [[nodiscard]] Progress send_job(MultiJob& job);
  void take_read(const Flight& flight, Node node);
  void rewind();
  void deliver_finished();
  [[nodiscard]] std::string on_server(const std::string& path) const;

  ZooKeeperHandle& handle_;
  OnWatch on_watch_;
  std::string chroot_;
  std::size_t audits_ = 0;
  WatchTable watches_{0};

  std::deque<std::variant<ReadJob, MultiJob>> jobs_;
  /// How many jobs at the front have nothing left to send.
  std::size_t jobs_sent_ = 0;
  std::deque<Flight> flights_;
  std::size_t reads_in_flight_ = 0;
  std::size_t bytes_in_flight_ = 0;
  bool broken_ = false;
};

} // namespace regent::store
