// A controller in the real world: on ZooKeeper, with brokers and clients over TCP.
#pragma once

#include "messages/instruments.hpp"
#include "messages/owned.hpp"
#include "messages/protocols.hpp"
#include "runtime/listeners.hpp"
#include "runtime/network/network.hpp"
#include "runtime/store/rights_follower.hpp"

#include <regent/module.hpp>

#include <spdlog/logger.h>

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace regent {

struct NodeSetup {
  /// HOSTS[/CHROOT], as in Kafka's zookeeper.connect.
  std::string zookeeper;
  BrokerId id;
  /// An advertised port of 0 stands for the port that its listener is bound to.
  Listeners listeners;
  bool take_over = false;
  /// As in ControllerSetup. A standby that is ready needs a few milliseconds.
  std::chrono::milliseconds hand_over_patience{2000};
  /// Under Kafka's key names. The brokers supply the rest.
  ConfigMap settings;
  /// Never null.
  std::shared_ptr<spdlog::logger> log;
  /// These three are optional, and as in ControllerSetup.
  std::function<void(const RoleChange&)> on_role_change;
  std::function<void()> on_stood_down;
  InstrumentsPtr instruments;
  std::vector<Module> modules;
  /// Optional. Called on any thread once the controller's actor has ended, for whatever reason.
  std::function<void()> on_end;
  /// Optional. Given the TCP links, returns those to use: so some brokers can be local actors.
  std::function<LinkFactory(LinkFactory)> choose_links;
};

/// Reads its stores and its JAAS file, and checks them against its listeners.
[[nodiscard]] Result<security::SecurityPtr> load_security(const NodeSetup& setup);

/// All that is wrong with a setup whatever the cluster. It changes nothing.
[[nodiscard]] Error check_node_setup(const NodeSetup& setup);

/// Owns a controller with its store, its server and their threads. It must go before its actor
/// system does. Without stop() it ends as in a crash, except that its session is closed.
class Node {
public:
  /// Checks the setup and binds the listeners. Only then does the controller start, which goes on
  /// to connect and to stand for election by itself.
  [[nodiscard]] static Result<Node> start(caf::actor_system& system, NodeSetup setup);

  Node(Node&&) noexcept = default;
  Node& operator=(Node&&) = delete;
  ~Node();

  [[nodiscard]] const ControllerActor& controller() const { return *controller_; }
  /// As advertised.
  [[nodiscard]] const std::vector<Endpoint>& endpoints() const { return endpoints_; }

  /// Gives the role up and closes the listeners. Blocks, so it is not for an actor to call. False
  /// if the controller had not ended within the limit, as when ZooKeeper does not answer.
  bool stop(std::chrono::milliseconds limit);

private:
  Node(caf::actor_system& system, std::unique_ptr<Network> network, Server server,
       std::vector<Endpoint> endpoints, ControllerActor controller,
       std::unique_ptr<store::RightsFollower> rights);

  caf::actor_system* system_;
  /// Null once moved from.
  std::unique_ptr<Network> network_;
  Server server_;
  std::vector<Endpoint> endpoints_;
  Owned<ControllerActor> controller_;
  /// Null where no listener needs one.
  std::unique_ptr<store::RightsFollower> rights_;
};

} // namespace regent
