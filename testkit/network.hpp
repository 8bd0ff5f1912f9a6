// What lies between the nodes: messages under way, the faults that befall them, and time.
#pragma once

#include <regent/testkit/messages.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

namespace regent::testkit {

/// Packets of one stream arrive in the order sent.
using Stream = Strong<struct StreamTag, std::int64_t>;

struct Packet {
  Node from;
  Node to;
  Stream stream;
  /// Absent where a test has no business with it, as with reads. No filter matches such a packet.
  std::optional<Message> message;
  std::function<void(Packet&)> arrive;
  /// Optional. Called instead of `arrive`.
  std::function<void()> lose;
  /// Kept alive for the two functions.
  std::shared_ptr<void> owner;

  Duration due{0};
  bool held = false;
  /// For a Commit: the store is to refuse it.
  bool rejected = false;
  bool doomed = false;
};

/// How a node stands toward the network.
struct Reachability {
  bool frozen = false;
  bool cut_off = false;
  Duration lag{0};
};

struct Rule {
  enum class Effect : std::uint8_t { Hold, Drop, Reject, Trigger };

  Effect effect = Effect::Hold;
  Filter filter;
  /// Matches left. Hold does not count them.
  int count = 1;
  /// For Trigger: called when the last of them has arrived.
  std::function<void()> action;
};

class Network {
public:
  using Timer = std::pair<Duration, std::int64_t>;

  explicit Network(bool keep_transcript) : keep_transcript_(keep_transcript) {}

  [[nodiscard]] Stream open_stream() { return last_stream_ = last_stream_.next(); }
  void send(Packet packet);
  /// Whether anyone may look into a Commit, whose ops are costly to copy.
  [[nodiscard]] bool watched() const { return keep_transcript_ || !rules_.empty(); }

  [[nodiscard]] std::size_t under_way() const { return packets_.size(); }
  /// Delivers the first packet that can arrive, looking from `start` and round. False if none can.
  bool deliver(std::size_t start);
  void lose_if(const std::function<bool(const Packet&)>& condition);

  [[nodiscard]] Reachability reach(Node node) const;
  void set_reach(Node node, Reachability reach);
  void set_cut(Node one, Node other, bool cut);
  void mend_all() { cuts_.clear(); }

  void add_rule(Rule rule);
  void clear_rules();
  void release_all();
  bool release_one(const Filter& filter);
  [[nodiscard]] std::vector<Message> held() const;

  [[nodiscard]] Duration now() const { return now_; }
  Timer after(Duration delay, std::function<void()> action);
  void cancel(Timer timer) { timers_.erase(timer); }
  /// When a timer next fires or a delayed packet falls due.
  [[nodiscard]] std::optional<Duration> next_time() const;
  void set_time(Duration time);

  /// Forgets all packets and timers, and calls none of them.
  void clear();

  [[nodiscard]] std::vector<Message>& transcript() { return transcript_; }

  /// Optional. The second is told of a message that has arrived or was lost, after its effect.
  std::function<void(const Message&)> on_sent;
  std::function<void(const Message&)> on_finished;

private:
  [[nodiscard]] bool can_arrive(std::size_t index) const;
  static void apply(Rule& rule, Packet& packet);
  void finish(Packet& packet, bool lost);
  void fire_triggers(const Message& message);

  bool keep_transcript_;
  Stream last_stream_;
  std::vector<std::unique_ptr<Packet>> packets_;
  /// Only the nodes that are not in good order.
  std::map<Node, Reachability> impaired_;
  std::set<std::pair<Node, Node>> cuts_;
  std::vector<Rule> rules_;

  Duration now_{0};
  std::int64_t timers_set_ = 0;
  std::map<Timer, std::function<void()>> timers_;

  std::vector<Message> transcript_;
};

} // namespace regent::testkit
