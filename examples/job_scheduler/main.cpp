// Runs each job on the one node that owns its name's shard. Type a job's name on each line.
//
//   job_scheduler                       three nodes in this process, in memory
//   job_scheduler ZOOKEEPER ID NODES    one of NODES processes, with an id from 1
//   job_scheduler ... KEYS AUTHORITY    the same over mutual TLS, from two PEM files
#include <regent/regent.hpp>

#include <iostream>
#include <stdexcept>

struct RunJob {
  using Response = std::string;
  std::string name;
  friend auto inspect(auto& f, RunJob& job) { return regent::compat::fields(f, job.name); }
};
REGENT_ROUTED_MESSAGE(RunJob)

namespace {

using Worker = regent::OwnerActorWith<RunJob>;

Worker::behavior_type worker(regent::BrokerId node) {
  const auto token = std::make_shared<regent::Token>();
  return {[token](const regent::Lead& lead) { *token = lead.token; },
          [](regent::StopShard) { return regent::Done{}; },
          [token, node](const RunJob& job) {
            // A real job would give the token to whatever it writes to.
            return job.name + " ran on node " + std::to_string(node.value()) + " with token " +
                   to_string(*token);
          }};
}

template <class T>
T value_of(regent::Result<T> result) {
  return result ? *std::move(result) : throw std::runtime_error(to_string(result.error()));
}

void run(const std::string& zookeeper, const std::vector<int>& ids, int nodes_in_all,
         const regent::ConfigMap& security = {}) {
  caf::actor_system_config config;
  caf::actor_system system(config);
  const regent::EmbeddedCluster cluster(system, {zookeeper, std::chrono::seconds(6), {}, security});
  const auto controller = value_of(cluster.start_controller({regent::BrokerId{1000 + ids[0]}}));
  const auto jobs = regent::shards("jobs", [](auto& actors, const regent::ShardContext& context) {
    return actors.spawn(worker, context.node);
  });
  std::vector<regent::EmbeddedBroker> nodes;
  nodes.reserve(ids.size());
  for (const int id : ids) {
    nodes.push_back(value_of(cluster.start_node({regent::BrokerId{id}, {jobs}})));
  }
  value_of(
      cluster.admin().call(regent::EnsureTopic{regent::without_data("jobs", 16), nodes_in_all}));

  const regent::Router router = cluster.router("jobs");
  for (std::string name; std::getline(std::cin, name);) {
    const auto answer = router.call(name, RunJob{name});
    std::cout << (answer ? *answer : name + " failed: " + to_string(answer.error())) << '\n'
              << std::flush;
  }
}

} // namespace

int main(int count, char** words) try {
  const std::vector<std::string> args(words + 1, words + count);
  if (!args.empty() && args.size() != 3 && args.size() != 5) {
    throw std::invalid_argument("give no arguments, or ZOOKEEPER ID NODES [KEYS AUTHORITY]");
  }
  regent::ConfigMap security;
  if (args.size() == 5) {
    security = {{"ssl.keystore.location", args[3]}, {"ssl.truststore.location", args[4]}};
  }
  args.empty() ? run("", {1, 2, 3}, 3)
               : run(args[0], {std::stoi(args[1])}, std::stoi(args[2]), security);
} catch (const std::exception& error) {
  std::cerr << "job_scheduler: " << error.what() << '\n';
  return 1;
}
