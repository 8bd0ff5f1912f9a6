// What should happen to one partition. A rule looks at how things stand, not at what changed, so it
// can be run again after a conflict or a failover, and then does only what is left to do.
#pragma once

#include "actors/controller/context.hpp"
#include "messages/decision.hpp"

namespace regent::rules {

/// Brings a partition that has a state in line with the brokers: elects where the leader is gone,
/// takes replicas offline and online, and ends a move whose target is in sync.
void settle(const ControllerContext& context, PartitionChange& change);

/// Gives a partition its first leader, if one of its replicas is live.
void create_state(const ControllerContext& context, PartitionChange& change);

/// Enters a partition, as it is stored, in the state machines.
void introduce(const ControllerContext& context, PartitionChange& change);

/// Repeats to a replica what it is to do, if it can do it.
void remind(const ControllerContext& context, PartitionChange& change, BrokerId broker);

/// Starts, supersedes or (with the origin as its target) cancels a move.
void move_to(const ControllerContext& context, PartitionChange& change, const BrokerList& target);

/// Takes what it safely can off a broker that is shutting down.
void drain(const ControllerContext& context, PartitionChange& change, BrokerId broker);

void elect_preferred(const ControllerContext& context, PartitionChange& change);

[[nodiscard]] bool has_serving_leader(const ControllerContext& context, PartitionKey key,
                                      const PartitionState& state);
/// Only a replica outside the ISR could lead.
[[nodiscard]] bool needs_unclean_election(const ControllerContext& context, PartitionKey key,
                                          const PartitionState& state);
[[nodiscard]] bool move_can_end(const ControllerContext& context, PartitionKey key,
                                const PartitionState& state);

} // namespace regent::rules
