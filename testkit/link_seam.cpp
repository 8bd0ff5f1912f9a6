// A controller's link to one broker, over the kit's network.
#include "testkit/bodies.hpp"
#include "testkit/model_fleet.hpp"
#include "testkit/seams.hpp"

namespace regent::testkit {

namespace {

/// Kafka's controller.socket.timeout.ms.
constexpr Duration link_timeout{30'000};

template <class Response>
using Promise = caf::typed_response_promise<Response>;

template <class Response>
std::function<void()> breaks(Promise<Response> promise) {
  return
      [promise]() mutable { promise.deliver(caf::make_error(caf::sec::cannot_connect_to_node)); };
}

void send_back(Exchange& exchange, Promise<ControlResponse> promise, ControlResponse response) {
  exchange.reply(std::move(response), [promise](Packet& packet) mutable {
    promise.deliver(std::get<ControlResponse>(packet.message.value().body));
  });
}

void send_back(Exchange& exchange, Promise<BrokerConfig> promise, BrokerConfig config) {
  exchange.reply(std::nullopt, [promise, config = std::move(config)](Packet&) mutable {
    promise.deliver(std::move(config));
  });
}

template <class Response, class Request>
void ask_host(World& world, const BrokerLink& host, const Request& request,
              const Exchange::Ptr& exchange, const Promise<Response>& promise) {
  world.as_client([=](caf::event_based_actor* self) {
    compat::ask(
        self, host, request,
        [exchange, promise](Response& response) {
          send_back(*exchange, promise, std::move(response));
        },
        [exchange](const caf::error&) { exchange->fail(); });
  });
}

/// Kafka opens its port only once it has registered. Until then it could not tell that a request
/// was meant for its last life, and would lead on an ISR that has since grown.
bool is_open_model(World& world, const Machine& machine) {
  return machine.kind == Machine::Kind::ModelBroker &&
         world.models().find(machine.life->node.id())->epoch() != unknown_broker_epoch;
}

void serve_delivery(World& world, Machine& machine, const Message::Body& body,
                    const Exchange::Ptr& exchange, const Promise<ControlResponse>& promise) {
  if (is_open_model(world, machine)) {
    send_back(*exchange, promise, world.models().handle(machine.life->node, body));
  } else if (machine.kind == Machine::Kind::UserBroker) {
    ask_host(world, machine.hosted.host, Delivery{recast<ControlRequest>(body).value()}, exchange,
             promise);
  } else {
    exchange->fail();
  }
}

void serve_description(World& world, Machine& machine, const Exchange::Ptr& exchange,
                       const Promise<BrokerConfig>& promise) {
  const bool tells = !machine.broker_options.mute;
  if (tells && is_open_model(world, machine)) {
    send_back(*exchange, promise, {machine.broker_options.config});
  } else if (tells && machine.kind == Machine::Kind::UserBroker) {
    ask_host(world, machine.hosted.host, DescribeBroker{}, exchange, promise);
  } else if (!tells) {
    // It is reached, and hangs up.
    exchange->reply(std::nullopt, [answer = promise](Packet&) mutable {
      answer.deliver(caf::make_error(caf::sec::runtime_error));
    });
  } else {
    exchange->fail();
  }
}

BrokerLink::behavior_type link_seam(BrokerLink::pointer self, World* world, const LifePtr& life,
                                    Node broker) {
  const Stream stream = world->network().open_stream();
  return {
      [=](Delivery& delivery) {
        auto promise = self->make_response_promise<ControlResponse>();
        Exchange::begin(
            *world,
            {life, broker, stream, recast<Message::Body>(std::move(delivery.request)), link_timeout,
             [world, promise](Machine& machine, const Packet& packet, const auto& exchange) {
               serve_delivery(*world, machine, packet.message.value().body, exchange, promise);
             },
             breaks(promise)});
        return promise;
      },
      [=](const DescribeBroker&) {
        auto promise = self->make_response_promise<BrokerConfig>();
        Exchange::begin(*world,
                        {life, broker, stream, std::nullopt, link_timeout,
                         [world, promise](Machine& machine, const Packet&, const auto& exchange) {
                           serve_description(*world, machine, exchange, promise);
                         },
                         breaks(promise)});
        return promise;
      }};
}

} // namespace

LinkFactory link_seams(World& world, LifePtr life) {
  return [&world, life = std::move(life)](caf::actor_system& system, const BrokerInfo& broker) {
    return system.spawn(link_seam, &world, life, Node(broker.id));
  };
}

} // namespace regent::testkit
