// The ways in which a candidate ends: a shutdown, with or without a hand-over, and a hand-back.
#include "actors/controller/controller.hpp"

namespace regent {

namespace {

constexpr std::chrono::milliseconds farewell_patience{500};

} // namespace

Task<> Controller::handle(event::Shutdown /*event*/) {
  bool offered = false;
  if (term_ && setup_.hand_over_patience.count() > 0 && !live_brokers_.members()->brokers.empty()) {
    offer_ = Offer::Open;
    offered = co_await offer(host_, setup_, fence_);
  }
  if (!offered) {
    co_await leave(true);
    co_return;
  }
  setup_.log->info("offering the role to any standby, for {} ms",
                   setup_.hand_over_patience.count());
  term_->wait(setup_.hand_over_patience, {[] { return false; },
                                          [this] {
                                            setup_.log->info("no standby has taken the role");
                                            offer_ = Offer::Lapsed;
                                            host_.post({event::ControllerChange{}});
                                          }});
}

bool Controller::is_due_to_leave(const ControllerZnodes& role) {
  // A hand-back from before this process began is no longer the operator's wish.
  const store::Zxid handed_back = role.hand_back.stat.modified;
  hand_back_seen_ = hand_back_seen_.value_or(handed_back);
  if (handed_back > *hand_back_seen_) {
    setup_.log->warn("standing down: the cluster is being handed back to its brokers");
    if (setup_.on_stood_down) {
      setup_.on_stood_down();
    }
    return true;
  }
  const bool serving = term_ && role.owned_by(session_.value());
  return offer_ == Offer::Lapsed || (offer_ == Offer::Open && !serving);
}

Task<> Controller::leave(bool still_holds) {
  if (term_ && still_holds) {
    // Brokers would go on placing replicas on this node, and sending clients to it.
    auto members = std::make_shared<Membership>(*term_->context.members);
    members->controller.reset();
    term_->context.members = members;
    term_->outbox.note_members(false);
    term_->tell_brokers();
    const Pending<bool> told;
    term_->channels->drain(farewell_patience, [told] { told.deliver(true); });
    co_await told;
  }
  on_controller_resignation(still_holds ? "it is stopping"
                                        : "it is stopping, and another has the role");
  const auto closed = host_.close_session();
  co_await closed;
  stop();
}

void Controller::stop(Error refusal) {
  events_.close();
  final_refusal_ = std::move(refusal);
  host_.quit();
}

} // namespace regent
