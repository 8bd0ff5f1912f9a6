#include "tests/network/peers.hpp"

#include "messages/wire/schemas/cluster.hpp"
#include "tests/support/eventually.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <stdexcept>

namespace regent::test {

std::optional<wire::Bytes> Peer::read(std::size_t count) const {
  wire::Bytes bytes(count, '\0');
  for (std::size_t done = 0; done < count;) {
    pollfd watched{.fd = socket_.get(), .events = POLLIN};
    if (::poll(&watched, 1, static_cast<int>(std::chrono::milliseconds(patience).count())) == 0) {
      throw std::runtime_error("the connection is silent");
    }
    const ssize_t got = ::recv(socket_.get(), &bytes[done], count - done, 0);
    if (got <= 0) {
      return std::nullopt;
    }
    done += got;
  }
  return bytes;
}

std::optional<wire::Bytes> Peer::receive() const {
  const auto prefix = read(wire::size_prefix_bytes);
  return prefix ? read(*wire::decode_size_prefix(*prefix)) : std::nullopt;
}

void Peer::hang_up() const {
  ::shutdown(socket_.get(), SHUT_RDWR);
}

wire::Bytes opaque_request(wire::ApiKey key, int correlation, wire::Version version) {
  const wire::RequestHeader header{key, version, wire::CorrelationId(correlation), "t"};
  return wire::request_payload({.key = key}, header, {.head = "opaque"}).joined();
}

FakeBroker::FakeBroker(int id, Script script, wire::Version highest_metadata)
    : id_(id), script_(std::move(script)), highest_metadata_(highest_metadata), acceptor_([this] {
        for (int socket = 0; (socket = ::accept(listener_.get(), nullptr, nullptr)) >= 0;) {
          const std::scoped_lock lock(mutex_);
          const auto peer =
              peers_.emplace_back(std::make_shared<Peer>(Descriptor(socket, "accept")));
          ++open_;
          conversations_.emplace_back([this, peer] {
            converse(*peer);
            --open_;
          });
        }
      }) {}

FakeBroker::~FakeBroker() {
  ::shutdown(listener_.get(), SHUT_RDWR);
  acceptor_.join();
  hang_up();
}

BrokerInfo FakeBroker::info(const std::string& listener) const {
  return {.id = BrokerId(id_), .endpoints = {{listener, loopback, port_}}};
}

std::vector<wire::Bytes> FakeBroker::requests() const {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

void FakeBroker::hang_up() const {
  const std::scoped_lock lock(mutex_);
  for (const auto& peer : peers_) {
    peer->hang_up();
  }
}

void FakeBroker::converse(const Peer& peer) {
  using enum wire::ApiKey;
  while (const auto request = peer.receive()) {
    const bool is_probe = wire::decode_request_header(*request)->key == ApiVersions;
    if (!is_probe) {
      const std::scoped_lock lock(mutex_);
      requests_.push_back(*request);
    }
    if (frozen_) {
      continue;
    }
    if (is_probe && offers_everything_) {
      wire::ApiVersionsResponse all;
      for (int key = 0; key < 30'100; ++key) {
        all.ranges.push_back({static_cast<wire::ApiKey>(key), 0, 100});
      }
      peer.send(reply_to(*request, all));
    } else if (is_probe) {
      peer.send(
          reply_to(*request, wire::ApiVersionsResponse{.ranges = {{Produce, 0, 11},
                                                                  {Metadata, 0, highest_metadata_},
                                                                  {LeaderAndIsr, 0, 7},
                                                                  {Envelope, 0, 0},
                                                                  {CreateTopics, 0, 2},
                                                                  {DescribeConfigs, 0, 3}}}));
    } else if (script_) {
      script_(peer, *request);
    } else {
      peer.send(request->substr(4, 4) + std::to_string(id_));
    }
  }
}

} // namespace regent::test
