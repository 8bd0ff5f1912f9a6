#include "benchmarks/kafka/floor.hpp"

#include "benchmarks/kafka/figures.hpp"
#include "messages/broker_list.hpp"
#include "messages/znodes/codecs.hpp"
#include "messages/znodes/paths.hpp"

#include <ranges>

namespace regent::versus {
namespace {

using test::ZnodeOp;
using ZnodeOps = std::vector<ZnodeOp>;

std::string state_with(const BrokerList& isr) {
  return znodes::encode_state({isr.front(), LeaderEpoch(0), isr});
}

ZnodeOps whole_tree(const Layout& layout) {
  ZnodeOps ops = layout.creation();
  for (int index = 0; index < layout.partitions; ++index) {
    const TopicPartition id = layout.partition(index);
    if (id.partition == PartitionId(0)) {
      ops.push_back({.path = paths::partitions(id.topic)});
    }
    ops.push_back({.path = paths::partition(id)});
    ops.push_back({.path = paths::partition_state(id), .data = state_with(layout.replicas(index))});
  }
  return ops;
}

ZnodeOps loss_of(const Layout& layout, BrokerId broker) {
  ZnodeOps ops;
  for (int index = 0; index < layout.partitions; ++index) {
    if (const BrokerList replicas = layout.replicas(index); contains(replicas, broker)) {
      ops.push_back({ZnodeOp::Kind::Set, paths::partition_state(layout.partition(index)),
                     state_with(without(replicas, {broker}))});
    }
  }
  return ops;
}

ZnodeOps removal_of(const ZnodeOps& created) {
  ZnodeOps ops;
  for (const ZnodeOp& op : std::views::reverse(created)) {
    ops.push_back({ZnodeOp::Kind::Remove, op.path});
  }
  return ops;
}

} // namespace

void measure_floor(const std::string& server, const std::string& root, const Layout& layout,
                   bool with_failovers, const std::function<void(const char*, double)>& record) {
  ZnodeOps parents;
  for (const char* path : {"", "/brokers", "/brokers/topics", "/config", "/config/topics"}) {
    parents.push_back({.path = root + path});
  }
  test::ZnodeBatches outside(server);
  outside.write(parents);

  test::ZnodeBatches znodes(server + root);
  const auto time_writes = [&](const char* figure, const ZnodeOps& ops) {
    const auto start = Clock::now();
    znodes.write(ops);
    record(figure, seconds_between(start, Clock::now()));
  };
  const ZnodeOps tree = whole_tree(layout);
  time_writes(figures::create, tree);
  time_writes(figures::failure, loss_of(layout, failing_broker));
  time_writes(figures::shutdown, loss_of(layout, stopping_broker));

  std::vector<std::string> loaded;
  ZnodeOps checks;
  for (const ZnodeOp& op : tree) {
    if (paths::topic_of(op.path) || paths::partition_of_state(op.path)) {
      loaded.push_back(op.path);
      checks.push_back({ZnodeOp::Kind::Check, op.path});
    }
  }
  time_writes(figures::reelection, checks);
  if (with_failovers) {
    const auto start = Clock::now();
    std::ignore = znodes.read(loaded);
    record(figures::cold_start, seconds_between(start, Clock::now()));
    time_writes(figures::warm_standby, checks);
  }

  time_writes(figures::deletion, removal_of(tree));
  outside.write(removal_of(parents));
}

} // namespace regent::versus
