// Runs three nodes and a controller in one process. It writes keys, loses a node, brings it back
// into the ISR, loses another, and exits 0 only if every key reads back.
#include "node.hpp"

#include <regent/regent.hpp>

#include <algorithm>
#include <chrono>
#include <functional>
#include <iostream>
#include <stdexcept>

namespace {

using namespace std::chrono_literals;
using regent::BrokerId;

constexpr int node_count = 3;
constexpr int shard_count = 8;
/// With two, a node that has come back is soon the only holder of some of the keys.
constexpr int replication_factor = 2;
constexpr int keys_per_step = 100;
constexpr auto patience = 60s;

template <class T>
T value_of(regent::Result<T> result) {
  if (!result) {
    throw std::runtime_error(to_string(result.error()));
  }
  return *std::move(result);
}

/// Sends each access to its shard's leader, and follows the cluster when that fails.
class Client {
public:
  Client(caf::actor_system& system, regent::Admin admin, const kv::Site& site)
      : self_(system), admin_(std::move(admin)), site_(site), state_(value_of(admin_.describe())) {}

  std::optional<std::string> access(const std::string& key,
                                    const std::optional<std::string>& value = {}) {
    const auto shard = static_cast<int>(std::hash<std::string>{}(key) % shard_count);
    kv::Value answer;
    until("an answer about " + key, [&] {
      answer = ask_leader({regent::PartitionId{shard}, key, value});
      return static_cast<bool>(answer);
    });
    return *answer;
  }

  void await_full_isrs(BrokerId returned) {
    state_ = value_of(admin_.describe());
    until("every replica to be in sync", [&] {
      return state_.members->find(returned) != nullptr &&
             std::ranges::all_of(state_.partitions, [](const regent::PartitionPtr& partition) {
               return partition->leadership.isr.size() == replication_factor;
             });
    });
  }

  void await_loss(BrokerId lost) {
    until("the loss to be noticed", [&] { return state_.members->find(lost) == nullptr; });
  }

private:
  void until(const std::string& what, const std::function<bool()>& done) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!done()) {
      if (std::chrono::steady_clock::now() > deadline) {
        throw std::runtime_error("gave up waiting for " + what);
      }
      apply(value_of(admin_.call(regent::AwaitUpdate{state_.cursor, 50ms})), state_);
    }
  }

  kv::Value ask_leader(const kv::Access& access) {
    kv::Value answer(regent::Error{regent::ErrorCode::LeaderNotAvailable, "no leader answered"});
    const auto shard = find_partition(state_, {kv::topic, access.shard});
    const auto* leader = shard ? state_.members->find(shard->leadership.leader) : nullptr;
    if (const kv::Node node = leader != nullptr ? site_.connect(leader->address) : kv::Node{}) {
      regent::compat::request(self_, 5s, node, access)
          .receive([&](kv::Value& value) { answer = std::move(value); }, [](const caf::error&) {});
    }
    return answer;
  }

  caf::scoped_actor self_;
  regent::Admin admin_;
  const kv::Site& site_;
  regent::ClusterState state_;
};

/// The number of keys that did not read back.
int run(caf::actor_system& system, kv::Site& site) {
  const regent::EmbeddedCluster cluster(system);
  const auto controller = value_of(cluster.start_controller({.id = BrokerId{1000}}));

  const auto start_node = [&](int id) {
    return value_of(
        cluster.start_broker({.id = BrokerId{id}, .address = "node-" + std::to_string(id)},
                             std::bind_front(&kv::Site::start_node, &site)));
  };
  std::map<int, regent::EmbeddedBroker> nodes;
  for (int id = 1; id <= node_count; ++id) {
    nodes.emplace(id, start_node(id));
  }
  value_of(cluster.admin().call(
      regent::EnsureTopic{{kv::topic, shard_count, replication_factor, {}, {}}, node_count}));

  Client client(system, cluster.admin(), site);
  kv::Table written;
  const auto write_keys = [&] {
    for (int i = 0; i < keys_per_step; ++i) {
      const std::string number = std::to_string(written.size());
      client.access("key-" + number, written["key-" + number] = "value-" + number);
    }
    std::cout << written.size() << " keys are written\n";
  };

  write_keys();
  nodes.erase(1);
  client.await_loss(BrokerId{1});
  std::cout << "Node 1 is lost\n";
  write_keys();
  nodes.emplace(1, start_node(1));
  client.await_full_isrs(BrokerId{1});
  std::cout << "Node 1 is back in the ISR of all its shards\n";
  nodes.erase(2);
  client.await_loss(BrokerId{2});
  std::cout << "Node 2 is lost\n";

  const auto intact = std::ranges::count_if(
      written, [&](const auto& entry) { return client.access(entry.first) == entry.second; });
  std::cout << intact << " of " << written.size() << " keys read back\n";
  return static_cast<int>(std::ssize(written) - intact);
}

} // namespace

int main() {
  try {
    kv::Site site;
    caf::actor_system_config config;
    caf::actor_system system(config);
    return run(system, site) == 0 ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "replicated_store: " << error.what() << '\n';
    return 1;
  }
}
