#pragma once

#include "testkit/scenario/arguments.hpp"

#include <regent/testkit/cluster.hpp>

namespace regent::scenario {

inline constexpr std::string_view cluster_command = "cluster";

/// What a `cluster` command asks for.
[[nodiscard]] testkit::Options cluster_options(Arguments& arguments);

[[nodiscard]] bool is_command(std::string_view name);

/// Does what any other command says, and returns what it prints besides messages. Throws Mistake,
/// or the kit's Failure.
[[nodiscard]] Lines execute(testkit::Cluster& cluster, Arguments& arguments);

} // namespace regent::scenario
