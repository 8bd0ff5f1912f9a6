// The other ends of Regent's connections, on blocking sockets, so as to share no code with it above
// the codec.
#pragma once

#include "messages/wire/codec.hpp"
#include "messages/wire/frame.hpp"
#include "tests/support/loopback.hpp"

#include <regent/cluster.hpp>

#include <atomic>
#include <functional>
#include <mutex>
#include <thread>

namespace regent::test {

class Peer {
public:
  explicit Peer(std::uint16_t port) : socket_(connect_to(port).value()) {}
  explicit Peer(Descriptor socket) : socket_(std::move(socket)) {}

  void send_raw(std::string_view bytes) const { send_all(socket_, bytes); }
  void send(const wire::Bytes& payload) const {
    send_raw(wire::encode_size_prefix(payload.size()) + payload);
  }
  /// Absent if the connection is closed instead. Throws if neither happens.
  [[nodiscard]] std::optional<wire::Bytes> receive() const;
  void hang_up() const;

  template <class Response>
  [[nodiscard]] Response receive(wire::Version version) const {
    const wire::Bytes payload = receive().value();
    return *wire::decode<Response>(*wire::response_body(Response::api, version, payload), version);
  }

private:
  [[nodiscard]] std::optional<wire::Bytes> read(std::size_t count) const;

  Descriptor socket_;
};

template <class Message>
[[nodiscard]] wire::Bytes payload_of(const Message& message, wire::Version version,
                                     int correlation = 0) {
  const wire::RequestHeader header{Message::api.key, version, wire::CorrelationId(correlation),
                                   "t"};
  return wire::request_payload(Message::api, header, {.head = *wire::encode(message, version)})
      .joined();
}

/// A request whose body only a broker would look at.
[[nodiscard]] wire::Bytes opaque_request(wire::ApiKey key, int correlation = 0,
                                         wire::Version version = 0);

template <class Message>
[[nodiscard]] Message message_in(const wire::Bytes& request) {
  return *wire::decode<Message>(*wire::request_body(Message::api, request),
                                wire::decode_request_header(request)->version);
}

template <class Message>
[[nodiscard]] wire::Bytes reply_to(const wire::Bytes& request, const Message& message) {
  const auto header = *wire::decode_request_header(request);
  return wire::response_payload(Message::api, header, *wire::encode(message, header.version))
      .joined();
}

/// Answers ApiVersions itself, and records every other request.
class FakeBroker {
public:
  /// Called on the connection's thread.
  using Script = std::function<void(const Peer& peer, const wire::Bytes& request)>;

  /// Without a script it answers with the correlation id and its own id as text.
  explicit FakeBroker(int id, Script script = {}, wire::Version highest_metadata = 12);
  FakeBroker(const FakeBroker&) = delete;
  FakeBroker& operator=(const FakeBroker&) = delete;
  ~FakeBroker();

  [[nodiscard]] BrokerInfo info(const std::string& listener = "A") const;
  [[nodiscard]] std::vector<wire::Bytes> requests() const;
  [[nodiscard]] int open_connections() const { return open_; }

  /// From now on it takes connections and requests, and answers nothing.
  void freeze() { frozen_ = true; }
  /// From now on it says that it serves every key, at versions up to 100.
  void offer_everything() { offers_everything_ = true; }
  void hang_up() const;

private:
  void converse(const Peer& peer);

  int id_;
  Script script_;
  wire::Version highest_metadata_;
  std::uint16_t port_ = free_port();
  Descriptor listener_ = listen_on(port_);
  std::atomic<bool> frozen_ = false;
  std::atomic<bool> offers_everything_ = false;
  std::atomic<int> open_ = 0;

  mutable std::mutex mutex_;
  std::vector<wire::Bytes> requests_;
  std::vector<std::shared_ptr<Peer>> peers_;
  std::vector<std::jthread> conversations_;
  std::jthread acceptor_;
};

} // namespace regent::test
