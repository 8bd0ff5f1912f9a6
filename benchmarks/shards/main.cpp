// Routers and shards, each beside its plain counterpart. An argument divides all sizes by it.
#include "messages/format.hpp"
#include "runtime/embed/actor_support.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/zookeeper_server.hpp"

#include <regent/regent.hpp>

#include <caf/io/all.hpp>

#include <future>
#include <iostream>
#include <thread>
#include <unordered_map>

namespace regent::bench {
struct Ping {
  using Response = std::string;
  std::string text;
  friend auto inspect(auto& f, Ping& ping) { return compat::fields(f, ping.text); }
};
} // namespace regent::bench

REGENT_ROUTED_MESSAGE(regent::bench::Ping)

namespace regent::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Ponger = OwnerActorWith<Ping>;
/// Sends one request, and calls the function with its answer.
using Asker = std::function<void(caf::event_based_actor*, std::function<void(std::string)>)>;

constexpr std::string_view payload = "a request of thirty-two letters.";
constexpr std::int32_t shards_per_topic = 5000;

template <class T>
T value_of(Result<T> result) {
  return result ? *std::move(result) : throw std::runtime_error(to_string(result.error()));
}

double seconds_of(const std::function<void()>& work) {
  const auto start = Clock::now();
  work();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// The medians of five runs each, taken in turn.
std::pair<double, double> medians(const std::function<double()>& one,
                                  const std::function<double()>& other) {
  std::array<double, 5> ones{};
  std::array<double, 5> others{};
  for (std::size_t run = 0; run < ones.size(); ++run) {
    ones.at(run) = one();
    others.at(run) = other();
  }
  std::ranges::sort(ones);
  std::ranges::sort(others);
  return {ones[2], others[2]};
}

void report(std::string_view name, std::string_view unit, std::pair<double, double> pair) {
  fmt::print("{:<52} {:>10.1f} {:>10.1f} {:<12} {:.2f}\n", name, pair.first, pair.second, unit,
             pair.first / pair.second);
}

Ponger::behavior_type ponger(Ponger::pointer /*self*/, std::atomic<std::int32_t>* leads) {
  return {[leads](const Lead&) { ++*leads; }, [](StopShard) { return Done{}; },
          [](Ping& ping) { return std::move(ping.text); }};
}

struct Config : caf::actor_system_config {
  Config() {
    load<caf::io::middleman>();
    add_message_type<Ping>("Ping");
    compat::set_scheduler_policy(*this, "sharing");
    compat::set_scheduler_limit(*this, "max-threads", std::thread::hardware_concurrency());
  }
};

struct Application {
  explicit Application(const std::string& zookeeper = {}) : cluster(system, {zookeeper}) {}

  EmbeddedBroker start_node(int id) {
    const auto spawn = [this](caf::actor_system& actors, const ShardContext&) {
      return actors.spawn(ponger, &leads);
    };
    return value_of(cluster.start_node({BrokerId(id), {shards("t*", spawn)}}));
  }

  void create(const std::string& topic, std::int32_t shards, std::int32_t nodes) const {
    value_of(cluster.admin().call(EnsureTopic{without_data(topic, shards), nodes}));
  }

  void await_leads(std::int32_t count) const {
    while (leads < count) {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  }

  std::atomic<std::int32_t> leads;
  Config config;
  caf::actor_system system{config};
  EmbeddedCluster cluster;
};

class Client {
public:
  Client(caf::event_based_actor* self, Asker ask, int requests, int window,
         std::promise<int>* right)
      : self_(self), ask_(std::move(ask)), unsent_(requests), unanswered_(requests), done_(right) {
    for (int count = 0; count < window; ++count) {
      send();
    }
  }

  static caf::behavior behavior() {
    return {[](Done) {}};
  }

private:
  void send() {
    if (unsent_-- > 0) {
      ask_(self_, [this](const std::string& answer) {
        right_ += answer == payload ? 1 : 0;
        --unanswered_ == 0 ? done_->set_value(right_) : send();
      });
    }
  }

  caf::event_based_actor* self_;
  Asker ask_;
  int unsent_;
  int unanswered_;
  int right_ = 0;
  std::promise<int>* done_;
};

/// In thousands a second.
double rate_of(caf::actor_system& system, const Asker& ask, int requests, int window) {
  std::promise<int> right;
  caf::actor client;
  const double seconds = seconds_of([&] {
    client = embed::spawn_untyped<Client>(system, ask, requests, window, &right);
    if (right.get_future().get() != requests) {
      throw std::runtime_error("a request got a wrong answer");
    }
  });
  caf::anon_send_exit(client, caf::exit_reason::user_shutdown);
  return requests / seconds / 1000;
}

void compare_requests(std::string_view where, Application& client, const Ponger& peer,
                      int requests) {
  const Router router = client.cluster.router("t");
  value_of(router.call("key", Ping{}));
  const Asker routed = [&router](auto* self, const auto& tell) {
    router.ask(self, "key", Ping{std::string(payload)},
               [tell](Result<std::string> answer) { tell(answer ? *std::move(answer) : ""); });
  };
  const Asker direct = [&peer](auto* self, const auto& tell) {
    compat::ask(
        self, RouterOptions().timeout, peer, Ping{std::string(payload)},
        [tell](std::string& answer) { tell(std::move(answer)); },
        [tell](const caf::error&) { tell(""); });
  };
  for (const int window : {1, 64}) {
    report(fmt::format("routed, direct: {}, {} at once", where, window), "thousand/s",
           medians([&] { return rate_of(client.system, routed, requests, window); },
                   [&] { return rate_of(client.system, direct, requests, window); }));
  }
}

void compare_lookups(const Router& router, std::int32_t rounds) {
  std::vector<std::string> keys;
  std::unordered_map<std::string, BrokerId> map;
  for (int number = 0; number < shards_per_topic; ++number) {
    map.emplace(keys.emplace_back(fmt::format("customer-{}", number * 7919)), BrokerId(1));
  }
  const auto nanoseconds = [&](auto leader_of) {
    std::int64_t sum = 0;
    const double seconds = seconds_of([&] {
      for (int round = 0; round < rounds; ++round) {
        for (const std::string& key : keys) {
          sum += leader_of(key).value();
        }
      }
    });
    if (sum != std::ssize(keys) * rounds) {
      throw std::runtime_error("a key has a wrong leader");
    }
    return 1e9 * seconds / static_cast<double>(sum);
  };
  const auto routed = [&](const std::string& key) {
    return router.locate(key).value_or(ShardLocation()).leader;
  };
  report("locate, std::unordered_map", "ns",
         medians([&] { return nanoseconds(routed); },
                 [&] { return nanoseconds([&](const std::string& key) { return map.at(key); }); }));
}

void measure_here(int divisor) {
  Application here;
  const auto controller = value_of(here.cluster.start_controller({BrokerId(100)}));
  const auto node = here.start_node(1);
  here.create("t", shards_per_topic, 1);
  compare_requests("one process", here, here.system.spawn(ponger, &here.leads), 200'000 / divisor);
  compare_lookups(here.cluster.router("t"), 1000 / divisor);
}

void serve(const std::string& zookeeper) {
  Application there(zookeeper);
  const auto controller = value_of(there.cluster.start_controller({BrokerId(100)}));
  const auto node = there.start_node(1);
  there.create("t", shards_per_topic, 1);
  const Ponger peer = there.system.spawn(ponger, &there.leads);
  std::cout << *there.system.middleman().publish(peer, 0, "127.0.0.1") << " is the port\n"
            << std::flush;
  std::cin.get();
  caf::anon_send_exit(peer, caf::exit_reason::user_shutdown);
}

void measure_between_processes(int divisor) {
  const test::ZooKeeperServer zookeeper;
  const test::TempDir folder("shard-benchmark");
  const test::Process server(
      {std::filesystem::read_symlink("/proc/self/exe"), "serve", zookeeper.address()},
      folder / "port", folder / "errors");
  if (!test::eventually([&] { return server.logged("is the port"); })) {
    throw std::runtime_error("the second process did not start");
  }
  Application here(zookeeper.address());
  const auto port = static_cast<std::uint16_t>(std::stoi(server.log()));
  compare_requests("two processes", here,
                   *here.system.middleman().remote_actor<Ponger>("127.0.0.1", port),
                   40'000 / divisor);
}

/// Microseconds for each shard: to start them on two nodes, and to take over those of one.
std::pair<double, double> start_and_fail_over(std::int32_t shards) {
  Application here;
  const auto controller = value_of(here.cluster.start_controller({BrokerId(100)}));
  auto first = here.start_node(1);
  const auto second = here.start_node(2);
  const std::int32_t each = std::min(shards, shards_per_topic);
  const double start = seconds_of([&] {
    for (std::int32_t made = 0; made < shards; made += each) {
      here.create(fmt::format("t{}", made), each, 2);
    }
    here.await_leads(shards);
  });
  const double failover = seconds_of([&] {
    first.stop();
    here.await_leads(shards + (shards / 2));
  });
  return {1e6 * start / shards, 2e6 * failover / shards};
}

void measure_scale(int divisor) {
  for (const auto part : {&std::pair<double, double>::first, &std::pair<double, double>::second}) {
    report(fmt::format("{}, {} shards: {}", 100'000 / divisor, 10'000 / divisor,
                       part == &std::pair<double, double>::first ? "start" : "handover"),
           "us a shard",
           medians([&] { return start_and_fail_over(100'000 / divisor).*part; },
                   [&] { return start_and_fail_over(10'000 / divisor).*part; }));
  }
}

/// A cluster of topics with one shard each.
struct Crowded : Application {
  explicit Crowded(std::int32_t topics) {
    create("t", 1, 1);
    for (std::int32_t made = 1; made < topics;) {
      CreateTopics request;
      for (; made < topics && request.topics.size() < shards_per_topic; ++made) {
        request.topics.push_back(without_data(fmt::format("t{}", made), 1));
      }
      value_of(cluster.admin().call(std::move(request)));
    }
    await_leads(topics);
  }

  /// Microseconds for one more topic to be made, and deleted.
  double make_and_delete() {
    constexpr int rounds = 200;
    const Admin admin = cluster.admin();
    return 1e6 / rounds * seconds_of([&] {
             for (int round = 0; round < rounds; ++round) {
               const std::string name = fmt::format("t-more-{}", ++extras);
               if (admin.create_topic(without_data(name, 1)) || admin.delete_topic(name)) {
                 throw std::runtime_error("a topic could not be made or deleted");
               }
             }
           });
  }

  EmbeddedController controller = value_of(cluster.start_controller({BrokerId(100)}));
  EmbeddedBroker node = start_node(1);
  int extras = 0;
};

void measure_crowding(int divisor) {
  Crowded many(100'000 / divisor);
  Crowded few(1000 / divisor);
  report(fmt::format("{}, {} topics: one made and deleted", 100'000 / divisor, 1000 / divisor),
         "us",
         medians([&] { return many.make_and_delete(); }, [&] { return few.make_and_delete(); }));
}

} // namespace
} // namespace regent::bench

int main(int count, char** words) try {
  using namespace regent::bench;
  const std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.size() == 2 && arguments[0] == "serve") {
    serve(arguments[1]);
    return 0;
  }
  const int divisor = std::clamp(arguments.empty() ? 1 : std::stoi(arguments[0]), 1, 100);
  measure_here(divisor);
  measure_between_processes(divisor);
  measure_scale(divisor);
  measure_crowding(divisor);
} catch (const std::exception& error) {
  std::cerr << "regent_shard_benchmarks: " << error.what() << '\n';
  return 1;
}
