#include "testkit/znodes.hpp"

#include "messages/format.hpp"
#include "messages/znodes/codecs.hpp"
#include "messages/znodes/paths.hpp"

#include <regent/testkit/messages.hpp>

#include <algorithm>

namespace regent::testkit {

namespace {

void apply_or_throw(MemoryEnsemble& ensemble, const store::Multi& multi) {
  if (const auto result = ensemble.multi(multi); result.status != store::Status::Ok) {
    throw Failure(fmt::format("cannot write {}: {}", multi.ops.at(result.failed_op).path,
                              to_string(result.status)));
  }
}

template <class T>
T decoded_or_throw(Result<T> result, const std::string& path) {
  if (!result) {
    throw Failure(fmt::format("{}: {}", path, result.error().message));
  }
  return *std::move(result);
}

void create_parents(MemoryEnsemble& ensemble, const std::string& path) {
  for (auto slash = path.find('/', 1); slash != std::string::npos;
       slash = path.find('/', slash + 1)) {
    ensemble.multi({{store::Op::create(path.substr(0, slash))}});
  }
}

} // namespace

void write_znode(MemoryEnsemble& ensemble, const std::string& path, const std::string& data) {
  create_parents(ensemble, path);
  apply_or_throw(ensemble,
                 {{ensemble.read(path).exists() ? store::Op::set(path, data, store::any_version)
                                                : store::Op::create(path, data)}});
}

void append_znode(MemoryEnsemble& ensemble, const std::string& prefix, const std::string& data) {
  create_parents(ensemble, prefix);
  apply_or_throw(ensemble, {{store::Op::create_sequential(prefix, data)}});
}

void remove_tree(MemoryEnsemble& ensemble, const std::string& path) {
  std::vector<std::string> tree{path};
  for (std::size_t next = 0; next < tree.size(); ++next) {
    for (const auto& name : ensemble.read(tree[next], store::Read::Kind::Children).children) {
      tree.push_back(paths::child(tree[next], name));
    }
  }
  for (; !tree.empty(); tree.pop_back()) {
    apply_or_throw(ensemble, {{store::Op::remove(tree.back())}});
  }
}

PartitionState read_partition(const MemoryEnsemble& ensemble, const TopicPartition& id) {
  const std::string topic_path = paths::topic(id.topic);
  const store::Node topic_node = ensemble.read(topic_path);
  if (!topic_node.exists()) {
    throw Failure(fmt::format("the store has no topic {}", id.topic));
  }
  const auto topic = decoded_or_throw(znodes::decode_topic(topic_node.data), topic_path);
  const auto assignment = topic.partitions.find(id.partition);
  if (assignment == topic.partitions.end()) {
    throw Failure(fmt::format("the store has no partition {}", id));
  }
  PartitionState state{id, topic.id, assignment->second};
  const std::string state_path = paths::partition_state(id);
  if (const store::Node node = ensemble.read(state_path); node.exists()) {
    state.leadership =
        decoded_or_throw(znodes::decode_state(node.data, node.stat.version), state_path);
  }
  return state;
}

} // namespace regent::testkit
