#include "actors/listeners/listeners.hpp"

#include "messages/znodes/paths.hpp"

#include <utility>

namespace regent {

std::vector<PathListenerSpec> session_listeners() {
  using enum PathListenerSpec::Scope;
  return {
      {"ControllerChange", paths::controller, Node, event::ControllerChange{}},
      {"HandBack", paths::hand_back, Node, event::ControllerChange{}},
      {"BrokerChange", paths::brokers, NodeAndChildren, event::BrokerChange{}},
  };
}

std::vector<PathListenerSpec> term_listeners() {
  using enum PathListenerSpec::Scope;
  return {
      {"TopicChange", paths::topics, NodeAndChildren, event::TopicChange{}},
      {"DeleteTopics", paths::deletion_markers, NodeAndChildren, event::TopicDeletion{}},
      {"IsrChangeNotification", paths::isr_notices, NodeAndChildren,
       event::IsrChangeNotification{}},
      {"LogDirEvent", paths::log_dir_notices, NodeAndChildren, event::LogDirEventNotification{}},
      {"ConfigChange", paths::config_notices, NodeAndChildren, event::ConfigChange{}},
      {"PartitionReassignment", paths::reassignment_plan, Node, event::PartitionReassignment{}},
      {"PreferredReplicaElection", paths::preferred_election, Node,
       event::PreferredReplicaElection{}},
  };
}

NodeListenerSpec broker_modifications_listener() {
  return {"BrokerModifications", store::Watch::Yes,
          [](const std::vector<std::string>&) { return event::BrokerModifications{}; }};
}

NodeListenerSpec partition_modifications_listener() {
  return {"PartitionModifications", store::Watch::IfRoom, [](std::vector<std::string> changed) {
            return event::PartitionModifications{std::move(changed)};
          }};
}

SeenZnode SeenZnode::of(std::string path, const store::Node& node) {
  // One that may not be read is there all the same.
  if (node.status == store::Status::NoNode) {
    return {.path = std::move(path)};
  }
  return {std::move(path), node.stat.version, node.stat.created};
}

} // namespace regent
