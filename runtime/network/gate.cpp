#include "runtime/network/gate.hpp"

#include "messages/wire/calls.hpp"
#include "runtime/network/admission.hpp"

namespace regent::network {
namespace {

CallHandler::behavior_type gate_actor(CallHandler::pointer self, CallHandler controller,
                                      CallLimits limits) {
  // A controller that ends drops its promises, on which this would wait for ever.
  compat::monitor(self, controller, [self](const caf::down_msg& down) { self->quit(down.reason); });
  return {[self, controller = std::move(controller),
           admission = std::make_shared<Admission>(limits)](Call& call) {
    auto promise = self->make_response_promise<Reply>();
    const wire::Api* api = wire::api_of(call);
    const auto* encoded = std::get_if<ModuleCall>(&call.request);
    const auto ticket = admission->admit(api != nullptr ? api->key : wire::ApiKey::RegentModule,
                                         encoded != nullptr ? encoded->body.size() : 0, call);
    if (!ticket) {
      promise.deliver(Reply{ticket.error()});
      return promise;
    }
    compat::ask(
        self, controller, std::move(call),
        [promise, admission, held = *ticket](Reply& reply) mutable {
          admission->release(held);
          promise.deliver(std::move(reply));
        },
        [promise, admission, held = *ticket](const caf::error& error) mutable {
          admission->release(held);
          promise.deliver(caf::error(error));
        });
    return promise;
  }};
}

} // namespace

CallHandler spawn_gate(caf::actor_system& system, CallHandler controller, CallLimits limits) {
  return system.spawn(gate_actor, std::move(controller), limits);
}

} // namespace regent::network
