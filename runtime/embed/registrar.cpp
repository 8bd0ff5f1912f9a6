#include "runtime/embed/registrar.hpp"

#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"
#include "runtime/embed/actor_support.hpp"

#include <array>

namespace regent::embed {
struct RegistrarTick {};
struct GiveUp {};
} // namespace regent::embed

REGENT_MESSAGE(regent::embed::RegistrarTick)
REGENT_MESSAGE(regent::embed::GiveUp)

namespace regent::embed {
namespace {

/// A broker may start before any controller has made these.
constexpr std::array registration_parents{"/brokers", paths::brokers};

/// All rests on one step: look at the znode, and make it if it is absent. A watch, a timer, a new
/// session and the reply to a write each lead to another look, so a lost reply needs no care.
class Registrar {
public:
  using Handle = compat::Actor<void(store::WatchFired), void(store::SessionExpired),
                               void(RegistrarTick), void(Withdraw), void(GiveUp)>;

  Registrar(Handle::pointer self, HostSetup setup, StoreActor store, RegistrationObserver observer)
      : self_(self), setup_(std::move(setup)), store_(std::move(store)),
        observer_(std::move(observer)), path_(paths::broker(setup_.broker.id)) {
    end_with(self_, store_);
    open_session();
    schedule_tick();
  }

  Handle::behavior_type behavior() {
    return {[this](const store::WatchFired&) { look(); },
            [this](store::SessionExpired expired) { on_expiry(expired.session); },
            [this](RegistrarTick) { tick(); },
            [this](Withdraw& news) { withdraw(std::move(news.cause)); },
            [this](GiveUp) { open_session(); }};
  }

private:
  using State = RegistrationChange::State;
  using Time = caf::actor_clock::time_point;

  /// The nodes of one look, in the order read. The parents follow.
  enum Looked : std::uint8_t { Own, RegentId, Controller, Parents };

  template <class Message, class OnReply>
  void ask_store(Message message, OnReply on_reply) {
    compat::ask(self_, store_, std::move(message), std::move(on_reply),
                [this](const caf::error& error) { self_->quit(error); });
  }

  void open_session() {
    session_.reset();
    ask_store(store::OpenSession{Handle(self_)}, [this](store::SessionOpened opened) {
      session_ = opened.session;
      look();
    });
  }

  /// The session goes a moment after the notice, so that what can still stop does so first.
  void withdraw(std::string cause) {
    withdrawn_ = !cause.empty();
    if (withdrawn_ && session_) {
      report(State::Lost, std::move(cause));
      session_.reset();
      compat::send_after(self_, std::chrono::seconds(1), Handle(self_), GiveUp{});
    }
    look();
  }

  /// A failed read shows it as well as the notice, which may have come before its session was
  /// known.
  void on_expiry(store::SessionId session) {
    if (session == session_) {
      report(State::Lost, "its session has expired");
      open_session();
    }
  }

  void schedule_tick() {
    const auto interval = std::max(setup_.session_timeout / 3, std::chrono::milliseconds{1});
    compat::send_after(self_, interval, Handle(self_), RegistrarTick{});
  }

  /// Whether an answer to what was asked at `asked` still shows that the session lives.
  [[nodiscard]] bool fresh(Time asked) const {
    return self_->clock().now() - asked <= setup_.session_timeout / 2;
  }

  /// A frozen process finds here, once it resumes, that its last confirmation is old.
  void tick() {
    if (told_.state == State::Held && !fresh(confirmed_)) {
      report(State::InDoubt, "the store has not confirmed it for over half a session timeout");
    }
    look();
    schedule_tick();
  }

  void look() {
    if (busy_) {
      look_again_ = true;
      return;
    }
    if (!session_ || withdrawn_) {
      return;
    }
    using Kind = store::Read::Kind;
    store::ReadBatch batch{{{Kind::Exists, path_, store::Watch::Yes}}, true};
    if (!registered()) {
      batch.reads.push_back({Kind::Exists, paths::regent_id(setup_.broker.id)});
      batch.reads.push_back({Kind::Data, paths::controller});
      for (const char* parent : registration_parents) {
        batch.reads.push_back({Kind::Exists, parent});
      }
    }
    busy_ = true;
    ask_store(store::WatchedRead{std::move(batch), Handle(self_)},
              [this, session = *session_, asked = self_->clock().now()](store::ReadResults& seen) {
                busy_ = false;
                if (seen.status != store::Status::Ok) {
                  on_expiry(session);
                } else if (session == session_) {
                  on_look(seen.nodes, asked);
                }
                catch_up();
              });
  }

  void catch_up() {
    if (std::exchange(look_again_, false)) {
      look();
    }
  }

  void on_look(const std::vector<store::Node>& nodes, Time asked) {
    const store::Node& own = nodes[Own];
    if (own.exists() && own.stat.owner == session_) {
      confirm(BrokerEpoch(own.stat.created.value()), asked);
    } else if (registered()) {
      report(State::Lost, fmt::format("{} has been deleted", path_));
      look_again_ = true;
    } else if (own.exists()) {
      report(State::Lost, fmt::format("another session holds {}: a broker with the same id, or an "
                                      "earlier run of this one that has yet to expire",
                                      path_));
    } else if (nodes.size() > Parents && is_a_controllers_id(nodes)) {
      report(State::Lost,
             fmt::format("{} is a controller's id; give the broker another", setup_.broker.id));
    } else if (nodes.size() > Parents) {
      create(nodes);
    }
  }

  void confirm(BrokerEpoch epoch, Time asked) {
    if (!fresh(asked)) {
      look_again_ = true;
      return;
    }
    confirmed_ = asked;
    if (told_.state != State::Held || told_.epoch != epoch) {
      tell({State::Held, epoch, {}});
      setup_.log->info("Broker {} is registered, with epoch {}", setup_.broker.id, epoch);
    }
  }

  [[nodiscard]] bool is_a_controllers_id(const std::vector<store::Node>& nodes) const {
    const auto controller = znodes::decode_controller(nodes[Controller].data);
    return nodes[RegentId].exists() ||
           (controller && controller->kind == znodes::Controller::Kind::Regent &&
            controller->id == setup_.broker.id);
  }

  void create(const std::vector<store::Node>& nodes) {
    store::Multi multi;
    for (std::size_t i = 0; i < registration_parents.size(); ++i) {
      if (!nodes[Parents + i].exists()) {
        multi.ops.push_back(store::Op::create(registration_parents.at(i)));
      }
    }
    multi.ops.push_back(
        store::Op::create_ephemeral(path_, znodes::encode_broker(setup_.broker, setup_.now())));
    busy_ = true;
    ask_store(std::move(multi), [this](store::MultiResult result) {
      busy_ = false;
      if (result.status == store::Status::Rejected || result.status == store::Status::TooLarge) {
        report(State::Lost,
               fmt::format("the store refuses {}: {}", path_, to_string(result.status)));
      } else {
        look_again_ = true;
      }
      catch_up();
    });
  }

  [[nodiscard]] bool registered() const { return told_.state != State::Lost; }

  void report(State state, std::string cause) {
    if (told_.state != state || told_.cause != cause) {
      setup_.log->warn("Broker {} {}: {}", setup_.broker.id,
                       state == State::Lost ? "is not registered" : "doubts its registration",
                       cause);
      tell({state, told_.epoch, std::move(cause)});
    }
  }

  void tell(RegistrationChange change) {
    told_ = std::move(change);
    compat::send(self_, observer_, told_);
  }

  Handle::pointer self_;
  HostSetup setup_;
  StoreActor store_;
  RegistrationObserver observer_;
  std::string path_;

  std::optional<store::SessionId> session_;
  RegistrationChange told_{State::Lost, unknown_broker_epoch, {}};
  /// When the last look that found the registration was asked for.
  Time confirmed_;
  bool busy_ = false;
  bool look_again_ = false;
  bool withdrawn_ = false;
};

} // namespace

RegistrarActor spawn_registrar(caf::actor_system& system, HostSetup setup, StoreActor store,
                               RegistrationObserver observer) {
  return spawn_state<Registrar::Handle, Registrar>(system, std::move(setup), std::move(store),
                                                   std::move(observer));
}

} // namespace regent::embed
