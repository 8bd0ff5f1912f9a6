#include "runtime/embed/controller_client.hpp"

#include "messages/format.hpp"
#include "messages/overloaded.hpp"
#include "messages/owned.hpp"
#include "messages/znodes/paths.hpp"
#include "runtime/embed/actor_support.hpp"

#include <algorithm>
#include <map>

namespace regent::embed {
struct ClientTick {};
} // namespace regent::embed

REGENT_MESSAGE(regent::embed::ClientTick)

namespace regent::embed {
namespace {

/// Failed calls are tried again, and overdue ones answered, at this pace.
constexpr std::chrono::milliseconds client_tick{100};
/// A frozen controller fails no call. Only the store shows that it has been replaced.
constexpr std::chrono::milliseconds lookup_interval{1000};
constexpr std::size_t max_idle_links = 4;
/// Each takes a connection. Later ones wait their turn; those that only await news do not count.
constexpr std::size_t max_calls_in_hand = 64;

bool repeatable(const Calls::Request& request) {
  return std::visit(Overloaded{[](const CreateTopics& call) { return call.validate_only; },
                               [](const CreatePartitions& call) { return call.validate_only; },
                               [](const DeleteTopics&) { return false; },
                               [](const ModuleCall& call) { return call.repeatable; },
                               [](const AlterPartitionReassignments& call) {
                                 return std::ranges::all_of(call.moves, [](const auto& move) {
                                   return move.target.has_value();
                                 });
                               },
                               [](const auto&) { return true; }},
                    request);
}

bool awaits_news(const RoutedCall& call) {
  return std::holds_alternative<FetchChanges>(call.request);
}

/// The least that a controller can be asked, and answers only when active.
Calls::Request ping() {
  return ListPartitionReassignments{std::vector<TopicPartition>{}};
}

bool from_inactive_controller(const Reply& reply) {
  const auto* error = std::get_if<Error>(&reply.response);
  return error != nullptr && (error->code == ErrorCode::NotController ||
                              error->code == ErrorCode::StaleControllerEpoch);
}

bool is_overload(const Reply& reply) {
  const auto* error = std::get_if<Error>(&reply.response);
  return error != nullptr && error->code == ErrorCode::OperationNotAttempted;
}

class Client {
public:
  using Handle = compat::Actor<Reply(RoutedCall), void(ClientTick), void(store::SessionExpired)>;

  Client(Handle::pointer self, ClientSetup setup) : self_(self), setup_(std::move(setup)) {
    if (setup_.owns_store) {
      owned_store_ = Owned(setup_.store);
      open_session();
    }
  }

  Handle::behavior_type behavior() {
    return {[this](RoutedCall& call) { return accept(std::move(call)); },
            [this](ClientTick) { tick(); }, [this](store::SessionExpired) { open_session(); }};
  }

private:
  enum class Stage : std::uint8_t { Waiting, Pinging, Sent };

  struct Pending {
    RoutedCall call;
    Answer<Reply> answer;
    caf::actor_clock::time_point deadline;
    Stage stage = Stage::Waiting;
    /// Tells the reply to the latest attempt from those to abandoned ones.
    std::uint64_t attempt = 0;
  };

  struct Target {
    znodes::Controller controller;
    store::Zxid elected;
  };

  void open_session() {
    compat::ask(
        self_, setup_.store, store::OpenSession{Handle(self_)},
        [this](store::SessionOpened) { look_up(); },
        [this](const caf::error& error) { self_->quit(error); });
  }

  caf::typed_response_promise<Reply> accept(RoutedCall call) {
    const Answer<Reply> answer(self_);
    auto later = answer.later();
    const auto deadline = self_->clock().now() + bounded(call.limit);
    const auto id = ++last_call_;
    const bool is_poll = awaits_news(call);
    calls_.emplace(id, Pending{std::move(call), answer, deadline});
    if (!target_) {
      look_up();
    } else if (is_poll) {
      attempt(id);
    } else {
      attempt_oldest();
    }
    schedule_tick();
    return later;
  }

  void schedule_tick() {
    if (!std::exchange(tick_scheduled_, true)) {
      compat::send_after(self_, client_tick, Handle(self_), ClientTick{});
    }
  }

  void tick() {
    tick_scheduled_ = false;
    const auto now = self_->clock().now();
    std::erase_if(calls_, [&](const auto& entry) {
      const Pending& pending = entry.second;
      if (now >= pending.deadline) {
        pending.answer({timed_out(pending)});
      }
      return now >= pending.deadline;
    });
    if (calls_.empty()) {
      return;
    }
    const bool any_waiting = std::ranges::any_of(
        calls_, [](const auto& entry) { return entry.second.stage == Stage::Waiting; });
    if (any_waiting || now - looked_up_ >= lookup_interval) {
      look_up();
    }
    schedule_tick();
  }

  [[nodiscard]] Error timed_out(const Pending& pending) const {
    if (pending.stage == Stage::Waiting) {
      return failure(ErrorCode::RequestTimedOut, "no controller answered within {} ms: {}",
                     pending.call.limit.count(), obstacle_);
    }
    return failure(ErrorCode::RequestTimedOut, "controller {} did not answer within {} ms",
                   target_ ? target_->controller.id : no_leader, pending.call.limit.count());
  }

  void look_up() {
    if (calls_.empty() || std::exchange(looking_up_, true)) {
      return;
    }
    compat::ask(
        self_, setup_.store, store::ReadBatch{{{store::Read::Kind::Data, paths::controller}}},
        [this](const store::ReadResults& results) {
          looking_up_ = false;
          looked_up_ = self_->clock().now();
          if (results.status == store::Status::Ok) {
            retarget(results.nodes.front());
          }
          attempt_oldest();
        },
        [this](const caf::error& error) { self_->quit(error); });
  }

  void retarget(const store::Node& node) {
    if (target_ && node.exists() && node.stat.created == target_->elected) {
      return;
    }
    target_.reset();
    idle_links_.clear();
    for (auto next = calls_.begin(); next != calls_.end();) {
      abandon(next++, "it has lost the role");
    }
    if (!node.exists()) {
      obstacle_ = "none is elected";
    } else if (auto controller = znodes::decode_controller(node.data)) {
      target_ = Target{*std::move(controller), node.stat.created};
    } else {
      obstacle_ = fmt::format("{}: {}", paths::controller, controller.error().message);
    }
  }

  void attempt_oldest() {
    std::size_t in_hand = 0;
    for (const auto& [id, pending] : calls_) {
      if (!target_) {
        return;
      }
      if (!awaits_news(pending.call) && ++in_hand > max_calls_in_hand) {
        obstacle_ = "too many earlier calls are unanswered";
        return;
      }
      if (pending.stage == Stage::Waiting) {
        attempt(id);
      }
    }
  }

  void attempt(std::uint64_t id) {
    CallHandler link;
    if (!idle_links_.empty()) {
      link = std::move(idle_links_.back());
      idle_links_.pop_back();
    } else if (auto dialled = setup_.dial(self_->system(), target_.value().controller)) {
      link = *std::move(dialled);
    } else {
      obstacle_ = dialled.error().message;
      return;
    }
    send(id, link, repeatable(calls_.at(id).call.request) ? Stage::Sent : Stage::Pinging);
  }

  void send(std::uint64_t id, const CallHandler& link, Stage stage) {
    Pending& pending = calls_.at(id);
    pending.stage = stage;
    const auto current = [this, id, attempt = ++pending.attempt] {
      const auto found = calls_.find(id);
      return found != calls_.end() && found->second.attempt == attempt;
    };
    compat::ask(
        self_, link, Call{stage == Stage::Pinging ? ping() : pending.call.request},
        [this, id, link, current](Reply& reply) {
          if (current()) {
            on_reply(id, link, std::move(reply));
          }
        },
        [this, id, current](const caf::error& error) {
          if (current()) {
            abandon(calls_.find(id), compat::describe(self_->system(), error));
          }
        });
  }

  void on_reply(std::uint64_t id, const CallHandler& link, Reply reply) {
    const auto entry = calls_.find(id);
    if (from_inactive_controller(reply)) {
      abandon(entry, to_string(std::get<Error>(reply.response)));
    } else if (is_overload(reply)) {
      // Not the call's answer: an earlier attempt may have taken effect.
      obstacle_ = std::get<Error>(reply.response).message;
      entry->second.stage = Stage::Waiting;
    } else if (entry->second.stage == Stage::Pinging) {
      send(id, link, Stage::Sent);
    } else {
      entry->second.answer(std::move(reply));
      calls_.erase(entry);
      if (idle_links_.size() < max_idle_links) {
        idle_links_.push_back(link);
      }
      attempt_oldest();
    }
  }

  /// Gives up the attempt under way, and the call too if it cannot be made again.
  void abandon(std::map<std::uint64_t, Pending>::iterator entry, const std::string& cause) {
    Pending& pending = entry->second;
    obstacle_ = cause;
    if (pending.stage == Stage::Sent && !repeatable(pending.call.request)) {
      pending.answer({failure(ErrorCode::NetworkException,
                              "the controller was lost before it answered, so the request may or "
                              "may not have taken effect: {}",
                              cause)});
      calls_.erase(entry);
      return;
    }
    pending.stage = Stage::Waiting;
    ++pending.attempt;
  }

  Handle::pointer self_;
  ClientSetup setup_;
  Owned<StoreActor> owned_store_;

  std::optional<Target> target_;
  /// A connection answers in order, so each call in hand has a link of its own.
  std::vector<CallHandler> idle_links_;
  /// Why calls are waiting.
  std::string obstacle_ = "the store has not answered";
  bool looking_up_ = false;
  caf::actor_clock::time_point looked_up_;

  std::map<std::uint64_t, Pending> calls_;
  std::uint64_t last_call_ = 0;
  bool tick_scheduled_ = false;
};

} // namespace
} // namespace regent::embed

namespace regent {

ControllerClient spawn_controller_client(caf::actor_system& system, ClientSetup setup) {
  return embed::spawn_state<embed::Client::Handle, embed::Client>(system, std::move(setup));
}

} // namespace regent
