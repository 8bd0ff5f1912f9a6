#include "tests/controller/cluster.hpp"

#include <fmt/format.h>

namespace regent::test {

std::string topic_path(const std::string& topic) {
  return "/brokers/topics/" + topic;
}

std::string state_path(const std::string& topic, int number) {
  return fmt::format("{}/partitions/{}/state", topic_path(topic), number);
}

std::string marker_path(const std::string& topic) {
  return "/admin/delete_topics/" + topic;
}

std::string state_json(int leader, int leader_epoch, const Ids& isr, int controller_epoch) {
  return fmt::format(
      R"({{"controller_epoch":{},"leader":{},"version":1,"leader_epoch":{},"isr":[{}]}})",
      controller_epoch, leader, leader_epoch, fmt::join(isr, ","));
}

std::string plan_json(const Layout& targets) {
  Names rows;
  for (const Ids& target : targets) {
    rows.push_back(fmt::format(R"({{"topic":"t","partition":{},"replicas":[{}]}})", rows.size(),
                               fmt::join(target, ",")));
  }
  return fmt::format(R"({{"version":1,"partitions":[{}]}})", fmt::join(rows, ","));
}

Match<Commit> writing(const std::string& path) {
  return Match<Commit>().where([path](const Commit& commit) { return commit.writes(path); });
}

void TestCluster::given(const Layout& layout) {
  create_topic("t", layout);
  clear_transcript();
}

bool TestCluster::holds(Node node, int number) const {
  return broker(node).replicas.contains(partition("t", number));
}

bool TestCluster::has_set_aside(const std::string& path) {
  return std::ranges::any_of(describe().set_aside, [&](const SetAside& entry) {
    return entry.path.starts_with(path) && !entry.cause.empty() && logged(entry.path);
  });
}

AlterPartition TestCluster::proposal(std::initializer_list<int> members, int number) const {
  const PartitionState now = stored("t", number);
  return {now.leadership.leader,
          broker(now.leadership.leader).epoch,
          {{now.id, now.topic_id, now.leadership.leader_epoch, now.leadership.partition_epoch,
            ids(members)}}};
}

Code TestCluster::propose(AlterPartition request) {
  const auto answer = call(std::move(request));
  return answer.error() ? answer.error().code : answer->partitions.at(0).error.code;
}

Code TestCluster::move(std::optional<BrokerList> target, int number) {
  return call(AlterPartitionReassignments{{{partition("t", number), std::move(target)}}})
      ->partitions.at(0)
      .error.code;
}

Code TestCluster::elect(ElectLeaders::Kind kind, int number) {
  return call(ElectLeaders{kind, std::vector{partition("t", number)}})->partitions.at(0).error.code;
}

Pending<ControlledShutdown::Response> TestCluster::ask_to_stop(Node node) {
  return call(ControlledShutdown{node.id(), broker(node).epoch});
}

void TestCluster::configure(const std::string& entity, const std::string& key,
                            const std::string& value) {
  write("/config/" + entity, fmt::format(R"({{"version":1,"config":{{"{}":"{}"}}}})", key, value));
  append("/config/changes/config_change_",
         fmt::format(R"({{"version":2,"entity_path":"{}"}})", entity));
}

void TestCluster::check_agreement() {
  const ClusterState context = describe();
  CHECK(context.statistics.refused_transitions == 0);
  CHECK(context.members->brokers.size() == children("/brokers/ids").size());
  for (const PartitionPtr& known : context.partitions) {
    const PartitionState kept = stored(known->id.topic, known->id.partition.value());
    REQUIRE(known->leadership == kept.leadership);
    REQUIRE(known->assignment == kept.assignment);
  }
  for (const BrokerInfo& member : context.members->brokers) {
    INFO("broker " << member.id.value());
    const BrokerView view = broker(member.id);
    CHECK(view.controller == active_controller());
    CHECK(view.live_brokers.size() == context.members->brokers.size());
    for (const PartitionPtr& known : context.partitions) {
      if (!known->leadership.stored()) {
        continue;
      }
      INFO(to_string(*known));
      REQUIRE(view.metadata.at(known->id).leadership == known->leadership);
      REQUIRE(view.metadata.at(known->id).assignment.replicas == known->assignment.replicas);
      if (known->leadership.leader == member.id) {
        REQUIRE(view.replicas.at(known->id).role == BrokerView::Replica::Role::Leader);
        REQUIRE(view.replicas.at(known->id).leadership.leader_epoch ==
                known->leadership.leader_epoch);
      }
    }
  }
}

void TestCluster::check_deleted() {
  CHECK_FALSE(read(topic_path("t")));
  CHECK_FALSE(read("/config/topics/t"));
  CHECK_FALSE(read(marker_path("t")));
  const ClusterState context = describe();
  CHECK(context.deleting.empty());
  CHECK(context.statistics.topics_to_delete == 0);
  CHECK(context.statistics.replicas_to_delete == 0);
  const auto of_t = [](const auto& entry) { return entry.first.topic == "t"; };
  for (const BrokerInfo& member : context.members->brokers) {
    INFO("broker " << member.id.value());
    CHECK(std::ranges::none_of(broker(member.id).replicas, of_t));
    CHECK(std::ranges::none_of(broker(member.id).metadata, of_t));
  }
  check_agreement();
}

} // namespace regent::test
