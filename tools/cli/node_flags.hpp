// The flags that describe a node, which `run` and `check` share.
#pragma once

#include "runtime/node.hpp"
#include "tools/cli/command.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace regent::cli {

struct NodeFlags {
  std::string config;
  std::string zookeeper;
  std::int32_t id = 0;
  std::string listeners;
  bool take_over = false;
  std::vector<std::string> settings;
  std::string log_level = "info";
};

void add_node_flags(Flags& flags, NodeFlags& given);

/// Has passed check_node_setup.
[[nodiscard]] Result<NodeSetup> node_setup(const NodeFlags& given);

} // namespace regent::cli
