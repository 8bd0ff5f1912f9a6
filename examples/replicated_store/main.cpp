// Three nodes in one process. It writes keys while they stop and start, and reads every key back.
#include "store.hpp"

#include <regent/regent.hpp>

#include <iostream>
#include <stdexcept>

namespace {

template <class T>
T value_of(regent::Result<T> result) {
  return result ? *std::move(result) : throw std::runtime_error(to_string(result.error()));
}

} // namespace

int main() try {
  kv::Disks disks;
  caf::actor_system_config config;
  caf::actor_system system(config);
  const regent::EmbeddedCluster cluster(system);
  const auto controller = value_of(cluster.start_controller({regent::BrokerId{1000}}));
  const auto start = [&](int id) {
    return value_of(cluster.start_node({regent::BrokerId{id}, {kv::store(disks)}}));
  };
  std::array nodes{start(1), start(2), start(3)};
  value_of(cluster.admin().call(regent::EnsureTopic{{"kv", 8, 3, {}, {}}}));

  const regent::Router router = cluster.router("kv");
  kv::Table written;
  for (int number = 0; number < 200; ++number) {
    if (number % 50 == 49) {
      const int id = (number / 50 % 3) + 1;
      nodes.at(id - 1).stop();
      nodes.at(id - 1) = start(id);
    }
    const std::string key = "key-" + std::to_string(number);
    written[key] = value_of(router.call(key, kv::Access{key, "value of " + key}));
  }
  const auto intact = std::ranges::count_if(written, [&](const auto& entry) {
    return value_of(router.call(entry.first, kv::Access{entry.first})) == "value of " + entry.first;
  });
  std::cout << intact << " of " << written.size() << " keys read back\n";
  return intact == std::ssize(written) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "replicated_store: " << error.what() << '\n';
  return 1;
}
