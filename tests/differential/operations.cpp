#include "tests/differential/operations.hpp"

#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent::test::operations {
namespace {

constexpr TopicId id_of_no_topic{{0xff, 0xff}};

void add_rows(Answer& answer, const std::vector<PartitionOutcome>& rows) {
  for (const PartitionOutcome& row : rows) {
    answer.insert(fmt::format("{}: {}", row.partition, row.error.code));
  }
}

template <class Response>
  requires requires(Response response) { response.topics; }
void add_response(Answer& answer, const Response& response) {
  for (const auto& row : response.topics) {
    answer.insert(fmt::format("{}: {}", row.name, row.error.code));
  }
}

void add_response(Answer& answer, const ElectLeaders::Response& response) {
  add_rows(answer, response.partitions);
}

void add_response(Answer& answer, const AlterPartitionReassignments::Response& response) {
  add_rows(answer, response.partitions);
}

void add_response(Answer& answer, const ListPartitionReassignments::Response& response) {
  for (const PartitionPtr& state : response.moving) {
    answer.insert(fmt::format("{} is moving, {}", state->id, describe(*state)));
  }
}

void add_response(Answer& answer, const ControlledShutdown::Response& response) {
  for (const TopicPartition& id : response.remaining) {
    answer.insert(fmt::format("{} remains", id));
  }
}

void add_response(Answer& answer, const AllocateProducerIds::Response& response) {
  answer.insert(fmt::format("{} ids from {}", response.count, response.first));
}

void add_response(Answer& answer, const AlterPartition::Response& response) {
  for (const auto& row : response.partitions) {
    answer.insert(fmt::format("proposal: {}", row.error.code));
  }
}

template <class Response>
Answer answer_of(const Result<Response>& result) {
  if (!result) {
    return {fmt::format("request: {}", result.error().code)};
  }
  Answer answer;
  add_response(answer, *result);
  return answer;
}

template <class Request>
Operation asking(std::string text, const Request& request) {
  return {std::move(text), [request](RecordedCluster& cluster, const Snapshot&) {
            return answer_of(cluster.caller().ask(request));
          }};
}

Operation doing(std::string text, const std::function<void(RecordedCluster&)>& action) {
  return {std::move(text), [action](RecordedCluster& cluster, const Snapshot&) {
            action(cluster);
            return Answer();
          }};
}

Operation creating_znode(const std::string& path, const std::string& data) {
  return doing(fmt::format("create {} {}", path, data),
               [=](RecordedCluster& cluster) { cluster.znodes().create(path, data); });
}

/// ZnodeClient makes no sequential nodes, and only the order of these names matters.
std::string next_notice(const std::string& prefix) {
  static int notices = 0;
  return fmt::format("{}{:010}", prefix, ++notices);
}

BrokerEpoch skewed_epoch(RecordedCluster& cluster, BrokerId broker, int skew) {
  return BrokerEpoch(cluster.brokers().epoch(broker).value() + skew);
}

template <class Request>
std::string manner_of(const Request& request) {
  return fmt::format(" within {} ms{}", request.timeout.count(),
                     request.validate_only ? ", validate only" : "");
}

} // namespace

Operation create(const CreateTopics& request) {
  std::string text = "create";
  for (const NewTopic& topic : request.topics) {
    text += fmt::format(" \"{}\" {} x {}", topic.name, topic.partitions.value_or(-1),
                        topic.replication_factor.value_or(-1));
    for (const auto& [partition, replicas] : topic.placements) {
      text += fmt::format(" {}:{}", partition, replicas);
    }
    for (const auto& [key, value] : topic.configs) {
      text += fmt::format(" {}={}", key, value.value_or("null"));
    }
  }
  return asking(text + manner_of(request), request);
}

Operation create_by_znode(const std::string& name, const std::vector<BrokerList>& replicas) {
  // As the oldest tools write it: version 1, and no topic id.
  std::vector<std::string> entries;
  entries.reserve(replicas.size());
  for (const BrokerList& list : replicas) {
    entries.push_back(fmt::format("\"{}\":{}", entries.size(), list));
  }
  const auto data = fmt::format(R"({{"version":1,"partitions":{{{}}}}})", fmt::join(entries, ","));
  return doing(fmt::format("create {} {}", paths::topic(name), data),
               [=](RecordedCluster& cluster) {
                 cluster.znodes().create(paths::topic_config(name), znodes::encode_config({}));
                 cluster.znodes().create(paths::topic(name), data);
               });
}

Operation plant(const std::string& name, const znodes::Topic& topic,
                const std::map<PartitionId, Leadership>& states) {
  std::string text = fmt::format("plant {} {}", name, znodes::encode_topic(topic));
  std::vector<ZnodeOp> ops{{.path = paths::topic_config(name), .data = znodes::encode_config({})},
                           {.path = paths::topic(name), .data = znodes::encode_topic(topic)},
                           {.path = paths::partitions(name)}};
  for (const auto& [number, state] : states) {
    ops.push_back({.path = paths::partition({name, number})});
    ops.push_back(
        {.path = paths::partition_state({name, number}), .data = znodes::encode_state(state)});
    text += " " + ops.back().data;
  }
  return doing(std::move(text), [ops](RecordedCluster& cluster) {
    cluster.batches().write(ops);
    cluster.force_election();
  });
}

Operation grow(const CreatePartitions& request) {
  std::string text = "grow";
  for (const auto& [topic, count, placements] : request.topics) {
    text +=
        fmt::format(" {} to {} {}", topic, count, placements.value_or(std::vector<BrokerList>()));
  }
  return asking(text + manner_of(request), request);
}

Operation remove(const std::string& name, bool by_id, std::chrono::milliseconds timeout) {
  return {fmt::format("delete {}{} within {} ms", name, by_id ? " by id" : "", timeout.count()),
          [=](RecordedCluster& cluster, const Snapshot& own) {
            const TopicId id = own.topics.contains(name) ? own.topics.at(name) : id_of_no_topic;
            const auto target = by_id ? DeleteTopics::Target{.id = id} : DeleteTopics::Target{name};
            return answer_of(cluster.caller().ask(DeleteTopics{{target}, timeout}));
          }};
}

Operation remove_by_znode(const std::string& name) {
  return creating_znode(paths::deletion_marker(name), "");
}

Operation allow_unclean(const std::string& topic, bool allowed) {
  const auto config =
      znodes::encode_config({{"unclean.leader.election.enable", fmt::format("{}", allowed)}});
  const auto notice = next_notice(paths::child(paths::config_notices, "config_change_"));
  return doing(fmt::format("configure {} {}", topic, config), [=](RecordedCluster& cluster) {
    cluster.znodes().set(paths::topic_config(topic), config);
    cluster.znodes().create(notice,
                            fmt::format(R"({{"version":2,"entity_path":"topics/{}"}})", topic));
  });
}

Operation start(BrokerId broker) {
  return doing(fmt::format("start or bounce {}", broker),
               [=](RecordedCluster& cluster) { cluster.brokers().start(broker); });
}

Operation kill(BrokerId broker) {
  return doing(fmt::format("kill {}", broker),
               [=](RecordedCluster& cluster) { cluster.brokers().kill(broker); });
}

Operation shut_down(BrokerId broker, int epoch_skew) {
  return {fmt::format("shut down {} with its epoch {:+}", broker, epoch_skew),
          [=](RecordedCluster& cluster, const Snapshot&) {
            const BrokerEpoch epoch = contains(cluster.brokers().running(), broker)
                                          ? skewed_epoch(cluster, broker, epoch_skew)
                                          : unknown_broker_epoch;
            return answer_of(cluster.caller().ask(ControlledShutdown{broker, epoch}));
          }};
}

Operation fail_disk(BrokerId broker, const std::set<TopicPartition>& partitions) {
  const auto notice = next_notice(paths::child(paths::log_dir_notices, "log_dir_event_"));
  return doing(fmt::format("fail a disk of {} with {}", broker, partitions),
               [=](RecordedCluster& cluster) {
                 cluster.brokers().fail_disk(broker, partitions);
                 cluster.znodes().create(notice, znodes::encode_log_dir_notice(broker));
               });
}

Operation propose(const TopicPartition& id, const BrokerList& isr, LeaderRecovery recovery,
                  Skew skew) {
  return {
      fmt::format("propose ISR {} for {}{}, epochs {:+} {:+} {:+}{}", isr, id,
                  recovery == LeaderRecovery::Recovering ? " recovering" : "", skew.broker_epoch,
                  skew.leader_epoch, skew.partition_epoch,
                  skew.unknown_topic ? ", with a wrong topic id" : ""),
      [=](RecordedCluster& cluster, const Snapshot& own) {
        const PartitionState& state = own.partitions.at(id);
        const Leadership& now = state.leadership;
        const auto result = cluster.caller().ask(AlterPartition{
            now.leader,
            skewed_epoch(cluster, now.leader, skew.broker_epoch),
            {{id, skew.unknown_topic ? id_of_no_topic : state.topic_id,
              LeaderEpoch(now.leader_epoch.value() + skew.leader_epoch),
              PartitionEpoch(now.partition_epoch.value() + skew.partition_epoch), isr, recovery}}});
        if (result && !result->partitions.at(0).error) {
          cluster.brokers().adopt(now.leader, id, result->partitions.at(0).leadership);
        }
        return answer_of(result);
      }};
}

Operation allocate_producer_ids(BrokerId broker, int epoch_skew) {
  return {fmt::format("allocate producer ids to {} with its epoch {:+}", broker, epoch_skew),
          [=](RecordedCluster& cluster, const Snapshot&) {
            return answer_of(cluster.caller().ask(
                AllocateProducerIds{broker, skewed_epoch(cluster, broker, epoch_skew)}));
          }};
}

Operation reassign(const AlterPartitionReassignments& request) {
  std::string text = "reassign";
  for (const auto& [id, target] : request.moves) {
    text += target ? fmt::format(" {} to {}", id, *target) : fmt::format(" {} no longer", id);
  }
  return asking(text, request);
}

Operation reassign_by_znode(const znodes::ReassignmentPlan& plan, bool twice) {
  std::string data = znodes::encode_plan(plan);
  if (twice) {
    const std::size_t first = data.find('[') + 1;
    data.insert(first, data.substr(first, data.find('}', first) + 1 - first) + ",");
  }
  return creating_znode(paths::reassignment_plan, data);
}

Operation list_moves(const ListPartitionReassignments& request) {
  return asking(request.partitions ? fmt::format("list the moves of {}", *request.partitions)
                                   : "list all moves",
                request);
}

Operation elect(const ElectLeaders& request) {
  return asking(fmt::format("elect {} leaders for {}",
                            request.kind == ElectLeaders::Kind::Preferred ? "preferred" : "unclean",
                            request.partitions ? fmt::format("{}", *request.partitions) : "all"),
                request);
}

Operation elect_by_znode(const std::vector<TopicPartition>& partitions) {
  return creating_znode(paths::preferred_election, znodes::encode_partition_list(partitions));
}

Operation reelect_controller() {
  return doing("elect the controller again", &RecordedCluster::force_election);
}

} // namespace regent::test::operations
