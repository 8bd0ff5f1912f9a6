// A whole cluster on one thread: real controllers, the in-memory store, and brokers that are either
// models of Kafka's or your own actors. The test decides what arrives when, and how time passes.
#pragma once

#include <regent/admin.hpp>
#include <regent/broker.hpp>
#include <regent/module.hpp>
#include <regent/shards.hpp>
#include <regent/testkit/broker_view.hpp>
#include <regent/testkit/events.hpp>
#include <regent/testkit/messages.hpp>

#include <spdlog/common.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace regent::testkit {

class World;

struct Options {
  /// Started first, with ids from 1.
  int brokers = 3;
  /// Started in turn, with ids from 100, so that the first is the active one.
  int controllers = 1;
  /// Given to every controller.
  ConfigMap settings;
  /// Every model broker's static config. It speaks protocol 3.9 unless this says otherwise.
  ConfigMap broker_config;
  /// If set, the first brokers run this actor instead of the model.
  BrokerFactory broker_actor;
  /// With a seed, the next step is drawn at random; without, the oldest work goes first.
  std::optional<std::uint64_t> seed;
  Duration session_timeout{18'000};
  /// The least level that logs() keeps.
  spdlog::level::level_enum log_level = spdlog::level::debug;
  /// Off saves time, and leaves nothing for expect() and forbid() to look at. Events can then be
  /// injected, but not seen or held.
  bool keep_transcript = true;
  /// Given to every controller.
  std::vector<Module> modules{};
  /// If there are any, each broker without an actor of its own is a node that runs these shards.
  std::vector<Shards> shards{};
  /// As in NodeOptions. The second is for your own brokers too.
  Duration handover_timeout = default_handover_timeout;
  std::optional<Duration> unresponsive_limit{};
};

struct BrokerOptions {
  std::optional<std::string> rack;
  /// Laid over Options::broker_config.
  ConfigMap config;
  /// It answers the three control requests, but does not tell its config.
  bool mute = false;
  /// A model broker's default is PLAINTEXT://broker-ID:9092.
  std::vector<Endpoint> endpoints;
  /// If set, it runs instead of the model.
  BrokerFactory actor;
};

struct ControllerOptions {
  /// Laid over Options::settings.
  ConfigMap settings;
  bool take_over = false;
  /// The default is PLAINTEXT://controller-ID:9092, or none where the brokers are your own.
  std::optional<std::vector<Endpoint>> endpoints;
  /// If set, it replaces Options::modules.
  std::optional<std::vector<Module>> modules{};
};

/// The answer to a call, once it has come. Copies share it.
template <class T>
class Pending {
public:
  [[nodiscard]] bool ready() const { return outcome_->has_value(); }

  /// No error if the call succeeded. Throws Failure while there is no answer.
  [[nodiscard]] Error error() const { return outcome() ? Error{} : outcome().error(); }

  /// Throws Failure while there is no answer, and if the answer is an error.
  const T& operator*() const {
    if (!outcome()) {
      throw Failure("the call failed: " + to_string(outcome().error()));
    }
    return *outcome();
  }
  const T* operator->() const { return &**this; }

private:
  friend class Cluster;

  [[nodiscard]] const Result<T>& outcome() const {
    if (!ready()) {
      throw Failure("the call has not been answered");
    }
    return outcome_->value();
  }
  void resolve(Result<T> outcome) const { outcome_->emplace(std::move(outcome)); }

  std::shared_ptr<std::optional<Result<T>>> outcome_ = std::make_shared<std::optional<Result<T>>>();
};

/// Every action below is followed by settle(), unless the cluster is paused. Time stands still but
/// for advance(). No handle to an actor may outlive the cluster.
class Cluster {
public:
  explicit Cluster(Options options = {});
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster();

  // Running.

  /// From now on nothing runs but by step(), settle(), advance() and expect().
  void pause();
  void resume();
  /// Lets one actor handle one message, or one message arrive. False if there is nothing to do.
  bool step();
  /// Steps until there is nothing to do. Throws Failure if that never comes.
  void settle();
  /// Fires each timer at its time, and settles after each.
  void advance(Duration time);
  [[nodiscard]] Duration now() const;

  // Nodes.

  void add_broker(Node node, BrokerOptions options = {});
  void add_controller(Node node, ControllerOptions options = {});

  enum class Session : std::uint8_t { EndsAtOnce, TimesOut };
  /// Its actors end where they stand. A model broker keeps its disk.
  void crash(Node node, Session session = Session::EndsAtOnce);
  /// A controller gives up its role, and a model broker asks for a controlled shutdown, first. A
  /// node hands its shards over.
  void stop(Node node);
  /// Starts a node that has crashed or stopped.
  void restart(Node node);
  /// Crashes and restarts it, with nothing run in between.
  void bounce(Node node);
  /// Nothing on it runs until thaw(). Its session expires after the timeout.
  void freeze(Node node);
  void thaw(Node node);
  /// Messages to and from it wait until reconnect(). Its session expires after the timeout. That
  /// holds for routers and followers too, but not for what your actors send each other directly.
  void cut_off(Node node);
  void reconnect(Node node);
  /// Messages between these two wait until mend(). Both keep their sessions.
  void cut(Node one, Node other);
  void mend(Node one, Node other);
  /// Breaks the connections of its routers and its shards, and loses what they carry.
  void hang_up(Node node);
  /// From now on, each message to or from it takes this long.
  void lag(Node node, Duration delay);
  void expire_session(Node node);

  [[nodiscard]] bool running(Node node) const;
  /// The one that /controller names.
  [[nodiscard]] std::optional<Node> active_controller() const;
  /// What a controller has said of itself, in all its lives.
  [[nodiscard]] const std::vector<RoleChange>& role_changes(Node controller) const;
  /// Lines such as "100 warning TEXT".
  [[nodiscard]] const std::vector<std::string>& logs() const;
  [[nodiscard]] bool logged(std::string_view text) const;

  // Model brokers.

  [[nodiscard]] BrokerView broker(Node node) const;
  /// Takes these replicas offline, or all of them, until the broker restarts.
  void fail_disk(Node node, const std::vector<TopicPartition>& partitions = {});
  /// Appends a record on the stored leader, with acks=all. False if that broker does not lead.
  bool produce(const std::string& topic, int partition);
  /// Followers fetch and leaders propose ISR changes until nothing more comes of it. They do so at
  /// no other time, so that a test can look at a replica that has not caught up.
  void replicate();

  // The store, as an outside tool sees it.

  [[nodiscard]] std::optional<std::string> read(const std::string& path) const;
  /// Absent if there is no such znode.
  [[nodiscard]] std::optional<int> version(const std::string& path) const;
  [[nodiscard]] std::vector<std::string> children(const std::string& path) const;
  /// Sets the znode, or creates it with any parents that it lacks.
  void write(const std::string& path, const std::string& data = {});
  /// Creates a sequential znode, such as a notice.
  void append(const std::string& prefix, const std::string& data);
  /// With all that is below it.
  void remove(const std::string& path);

  /// These read a partition's znodes, and throw Failure if there is no such partition.
  [[nodiscard]] PartitionState stored(const std::string& topic, int partition) const;
  /// -1 for none.
  [[nodiscard]] int leader(const std::string& topic, int partition) const;
  [[nodiscard]] std::vector<int> isr(const std::string& topic, int partition) const;
  [[nodiscard]] std::vector<int> replicas(const std::string& topic, int partition) const;

  // Calls.

  /// Any request of <regent/requests.hpp>, DescribeCluster, or a module's. It goes to the active
  /// controller unless another is named. If it or its answer is lost, the answer is
  /// NetworkException. A module's request and its answer are not in the transcript.
  template <class Request>
  Pending<typename Request::Response> call(Request request, std::optional<Node> controller = {}) {
    using Response = typename Request::Response;
    Pending<Response> pending;
    if constexpr (ModuleRequest<Request>) {
      const Request asked = std::move(request);
      submit_to_module(ModuleCall::of(asked), controller,
                       [pending](const Result<ModuleCall::Response>& answer) {
                         pending.resolve(answer ? answer->to<Request>() : answer.error());
                       });
    } else {
      submit(std::move(request), controller, [pending](const Message::Body& answer) {
        const auto* error = std::get_if<Error>(&answer);
        pending.resolve(error ? Result<Response>(*error) : std::get<Response>(answer));
      });
    }
    return pending;
  }

  /// Writes a topic's znode as an outside tool would, with the replicas of each partition.
  void create_topic(const std::string& name, const std::vector<std::vector<int>>& replicas);
  /// The active controller's context. It settles, and throws Failure if there is no answer.
  [[nodiscard]] ClusterState describe();

  // Your own actors.

  /// Calls `action` with the actor system. The actors that it spawns, and theirs in turn, freeze
  /// and crash with `node`, which need be neither a broker nor a controller.
  void run_on(Node node, const std::function<void(caf::actor_system&)>& action);
  /// The actor of one of your own brokers, in its present life.
  [[nodiscard]] BrokerActor actor(Node broker) const;

  template <class Handle, class T>
  void send(const Handle& receiver, T message) {
    run_on(the_client, [&](caf::actor_system&) { compat::post(receiver, std::move(message)); });
  }

  template <class Response, class Handle, class T>
  Pending<Response> ask(const Handle& receiver, const T& message) {
    Pending<Response> pending;
    as_client([=](caf::event_based_actor* self) {
      compat::ask(
          self, receiver, message, [pending](Response& response) { pending.resolve(response); },
          [pending, self](caf::error& error) {
            pending.resolve(
                Error{ErrorCode::NetworkException, compat::describe(self->system(), error)});
          });
    });
    return pending;
  }

  // An application's other parts. Each runs on a node, and crashes, freezes and is cut off with it.

  /// As Admin::actor() and Admin::module_caller(), for ask() or for your own actors.
  [[nodiscard]] AdminActor admin(Node node = the_client);
  [[nodiscard]] ModuleCaller module_caller(Node node = the_client);
  /// As Admin::subscribe(). It lasts as long as the subscriber and the node.
  void subscribe(Subscriber subscriber, Node node = the_client);
  /// For your own actors on that node. Its call() would wait for ever here: use route().
  [[nodiscard]] Router router(std::string topic, Node node = the_client,
                              RouterOptions options = {});
  /// As EmbeddedBroker::prepare_shutdown().
  Pending<PrepareShutdown::Response> prepare_shutdown(Node broker);

  template <Routed Request>
  Pending<typename Request::Response> route(const Router& router, ShardKey key, Request request) {
    Pending<typename Request::Response> pending;
    as_client([=, request = std::move(request)](caf::event_based_actor* self) {
      router.ask(self, key, request,
                 [pending](auto answer) { pending.resolve(std::move(answer)); });
    });
    return pending;
  }

  // The transcript.

  /// What has arrived or been lost since clear_transcript(), in that order.
  [[nodiscard]] const std::vector<Message>& transcript() const;
  /// It forgets the events that were handled, too.
  void clear_transcript();

  /// The first match that arrived after the last one expected for the same receiver; it steps until
  /// there is one. Otherwise it throws Failure, with what was really sent.
  Message expect(const Filter& filter);
  template <class T>
  T expect(const Match<T>& match) {
    return std::get<T>(expect(static_cast<const Filter&>(match)).body);
  }
  /// Throws Failure if a match has arrived.
  void forbid(const Filter& filter) const;
  /// All matches that have arrived.
  template <class T>
  [[nodiscard]] std::vector<T> received(const Match<T>& match) const {
    const Filter& filter = match;
    std::vector<T> found;
    for (const Message& message : transcript()) {
      if (!message.lost && filter.matches(message)) {
        found.push_back(std::get<T>(message.body));
      }
    }
    return found;
  }

  // Faults in messages. Each acts on those under way, and on those sent later.

  /// Keeps every match back, and whatever follows it on its connection, until release(). A held
  /// Notification keeps nothing else back, as if its listener were slow.
  void hold(Filter filter);
  [[nodiscard]] std::vector<Message> held() const;
  /// Ends all holding, of events too.
  void release();
  /// Lets the first held match go, and goes on holding the rest: the way to reorder.
  void release_one(const Filter& filter);
  /// Loses the next matches, as a broken connection does. A dropped Commit does not land; one whose
  /// CommitResult is dropped may have. The sender is told the same in both cases.
  void drop(Filter filter, int count = 1);
  /// The store refuses the next matches, as it does for an ACL.
  void reject(const Match<Commit>& commits, int count = 1);
  /// Crashes `node` as the count-th match from now arrives, before it can hear of that.
  void crash_after(Node node, Filter filter, int count = 1);

  // The controllers' events.

  /// The matches whose turn has come since clear_transcript(), in that order.
  [[nodiscard]] std::vector<SeenEvent> events(const EventFilter& filter = {}) const;
  /// The first match after the last one expected of the same controller; it steps until the turn of
  /// one begins. Otherwise it throws Failure, with the events that did come.
  SeenEvent expect_event(const EventFilter& filter);
  /// Sends the event to the active controller, unless another is named. It is for one module if
  /// that is named, and else for all that handle its class. Requests go by call().
  void inject(ControllerEvent event, std::optional<Node> controller = {}, std::string module = {});
  /// Keeps every match that arrives from now on out of its controller's queue, until release().
  /// Other events overtake it. It is lost if the controller crashes or stops.
  void hold_events(EventFilter filter);
  [[nodiscard]] std::vector<SeenEvent> held_events() const;
  /// Lets the first held match go, and goes on holding the rest: the way to reorder.
  void release_event(const EventFilter& filter);

private:
  friend World& world_of(Cluster& cluster);

  void submit(Message::Body request, std::optional<Node> controller,
              std::function<void(const Message::Body&)> on_answer);
  void submit_to_module(ModuleCall request, std::optional<Node> controller,
                        std::function<void(const Result<ModuleCall::Response>&)> on_answer);
  void as_client(std::function<void(caf::event_based_actor*)> errand);
  void proceed();

  std::unique_ptr<World> world_;
};

} // namespace regent::testkit
