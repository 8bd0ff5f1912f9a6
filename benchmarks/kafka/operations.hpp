// The timed operations. Each takes the cluster as the one before left it, with every broker
// running, so that one population serves them all and nothing has to be put back in between.
#pragma once

#include "benchmarks/kafka/stage.hpp"

namespace regent::versus {

// In topic_operations.cpp.
void create_topics(const Stage& stage);
void delete_topics(const Stage& stage);
/// The same two, with the failure of a broker that leads one other partition just behind them.
void fail_behind_creation(const Stage& stage);
void fail_behind_deletion(const Stage& stage);
/// A tool adds a partition to the znode of a topic.
void edit_from_outside(const Stage& stage);
/// The same after a restart of ZooKeeper, which shows that the controller still watches its topics.
void reconnect(const Stage& stage);
/// What watching its topics costs the controller while nothing happens.
void stand_idle(const Stage& stage);
/// Takes no controller: what one pays to learn which topic has come or gone.
void list_topics(const Stage& stage);

// In request_operations.cpp.
void change_one_isr(Contestant& contestant);
void change_many_isrs(Contestant& contestant);
/// These two need a broker to have failed.
void elect_one_leader(Contestant& contestant);
void elect_many_leaders(Contestant& contestant);
void create_and_delete_one_topic(Contestant& contestant);
void create_many_topics(Contestant& contestant);
/// What the partition's leader would send.
[[nodiscard]] AlterPartition proposal_of(const Contestant& contestant, const PartitionState& state,
                                         BrokerList isr);

// In partition_operations.cpp.
void fail_broker(const Stage& stage);
void shut_down_broker(const Stage& stage);
void reassign(const Stage& stage);
/// Leaves the broker dead, and returns the seconds that the controller took.
[[nodiscard]] double lose_broker(const Stage& stage, BrokerId broker);

// In failover_operations.cpp.
void reelect(const Stage& stage);
/// A cold start, a warm standby, and a standby just after a broker failure.
void fail_over(const Stage& stage);

} // namespace regent::versus
