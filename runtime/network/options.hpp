// The limits and time limits of Regent's TCP connections.
#pragma once

#include <regent/cluster.hpp>

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

namespace regent {

namespace security {
class Security;
using SecurityPtr = std::shared_ptr<const Security>;
} // namespace security

struct LinkOptions {
  /// Sent as part of the client id, so that a broker's log says who called.
  BrokerId controller_id;
  /// For resolving the name and connecting.
  std::chrono::milliseconds connect_timeout{10'000};
  /// From then until the reply is whole: controller.socket.timeout.ms.
  std::chrono::milliseconds request_timeout{30'000};
  /// With none, only plain-text listeners can be dialled.
  security::SecurityPtr security{};
};

struct ConnectionLimits {
  /// Per listener. One more takes the place of another, and is refused only if all are brokers'
  /// and await an answer. A server lowers this to what the process's descriptors allow.
  std::size_t connections = 4096;
  /// Read ahead on one connection, whose requests are served one at a time. No more is read from it
  /// until a reply has been written.
  std::size_t requests_in_flight = 16;
  /// Of requests read and not yet answered, per connection. The last one read may pass it.
  std::size_t bytes_in_flight = std::size_t{16} << 20U;
  /// Closes a connection that awaits no answer and has neither sent a request nor taken a reply.
  std::chrono::milliseconds idle_timeout{600'000};
  /// Per listener, of requests from their first bytes on, and of replies not yet written. Past it,
  /// the connection that holds the most is closed.
  std::size_t bytes_held = std::size_t{512} << 20U;
  /// Per listener, the connections that are in their TLS handshake or their login. One more waits
  /// until one of those has ended, or has had a tenth of its time.
  std::size_t handshakes = 256;
  /// For both together.
  std::chrono::milliseconds handshake_timeout{10'000};
};

/// For the calls that the controller has yet to answer, whether their callers are there or not.
/// Brokers and clients have this much each, so that clients cannot crowd brokers out.
struct CallLimits {
  std::size_t calls = 8192;
  /// About what they take in memory. A call that is alone may pass it.
  std::size_t bytes = std::size_t{256} << 20U;
  /// A caller's own timeout is cut to this.
  std::chrono::milliseconds longest_wait{600'000};
  /// One of Kafka's requests waits this long for room. Then its connection is closed.
  std::chrono::milliseconds wait_for_room{30'000};
};

struct RelayOptions {
  /// How often each broker is asked for its versions, which also shows that it works.
  std::chrono::milliseconds probe_interval{2'000};
  /// A broker that takes longer to accept a connection, or to answer a probe, is passed over.
  std::chrono::milliseconds probe_timeout{3'000};
  /// For the reply to a relayed request, from a broker that goes on answering probes.
  std::chrono::milliseconds request_timeout{330'000};
  /// All clients share them. Requests that a broker may hold for long get half.
  std::size_t connections_per_broker = 4;
};

struct ServerSetup {
  /// The id that Regent has among the brokers.
  BrokerId id;
  /// Where to bind. An empty host means every interface, and port 0 any free port.
  std::vector<Endpoint> listeners;
  ConnectionLimits limits;
  RelayOptions relay;
  CallLimits calls;
  /// Null for none.
  security::SecurityPtr security{};
  /// Set where callers are told apart: the brokers' listener, on which Regent then relays in its
  /// own name, and only what it has authorized.
  std::string guarded_relay{};
};

} // namespace regent
