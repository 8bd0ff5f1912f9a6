// Regent inside your own actor system: controllers, your actors as shards or as brokers, routers
// and the admin interface.
//
//   regent::EmbeddedCluster cluster(system);
//   auto controller = cluster.start_controller({.id = regent::BrokerId{1000}});
//   auto node = cluster.start_node({.id = regent::BrokerId{1}, .shards = {my_jobs}});
//   regent::Error error = cluster.admin().ensure_topic(regent::without_data("jobs", 64));
//   auto answer = cluster.router("jobs").call("a key", MyRequest{});
//
// All of these objects must go before the actor system does, in any order.
#pragma once

#include <regent/admin.hpp>
#include <regent/broker.hpp>
#include <regent/module.hpp>
#include <regent/shards.hpp>

#include <spdlog/logger.h>

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace regent {

struct ClusterOptions {
  /// As in "zk1:2181,zk2:2181/my-app". Empty keeps the cluster in this object's memory, with no
  /// sockets and no threads.
  std::string zookeeper{};
  /// A process that is silent for this long is taken for dead. Choose one that the ZooKeeper
  /// servers grant: by default they allow 2 to 20 of their ticks.
  std::chrono::milliseconds session_timeout{18'000};
  /// Null logs nothing. If it throws, only that line is lost.
  std::shared_ptr<spdlog::logger> log{};
  /// TLS, SASL, ACLs and the login to ZooKeeper, under Kafka's key names; see docs/security.md.
  /// With just ssl.keystore.location and ssl.truststore.location, all connections among the
  /// processes are mutual TLS. Not used in memory.
  ConfigMap security{};
};

/// Where a controller or a broker is reached, in Kafka's form. All of a cluster use the same
/// listener names. ClusterOptions::security says how they are secured. Not used in memory.
struct ListenOptions {
  /// Port 0 takes any free one.
  std::string listeners = "PLAINTEXT://127.0.0.1:0";
  /// What others are told, where that differs. Port 0 here is the port that was bound.
  std::optional<std::string> advertised{};
};

struct EmbeddedControllerOptions {
  /// Controllers and brokers share one range of ids: no broker may have this one.
  BrokerId id;
  ListenOptions listen{};
  /// Under Kafka's key names, as for `regent run --set`.
  ConfigMap settings{};
  /// Displace the controller inside a Kafka broker instead of waiting for it to go.
  bool take_over = false;
  /// Called on the controller's actor, so it must not block. Stopped is the last call. What it
  /// throws is logged.
  std::function<void(const RoleChange&)> on_role_change{};
  /// Your own modules and policies. A name that is taken or misspelt is a bad option.
  std::vector<Module> modules{};
};

struct EmbeddedBrokerOptions {
  BrokerId id;
  /// Where your own replicas reach this one, in any form. They find it in BrokerInfo::address.
  /// The default is "broker-" and the id.
  std::string address{};
  /// Give one to every broker or to none. A partition's replicas are spread over racks.
  std::optional<std::string> rack{};
  ListenOptions listen{};
  /// If the actor leaves the controller's requests unanswered for this long, the registration is
  /// given up, so that others take its partitions. It is made again when the actor answers.
  std::optional<std::chrono::milliseconds> unresponsive_limit{};
};

/// A node is a broker whose actor is Regent's, and runs an actor of yours for each shard.
struct NodeOptions {
  BrokerId id;
  /// Give every node the same. The first that names a topic counts.
  std::vector<Shards> shards{};
  std::optional<std::string> rack{};
  ListenOptions listen{};
  /// For routers and other nodes, on the host of the first listener. Zero takes any free one.
  std::uint16_t shard_port = 0;
  /// How long a new leader here waits for word that the old one has stopped.
  std::chrono::milliseconds handover_timeout = default_handover_timeout;
  /// As for a broker. A shard's actor that does not answer a notice counts.
  std::optional<std::chrono::milliseconds> unresponsive_limit{};
};

/// A candidate for the role. One controller of a cluster is active, and the others stand by.
class EmbeddedController {
public:
  EmbeddedController(EmbeddedController&& other) noexcept;
  EmbeddedController& operator=(EmbeddedController&& other) noexcept;
  /// Calls stop().
  ~EmbeddedController();

  /// Its latest account of itself, with the cause if it will not serve this cluster.
  [[nodiscard]] RoleChange role() const;

  /// This controller's, active or not. It waits for no event, so it is the one to serve.
  [[nodiscard]] Metrics metrics() const;

  /// Gives the role up, and waits for the controller's end. On ZooKeeper it first offers the role
  /// to the standbys, and serves for up to two seconds if none takes it. Not for use inside an
  /// event-based actor.
  void stop();

  struct Impl;

private:
  friend class EmbeddedCluster;
  explicit EmbeddedController(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

/// Your actor, registered as a broker for as long as it and this object live.
class EmbeddedBroker {
public:
  EmbeddedBroker(EmbeddedBroker&& other) noexcept;
  EmbeddedBroker& operator=(EmbeddedBroker&& other) noexcept;
  /// Calls stop().
  ~EmbeddedBroker();

  /// Has the broker's leaderships moved to others, so that stop() interrupts nothing. Gives the
  /// replicated partitions that it still leads; Admin::led_by gives the others too. Blocks.
  [[nodiscard]] Result<std::vector<TopicPartition>>
  prepare_shutdown(std::chrono::milliseconds timeout = default_request_timeout) const;

  /// Sends the actor an exit message, waits for its end, and ends the registration. The controller
  /// sees a failure, unless it was prepared. A node first has its shards handed over, and stops
  /// them. Not for use inside an event-based actor.
  void stop();

  struct Impl;

private:
  friend class EmbeddedCluster;
  explicit EmbeddedBroker(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

/// This process's way into one cluster. Copies are the same one, and any thread may use them.
///
/// Nothing here waits for ZooKeeper or for an election: what is started connects, and keeps trying,
/// by itself. An Error names a bad option, an id that is in use or a port that cannot be bound.
class EmbeddedCluster {
public:
  explicit EmbeddedCluster(caf::actor_system& system, ClusterOptions options = {});

  [[nodiscard]] Result<EmbeddedController>
  start_controller(EmbeddedControllerOptions options) const;

  /// What `factory` throws comes out of this call, and leaves the id and the ports free.
  [[nodiscard]] Result<EmbeddedBroker> start_broker(EmbeddedBrokerOptions options,
                                                    const BrokerFactory& factory) const;

  [[nodiscard]] Result<EmbeddedBroker> start_node(NodeOptions options) const;

  /// Needs no controller or node in this process, and may be made before the topic.
  [[nodiscard]] Router router(std::string topic, RouterOptions options = {}) const;

  /// Needs no controller or broker in this process. If the cluster's options are bad, every call
  /// is answered with the cause.
  [[nodiscard]] Admin admin() const;

  struct Impl;

private:
  std::shared_ptr<Impl> impl_;
};

} // namespace regent
