#include "runtime/embed/broker_server.hpp"

#include "messages/format.hpp"
#include "messages/owned.hpp"
#include "messages/wire/hosted_control.hpp"
#include "messages/wire/schemas/configs.hpp"
#include "runtime/embed/actor_support.hpp"
#include "runtime/network/listener.hpp"
#include "runtime/network/session.hpp"

#include <list>

namespace regent::embed {
/// From the reactor to the actor that answers it.
struct Arrival {
  network::Request request;
  network::Respond respond;
};
} // namespace regent::embed

REGENT_MESSAGE(regent::embed::Arrival)

namespace regent::embed {
namespace {

wire::DescribeConfigsResponse as_described(const BrokerConfig& told) {
  wire::DescribeConfigsResponse::Resource broker{.type = wire::ResourceType::Broker};
  for (const auto& [key, value] : told.config) {
    broker.configs.push_back(
        {.key = key, .value = value, .source = wire::ConfigSource::StaticBroker});
  }
  return {.resources = {std::move(broker)}};
}

/// Decodes each request and asks the host, in the order of arrival.
class Doorman {
public:
  using Handle = compat::Actor<void(Arrival)>;

  Doorman(Handle::pointer self, BrokerLink host) : self_(self), host_(std::move(host)) {}

  Handle::behavior_type behavior() {
    return {[this](const Arrival& arrival) {
      if (const Error refusal = admit(arrival)) {
        arrival.respond(refusal);
      }
    }};
  }

private:
  Error admit(const Arrival& arrival) {
    const wire::ApiKey key = arrival.request.header.key;
    if (key == wire::ApiKey::DescribeConfigs) {
      pass<BrokerConfig>(arrival, DescribeBroker{}, as_described);
      return {};
    }
    if (key != wire::ApiKey::RegentControl) {
      return failure(ErrorCode::InvalidRequest,
                     "key {} is not for this broker, which takes requests from Regent only",
                     static_cast<int>(key));
    }
    const auto message = network::decode_request<wire::HostedControlRequest>(arrival.request);
    auto request = message ? wire::from_hosted(*message) : message.error();
    if (!request) {
      return request.error();
    }
    pass<ControlResponse>(arrival, Delivery{*std::move(request)},
                          [](const ControlResponse& answer) { return wire::to_hosted(answer); });
    return {};
  }

  template <class Response, class Message, class ToWire>
  void pass(const Arrival& arrival, Message message, ToWire to_wire) {
    compat::ask(
        self_, host_, std::move(message),
        [header = arrival.request.header, respond = arrival.respond,
         to_wire](const Response& response) {
          respond(network::encode_response(header, to_wire(response)));
        },
        [respond = arrival.respond](const caf::error&) {
          respond(Error{ErrorCode::BrokerNotAvailable, "the broker did not answer"});
        });
  }

  Handle::pointer self_;
  BrokerLink host_;
};

} // namespace

struct BrokerServer::Ports {
  std::list<network::Listener> listeners;
  security::RightsPtr rights;
};

Result<std::shared_ptr<BrokerServer>>
BrokerServer::listen(const std::shared_ptr<network::Reactor>& reactor,
                     const std::shared_ptr<spdlog::logger>& log, std::vector<Endpoint> listeners,
                     const security::SecurityPtr& security) {
  auto ports = std::make_shared<Ports>();
  ports->rights = security->rights();
  for (Endpoint& endpoint : listeners) {
    auto port = network::open_port(*reactor, endpoint, security);
    if (!port) {
      return port.error();
    }
    ports->listeners.emplace_back(*reactor, log, endpoint.listener, std::move(port->acceptor),
                                  ConnectionLimits{}, port->door);
  }
  return std::make_shared<BrokerServer>(reactor, std::move(ports), std::move(listeners));
}

BrokerServer::BrokerServer(std::shared_ptr<network::Reactor> reactor, std::shared_ptr<Ports> ports,
                           std::vector<Endpoint> endpoints)
    : ports_(std::move(reactor), std::move(ports)), endpoints_(std::move(endpoints)) {}

BrokerServer::~BrokerServer() {
  ports_.end();
}

void BrokerServer::serve(caf::actor_system& system, BrokerLink host) const {
  auto doorman = std::make_shared<Owned<Doorman::Handle>>(
      spawn_state<Doorman::Handle, Doorman>(system, std::move(host)));
  ports_.post([doorman = std::move(doorman)](Ports& ports) {
    for (network::Listener& listener : ports.listeners) {
      listener.serve([doorman, rights = ports.rights] {
        return [doorman, rights](const network::Request& request, const network::Respond& respond) {
          if (request.sender && rights->allows(*request.sender, security::Operation::ClusterAction,
                                               security::the_cluster)) {
            compat::post(**doorman, Arrival{request, respond});
          } else {
            respond(Error{ErrorCode::ClusterAuthorizationFailed,
                          "it lacks ClusterAction on the cluster"});
          }
        };
      });
    }
  });
}

} // namespace regent::embed
