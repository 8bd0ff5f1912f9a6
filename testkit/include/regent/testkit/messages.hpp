// What passes between the nodes of a test cluster, and how to pick some of it out.
#pragma once

#include <regent/control.hpp>
#include <regent/explain.hpp>
#include <regent/observe.hpp>
#include <regent/requests.hpp>

#include <chrono>
#include <compare>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace regent::testkit {

/// Of virtual time.
using Duration = std::chrono::milliseconds;

/// An expectation was not met, or the kit was asked for something impossible. It says which.
class Failure : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// A broker or a controller, by its id. The two kinds share one range of ids.
class Node {
public:
  constexpr Node(int id) : id_(id) {}
  constexpr Node(BrokerId id) : id_(id) {}

  [[nodiscard]] constexpr BrokerId id() const { return id_; }
  friend constexpr auto operator<=>(Node, Node) = default;

private:
  BrokerId id_;
};

inline constexpr Node the_store{-2};
/// The test itself, as the sender of calls.
inline constexpr Node the_client{-3};

/// `ids({1, 2})` is the BrokerList of 1 and 2.
[[nodiscard]] BrokerList ids(std::initializer_list<int> brokers);
[[nodiscard]] inline TopicPartition partition(std::string topic, int number) {
  return {std::move(topic), PartitionId{number}};
}

/// One multi, sent to the store.
struct Commit {
  struct Op {
    enum class Kind : std::uint8_t { Check, CheckAbsent, Create, Set, Remove };

    Kind kind = Kind::Check;
    std::string path;
    std::string data;
    /// -1 for any.
    std::int32_t version = -1;
  };

  std::vector<Op> ops;
  /// Set when the store has applied it.
  bool landed = false;

  /// Whether it creates, sets or removes `path` or something below it.
  [[nodiscard]] bool writes(std::string_view path) const;
};

/// The store's answer to a Commit.
struct CommitResult {
  /// Empty if it landed.
  std::string refusal;
};

/// A watch has fired.
struct Notification {
  std::string path;
};

struct Message {
  /// An Error is the answer to a call that failed as a whole.
  using Body =
      std::variant<LeaderAndIsr, UpdateMetadata, StopReplica, ControlResponse, Commit, CommitResult,
                   Notification, Error, AlterPartition, AlterPartition::Response,
                   AllocateProducerIds, AllocateProducerIds::Response, ControlledShutdown,
                   ControlledShutdown::Response, CreateTopics, CreateTopics::Response,
                   CreatePartitions, CreatePartitions::Response, DeleteTopics,
                   DeleteTopics::Response, ElectLeaders, ElectLeaders::Response,
                   AlterPartitionReassignments, AlterPartitionReassignments::Response,
                   ListPartitionReassignments, ListPartitionReassignments::Response,
                   DescribeCluster, ClusterState, ExplainTopic, Explanation>;

  Node from = the_client;
  Node to = the_client;
  Body body;
  /// When it arrived or was lost; until then, when it was sent.
  Duration time{0};
  bool lost = false;
};

[[nodiscard]] std::string to_string(Node node);
[[nodiscard]] std::string to_string(const Leadership& leadership);
[[nodiscard]] std::string to_string(const PartitionState& state);
/// The type's name and a summary, and then an indented line for each item that it carries.
[[nodiscard]] std::string to_string(const Message::Body& body);
/// The same, after "FROM -> TO ".
[[nodiscard]] std::string to_string(const Message& message);
[[nodiscard]] std::string type_name(const Message::Body& body);

/// Picks messages out. As constructed it takes all; each field that is set narrows it.
struct Filter {
  std::optional<Node> sender;
  std::optional<Node> receiver;
  /// As type_name() gives it.
  std::string type;
  /// Each must occur in the message as printed.
  std::vector<std::string> texts;
  std::function<bool(const Message&)> condition;

  [[nodiscard]] bool matches(const Message& message) const;
};

[[nodiscard]] std::string to_string(const Filter& filter);

/// A Filter for one type: `Match<LeaderAndIsr>().to(2).containing("orders-0 leader 2")`.
template <class T>
class Match {
public:
  Match() { filter_.type = type_name(T{}); }

  [[nodiscard]] Match from(Node node) const {
    Match narrowed = *this;
    narrowed.filter_.sender = node;
    return narrowed;
  }
  [[nodiscard]] Match to(Node node) const {
    Match narrowed = *this;
    narrowed.filter_.receiver = node;
    return narrowed;
  }
  [[nodiscard]] Match containing(std::string text) const {
    Match narrowed = *this;
    narrowed.filter_.texts.push_back(std::move(text));
    return narrowed;
  }
  [[nodiscard]] Match where(std::function<bool(const T&)> condition) const {
    Match narrowed = *this;
    narrowed.filter_.condition = [earlier = filter_.condition,
                                  condition = std::move(condition)](const Message& message) {
      return (!earlier || earlier(message)) && condition(std::get<T>(message.body));
    };
    return narrowed;
  }

  operator const Filter&() const { return filter_; }

private:
  Filter filter_;
};

} // namespace regent::testkit
