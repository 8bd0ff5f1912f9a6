// The vocabulary of the store: ZooKeeper's model of versioned nodes, sessions and watches.
#pragma once

#include <regent/events.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace regent::store {

using Version = Strong<struct VersionTag, std::int32_t>;
using Zxid = Strong<struct ZxidTag, std::int64_t>;
using SessionId = regent::SessionId;

inline constexpr Version any_version{-1};

enum class Status : std::uint8_t {
  Ok,
  NoNode,
  NodeExists,
  BadVersion,
  NotEmpty,
  /// An ACL, a bad path, a child of an ephemeral: trying again cannot help.
  Rejected,
  /// Over its limit. Nothing was sent.
  TooLarge,
  /// The connection broke before the reply. The multi landed whole, or not at all.
  ReplyLost,
  /// There is no session. A multi that was under way may have landed.
  SessionExpired,
};

[[nodiscard]] std::string to_string(Status status);

/// How many children have ever been created below a znode, and removed. Both wrap around.
struct ChildCounts {
  std::uint32_t created = 0;
  std::uint32_t removed = 0;

  friend bool operator==(ChildCounts, ChildCounts) = default;
};

struct Stat {
  Zxid created;
  Zxid modified;
  /// Of the last creation or removal of a child.
  Zxid children_modified;
  Version version;
  /// Zero unless the node is ephemeral.
  SessionId owner;
  ChildCounts children;

  friend bool operator==(const Stat&, const Stat&) = default;
};

/// A watch fires once, at the next change of what was read.
enum class Watch : std::uint8_t {
  No,
  Yes,
  /// Unless the session's watches have passed `watch_budget_bytes`.
  IfRoom,
};

/// On reconnecting, a client re-sends all watched paths (four bytes more each) in one packet, and
/// never gets back in if that passes ZooKeeper's limit.
inline constexpr std::size_t watch_budget_bytes = 700'000;

struct Read {
  /// Only Exists leaves a watch on an absent node.
  enum class Kind : std::uint8_t { Data, Exists, Children };

  Kind kind = Kind::Data;
  std::string path;
  Watch watch = Watch::No;
  /// Off for a listing that is made only for its watch, or its ACL.
  bool names = true;
};

struct Node {
  /// Ok, NoNode, Rejected or SessionExpired.
  Status status = Status::NoNode;
  Stat stat;
  std::string data;
  /// Sorted.
  std::vector<std::string> children;
  bool watched = false;
  /// Of a listing without names: how many the server has sent all the same.
  std::size_t names_dropped = 0;

  [[nodiscard]] bool exists() const { return status == Status::Ok; }
};

/// Reads take effect in order. They outlast a broken connection, and fail only with the session.
struct ReadBatch {
  std::vector<Read> reads;
  /// Catch up with the ensemble's leader first.
  bool sync = false;
};

struct ReadResults {
  /// Ok or SessionExpired. When Ok, there is a node for each read.
  Status status = Status::Ok;
  std::vector<Node> nodes;
};

struct Op {
  enum class Kind : std::uint8_t {
    Check,
    /// Fails with NodeExists, or NoNode without a parent. Done as a creation and a removal.
    CheckAbsent,
    Create,
    CreateEphemeral,
    CreateSequential,
    Set,
    Remove,
  };

  Kind kind = Kind::Check;
  std::string path;
  std::string data;
  Version version = any_version;

  static Op check(std::string path, Version version);
  static Op check_absent(std::string path);
  static Op create(std::string path, std::string data = {});
  static Op create_ephemeral(std::string path, std::string data);
  static Op create_sequential(std::string prefix, std::string data);
  static Op set(std::string path, std::string data, Version version);
  static Op remove(std::string path, Version version = any_version);

  [[nodiscard]] bool writes() const { return kind != Kind::Check && kind != Kind::CheckAbsent; }
  /// No less than it takes on the wire or in the server's log, with a chroot of up to
  /// `max_chroot_bytes`.
  [[nodiscard]] std::size_t bytes() const;

  friend bool operator==(const Op&, const Op&) = default;
};

inline constexpr std::size_t max_chroot_bytes = 128;
/// ZooKeeper drops the connection on a request over jute.maxbuffer, which by default is 1 MiB.
inline constexpr std::size_t max_multi_bytes = 1'040'000;

/// All or nothing. Multis and reads from one sender take effect in the order sent.
struct Multi {
  std::vector<Op> ops;
  /// Higher only for an ensemble that is known to take more.
  std::size_t max_bytes = max_multi_bytes;
};

struct MultiResult {
  Status status = Status::Ok;
  /// The first op that failed, where one did. Those after it were not tried.
  std::size_t failed_op = 0;
};

struct WatchFired {
  std::string path;
};

/// The server ended the session, or has been out of reach for a whole session timeout.
struct SessionExpired {
  SessionId session;
};

struct SessionOpened {
  SessionId session;
};

/// Ends the session, and with it its ephemerals and watches. No SessionExpired follows.
struct CloseSession {};
struct SessionClosed {};

} // namespace regent::store
