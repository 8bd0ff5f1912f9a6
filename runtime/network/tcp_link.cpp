// A link over TCP, to a broker or to a controller. Its actor encodes and decodes, and the reactor
// only moves the bytes.
#include "runtime/network/tcp_link.hpp"

#include "messages/format.hpp"
#include "messages/wire/broker_config.hpp"
#include "messages/wire/calls.hpp"
#include "messages/wire/codec.hpp"
#include "messages/wire/control.hpp"
#include "messages/wire/hosted_control.hpp"
#include "runtime/network/client.hpp"

#include <deque>
#include <mutex>

namespace regent::network {

/// From the reactor to a link: the response's payload.
struct ExchangeEnded {
  Result<wire::Bytes> outcome;
};

} // namespace regent::network

REGENT_MESSAGE(regent::network::ExchangeEnded)

namespace regent::network {
namespace {

using LinkActor = compat::Actor<ControlResponse(Delivery), BrokerConfig(DescribeBroker),
                                Reply(Call), void(ExchangeEnded)>;

/// The reactor's way to a link. The link shuts it as it ends, so that no handle to an actor is left
/// on the reactor to outlive its actor system.
class Letterbox {
public:
  void open(LinkActor link) {
    const std::scoped_lock lock(mutex_);
    link_ = std::move(link);
  }

  void shut() { open({}); }

  /// Only the first outcome after each opening arrives.
  void put(Result<wire::Bytes> outcome) {
    const std::scoped_lock lock(mutex_);
    if (const LinkActor link = std::exchange(link_, {})) {
      compat::post(link, ExchangeEnded{std::move(outcome)});
    }
  }

private:
  /// Recursive, since dropping the last handle in put() ends the link, which calls shut().
  std::recursive_mutex mutex_;
  LinkActor link_;
};

/// Reports one exchange exactly once, even if the reactor stops and drops it.
class Receipt {
public:
  explicit Receipt(std::shared_ptr<Letterbox> letterbox) : letterbox_(std::move(letterbox)) {}
  Receipt(const Receipt&) = delete;
  Receipt& operator=(const Receipt&) = delete;
  ~Receipt() { report(Error{ErrorCode::NetworkException, "the network has been shut down"}); }

  void report(Result<wire::Bytes> outcome) {
    if (const auto letterbox = std::exchange(letterbox_, nullptr)) {
      letterbox->put(std::move(outcome));
    }
  }

private:
  std::shared_ptr<Letterbox> letterbox_;
};

/// How long the controller may take over a call by the caller's own wish.
std::chrono::milliseconds wait_of(const Call& call) {
  const auto wait = std::visit(
      [](const auto& request) {
        if constexpr (requires { request.timeout; }) {
          return request.timeout;
        } else if constexpr (requires { request.max_wait; }) {
          return request.max_wait;
        } else {
          return std::chrono::milliseconds{0};
        }
      },
      call.request);
  return std::clamp<std::chrono::milliseconds>(wait, {}, std::chrono::days{25});
}

struct LinkSetup {
  std::shared_ptr<Reactor> reactor;
  std::shared_ptr<wire::ControlEncoder> encoder;
  LinkOptions options;
  BrokerInfo broker;
};

class Link {
public:
  Link(LinkActor::pointer self, LinkSetup setup)
      : self_(self), setup_(std::move(setup)),
        client_(setup_.reactor,
                std::make_shared<Client>(*setup_.reactor, setup_.options.security)) {}
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link() { letterbox_->shut(); }

  caf::typed_response_promise<ControlResponse> deliver(Delivery delivery) {
    if (wire::is_hosted(setup_.broker)) {
      return deliver_to_host(delivery);
    }
    const wire::Version version = wire::version_of(delivery.request, delivery.route.protocol);
    Question question{&wire::api_of(delivery.request), version, delivery.route.listener,
                      setup_.encoder->encode(delivery.request, delivery.route)};
    return ask<ControlResponse>(std::move(question), [request = std::move(delivery.request),
                                                      version](std::string_view body) {
      return wire::decode_control_response(request, version, body);
    });
  }

  auto describe(const DescribeBroker& request) {
    constexpr wire::Version version = wire::broker_config_version;
    const auto asked = wire::encode(wire::broker_config_request(setup_.broker.id), version);
    Question question{&wire::describe_configs_api, version, request.listener,
                      asked ? Result<wire::Payload>(wire::Payload{.head = *asked}) : asked.error()};
    return ask<BrokerConfig>(
        std::move(question), [this](std::string_view body) -> Result<BrokerConfig> {
          const auto response = wire::decode<wire::DescribeConfigsResponse>(body, version);
          auto config = response ? wire::static_config(*response) : response.error();
          if (config) {
            return BrokerConfig{*std::move(config)};
          }
          if (const auto& security = setup_.options.security;
              security && config.error().code == ErrorCode::ClusterAuthorizationFailed) {
            security->complain(fmt::format("Broker {} does not let Regent read its config; list "
                                           "Regent's principal in the brokers' super.users",
                                           setup_.broker.id));
          }
          return config.error();
        });
  }

  /// Asks in the newest version that can say what the call asks.
  caf::typed_response_promise<Reply> call(Call call) {
    const wire::Api& api = *wire::api_of(call);
    wire::Version version = api.versions.max;
    auto body = wire::encode_call(call, version);
    while (!body && version > api.versions.min) {
      body = wire::encode_call(call, --version);
    }
    if (!body) {
      auto promise = self_->make_response_promise<Reply>();
      promise.deliver(Reply{body.error()});
      return promise;
    }
    Question question{&api, version, {}, wire::Payload{.head = *std::move(body)}, wait_of(call)};
    return ask<Reply>(std::move(question), [call = std::move(call), version](std::string_view in) {
      return wire::decode_reply(call, version, in);
    });
  }

  void conclude(const Result<wire::Bytes>& outcome) {
    const Pending done = std::move(pending_.front());
    pending_.pop_front();
    const Question& question = done.question;
    done.answer(outcome ? wire::response_body(*question.api, question.version, *outcome)
                        : outcome.error());
    if (!pending_.empty()) {
      begin(pending_.front().question);
    }
  }

private:
  struct Question {
    const wire::Api* api = nullptr;
    wire::Version version = 0;
    std::string listener;
    Result<wire::Payload> body;
    std::chrono::milliseconds wait{0};
  };

  struct Pending {
    Question question;
    std::function<void(const Result<std::string_view>& body)> answer;
  };

  template <class Response, class Decode>
  caf::typed_response_promise<Response> ask(Question question, Decode decode) {
    auto promise = self_->make_response_promise<Response>();
    auto answer = [promise, decode = std::move(decode),
                   name = question.api->name](const Result<std::string_view>& body) mutable {
      if (Result<Response> response = body ? decode(*body) : body.error()) {
        promise.deliver(*std::move(response));
      } else {
        const bool reached = response.error().code != ErrorCode::BrokerNotAvailable;
        promise.deliver(
            caf::make_error(reached ? caf::sec::runtime_error : caf::sec::cannot_connect_to_node,
                            fmt::format("{}: {}", name, response.error())));
      }
    };
    pending_.push_back({std::move(question), std::move(answer)});
    if (pending_.size() == 1) {
      begin(pending_.front().question);
    }
    return promise;
  }

  caf::typed_response_promise<ControlResponse> deliver_to_host(const Delivery& delivery) {
    constexpr wire::Version version = 0;
    auto asked = wire::encode(wire::to_hosted(delivery.request), version);
    Question question{&wire::hosted_control_api, version, delivery.route.listener,
                      asked ? Result<wire::Payload>(wire::Payload{.head = *std::move(asked)})
                            : asked.error()};
    return ask<ControlResponse>(
        std::move(question), [](std::string_view body) -> Result<ControlResponse> {
          const auto response = wire::decode<wire::HostedControlResponse>(body, version);
          if (!response) {
            return response.error();
          }
          return wire::from_hosted(*response);
        });
  }

  void begin(const Question& question) {
    letterbox_->open(caf::actor_cast<LinkActor>(self_));
    auto receipt = std::make_shared<Receipt>(letterbox_);
    auto exchange = exchange_for(question);
    if (!exchange) {
      receipt->report(exchange.error());
      return;
    }
    client_.post([exchange = *std::move(exchange), receipt = std::move(receipt)](Client& client) {
      client.send(exchange, [receipt](auto outcome) { receipt->report(std::move(outcome)); });
    });
  }

  Result<Exchange> exchange_for(const Question& question) {
    const security::SecurityPtr& security = setup_.options.security;
    const Endpoint* endpoint = wire::choose_endpoint(
        setup_.broker, question.listener.empty() && security
                           ? security::inter_broker_listener(security->config())
                           : question.listener);
    if (endpoint == nullptr) {
      return failure(ErrorCode::BrokerNotAvailable, "broker {} has no endpoint", setup_.broker.id);
    }
    if (!question.body) {
      return question.body.error();
    }
    const wire::CorrelationId correlation(static_cast<std::int32_t>(++exchanges_ & 0x7fff'ffffU));
    const wire::RequestHeader header{question.api->key, question.version, correlation,
                                     fmt::format("regent-{}", setup_.options.controller_id)};
    return Exchange{.to = *endpoint,
                    .request = wire::request_payload(*question.api, header, *question.body),
                    .correlation = correlation,
                    .connect_timeout = setup_.options.connect_timeout,
                    .request_timeout = setup_.options.request_timeout + question.wait};
  }

  LinkActor::pointer self_;
  LinkSetup setup_;
  Resident<Client> client_;
  std::shared_ptr<Letterbox> letterbox_ = std::make_shared<Letterbox>();
  /// The first is under way.
  std::deque<Pending> pending_;
  std::uint32_t exchanges_ = 0;
};

LinkActor::behavior_type link_actor(LinkActor::pointer self, LinkSetup setup) {
  const auto link = std::make_shared<Link>(self, std::move(setup));
  return {[link](Delivery& delivery) { return link->deliver(std::move(delivery)); },
          [link](const DescribeBroker& request) { return link->describe(request); },
          [link](Call& call) { return link->call(std::move(call)); },
          [link](const ExchangeEnded& ended) { link->conclude(ended.outcome); }};
}

} // namespace

LinkFactory tcp_links(std::shared_ptr<Reactor> reactor, LinkOptions options) {
  return [reactor = std::move(reactor), encoder = std::make_shared<wire::ControlEncoder>(),
          options = std::move(options)](caf::actor_system& system,
                                        const BrokerInfo& broker) -> BrokerLink {
    return system.spawn(link_actor, LinkSetup{reactor, encoder, options, broker});
  };
}

CallHandler tcp_call_link(caf::actor_system& system, std::shared_ptr<Reactor> reactor,
                          LinkOptions options, BrokerInfo controller) {
  return system.spawn(link_actor, LinkSetup{std::move(reactor), nullptr, std::move(options),
                                            std::move(controller)});
}

} // namespace regent::network
