#include "tests/daemon/config_broker.hpp"

#include "messages/wire/codec.hpp"
#include "messages/wire/frame.hpp"
#include "messages/wire/schemas/configs.hpp"

#include <sys/socket.h>

namespace regent::test {
namespace {

/// Fewer if the other end goes.
std::string receive_bytes(const Descriptor& connection, std::size_t count) {
  std::string bytes(count, '\0');
  const auto received = ::recv(connection.get(), bytes.data(), count, MSG_WAITALL);
  bytes.resize(received > 0 ? static_cast<std::size_t>(received) : 0);
  return bytes;
}

} // namespace

ConfigBroker::ConfigBroker(ConfigMap config)
    : config_(std::move(config)), thread_([this] {
        for (int next = 0; (next = ::accept(listener_.get(), nullptr, nullptr)) >= 0;) {
          answer(Descriptor(next, "cannot accept"));
        }
      }) {}

ConfigBroker::~ConfigBroker() {
  ::shutdown(listener_.get(), SHUT_RDWR);
}

void ConfigBroker::answer(const Descriptor& connection) const {
  const auto size = wire::decode_size_prefix(receive_bytes(connection, wire::size_prefix_bytes));
  const auto header = wire::decode_request_header(size ? receive_bytes(connection, *size) : "");
  if (!header || header->key != wire::ApiKey::DescribeConfigs) {
    return;
  }
  wire::DescribeConfigsResponse response;
  auto& configs = response.resources.emplace_back().configs;
  for (const auto& [key, value] : config_) {
    configs.push_back({.key = key, .value = value, .source = wire::ConfigSource::StaticBroker});
  }
  const auto payload = wire::response_payload(wire::describe_configs_api, *header,
                                              *wire::encode(response, header->version));
  send_all(connection, wire::encode_size_prefix(payload.size()) + payload.joined());
}

} // namespace regent::test
