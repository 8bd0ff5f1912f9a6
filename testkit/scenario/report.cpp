#include "testkit/scenario/report.hpp"

#include "messages/format.hpp"
#include "messages/overloaded.hpp"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <array>
#include <map>
#include <tuple>

namespace regent::scenario {

namespace {

using namespace testkit;

constexpr std::size_t most_lines_on_an_arrow = 7;

/// All that one node has sent another of one type.
struct Entry {
  std::string summary;
  std::map<TopicPartition, std::string> partitions;
  /// An answer's rows, in their order.
  Lines rows;
};

std::string verdict_of(const Error& error) {
  return error ? to_string(error.code) : "ok";
}

void gather(Entry& entry, const LeaderAndIsr& request) {
  for (const auto& [state, is_new] : request.partitions) {
    std::string& line = entry.partitions[state->id];
    line = to_string(*state) + (is_new || line.ends_with(" new") ? " new" : "");
  }
}

void gather(Entry& entry, const UpdateMetadata& request) {
  BrokerList brokers;
  std::ranges::transform(request.members->brokers, std::back_inserter(brokers), &BrokerInfo::id);
  entry.summary = fmt::format(" brokers {}{}", brokers,
                              request.members->controller ? "" : " without a controller");
  for (const PartitionPtr& state : request.partitions->changed) {
    entry.partitions[state->id] = to_string(*state);
  }
  for (const PartitionPtr& state : request.partitions->deleted) {
    entry.partitions[state->id] = fmt::format("{} deleted", state->id);
  }
}

void gather(Entry& entry, const StopReplica& request) {
  constexpr std::array modes{"keep", "delete replica", "delete topic"};
  for (const auto& [state, mode] : request.partitions) {
    entry.partitions[state->id] =
        fmt::format("{} {}", state->id, modes.at(static_cast<std::size_t>(mode)));
  }
}

void gather(Entry& entry, const AlterPartition& request) {
  for (const auto& proposal : request.proposals) {
    entry.partitions[proposal.partition] =
        fmt::format("{} isr {}", proposal.partition, proposal.isr);
  }
}

void gather(Entry& /*entry*/, const ControlledShutdown& /*request*/) {}

void gather_answer(Lines& rows, const Message::Body& body) {
  const auto by_topic = [&](const auto& topics) {
    for (const auto& row : topics) {
      rows.push_back(fmt::format("{} {}", row.name, verdict_of(row.error)));
    }
  };
  const auto by_partition = [&](const std::vector<PartitionOutcome>& partitions) {
    for (const auto& row : partitions) {
      rows.push_back(fmt::format("{} {}", row.partition, verdict_of(row.error)));
    }
  };
  std::visit(
      Overloaded{[&](const Error& error) { rows.push_back(verdict_of(error)); },
                 [&](const CreateTopics::Response& answer) { by_topic(answer.topics); },
                 [&](const CreatePartitions::Response& answer) { by_topic(answer.topics); },
                 [&](const DeleteTopics::Response& answer) { by_topic(answer.topics); },
                 [&](const ElectLeaders::Response& answer) { by_partition(answer.partitions); },
                 [&](const AlterPartitionReassignments::Response& answer) {
                   by_partition(answer.partitions);
                 },
                 [&](const ListPartitionReassignments::Response& answer) {
                   for (const PartitionPtr& state : answer.moving) {
                     rows.push_back(to_string(*state));
                   }
                 },
                 [&](const AlterPartition::Response& answer) {
                   for (const auto& [error, leadership] : answer.partitions) {
                     rows.push_back(error ? verdict_of(error) : to_string(leadership));
                   }
                 },
                 [&](const AllocateProducerIds::Response& answer) {
                   rows.push_back(fmt::format("{} from {}", answer.count, answer.first));
                 },
                 [&](const ControlledShutdown::Response& answer) {
                   rows.push_back(fmt::format("remaining [{}]", fmt::join(answer.remaining, ", ")));
                 },
                 [&](const ClusterState& state) {
                   for (const PartitionPtr& partition : state.partitions) {
                     rows.push_back(to_string(*partition));
                   }
                   for (const BrokerId broker : state.shutting_down) {
                     rows.push_back(fmt::format("shutting down {}", broker));
                   }
                   for (const std::string& topic : state.deleting) {
                     rows.push_back("deleting " + topic);
                   }
                   for (const SetAside& znode : state.set_aside) {
                     rows.push_back("set aside " + znode.path);
                   }
                 },
                 [](const auto&) {}},
      body);
}

/// Mermaid gives these characters a meaning, or takes them for markup.
std::string escaped(const std::string& text) {
  return absl::StrReplaceAll(
      text, {{"#", "#35;"}, {";", "#59;"}, {"<", "#lt;"}, {">", "#gt;"}, {"%", "#37;"}});
}

std::string participant(Node node) {
  return node.id().value() < 0 ? to_string(node) : "n" + to_string(node);
}

/// Empty for what only says that all is well.
std::string label_of(Message::Body body) {
  const auto* response = std::get_if<ControlResponse>(&body);
  const auto* result = std::get_if<CommitResult>(&body);
  if ((response != nullptr && response->error == ErrorCode::None && response->failures.empty()) ||
      (result != nullptr && result->refusal.empty())) {
    return {};
  }
  if (auto* commit = std::get_if<Commit>(&body)) {
    for (Commit::Op& op : commit->ops) {
      op.data.clear();
    }
  }
  Lines lines = absl::StrSplit(escaped(to_string(body)), "\n  ");
  if (lines.size() > most_lines_on_an_arrow) {
    lines[most_lines_on_an_arrow - 1] =
        fmt::format("and {} more", lines.size() - most_lines_on_an_arrow + 1);
    lines.resize(most_lines_on_an_arrow);
  }
  return fmt::format("{}", fmt::join(lines, "<br/>"));
}

} // namespace

Lines digest(const std::vector<Message>& messages) {
  // By receiver, with the client last; then by sender, and by the name of the type.
  std::map<std::tuple<bool, Node, Node, std::string>, Entry> entries;
  for (const Message& message : messages) {
    if (message.lost || message.from == the_client) {
      continue;
    }
    const auto entry = [&]() -> Entry& {
      return entries[{message.to == the_client, message.to, message.from, type_name(message.body)}];
    };
    if (message.to == the_client) {
      gather_answer(entry().rows, message.body);
      continue;
    }
    std::visit(
        [&](const auto& body) {
          if constexpr (requires { gather(entry(), body); }) {
            gather(entry(), body);
          }
        },
        message.body);
  }

  Lines lines;
  for (const auto& [key, entry] : entries) {
    const auto& [to_client, to, from, type] = key;
    lines.push_back(
        fmt::format("{} -> {} {}{}", to_string(from), to_string(to), type, entry.summary));
    for (const auto& [id, line] : entry.partitions) {
      lines.push_back("  " + line);
    }
    for (const std::string& row : entry.rows) {
      lines.push_back("  " + row);
    }
  }
  return lines;
}

Error refusal_among(const std::vector<Message>& messages) {
  Error refusal;
  const auto look_at = [&](const auto& rows) {
    for (const auto& row : rows) {
      if constexpr (requires { row.error; }) {
        refusal = refusal ? refusal : row.error;
      }
    }
  };
  bool asked = false;
  for (const Message& message : messages) {
    asked = asked || message.from == the_client;
    if (!asked || message.to != the_client) {
      continue;
    }
    std::visit(
        [&]<class Body>(const Body& body) {
          if constexpr (std::is_same_v<Body, Error>) {
            refusal = refusal ? refusal : body;
          } else if constexpr (requires { body.topics.begin(); }) {
            look_at(body.topics);
          } else if constexpr (requires { body.partitions.begin(); }) {
            look_at(body.partitions);
          }
        },
        message.body);
  }
  return refusal;
}

void Diagram::add(const std::string& command, const std::vector<Message>& messages) {
  body_ += fmt::format("  Note over client: {}\n", escaped(command));
  for (const Message& message : messages) {
    if (const std::string label = label_of(message.body); !label.empty()) {
      nodes_.insert({message.from, message.to});
      body_ += fmt::format("  {}{}{}: {}\n", participant(message.from), message.lost ? "-x" : "->>",
                           participant(message.to), label);
    }
  }
}

std::string Diagram::text() const {
  // Controllers usually have the highest ids, and belong between the store and the brokers.
  std::vector<Node> nodes(nodes_.begin(), nodes_.end());
  std::ranges::stable_partition(
      nodes, [](Node node) { return node.id().value() < 0 || node.id().value() >= 100; });
  std::string text = "sequenceDiagram\n";
  for (const Node node : nodes) {
    text += fmt::format("  participant {} as {}\n", participant(node), to_string(node));
  }
  return text + body_;
}

} // namespace regent::scenario
