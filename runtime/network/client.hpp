#pragma once

#include "runtime/network/reactor.hpp"

#include <regent/cluster.hpp>

#include <optional>

namespace regent::network {

struct Exchange {
  Endpoint to;
  wire::Payload request;
  wire::CorrelationId correlation;
  std::chrono::milliseconds connect_timeout{0};
  std::chrono::milliseconds request_timeout{0};
  /// If not, the exchange ends with no bytes once the request is written.
  bool expects_reply = true;
};

/// The calling end of a connection, for one exchange at a time, on the reactor's thread. It
/// connects when it must, and disconnects after any failure, so a late reply is never taken for the
/// next one.
class Client {
public:
  /// Gets the response's payload. BrokerNotAvailable means that there was no connection.
  using OnReply = std::function<void(Result<wire::Bytes>)>;

  explicit Client(Reactor& reactor) : reactor_(&reactor), deadline_(reactor) {}
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() = default;

  void send(Exchange exchange, OnReply on_reply);
  /// Fails the exchange under way.
  void abort(const Error& cause);
  /// Whether any of the last request may have reached the peer.
  [[nodiscard]] bool may_have_sent() const { return may_have_sent_; }

private:
  void write();
  void read();
  void limit(std::chrono::milliseconds time, std::string_view awaited);
  void finish(Result<wire::Bytes> outcome);

  Reactor* reactor_;
  Timer deadline_;
  std::optional<Stream> stream_;
  /// The one under way, else the last.
  Exchange exchange_;
  OnReply on_reply_;
  bool may_have_sent_ = false;
};

} // namespace regent::network
