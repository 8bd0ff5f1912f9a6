#include "actors/channels/channel_actor.hpp"

#include "actors/channels/responses.hpp"
#include "messages/format.hpp"
#include "messages/owned.hpp"

#include <algorithm>
#include <optional>

namespace regent::channel {
namespace {

constexpr std::chrono::milliseconds first_pause{100};
constexpr std::chrono::milliseconds longest_pause{1000};

/// Hands one broker its requests in order, one at a time, each until the broker has answered it.
class RequestSendThread {
public:
  RequestSendThread(Channel::pointer self, ChannelSetup setup, Observer manager, BrokerInfo broker,
                    Route route)
      : self_(self), setup_(std::move(setup)), manager_(std::move(manager)),
        broker_(std::move(broker)), route_(std::move(route)) {
    if (setup_.instruments) {
      instruments_ = setup_.instruments->open_channel(broker_.id);
    }
    open_link();
  }

  void enqueue(Enqueue& batch) {
    const auto compactions = queue_.compactions();
    for (auto& request : batch.requests) {
      queue_.push(std::move(request), batch.number, now_of(setup_.instruments));
    }
    received_ = batch.number;
    if (compactions == 0 && queue_.compactions() > 0) {
      setup_.log->warn("Broker {} is far behind; it will get the latest state, not each change",
                       broker_.id);
    }
    if (!current_) {
      send_next();
    }
    report_backlog();
  }

  void reroute(Route route) { route_ = std::move(route); }

  void relocate(BrokerInfo broker) {
    broker_ = std::move(broker);
    open_link();
    if (current_) {
      pause_ = first_pause;
      send(current_->request);
    }
  }

  void retry(Retry due) {
    if (current_ && due.attempt == attempt_) {
      send(current_->request);
    }
  }

  void on_down(const caf::down_msg& down) {
    if (down.source == (*link_).address()) {
      setup_.log->error("The link to broker {} has died: {}", broker_.id,
                        compat::describe(self_->system(), down.reason));
      self_->quit(down.reason);
    }
  }

private:
  void open_link() {
    link_ = Owned(setup_.links(self_->system(), broker_));
    compat::monitor(self_, *link_, [this](const caf::down_msg& down) { on_down(down); });
  }

  void send_next() {
    current_.reset();
    if (!queue_.empty()) {
      current_ = queue_.pop();
      if (instruments_) {
        instruments_->request_sent(current_->queued);
      }
      std::visit([&](auto& request) { request.header.broker_epoch = broker_.epoch; },
                 current_->request);
      send(current_->request);
    }
  }

  void send(const ControlRequest& request) {
    const auto attempt = ++attempt_;
    compat::ask(
        self_, *link_, Delivery{request, route_},
        [this, attempt](const ControlResponse& response) {
          if (current_ && attempt == attempt_) {
            on_response(current_->request, response);
          }
        },
        [this, attempt](const caf::error& error) {
          if (attempt == attempt_) {
            on_failure(error);
          }
        });
  }

  void on_response(const ControlRequest& request, const ControlResponse& response) {
    if (failures_ > 0) {
      setup_.log->info("Reached broker {} at attempt {}", broker_.id, failures_ + 1);
    }
    failures_ = 0;
    pause_ = first_pause;
    const Complaint complaint = complaint_in(request, response);
    if (instruments_) {
      instruments_->answered(request, response, complaint.routine ? "" : complaint.text);
    }
    if (!complaint.text.empty()) {
      setup_.log->log(complaint.routine ? spdlog::level::debug : spdlog::level::warn,
                      "Broker {} answered {}", broker_.id, complaint.text);
    }
    for (auto& body : events_for(broker_, request, response)) {
      compat::send(self_, setup_.controller, Event{std::move(body), setup_.term});
    }
    const auto through =
        queue_.empty() ? received_ : DispatchNumber(queue_.front().oldest.value() - 1);
    if (through > acknowledged_) {
      acknowledged_ = through;
      compat::send(self_, manager_, Acknowledged{broker_.id, through});
    }
    send_next();
    report_backlog();
  }

  void on_failure(const caf::error& error) {
    if (failures_++ == 0) {
      setup_.log->warn("Cannot reach broker {}, and will keep trying while it is registered: {}",
                       broker_.id, compat::describe(self_->system(), error));
    }
    compat::send_after(self_, pause_, caf::actor_cast<Channel>(self_), Retry{attempt_});
    pause_ = std::min(2 * pause_, longest_pause);
    report_backlog();
  }

  void report_backlog() {
    if (instruments_) {
      instruments_->backlog_changed(
          {queue_.size() + (current_ ? 1 : 0), queue_.weight() - queue_.size(), failures_});
    }
  }

  Channel::pointer self_;
  ChannelSetup setup_;
  Observer manager_;
  BrokerInfo broker_;
  Route route_;
  Owned<BrokerLink> link_;
  std::unique_ptr<ChannelInstruments> instruments_;

  RequestQueue queue_;
  /// Sent at least once. The broker may have acted on it, so nothing is merged into it.
  std::optional<RequestQueue::Item> current_;
  DispatchNumber received_;
  DispatchNumber acknowledged_;

  /// Tells the outcome of the latest attempt from those that a relocation has overtaken.
  std::uint64_t attempt_ = 0;
  std::int64_t failures_ = 0;
  std::chrono::milliseconds pause_ = first_pause;
};

/// CAF drops an actor's state when the actor ends, and with it the link.
struct SenderState {
  std::optional<RequestSendThread> sender;
};

Channel::behavior_type run_channel(Channel::stateful_pointer<SenderState> self, ChannelSetup setup,
                                   Observer manager, BrokerInfo broker, Route first_route) {
  auto* sender = &compat::state(self).sender.emplace(self, std::move(setup), std::move(manager),
                                                     std::move(broker), std::move(first_route));
  return {
      [sender](Enqueue& batch) { sender->enqueue(batch); },
      [sender](const Route& route) { sender->reroute(route); },
      [sender](Relocate& move) { sender->relocate(std::move(move.broker)); },
      [sender](Retry due) { sender->retry(due); },
  };
}

} // namespace

Channel spawn(caf::actor_system& system, ChannelSetup setup, Observer manager, BrokerInfo broker,
              Route route) {
  return system.spawn(run_channel, std::move(setup), std::move(manager), std::move(broker),
                      std::move(route));
}

} // namespace regent::channel
