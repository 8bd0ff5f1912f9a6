// What stands behind a Cluster: the nodes and their lives, the store, the network and the clock.
#pragma once

#include "actors/controller/setup.hpp"
#include "messages/protocols.hpp"
#include "runtime/embed/admin_actor.hpp"
#include "runtime/embed/broker_host.hpp"
#include "runtime/shards/directory.hpp"
#include "runtime/store/memory_ensemble.hpp"
#include "testkit/event_log.hpp"
#include "testkit/network.hpp"
#include "testkit/random.hpp"
#include "testkit/scheduler.hpp"

#include <regent/testkit/cluster.hpp>

#include <deque>

namespace regent::testkit {

class Exchange;
class ModelFleet;
class Wire;

/// Work for the actor that stands for the test, which alone can make a request on its behalf.
struct Errand {
  std::function<void(caf::event_based_actor*)> run;
};

/// One run of a node's process. Whatever it has started falls silent when it is over.
struct Life {
  Node node;
  bool over = false;
  /// It has left by itself, or has been asked to.
  bool stopped = false;
  std::vector<store::SessionId> sessions;
  /// The requests that it has not answered yet, which fail with it.
  std::vector<std::shared_ptr<Exchange>> serving;
  /// The shards' connections that have an end here.
  std::vector<std::weak_ptr<Wire>> wires;
};

/// What an EmbeddedCluster is to a process. The actors are spawned when they are asked for.
struct Embedding {
  std::shared_ptr<shard::Directory> directory = std::make_shared<shard::Directory>();
  WholeAdmin admin;
  caf::actor courier;
};
using LifePtr = std::shared_ptr<Life>;

struct Machine {
  enum class Kind : std::uint8_t { Other, Controller, ModelBroker, UserBroker };

  Kind kind = Kind::Other;
  LifePtr life;
  /// Runs while it is frozen or cut off, and ends its sessions.
  std::optional<Network::Timer> silence;

  ControllerOptions controller_options;
  ControllerActor controller;
  std::vector<RoleChange> role_changes;

  BrokerOptions broker_options;
  HostedBroker hosted;
  bool hosts_shards = false;
  Embedding embedding;

  [[nodiscard]] bool running() const { return !life->over && !life->stopped; }
};

class World {
public:
  explicit World(Options options);
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] Scheduler& scheduler() { return scheduler_; }
  [[nodiscard]] Network& network() { return network_; }
  [[nodiscard]] MemoryEnsemble& ensemble() { return ensemble_; }
  [[nodiscard]] ModelFleet& models() { return *models_; }
  [[nodiscard]] EventLog& events() { return events_; }
  [[nodiscard]] const std::vector<std::string>& logs() const { return logs_; }
  [[nodiscard]] std::shared_ptr<spdlog::logger> logger(Node node);
  [[nodiscard]] znodes::Timestamp time_of_day() const;

  bool step();
  /// False if there is nothing more to do before `done`. Throws Failure if neither ever comes.
  bool step_until(const std::function<bool()>& done);
  void settle();
  void advance(Duration time);
  /// Moves the clock to the next timer, but no further than `limit`, and runs no actor.
  void tick(Duration limit);
  /// Runs `action` as a step of its own, once there is nothing else to do.
  void when_quiet(std::function<void()> action) { deferred_.push_back(std::move(action)); }
  void as_client(std::function<void(caf::event_based_actor*)> errand);

  /// Throws Failure for an id that no node has.
  [[nodiscard]] Machine& machine(Node node);
  [[nodiscard]] Machine* find(Node node);
  /// The same, but makes a node of kind Other where there is none.
  Machine& ensure(Node node);
  /// Throws Failure for an id that is taken.
  Machine& add(Node node, Machine::Kind kind);
  [[nodiscard]] const std::map<Node, Machine>& machines() const { return machines_; }
  [[nodiscard]] std::optional<Node> active_controller() const;
  /// The one given, or else the active one, or else any that is running. Throws Failure for none.
  [[nodiscard]] Node controller_or_default(std::optional<Node> given) const;
  /// Whether it can act and be heard now.
  [[nodiscard]] bool in_touch(Node node);

  void add_broker(Node node, BrokerOptions options);
  void add_controller(Node node, ControllerOptions options);
  void restart(Node node);
  void crash(Node node, Cluster::Session session);
  void stop(Node node);
  void set_reach(Node node, Reachability reach);
  void expire_sessions(Life& life);
  void close_session(Life& life, store::SessionId session);

  /// Optional. It may throw, to stop whatever is running the cluster.
  std::function<void()> after_step;
  /// Has the last word on each controller's setup.
  std::function<void(ControllerSetup&)> adjust_controller;

  /// Of every session that an actor has opened.
  std::map<store::SessionId, Node> session_owners;

  // The fixture's own state.
  bool paused = false;
  /// For each receiver, where in the transcript the next expectation starts.
  std::map<Node, std::size_t> expected_up_to;
  std::map<Node, std::size_t> events_expected_up_to;

private:
  bool step_actors_or_network();
  void start(Node node);
  void start_controller(Machine& machine);
  void start_user_broker(Machine& machine);
  void fall_silent(Node node);

  Options options_;
  std::vector<std::string> logs_;
  MemoryEnsemble ensemble_;
  Network network_;
  // Whatever holds an actor comes after the scheduler, or is emptied by the destructor.
  Scheduler scheduler_;
  std::optional<Random> order_;
  std::uint64_t lives_ = 0;
  caf::actor client_;
  std::map<Node, Machine> machines_;
  std::unique_ptr<ModelFleet> models_;
  EventLog events_{*this};
  std::deque<std::function<void()>> deferred_;
};

[[nodiscard]] World& world_of(Cluster& cluster);

} // namespace regent::testkit

REGENT_MESSAGE(regent::testkit::Errand)
