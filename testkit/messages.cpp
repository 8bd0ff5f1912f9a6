// Messages and events as text, and the filters that look at it.
#include <regent/testkit/events.hpp>
#include <regent/testkit/messages.hpp>

#include "messages/calls.hpp"
#include "messages/format.hpp"
#include "messages/printable.hpp"
#include "testkit/bodies.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <string_view>

namespace regent::testkit {

namespace {

std::string verdict(const Error& error) {
  return error ? to_string(error) : "ok";
}

/// Appends a body's summary and items to its name.
class Printer {
public:
  explicit Printer(std::string& text) : text_(&text) {}

  void operator()(const LeaderAndIsr& request) {
    header(request.header);
    for (const auto& entry : request.partitions) {
      item("{}{}", to_string(*entry.partition), entry.is_new ? " new" : "");
    }
  }
  void operator()(const UpdateMetadata& request) {
    header(request.header);
    members(*request.members);
    states(request.partitions->changed);
    for (const auto& state : request.partitions->deleted) {
      item("{} deleted", state->id);
    }
  }
  void operator()(const StopReplica& request) {
    constexpr std::array modes{"keep", "delete replica", "delete topic"};
    header(request.header);
    for (const auto& [state, mode] : request.partitions) {
      item("{} {} epoch {}", state->id, modes.at(static_cast<std::size_t>(mode)),
           state->leadership.leader_epoch);
    }
  }
  void operator()(const ControlResponse& response) {
    add(" {}", response.error);
    for (const auto& failure : response.failures) {
      item("{} {}", failure.partition, failure.error);
    }
  }

  void operator()(const Commit& commit) {
    constexpr std::array kinds{"check", "check absent", "create", "set", "remove"};
    add("{}", commit.landed ? " landed" : "");
    for (const auto& op : commit.ops) {
      item("{} {}", kinds.at(static_cast<std::size_t>(op.kind)), op.path);
      if (op.version >= 0) {
        add(" v{}", op.version);
      }
      if (!op.data.empty()) {
        add(" {}", printable(op.data));
      }
    }
  }
  void operator()(const CommitResult& result) {
    add(" {}", result.refusal.empty() ? "ok" : result.refusal);
  }
  void operator()(const Notification& notification) { add(" {}", notification.path); }
  void operator()(const Error& error) { add(" {}", error); }

  void operator()(const AlterPartition& request) {
    sender(request);
    for (const auto& proposal : request.proposals) {
      item("{} epoch {} v{} isr {}", proposal.partition, proposal.leader_epoch,
           proposal.partition_epoch, proposal.isr);
    }
  }
  void operator()(const AlterPartition::Response& response) {
    for (const auto& [error, leadership] : response.partitions) {
      item("{}", error ? verdict(error) : to_string(leadership));
    }
  }
  void operator()(const AllocateProducerIds& request) { sender(request); }
  void operator()(const AllocateProducerIds::Response& response) {
    add(" {} from {}", response.count, response.first);
  }
  void operator()(const ControlledShutdown& request) { sender(request); }
  void operator()(const ControlledShutdown::Response& response) {
    add(" remaining [{}]", fmt::join(response.remaining, ", "));
  }

  void operator()(const CreateTopics& request) {
    add("{}", request.validate_only ? " validate only" : "");
    for (const NewTopic& topic : request.topics) {
      item("{}", topic.name);
      if (topic.partitions) {
        add(" partitions {}", *topic.partitions);
      }
      if (topic.replication_factor) {
        add(" replication {}", *topic.replication_factor);
      }
      for (const auto& placement : topic.placements) {
        add(" {}:{}", placement.partition, placement.replicas);
      }
      for (const auto& config : topic.configs) {
        add(" {}={}", config.key, config.value.value_or("null"));
      }
    }
  }
  void operator()(const CreatePartitions& request) {
    for (const auto& growth : request.topics) {
      item("{} to {}", growth.topic, growth.count);
    }
  }
  void operator()(const DeleteTopics& request) {
    for (const auto& target : request.topics) {
      item("{}", target.name.value_or(to_string(target.id)));
    }
  }
  void operator()(const ElectLeaders& request) {
    add(" {}", request.kind == ElectLeaders::Kind::Preferred ? "preferred" : "unclean");
    selection(request.partitions);
  }
  void operator()(const AlterPartitionReassignments& request) {
    for (const auto& [id, target] : request.moves) {
      item("{} {}", id, target ? fmt::format("to {}", *target) : "cancel");
    }
  }
  void operator()(const ListPartitionReassignments& request) { selection(request.partitions); }
  void operator()(const ListPartitionReassignments::Response& response) { states(response.moving); }
  void operator()(const ExplainTopic& request) { add(" {}", request.topic); }
  void operator()(const Explanation& explanation) {
    add(" {} changes, {} waits", explanation.changes.size(), explanation.waits.size());
  }
  void operator()(const DescribeCluster& /*request*/) {}
  void operator()(const ClusterState& state) {
    add(" controller epoch {}", state.cursor.epoch);
    if (state.members) {
      members(*state.members);
    }
    states(state.partitions);
  }

  /// The responses that are one outcome for each topic or partition.
  template <class Response>
  void operator()(const Response& response) {
    if constexpr (requires { response.topics; }) {
      for (const auto& outcome : response.topics) {
        item("{} {}", outcome.name, verdict(outcome.error));
      }
    } else {
      for (const auto& outcome : response.partitions) {
        item("{} {}", outcome.partition, verdict(outcome.error));
      }
    }
  }

private:
  template <class... Args>
  void add(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(*text_), format, std::forward<Args>(args)...);
  }
  template <class... Args>
  void item(fmt::format_string<Args...> format, Args&&... args) {
    *text_ += "\n  ";
    add(format, std::forward<Args>(args)...);
  }

  void header(const ControlHeader& header) { add(" controller epoch {}", header.controller_epoch); }
  void sender(const auto& request) {
    add(" broker {} epoch {}", request.broker, request.broker_epoch);
  }
  void members(const Membership& members) {
    BrokerList brokers;
    std::ranges::transform(members.brokers, std::back_inserter(brokers), &BrokerInfo::id);
    add(" brokers {}{}", brokers, members.controller ? "" : " without a controller");
  }
  void states(const std::vector<PartitionPtr>& partitions) {
    for (const auto& state : partitions) {
      item("{}", to_string(*state));
    }
  }
  void selection(const std::optional<std::vector<TopicPartition>>& partitions) {
    add(" {}", partitions ? fmt::format("[{}]", fmt::join(*partitions, ", ")) : "all");
  }

  std::string* text_;
};

bool contains_all(const std::string& printed, const std::vector<std::string>& texts) {
  return std::ranges::all_of(
      texts, [&](const std::string& text) { return printed.find(text) != std::string::npos; });
}

std::string narrowing(std::optional<Node> receiver, const std::vector<std::string>& texts) {
  std::string text = receiver ? " to " + to_string(*receiver) : "";
  for (const std::string& part : texts) {
    text += fmt::format(" containing \"{}\"", part);
  }
  return text;
}

std::string without_controller(const SeenEvent& seen) {
  std::string text = seen.module.empty() ? "" : seen.module + ": ";
  if (const auto request = as_request(seen.event)) {
    text += to_string(*request);
  } else {
    text += seen.event.get_if<ModuleCall>() != nullptr ? seen.name : seen.event.text();
  }
  const auto append = [&](const auto& transition) { text += "\n  " + to_string(transition); };
  std::ranges::for_each(seen.partition_transitions, append);
  std::ranges::for_each(seen.replica_transitions, append);
  return text;
}

} // namespace

BrokerList ids(std::initializer_list<int> brokers) {
  BrokerList list;
  for (const int id : brokers) {
    list.emplace_back(id);
  }
  return list;
}

bool Commit::writes(std::string_view path) const {
  return std::ranges::any_of(ops, [path](const Op& op) {
    return op.kind != Op::Kind::Check && op.kind != Op::Kind::CheckAbsent &&
           op.path.starts_with(path) &&
           (op.path.size() == path.size() || path.ends_with('/') || op.path[path.size()] == '/');
  });
}

std::string to_string(Node node) {
  if (node == the_store) {
    return "store";
  }
  return node == the_client ? "client" : std::to_string(node.id().value());
}

std::string to_string(const Leadership& leadership) {
  if (!leadership.stored()) {
    return "no state";
  }
  return fmt::format("leader {} isr {} epoch {} v{}{}", leadership.leader, leadership.isr,
                     leadership.leader_epoch, leadership.partition_epoch,
                     leadership.recovery == LeaderRecovery::Recovering ? " recovering" : "");
}

std::string to_string(const PartitionState& state) {
  std::string text = fmt::format("{} {} replicas {}", state.id, to_string(state.leadership),
                                 state.assignment.replicas);
  const auto append = [&](std::string_view label, const BrokerList& brokers) {
    if (!brokers.empty()) {
      text += fmt::format(" {} {}", label, brokers);
    }
  };
  append("adding", state.assignment.adding);
  append("removing", state.assignment.removing);
  append("offline", state.offline_replicas);
  return text;
}

const std::vector<std::string>& type_names() {
  static const auto all = [] {
    std::vector<std::string> names;
    for_each_alternative<Message::Body>([&]<class T>(std::type_identity<T>) {
      // A request's Response comes right after it.
      const std::string name = unqualified_name(typeid(T));
      names.push_back(name == "Response" ? names.back() + name : name);
    });
    return names;
  }();
  return all;
}

std::string type_name(const Message::Body& body) {
  return type_names().at(body.index());
}

std::optional<Message::Body> as_request(const ControllerEvent& event) {
  std::optional<Calls::Request> request;
  for_each_alternative<Calls::Request>([&]<class T>(std::type_identity<T>) {
    if (const T* value = event.get_if<T>()) {
      request = *value;
    }
  });
  return request ? recast<Message::Body>(*std::move(request)) : std::nullopt;
}

std::string to_string(const Message::Body& body) {
  std::string text = type_name(body);
  std::visit(Printer(text), body);
  return text;
}

std::string to_string(const Message& message) {
  return fmt::format("{} -> {} {}{}", to_string(message.from), to_string(message.to),
                     message.lost ? "LOST " : "", to_string(message.body));
}

bool Filter::matches(const Message& message) const {
  if ((sender && *sender != message.from) || (receiver && *receiver != message.to) ||
      (!type.empty() && type != type_names().at(message.body.index())) ||
      (condition && !condition(message))) {
    return false;
  }
  return texts.empty() || contains_all(to_string(message.body), texts);
}

std::string to_string(const Filter& filter) {
  std::string text = filter.type.empty() ? "message" : filter.type;
  if (filter.sender) {
    text += " from " + to_string(*filter.sender);
  }
  text += narrowing(filter.receiver, filter.texts);
  return filter.condition ? text + " that meets the condition" : text;
}

std::string to_string(const PartitionTransition& transition) {
  return fmt::format("{} {} -> {}", transition.partition, to_string(transition.from),
                     to_string(transition.to));
}

std::string to_string(const ReplicaTransition& transition) {
  return fmt::format("{} on {} {} -> {}", transition.partition, transition.broker,
                     to_string(transition.from), to_string(transition.to));
}

std::string to_string(const SeenEvent& seen) {
  return to_string(seen.controller) + " " + without_controller(seen);
}

bool EventFilter::matches(const SeenEvent& seen) const {
  return (name.empty() || name == seen.name) && (!controller || *controller == seen.controller) &&
         (module.empty() || module == seen.module) && (!condition || condition(seen)) &&
         (texts.empty() || contains_all(without_controller(seen), texts));
}

std::string to_string(const EventFilter& filter) {
  return (filter.name.empty() ? "event" : filter.name) +
         (filter.module.empty() ? "" : " for " + filter.module) +
         narrowing(filter.controller, filter.texts);
}

} // namespace regent::testkit
