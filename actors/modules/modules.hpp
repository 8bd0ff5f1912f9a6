// What an active controller does with each event and each request, by the file that does it.
#pragma once

#include "actors/controller/term/term.hpp"

#include <set>
#include <string>
#include <vector>

namespace regent {

// failover.cpp

/// The first work of a term: reads the whole cluster, mends it, and tells every broker all of it.
Task<> on_controller_failover(Term& term);

// brokers.cpp

/// Acts on whatever the roster has learnt: deaths, starts, bounces, endpoints and settings.
Task<> follow_live_brokers(Term& term);
/// For an event that may have overtaken the BrokerChange that it depends on.
Task<> catch_up_with_brokers(Term& term);
Task<> serve(Term& term, ControlledShutdown request, Caller caller);

// settings.cpp

void set_route(Term& term);
Task<> follow_settings(Term& term, Settings before);
Task<> keep_feature_znode(Term& term);

// log_dirs.cpp

Task<> handle(Term& term, event::LogDirEventNotification event);
Task<> handle(Term& term, event::LeaderAndIsrResponseReceived event);

// topics.cpp

Task<> handle(Term& term, event::TopicChange event);
Task<> handle(Term& term, event::PartitionModifications event);
/// For a request that may have overtaken the TopicChange that it depends on.
Task<> catch_up_with_topics(Term& term, const std::vector<TopicPartition>& partitions);
/// Reads these whether they are known or not. Names that no topic can have are passed over.
Task<> reread_topics(Term& term, const std::set<std::string>& names);

// steps.cpp

[[nodiscard]] bool has_steps_to_take(const Term& term);
Task<> handle(Term& term, event::Step event);

// creation.cpp

Task<> serve(Term& term, CreateTopics request, Caller caller);
Task<> serve(Term& term, CreatePartitions request, Caller caller);

// deletion.cpp

Task<> handle(Term& term, event::TopicDeletion event);
Task<> serve(Term& term, DeleteTopics request, Caller caller);

// replica_deletion.cpp

[[nodiscard]] bool has_move_under_way(const ControllerContext& context, const Topic& topic);
/// Stops serving the topic, and queues the deletion of its replicas.
void queue_deletion(Term& term, Topic& topic);
/// Takes the deletions that are due one phase further, for about this many partitions.
Task<> advance_deletions(Term& term, std::size_t partitions);
Task<> pause_deletions_on(Term& term, BrokerId broker);
Task<> resume_deletions_on(Term& term, BrokerId broker);
Task<> handle(Term& term, event::StopReplicaResponseReceived event);
Task<> handle(Term& term, event::DeletionAnnounced event);

// erase.cpp

/// Removes the topics' znodes, configs and markers, and then forgets the topics.
Task<> erase_topics(Term& term, std::vector<TopicKey> topics);

// reassignment.cpp

Task<> handle(Term& term, event::PartitionReassignment event);
Task<> serve(Term& term, AlterPartitionReassignments request, Caller caller);
Task<> serve(Term& term, ListPartitionReassignments request, Caller caller);

// isr.cpp

struct IsrCall {
  AlterPartition request;
  Caller caller;
};
/// Decides the proposals in order, and lets them share commits.
Task<> serve(Term& term, std::vector<IsrCall> calls);
Task<> handle(Term& term, event::IsrChangeNotification event);

// leaders.cpp

Task<> handle(Term& term, event::PreferredReplicaElection event);
Task<> handle(Term& term, event::AutoLeaderBalance event);
Task<> handle(Term& term, event::ConfigChange event);
Task<> serve(Term& term, ElectLeaders request, Caller caller);
void restart_leader_balancing(Term& term);

// producer_ids.cpp

Task<> serve(Term& term, AllocateProducerIds request, Caller caller);

// tokens.cpp

Task<> handle(Term& term, event::TokenExpiryCheck event);
void restart_token_expiry(Term& term);

// observe.cpp

Task<> serve(Term& term, DescribeCluster request, Caller caller);
Task<> serve(Term& term, FetchChanges request, Caller caller);

// explain.cpp

Task<> serve(Term& term, ExplainTopic request, Caller caller);

// answers.cpp

Task<> handle(Term& term, event::CallTimeout event);

} // namespace regent
