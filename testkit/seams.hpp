// Where production actors meet the kit's network: stand-ins for their store, links and dialer.
#pragma once

#include "runtime/shards/letter.hpp"
#include "testkit/world.hpp"

namespace regent::testkit {

/// One request between two nodes. It ends once: with its reply, or as a broken connection.
class Exchange : public std::enable_shared_from_this<Exchange> {
public:
  using Ptr = std::shared_ptr<Exchange>;

  struct Request {
    LifePtr from;
    Node to;
    Stream stream;
    std::optional<Message::Body> body;
    /// The request may yet arrive after it.
    std::optional<Duration> limit;
    /// Runs at the receiver, with the packet that has arrived.
    std::function<void(Machine&, const Packet&, const Ptr&)> serve;
    std::function<void()> on_failure;
  };

  static void begin(World& world, Request request);

  Exchange(World& world, const Request& request);

  void reply(std::optional<Message::Body> body, std::function<void(Packet&)> on_arrival);
  void fail();

private:
  /// Whether the sender was still waiting.
  bool end();
  void stop_serving();

  World* world_;
  LifePtr from_;
  LifePtr to_;
  std::function<void()> on_failure_;
  std::optional<Network::Timer> timer_;
  bool ended_ = false;
};

/// Sends a call to a controller. The transcript shows the reply if the request has a body.
void send_call(World& world, Exchange::Request request, Call call,
               std::function<void(Reply)> on_reply);
/// The same for the call that is the request's body. The answer is its response, or an Error.
void call_controller(World& world, Exchange::Request request,
                     std::function<void(const Message::Body&)> on_answer);

[[nodiscard]] StoreActor spawn_store_seam(World& world, LifePtr life);
[[nodiscard]] LinkFactory link_seams(World& world, LifePtr life);
[[nodiscard]] ControllerDialer call_seams(World& world, LifePtr life);
[[nodiscard]] shard::Dialer line_seams(World& world, LifePtr life);
/// Breaks every connection that those have made from this life, or to it.
void hang_up(Life& life);

} // namespace regent::testkit
