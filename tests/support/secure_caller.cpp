#include "tests/support/secure_caller.hpp"

#include "messages/wire/schemas/node.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/loopback.hpp"

#include <future>
#include <stdexcept>

namespace regent::test {

std::string login_module(const std::string& mechanism, const std::string& user,
                         const std::string& password, const std::string& more) {
  return fmt::format(
      R"(org.apache.kafka.common.security.{} required username="{}" password="{}" {};)",
      mechanism == "PLAIN" ? "plain.PlainLoginModule" : "scram.ScramLoginModule", user, password,
      more);
}

ConfigMap logging_in(const std::string& mechanism, const std::string& user,
                     const std::string& password) {
  return {{"sasl.mechanism", mechanism},
          {"sasl.jaas.config", login_module(mechanism, user, password)}};
}

security::SecurityPtr security_of(const ConfigMap& settings, std::shared_ptr<spdlog::logger> log) {
  const auto loaded = security::Security::load(
      settings, log ? std::move(log) : std::make_shared<spdlog::logger>("silent"));
  if (!loaded) {
    throw std::runtime_error(loaded.error().message);
  }
  return *loaded;
}

SecureCaller::SecureCaller(std::uint16_t port, std::string protocol, const ConfigMap& settings)
    : endpoint_{"CLIENT", loopback, port, std::move(protocol)},
      reactor_(std::make_shared<network::Reactor>([](std::string_view) {})),
      client_(reactor_, std::make_shared<network::Client>(*reactor_, security_of(settings))) {}

SecureCaller::~SecureCaller() {
  reactor_->stop();
}

Result<wire::Bytes> SecureCaller::exchange(const wire::Api& api, wire::Version version,
                                           const wire::Bytes& body) const {
  const wire::RequestHeader header{api.key, version, {}, "regent-tests"};
  const network::Exchange exchange{endpoint_, wire::request_payload(api, header, {body}),
                                   header.correlation, patience, patience};
  const auto reply = std::make_shared<std::promise<Result<wire::Bytes>>>();
  auto later = reply->get_future();
  client_.post([exchange, reply](network::Client& client) {
    client.send(exchange, [reply](auto payload) { reply->set_value(std::move(payload)); });
  });
  const Result<wire::Bytes> payload = later.get();
  const auto rest = payload ? wire::response_body(api, version, *payload) : payload.error();
  return rest ? Result(wire::Bytes(*rest)) : rest.error();
}

std::string SecureCaller::refusal() const {
  const auto response = ask<wire::ListGroupsResponse>(wire::ListGroupsRequest{}, 0);
  return response ? "" : response.error().message;
}

} // namespace regent::test
