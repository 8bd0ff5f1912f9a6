// What nodes and routers say to each other, and the connections that carry it.
#pragma once

#include "messages/broker_kinds.hpp"

#include <regent/cluster.hpp>
#include <regent/error.hpp>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace regent::shard {

/// One leadership of a shard, and its place in the order of all of them.
struct Claim {
  /// The zxid that created the topic's znode.
  std::int64_t generation = 0;
  LeaderEpoch epoch{-1};

  friend auto operator<=>(const Claim&, const Claim&) = default;
};

struct Letter {
  enum class Kind : std::uint8_t {
    /// For the leader. It gets an Answer, or a Bounce if it has not been handled.
    Request,
    /// For a follower of `claim`. It gets an Answer.
    Replicate,
    /// Whether the node leads: it gets Open or Bounce.
    Probe,
    /// `leader` is about to lead with `claim`. It gets Yielded once no earlier claim is acted on
    /// there, or at once with a later one.
    Yield,
    Answer,
    Bounce,
    Open,
    Yielded,
  };

  Kind kind = Kind::Request;
  /// Rises with each letter of one courier that awaits an Answer. Zero in the others.
  std::uint64_t id = 0;
  TopicPartition shard;
  Claim claim;
  BrokerId leader = no_leader;
  std::chrono::milliseconds timeout{0};
  std::string type;
  /// Where there is an error, its message.
  std::string body;
  ErrorCode error = ErrorCode::None;

  [[nodiscard]] Letter reply(Kind with, Result<std::string> outcome = std::string()) const;
};

using Letters = std::vector<Letter>;

void append_to(std::string& frame, const Letter& letter);
[[nodiscard]] Result<Letters> decode_letters(std::string_view frame);

/// One direction of a connection, for any thread. Letters arrive in order, or the connection
/// breaks.
using Line = std::function<void(Letters)>;

/// What has come in, with the way back if the other end has dialled.
struct Mail {
  Letters letters;
  Line reply;
  /// Counts as a connection's backlog until the last copy goes.
  std::shared_ptr<void> weight;
};

/// The end that dials. Both are called from any thread, and nothing follows `on_break`.
struct Caller {
  std::function<void(Letters)> on_letters;
  std::function<void(std::string cause)> on_break;
};

/// The connection closes with the last copy of the Line.
using Dialer = std::function<Line(const BrokerInfo&, Caller)>;

} // namespace regent::shard
