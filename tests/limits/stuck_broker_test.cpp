// A broker that takes connections and requests over TCP and never answers, beside three that do.
#include "actors/channels/request_queue.hpp"
#include "actors/controller/term/history.hpp"
#include "actors/controller_actor.hpp"
#include "messages/overloaded.hpp"
#include "messages/owned.hpp"
#include "messages/znodes/paths.hpp"
#include "runtime/network/network.hpp"
#include "runtime/store/memory_store.hpp"
#include "runtime/surroundings.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/loopback.hpp"

#include <catch2/catch.hpp>
#include <malloc.h>
#include <sys/socket.h>

#include <future>

namespace regent::test {
namespace {

constexpr std::size_t partition_count = 500;
constexpr BrokerId leading{1};
constexpr BrokerId following{2};
constexpr BrokerId bouncing{3};
constexpr BrokerId stuck{4};

/// Reads each connection until the controller gives it up.
class SilentBroker {
public:
  SilentBroker() = default;
  SilentBroker(const SilentBroker&) = delete;
  SilentBroker& operator=(const SilentBroker&) = delete;
  ~SilentBroker() { ::shutdown(listener_.get(), SHUT_RDWR); }

  [[nodiscard]] Endpoint endpoint() const { return {"PLAINTEXT", loopback, port_}; }
  [[nodiscard]] std::size_t bytes_read() const { return bytes_read_; }

private:
  void swallow() {
    for (int number = 0; (number = ::accept(listener_.get(), nullptr, nullptr)) >= 0;) {
      const Descriptor socket(number, "accept");
      std::array<char, 4096> bytes{};
      for (ssize_t got = 0; (got = ::recv(socket.get(), bytes.data(), bytes.size(), 0)) > 0;) {
        bytes_read_ += got;
      }
    }
  }

  std::uint16_t port_ = free_port();
  Descriptor listener_ = listen_on(port_);
  std::atomic<std::size_t> bytes_read_ = 0;
  std::jthread thread_{[this] { swallow(); }};
};

/// What a broker that answers has been told last, by partition number.
class AnsweringBroker {
public:
  static BrokerLink::behavior_type link(const std::shared_ptr<AnsweringBroker>& broker) {
    return {[broker](const Delivery& delivery) {
              broker->obey(delivery.request);
              return ControlResponse();
            },
            [](const DescribeBroker&) { return BrokerConfig(); }};
  }

  /// A leader's own change of the ISR comes as metadata only, and leaves the leader epoch.
  [[nodiscard]] bool knows(const ClusterState& state) const {
    const std::scoped_lock lock(mutex_);
    return std::ranges::all_of(state.partitions, [&](const PartitionPtr& partition) {
      const auto number = partition->id.partition.value();
      return metadata_.at(number) == partition->leadership &&
             roles_.at(number) == partition->leadership.leader_epoch;
    });
  }

private:
  void obey(const ControlRequest& request) {
    const std::scoped_lock lock(mutex_);
    std::visit(Overloaded{[&](const LeaderAndIsr& roles) {
                            for (const auto& [state, is_new] : roles.partitions) {
                              roles_.at(state->id.partition.value()) =
                                  state->leadership.leader_epoch;
                            }
                          },
                          [&](const UpdateMetadata& update) {
                            for (const PartitionPtr& state : update.partitions->changed) {
                              metadata_.at(state->id.partition.value()) = state->leadership;
                            }
                          },
                          [](const StopReplica&) {}},
               request);
  }

  mutable std::mutex mutex_;
  std::array<Leadership, partition_count> metadata_;
  std::array<LeaderEpoch, partition_count> roles_;
};

/// Keeps the peaks of the stuck broker's backlog.
struct BacklogWatch final : Instruments {
  struct Channel final : ChannelInstruments {
    explicit Channel(BacklogWatch* owner) : watch(owner) {}

    void backlog_changed(ChannelBacklog backlog) override {
      if (watch != nullptr) {
        watch->peak = std::max(watch->peak.load(), backlog.requests + backlog.partitions);
        watch->failures = backlog.failures;
      }
    }
    void request_sent(Instant /*queued*/) override {}

    BacklogWatch* watch;
  };

  [[nodiscard]] Instant now() const override { return {}; }
  void queue_changed(std::size_t /*events*/) override {}
  void event_taken(Instant /*queued*/) override {}
  void turn_began(ControllerState /*activity*/) override {}
  void turn_ended(const std::optional<TermGauges>& /*term*/) override {}
  void readiness_changed(bool /*has_session*/, bool /*ready*/) override {}
  void store_read(std::size_t /*reads*/, Instant /*sent*/) override {}
  void store_wrote(std::size_t /*ops*/, Instant /*sent*/) override {}
  [[nodiscard]] std::unique_ptr<ChannelInstruments> open_channel(BrokerId broker) override {
    return std::make_unique<Channel>(broker == stuck ? this : nullptr);
  }

  std::atomic<std::size_t> peak = 0;
  std::atomic<std::int64_t> failures = 0;
};

std::int64_t live_heap_bytes() {
  const auto heap = ::mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

struct StuckWorld {
  StuckWorld() {
    ControllerSetup setup{
        .id = BrokerId(100),
        .endpoints = {{"PLAINTEXT", loopback, free_port()}},
        .settings = {{"inter.broker.protocol.version", to_string(newest_protocol)},
                     {"auto.leader.rebalance.enable", "false"}},
        .local_hosts = {loopback},
        .log = log,
        .now = time_of_day,
        .instruments = watch};
    auto links = [tcp = network.links({.request_timeout = std::chrono::milliseconds(200)}),
                  local = answering](caf::actor_system& host, const BrokerInfo& broker) {
      return broker.id == stuck
                 ? tcp(host, broker)
                 : BrokerLink(host.spawn(AnsweringBroker::link, local.at(broker.id)));
    };
    controller = Owned(spawn_controller(system, std::move(setup),
                                        spawn_memory_store(system, ensemble), std::move(links)));
    REQUIRE(eventually([&] { return static_cast<bool>(call(DescribeCluster{})); }));
    for (const BrokerId broker : {leading, following, bouncing, stuck}) {
      start(broker);
    }
  }

  template <class Request>
  Result<typename Request::Response> call(Request request) const {
    auto answer = std::make_shared<std::promise<Reply>>();
    compat::post(*controller, Event{event::Request{std::move(request), [answer](Reply reply) {
                                                     answer->set_value(std::move(reply));
                                                   }}});
    return answer->get_future().get().template to<Request>();
  }

  /// The first state of the controller's for which `condition` holds.
  ClusterState await(const std::function<bool(const ClusterState&)>& condition) const {
    ClusterState state;
    REQUIRE(eventually([&] { return condition(state = *call(DescribeCluster{})); }));
    return state;
  }

  /// Also requires that the brokers which answer come to know it.
  ClusterState await_isr_size(std::size_t size) const {
    ClusterState state = await([&](const ClusterState& now) {
      return std::ranges::count(now.partitions, size, [](const PartitionPtr& partition) {
               return partition->leadership.isr.size();
             }) == std::ptrdiff_t{partition_count};
    });
    for (const BrokerInfo& broker : state.members->brokers) {
      REQUIRE((broker.id == stuck ||
               eventually([&] { return answering.at(broker.id)->knows(state); })));
    }
    return state;
  }

  void start(BrokerId broker) {
    const std::string data = znodes::encode_broker({broker, {}, {silent.endpoint()}}, {});
    sessions[broker] = ensemble->open_session();
    ensemble->multi(sessions[broker], {{store::Op::create_ephemeral(paths::broker(broker), data)}});
    await([&](const ClusterState& state) { return state.members->find(broker) != nullptr; });
  }

  /// Changes each partition twice. The changes of membership keep the requests from being merged.
  ClusterState bounce_and_rejoin() {
    ensemble->close_session(sessions.at(bouncing));
    const ClusterState shrunk = await_isr_size(3);
    start(bouncing);
    AlterPartition request{leading, shrunk.members->find(leading)->epoch};
    for (const PartitionPtr& state : shrunk.partitions) {
      request.proposals.push_back({state->id, state->topic_id, state->leadership.leader_epoch,
                                   state->leadership.partition_epoch, state->assignment.replicas});
    }
    REQUIRE(call(request));
    return await_isr_size(4);
  }

  SilentBroker silent;
  std::map<BrokerId, std::shared_ptr<AnsweringBroker>> answering{
      {leading, std::make_shared<AnsweringBroker>()},
      {following, std::make_shared<AnsweringBroker>()},
      {bouncing, std::make_shared<AnsweringBroker>()}};
  std::shared_ptr<BacklogWatch> watch = std::make_shared<BacklogWatch>();
  std::shared_ptr<spdlog::logger> log = std::make_shared<spdlog::logger>("silent");
  MemoryEnsemblePtr ensemble = std::make_shared<MemoryEnsemble>();
  std::map<BrokerId, store::SessionId> sessions;
  caf::actor_system_config config;
  caf::actor_system system{config};
  Network network{log};
  Owned<ControllerActor> controller;
};

/// A state znode's version counts its changes.
std::int64_t changes_in(const ClusterState& state) {
  std::int64_t changes = 0;
  for (const PartitionPtr& partition : state.partitions) {
    changes += partition->leadership.partition_epoch.value();
  }
  return changes;
}

TEST_CASE_METHOD(StuckWorld, "a broker that never answers costs no memory, and holds no other up") {
  znodes::Topic topic;
  for (PartitionId number; topic.partitions.size() < partition_count; number = number.next()) {
    topic.partitions[number] = {{leading, following, bouncing, stuck}};
  }
  ensemble->multi({{store::Op::create(paths::topic("t"), znodes::encode_topic(topic))}});
  ClusterState state = await_isr_size(4);

  while (changes_in(state) < 20'000) {
    state = bounce_and_rejoin();
  }
  const std::size_t early_peak = watch->peak;
  // Until the history is full, it grows by design.
  while (std::cmp_less(state.cursor.position, History::capacity)) {
    state = bounce_and_rejoin();
  }
  const std::int64_t changes_when_full = changes_in(state);
  const std::int64_t heap_when_full = live_heap_bytes();
  while (changes_in(state) < 100'000) {
    state = bounce_and_rejoin();
  }
  const std::int64_t growth = live_heap_bytes() - heap_when_full;

  INFO("The backlog had peaked at " << early_peak << " by 20,000 changes, and the heap held "
                                    << heap_when_full << " bytes at " << changes_when_full);
  CHECK(silent.bytes_read() > 0);
  CHECK(eventually([&] { return watch->failures > 1; }));
  CHECK(early_peak > RequestQueue::default_slack);
  // The queue is looked at each time that it has doubled.
  CHECK(watch->peak <= 2 * (RequestQueue::default_slack +
                            ((RequestQueue::max_weight_per_partition + 1) * partition_count)));
  // One state that is kept takes several times this.
  CHECK(growth < 24 * (100'000 - changes_when_full));
  for (const PartitionPtr& partition : state.partitions) {
    const store::Node node = ensemble->read(paths::partition_state(partition->id));
    REQUIRE(*znodes::decode_state(node.data, node.stat.version) == partition->leadership);
  }
}

} // namespace
} // namespace regent::test
