#include "tools/plans/stored_cluster.hpp"

#include "actors/controller/throttle_configs.hpp"
#include "actors/modules/balance/stored.hpp"
#include "actors/modules/balance/throttle.hpp"
#include "actors/modules/what_if/reading_host.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

namespace regent::tools {
namespace {

survey::Sources sources_of(const Visitor& visitor) {
  return {std::bind_front(&Visitor::read, &visitor), [](const std::vector<BrokerInfo>& brokers) {
            return std::vector<Result<ConfigMap>>(brokers.size());
          }};
}

/// It throws if ZooKeeper goes out of reach.
std::vector<store::Node> read_now(const Visitor& visitor, Reads reads) {
  const survey::Sources sources = sources_of(visitor);
  survey::ReadingHost host(sources);
  return survey::ReadingHost::result_of(reads.synced().from(host));
}

std::string record_path(const char* key) {
  return paths::child(paths::child(paths::modules, UpkeepRequest::module), key);
}

template <class Record>
Result<Record> decode_record(const store::Node& node) {
  auto record = absent(node) ? Record() : decode(node, ModuleCall::decode<Record>);
  return record ? record
                : failure(ErrorCode::InvalidConfig, "{} cannot be used: {}",
                          record_path(Record::key), record.error().message);
}

} // namespace

Result<StoredCluster> read_stored_cluster(const Visitor& visitor) {
  auto view = survey::read_view(sources_of(visitor), std::nullopt);
  if (!view) {
    return view.error();
  }
  for (const auto& [path, cause] : view->unreadable) {
    if (path.starts_with("/brokers/")) {
      return failure(ErrorCode::InvalidConfig, "{} must be mended first: {}", path, cause);
    }
  }
  const auto stored = decode_record<upkeep::Stored>(
      read_now(visitor, Reads().data(record_path(upkeep::Stored::key))).front());
  if (!stored) {
    return stored.error();
  }
  StoredCluster cluster{.draining = stored->draining()};
  auto members = std::make_shared<Membership>();
  for (auto& [id, broker] : view->brokers) {
    members->brokers.push_back(std::move(broker.info));
  }
  cluster.state.members = std::move(members);
  for (auto& [name, topic] : view->topics) {
    if (topic.marked_for_deletion) {
      cluster.state.deleting.push_back(name);
      continue;
    }
    for (PartitionState& partition : topic.partitions) {
      cluster.state.partitions.push_back(std::make_shared<PartitionState>(std::move(partition)));
    }
  }
  return cluster;
}

Error check_regent_is_active(const Visitor& visitor) {
  const auto holder =
      decode(read_now(visitor, Reads().data(paths::controller)).front(), znodes::decode_controller);
  if (holder && holder->kind == znodes::Controller::Kind::Regent) {
    return {};
  }
  return {ErrorCode::NotController,
          "no Regent is the controller of this cluster. Without one, save the plan with "
          "--write-plan, and give it to kafka-reassign-partitions"};
}

Result<std::string> clear_throttle(const Visitor& visitor) {
  const std::string path = record_path(upkeep::ThrottleSet::key);
  const store::Node record = read_now(visitor, Reads().data(path)).front();
  const auto owned = decode_record<upkeep::ThrottleSet>(record);
  if (!owned || absent(record)) {
    return owned ? Result(std::string()) : owned.error();
  }
  EditThrottles action = upkeep::replacing(*owned, {});
  for (const std::string& name : action.topics) {
    const auto topic =
        decode(read_now(visitor, Reads().data(paths::topic(name))).front(), znodes::decode_topic);
    if (topic && std::ranges::any_of(topic->partitions,
                                     [](const auto& entry) { return entry.second.moving(); })) {
      return fmt::format("Topic {} is still moving, so Regent's replication throttle stays. Run "
                         "this again when the moves have ended",
                         name);
    }
  }
  ThrottleConfigs configs(action.topics, action.brokers);
  auto throttles = configs.take(read_now(visitor, configs.reads()));
  if (!throttles) {
    return throttles.error();
  }
  std::ignore = action.edit(*throttles);
  auto writes = configs.writes(*throttles);
  if (!writes) {
    return writes.error();
  }
  writes->push_back(store::Op::remove(path, record.stat.version));
  if (const store::Status status = visitor.write({*std::move(writes)}).status;
      status != store::Status::Ok) {
    return failure(ErrorCode::UnknownServerError,
                   "Regent's replication throttle is not cleared: {}; it is safe to run this again",
                   to_string(status));
  }
  return std::string("Regent's replication throttle is cleared");
}

} // namespace regent::tools
