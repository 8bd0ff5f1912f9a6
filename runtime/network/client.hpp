#pragma once

#include "runtime/network/reactor.hpp"
#include "runtime/security/security.hpp"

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
/// connects and logs in when it must, and disconnects after any failure, so a late reply is never
/// taken for the next one.
class Client {
public:
  /// Gets the response's payload. BrokerNotAvailable means that there was no connection.
  using OnReply = std::function<void(Result<wire::Bytes>)>;

  /// Without `security` it can dial only plain-text listeners.
  explicit Client(Reactor& reactor, security::SecurityPtr security = nullptr)
      : reactor_(&reactor), security_(std::move(security)), deadline_(reactor) {}
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() = default;

  void send(Exchange exchange, OnReply on_reply);
  /// Fails the exchange under way.
  void abort(const Error& cause);
  /// Whether any of the last request may have reached the peer.
  [[nodiscard]] bool may_have_sent() const { return may_have_sent_; }

private:
  using Clock = std::chrono::steady_clock;

  void connect();
  void log_in();
  void send_token(const std::string& token);
  /// A step of the login.
  template <class Response, class Message>
  void ask(const Message& message, std::function<void(const Response&)> then);
  [[nodiscard]] Stream::OnDone or_abort(Task then);
  void write();
  void read();
  void limit(std::chrono::milliseconds time, std::string_view awaited);
  void finish(Result<wire::Bytes> outcome);

  Reactor* reactor_;
  security::SecurityPtr security_;
  Timer deadline_;
  std::optional<Stream> stream_;
  security::Passport passport_;
  std::optional<security::SaslClient> login_;
  /// A little before its login ends, a connection gives way to a new one.
  Clock::time_point stale_at_;
  /// The one under way, else the last.
  Exchange exchange_;
  OnReply on_reply_;
  bool may_have_sent_ = false;
};

} // namespace regent::network
