#include "messages/format.hpp"
#include "testkit/bodies.hpp"
#include "testkit/seams.hpp"

namespace regent::testkit {

namespace {

std::optional<Message> addressed(Node from, Node to, std::optional<Message::Body> body) {
  return body ? std::optional(Message{from, to, *std::move(body)}) : std::nullopt;
}

CallHandler::behavior_type call_seam(CallHandler::pointer self, World* world, const LifePtr& life,
                                     Node controller) {
  return {[=, stream = world->network().open_stream()](Call& call) {
    auto promise = self->make_response_promise<Reply>();
    Exchange::Request request{life, controller, stream, recast<Message::Body>(call.request)};
    send_call(*world, std::move(request), std::move(call), [promise](Reply reply) mutable {
      const auto* error = std::get_if<Error>(&reply.response);
      if (error != nullptr && error->code == ErrorCode::NetworkException) {
        promise.deliver(caf::make_error(caf::sec::cannot_connect_to_node));
      } else {
        promise.deliver(std::move(reply));
      }
    });
    return promise;
  }};
}

} // namespace

Exchange::Exchange(World& world, const Request& request)
    : world_(&world), from_(request.from), on_failure_(request.on_failure) {}

void Exchange::begin(World& world, Request request) {
  if (request.from->over) {
    return;
  }
  Machine* receiver = world.find(request.to);
  if (receiver == nullptr || !receiver->running()) {
    request.on_failure();
    return;
  }
  const auto exchange = std::make_shared<Exchange>(world, request);
  exchange->to_ = receiver->life;
  const auto fail = [exchange] { exchange->fail(); };
  if (request.limit) {
    exchange->timer_ = world.network().after(*request.limit, fail);
  }
  const Node from = request.from->node;
  world.network().send({from, request.to, request.stream,
                        addressed(from, request.to, std::move(request.body)),
                        [exchange, receiver, serve = std::move(request.serve)](Packet& packet) {
                          exchange->to_->serving.push_back(exchange);
                          serve(*receiver, packet, exchange);
                        },
                        fail});
}

void Exchange::reply(std::optional<Message::Body> body, std::function<void(Packet&)> on_arrival) {
  const Ptr self = shared_from_this();
  stop_serving();
  if (ended_ || from_->over || to_->over) {
    return;
  }
  world_->network().send({to_->node, from_->node, Stream{},
                          addressed(to_->node, from_->node, std::move(body)),
                          [self, on_arrival = std::move(on_arrival)](Packet& packet) {
                            if (self->end()) {
                              on_arrival(packet);
                            }
                          },
                          [self] { self->fail(); }});
}

void Exchange::fail() {
  const Ptr self = shared_from_this();
  stop_serving();
  if (end()) {
    on_failure_();
  }
}

void Exchange::stop_serving() {
  std::erase_if(to_->serving, [this](const Ptr& served) { return served.get() == this; });
}

bool Exchange::end() {
  if (timer_) {
    world_->network().cancel(*timer_);
  }
  return !std::exchange(ended_, true) && !from_->over;
}

void send_call(World& world, Exchange::Request request, Call call,
               std::function<void(Reply)> on_reply) {
  request.on_failure = [on_reply, to = request.to] {
    on_reply({failure(ErrorCode::NetworkException, "the connection to {} broke", to.id())});
  };
  request.serve = [&world, call = std::move(call), on_reply = std::move(on_reply)](
                      Machine& machine, const Packet& packet, const Exchange::Ptr& exchange) {
    if (!machine.controller) {
      exchange->fail();
      return;
    }
    world.as_client([controller = machine.controller, shown = packet.message.has_value(), exchange,
                     call, on_reply](caf::event_based_actor* self) {
      compat::ask(
          self, controller, call,
          [shown, exchange, on_reply](Reply& reply) {
            exchange->reply(shown ? recast<Message::Body>(reply.response) : std::nullopt,
                            [reply, on_reply](Packet&) mutable { on_reply(std::move(reply)); });
          },
          [exchange](const caf::error&) { exchange->fail(); });
    });
  };
  Exchange::begin(world, std::move(request));
}

void call_controller(World& world, Exchange::Request request,
                     std::function<void(const Message::Body&)> on_answer) {
  Call call{recast<Calls::Request>(request.body.value()).value()};
  send_call(world, std::move(request), std::move(call),
            [on_answer = std::move(on_answer)](Reply reply) {
              on_answer(recast<Message::Body>(std::move(reply.response)).value());
            });
}

ControllerDialer call_seams(World& world, LifePtr life) {
  return [&world, life = std::move(life)](caf::actor_system& system,
                                          const znodes::Controller& controller) {
    return Result<CallHandler>(system.spawn(call_seam, &world, life, Node(controller.id)));
  };
}

} // namespace regent::testkit
