#include "runtime/embed/broker_host.hpp"

#include "messages/format.hpp"
#include "messages/owned.hpp"
#include "runtime/embed/actor_support.hpp"
#include "runtime/embed/registrar.hpp"

namespace regent::embed {
/// The user's actor is spawned with the host's handle, so the host gets the actor's afterwards.
struct AttachActor {
  BrokerActor actor;
};
struct Overdue {};
} // namespace regent::embed

REGENT_MESSAGE(regent::embed::AttachActor)
REGENT_MESSAGE(regent::embed::Overdue)

namespace regent::embed {
namespace {

class Host {
public:
  using Handle = compat::Actor<ControlResponse(Delivery), BrokerConfig(DescribeBroker),
                               Result<ProposeIsr::Response>(ProposeIsr),
                               Result<PrepareShutdown::Response>(PrepareShutdown),
                               void(RegistrationChange), void(AttachActor), void(Overdue)>;

  Host(Handle::pointer self, HostSetup setup, const StoreActor& store)
      : self_(self), setup_(std::move(setup)), store_(store),
        client_(spawn_controller_client(self->system(), {store, false, setup_.dial})) {
    end_with(self_, *client_);
  }

  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  ~Host() {
    if (setup_.on_end) {
      setup_.on_end();
    }
  }

  Handle::behavior_type behavior() {
    return {[this](Delivery& delivery) {
              const Answer<ControlResponse> answer(self_);
              auto later = answer.later();
              deliver({std::move(delivery.request), answer});
              return later;
            },
            [this](const DescribeBroker&) { return config(); },
            [this](ProposeIsr& request) {
              return call(AlterPartition{setup_.broker.id, epoch_, std::move(request.proposals)},
                          request.timeout);
            },
            [this](PrepareShutdown request) {
              return call(ControlledShutdown{setup_.broker.id, epoch_}, request.timeout);
            },
            [this](RegistrationChange& change) { on_registration(std::move(change)); },
            [this](AttachActor& attach) {
              actor_ = Owned(std::move(attach.actor));
              registrar_ = Owned(spawn_registrar(self_->system(), setup_, *store_, Handle(self_)));
              end_with(self_, *actor_);
              end_with(self_, *registrar_);
            },
            [this](Overdue) {
              timer_set_ = false;
              watch_actor();
            }};
  }

private:
  struct Incoming {
    ControlRequest request;
    Answer<ControlResponse> answer;
  };

  [[nodiscard]] BrokerConfig config() const {
    ConfigMap config{{"inter.broker.protocol.version", to_string(newest_protocol)}};
    if (!setup_.broker.endpoints.empty()) {
      config["inter.broker.listener.name"] = setup_.broker.endpoints.front().listener;
    }
    return {std::move(config)};
  }

  void on_registration(RegistrationChange change) {
    registered_ = change.state != RegistrationChange::State::Lost;
    epoch_ = change.epoch;
    compat::send(self_, *actor_, std::move(change));
    if (auto early = std::exchange(early_, std::nullopt)) {
      deliver(*std::move(early));
    }
  }

  void deliver(Incoming incoming) {
    const ControlHeader header =
        std::visit([](const auto& request) { return request.header; }, incoming.request);
    const bool for_any_life = header.broker_epoch == unknown_broker_epoch;
    if (header.controller_epoch < controller_epoch_) {
      incoming.answer({ErrorCode::StaleControllerEpoch});
    } else if (header.broker_epoch > epoch_ || (for_any_life && !registered_)) {
      // The controller can see a registration before the host has. An error reply is final, so the
      // request waits; one that is displaced gets a CAF error, after which its sender tries again.
      early_ = std::move(incoming);
    } else if (!registered_ || (!for_any_life && header.broker_epoch < epoch_)) {
      incoming.answer({ErrorCode::StaleBrokerEpoch});
    } else {
      controller_epoch_ = header.controller_epoch;
      std::visit([&](auto& request) { pass(std::move(request), incoming.answer); },
                 incoming.request);
    }
  }

  template <class Request>
  void pass(Request request, const Answer<ControlResponse>& answer) {
    if (unanswered_++ == 0) {
      silent_since_ = self_->clock().now();
      watch_actor();
    }
    compat::ask(
        self_, *actor_, std::move(request),
        [this, answer](ControlResponse& response) {
          on_heard();
          answer(std::move(response));
        },
        [this](const caf::error&) { on_heard(); });
  }

  void on_heard() {
    --unanswered_;
    silent_since_ = self_->clock().now();
    if (std::exchange(withdrawn_, false)) {
      compat::send(self_, *registrar_, Withdraw{});
      watch_actor();
    }
  }

  void watch_actor() {
    const auto limit = setup_.unresponsive_limit;
    if (!limit || unanswered_ == 0 || timer_set_ || withdrawn_) {
      return;
    }
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(silent_since_ + bounded(*limit) -
                                                                   self_->clock().now());
    timer_set_ = left.count() > 0;
    withdrawn_ = !timer_set_;
    if (timer_set_) {
      compat::send_after(self_, left, Handle(self_), Overdue{});
    } else {
      compat::send(
          self_, *registrar_,
          Withdraw{fmt::format("its actor has answered no request for {} ms", limit->count())});
    }
  }

  template <class Request>
  caf::typed_response_promise<Result<typename Request::Response>>
  call(Request request, std::chrono::milliseconds timeout) {
    const Answer<Result<typename Request::Response>> answer(self_);
    auto later = answer.later();
    if (!registered_) {
      answer(failure(ErrorCode::StaleBrokerEpoch, "broker {} is not registered", request.broker));
      return later;
    }
    compat::ask(
        self_, *client_, RoutedCall{std::move(request), timeout},
        [answer](Reply& reply) { answer(std::move(reply).to<Request>()); },
        [](const caf::error&) {});
    return later;
  }

  Handle::pointer self_;
  HostSetup setup_;
  // The actor is told to exit before its registration goes.
  Owned<StoreActor> store_;
  Owned<ControllerClient> client_;
  Owned<RegistrarActor> registrar_;
  Owned<BrokerActor> actor_;

  bool registered_ = false;
  BrokerEpoch epoch_ = unknown_broker_epoch;
  ControllerEpoch controller_epoch_{-1};
  std::optional<Incoming> early_;

  std::size_t unanswered_ = 0;
  caf::actor_clock::time_point silent_since_;
  bool timer_set_ = false;
  bool withdrawn_ = false;
};

class LocalLink {
public:
  LocalLink(BrokerLink::pointer self, BrokerLink host) : self_(self), host_(std::move(host)) {}

  BrokerLink::behavior_type behavior() {
    return {[this](Delivery& delivery) { return pass<ControlResponse>(std::move(delivery)); },
            [this](DescribeBroker& request) { return pass<BrokerConfig>(std::move(request)); }};
  }

private:
  template <class Response, class Message>
  caf::typed_response_promise<Response> pass(Message message) {
    const Answer<Response> answer(self_);
    if (host_) {
      relay(self_, host_, std::move(message), answer);
    }
    return answer.later();
  }

  BrokerLink::pointer self_;
  BrokerLink host_;
};

} // namespace
} // namespace regent::embed

namespace regent {

HostedBroker spawn_broker(caf::actor_system& system, HostSetup setup, StoreActor store,
                          const BrokerFactory& factory) {
  BrokerContext context{setup.broker.id, setup.broker.address, {}};
  const auto host = embed::spawn_state<embed::Host::Handle, embed::Host>(system, std::move(setup),
                                                                         std::move(store));
  context.host = host;
  BrokerActor actor;
  try {
    actor = factory(system, context);
  } catch (...) {
    caf::anon_send_exit(host, caf::exit_reason::user_shutdown);
    throw;
  }
  if (actor) {
    compat::post(host, embed::AttachActor{actor});
  } else {
    caf::anon_send_exit(host, caf::exit_reason::user_shutdown);
  }
  return {host, std::move(actor)};
}

BrokerLink spawn_local_link(caf::actor_system& system, BrokerLink host) {
  return embed::spawn_state<BrokerLink, embed::LocalLink>(system, std::move(host));
}

} // namespace regent
