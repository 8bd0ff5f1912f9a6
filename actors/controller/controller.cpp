#include "actors/controller/controller.hpp"

#include "actors/controller/controller_znodes.hpp"
#include "actors/controller/interruptions.hpp"
#include "actors/controller/reads.hpp"
#include "actors/controller/rules/preflight.hpp"
#include "messages/format.hpp"
#include "messages/thrown_by.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent {

namespace {

using namespace std::chrono_literals;

constexpr int failures_before_yielding = 3;
/// A term that has lasted this long shows that the earlier failures were no pattern.
constexpr auto healthy_term = 10min;
/// For obstacles that no listener watches.
constexpr auto recheck_interval = 5s;

/// A standby needs these too.
std::vector<PathListenerSpec> session_listeners() {
  using enum PathListenerSpec::Scope;
  return {{"ControllerChangeListener", paths::controller, Node, event::ControllerChange{}},
          {"HandBackListener", paths::hand_back, Node, event::ControllerChange{}},
          {"BrokerChangeListener", paths::brokers, NodeAndChildren, event::BrokerChange{}}};
}

bool is_leaving(const ControllerZnodes& role) {
  const auto holder = decode(role.controller, znodes::decode_controller);
  return holder && holder->leaving;
}

std::optional<RoleHolder> holder_of(const ControllerZnodes& role) {
  const auto holder = decode(role.controller, znodes::decode_controller);
  if (!holder) {
    return std::nullopt;
  }
  return RoleHolder{holder->id, holder->kind == znodes::Controller::Kind::Broker,
                    holder->endpoints};
}

} // namespace

Controller::Controller(ControllerSetup setup, Host& host, void (*declare)(Term&))
    : setup_(std::move(setup)), host_(host), declare_(declare),
      events_(setup_.instruments, [this] { return take_turn(); }), live_brokers_(setup_, host) {
  host_.open_session();
}

Controller::~Controller() {
  events_.abandon_turn();
  term_.reset();
  report(Role::Stopped, final_refusal_);
}

Task<> Controller::handle(event::Startup event) {
  if (const Error obstacle = check_self(setup_)) {
    refuse(obstacle);
    co_return;
  }
  session_ = event.session;
  deaf_to_.clear();
  live_brokers_.attach();
  for (const PathListenerSpec& listener : session_listeners()) {
    listeners_.push_back(host_.start(listener, any_term));
  }
  co_await live_brokers_.refresh();
  co_await review_role();
}

Task<> Controller::handle(event::ControllerChange /*event*/) {
  return review_role();
}

Task<> Controller::handle(event::Reelect /*event*/) {
  retry_scheduled_ = false;
  backing_off_ = false;
  return review_role();
}

Task<> Controller::handle(event::Expire event) {
  if (event.session == session_) {
    throw SessionLost();
  }
  co_return;
}

Task<> Controller::handle(event::BrokerChange /*event*/) {
  if (session_) {
    co_await live_brokers_.refresh();
    co_await follow_brokers();
  }
}

Task<> Controller::handle(event::BrokerModifications /*event*/) {
  return handle(event::BrokerChange{});
}

Task<> Controller::handle(event::BrokerProbed event) {
  live_brokers_.record(std::move(event));
  return follow_brokers();
}

Task<> Controller::handle(event::ActorFailed event) {
  // It may be one that outlives terms, and those are made anew with the session.
  back_off();
  renew_session(event.cause);
  co_return;
}

Task<> Controller::handle(event::RetryRefused /*event*/) {
  return term_ ? refusals_.retry(*term_) : done();
}

void Controller::note_deafness(const event::WatchRefused& event, TermId listener) {
  const std::string cause = "it cannot be watched, for its ACL";
  if (!event.refused) {
    deaf_to_.erase(event.path);
    setup_.log->info("{} can be read again", event.path);
    if (term_) {
      term_->set_aside.remove(event.path);
    }
    return;
  }
  deaf_to_.emplace(event.path, listener);
  if (term_) {
    term_->set_aside.add(event.path, cause);
  } else {
    setup_.log->error("{} is set aside, and will be tried again: {}", event.path, cause);
  }
}

Task<> Controller::follow_brokers() {
  return term_ ? term_->on.live_brokers_read(*term_) : review_role();
}

bool Controller::warm_up(const ControllerZnodes& role) {
  const bool warm = preloader_.is_warm(role.epoch.stat.version);
  if (!std::exchange(preload_scheduled_, true) || !warm) {
    host_.post({event::Preload{++preload_series_}});
  }
  return warm;
}

Task<> Controller::handle(event::Preload event) {
  if (event.series != preload_series_) {
    co_return;
  }
  preload_scheduled_ = false;
  if (term_ || !session_) {
    co_return;
  }
  const Preloader::Progress progress = co_await preloader_.step(host_);
  preload_scheduled_ = true;
  if (progress == Preloader::Progress::Busy) {
    host_.post({event});
    co_return;
  }
  host_.post_after(Preloader::pause, {event});
  if (progress == Preloader::Progress::Warmed) {
    setup_.log->info("warm: all partition states have been read ahead");
    co_await review_role();
  }
}

Task<> Controller::review_role() {
  if (!session_) {
    co_return;
  }
  const ControllerZnodes role = co_await read_controller_znodes(host_);
  const bool owned = role.owned_by(*session_);
  epoch_unusable_ = false;
  if (setup_.instruments) {
    setup_.instruments->holder_seen(owned ? std::nullopt : holder_of(role));
  }
  if (is_due_to_leave(role)) {
    co_await leave(owned);
    co_return;
  }
  if (offer_ == Offer::Open) {
    co_return;
  }
  if (term_ && (role.controller.status == store::Status::Rejected ||
                role.epoch.status == store::Status::Rejected)) {
    // Only the session's end is sure to free the role.
    renew_session("an ACL forbids reading /controller or /controller_epoch");
    co_return;
  }
  if (term_ && owned && role.controller.stat.version == store::Version() && role.epoch.exists() &&
      role.epoch.stat.version == fence_) {
    co_return;
  }
  if (owned) {
    co_await resign("/controller or its epoch has been overwritten");
    co_return;
  }
  on_controller_resignation(absent(role.controller) ? "/controller has been removed"
                                                    : "another controller has been elected");
  co_await elect(role);
}

Task<bool> Controller::may_stand(const ControllerZnodes& role) {
  if (backing_off_ || deaf_to_.contains(paths::brokers)) {
    co_return false;
  }
  Error obstacle = check_controller_znodes(role);
  if (!obstacle) {
    obstacle = vetted_ ? live_brokers_.obstacle() : live_brokers_.obstacle_to_starting();
  }
  // BrokerProbed brings the candidate back here.
  const bool has_brokers = !live_brokers_.members()->brokers.empty();
  if (!obstacle && ((!vetted_ && !live_brokers_.all_heard()) || live_brokers_.shut_out() ||
                    (has_brokers && !live_brokers_.settings().protocol))) {
    co_return false;
  }
  if (!obstacle && !vetted_) {
    obstacle = co_await check_id_holds_no_replica(host_, setup_.id);
  }
  if (obstacle) {
    refuse(obstacle);
    co_return false;
  }
  if (!vetted_ || failures_ > 0) {
    co_await create_persistent_paths(host_);
    vetted_ = true;
  }
  co_return true;
}

bool Controller::may_displace(const store::Node& controller) {
  const auto holder = decode(controller, znodes::decode_controller);
  if (!holder) {
    explain_waiting(spdlog::level::err,
                    "/controller is set aside until it changes: " + holder.error().message);
  } else if (holder->kind == znodes::Controller::Kind::Broker ? !setup_.take_over
                                                              : !holder->leaving) {
    explain_waiting(
        spdlog::level::info,
        fmt::format("standing by: {} {} is the controller",
                    holder->kind == znodes::Controller::Kind::Broker ? "broker" : "Regent",
                    holder->id));
  } else if (failures_ >= failures_before_yielding) {
    explain_waiting(spdlog::level::err,
                    fmt::format("leaving the role to node {}: {} terms in a row have failed. "
                                "Mend the cause logged above, and restart",
                                holder->id, failures_));
  } else {
    return true;
  }
  return false;
}

Task<> Controller::elect(const ControllerZnodes& role) {
  const bool fit = co_await may_stand(role);
  if (!fit || !session_) {
    co_return;
  }
  if (!absent(role.controller)) {
    // The cluster has a controller meanwhile, so the slow reading is done before displacing it.
    // One that is leaving cannot wait for that.
    const bool warm = warm_up(role);
    if (!may_displace(role.controller) || !(warm || is_leaving(role))) {
      co_return;
    }
  }
  const auto epoch = next_epoch(role);
  if (!epoch) {
    epoch_unusable_ = true;
    explain_waiting(spdlog::level::err,
                    "/controller_epoch is set aside until it changes: " + epoch.error().message);
    retry_after(recheck_interval);
    co_return;
  }
  const auto fence = co_await claim(host_, setup_, *session_, role, *epoch);
  if (!fence) {
    host_.post({event::ControllerChange{}});
    co_return;
  }

  term_id_ = term_id_.next();
  epoch_ = *epoch;
  fence_ = *fence;
  term_began_ = setup_.now();
  waiting_for_.clear();
  term_ = std::make_unique<Term>(term_id_, epoch_, fence_, setup_, host_, live_brokers_);
  refusals_ = {};
  setup_.log->info("elected controller at epoch {}", *epoch);
  report(Role::Active);
  co_await on_controller_failover();
}

void Controller::on_controller_resignation(const std::string& reason) {
  if (!term_) {
    return;
  }
  preloader_.inherit(Mirror::of(term_->context));
  term_.reset();
  std::erase_if(deaf_to_, [](const auto& entry) { return entry.second != any_term; });
  setup_.log->warn("resigned at epoch {}: {}", epoch_, reason);
  report(Role::Standby);
}

Task<> Controller::resign(const std::string& reason) {
  on_controller_resignation(reason);
  if (!session_) {
    co_return;
  }
  const bool released = co_await release(host_, *session_, fence_);
  if (released) {
    host_.post({event::ControllerChange{}});
  } else {
    renew_session(reason);
  }
}

void Controller::renew_session(const std::string& reason) {
  on_controller_resignation(reason);
  listeners_.clear();
  live_brokers_.detach();
  if (std::exchange(session_, std::nullopt)) {
    setup_.log->info("opening a new session: {}", reason);
    host_.open_session();
  }
}

Task<> Controller::recover(std::exception_ptr interruption) {
  std::string reason;
  try {
    std::rethrow_exception(std::move(interruption));
  } catch (const SessionLost& lost) {
    renew_session(lost.what());
    co_return;
  } catch (const Deposed& deposed) {
    reason = deposed.what();
  } catch (const Unservable& unservable) {
    reason = unservable.what();
    on_controller_resignation(reason);
    refuse({ErrorCode::InvalidConfig, reason});
    backing_off_ = true;
  } catch (const std::exception& fault) {
    reason = fault.what();
    setup_.log->error("the controller has failed: {}", reason);
    if (!vetted_) {
      stop({ErrorCode::UnknownServerError, reason});
    }
    back_off();
  }
  try {
    if (!events_.closed()) {
      co_await resign(reason);
    }
  } catch (const std::exception& fault) {
    renew_session(fault.what());
  }
}

void Controller::refuse(const Error& obstacle) {
  if (!vetted_) {
    stop(obstacle);
    return;
  }
  const std::string reason = "cannot serve this cluster: " + obstacle.message;
  if (reason != waiting_for_) {
    report(Role::Standby, obstacle);
  }
  explain_waiting(spdlog::level::err, reason);
  retry_after(recheck_interval);
}

void Controller::back_off() {
  if (term_ && setup_.now() - term_began_ > healthy_term) {
    failures_ = 0;
  }
  ++failures_;
  backing_off_ = true;
  retry_after(500ms * (1 << std::min(failures_, 6)));
}

void Controller::retry_after(std::chrono::milliseconds delay) {
  if (!std::exchange(retry_scheduled_, true)) {
    host_.post_after(delay, {event::Reelect{}});
  }
}

void Controller::report(Role role, Error refusal) const {
  if (!setup_.on_role_change) {
    return;
  }
  if (const auto thrown =
          thrown_by([&] { setup_.on_role_change({role, epoch_, std::move(refusal)}); })) {
    setup_.log->error("on_role_change threw: {}", *thrown);
  }
}

void Controller::explain_waiting(spdlog::level::level_enum level, const std::string& reason) {
  if (std::exchange(waiting_for_, reason) != reason) {
    setup_.log->log(level, "{}", reason);
  }
}

} // namespace regent
