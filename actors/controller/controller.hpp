#pragma once

#include "actors/controller/election.hpp"
#include "actors/controller/event_manager.hpp"
#include "actors/controller/live_brokers.hpp"
#include "actors/controller/preloader.hpp"
#include "actors/controller/term/refusals.hpp"
#include "actors/controller/term/term.hpp"

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace regent {

/// Kafka's KafkaController, less all that its modules do: the turns, the session, the election and
/// the resignation.
class Controller {
public:
  /// Opens a session, and stands for election once it has one. Each term begins with `declare`.
  Controller(ControllerSetup setup, Host& host, void (*declare)(Term&));
  Controller(const Controller&) = delete;
  Controller(Controller&&) = delete;
  Controller& operator=(const Controller&) = delete;
  Controller& operator=(Controller&&) = delete;
  ~Controller();

  void enqueue(Event event);
  /// Ends at once, and leaves it to the session's end to release /controller.
  void stop(Error refusal = {});

private:
  // turn.cpp

  Task<> take_turn();
  Task<> process(Event event);
  Task<> process_requests(event::Request first);
  /// Adds the queued requests that can share the turn of the one in `run`.
  void gather(std::vector<Asked>& run);
  /// Handles the next events of a module that has deferred its commit, and then commits.
  Task<> share_deferred_commit();
  template <class... Bodies>
  Task<> handle_any_of(const ControllerEvent& event);
  void note_taken(const Event& event);
  [[nodiscard]] ControllerState state_of(const Event& event) const;
  void report_turn() const;

  // controller.cpp, but for the end of a term in departure.cpp and its start in failover.cpp

  Task<> handle(event::Startup event);
  Task<> handle(event::ControllerChange event);
  Task<> handle(event::Reelect event);
  Task<> handle(event::Expire event);
  Task<> handle(event::BrokerChange event);
  Task<> handle(event::BrokerModifications event);
  Task<> handle(event::BrokerProbed event);
  Task<> handle(event::ActorFailed event);
  Task<> handle(event::Shutdown event);
  Task<> handle(event::Preload event);
  Task<> handle(event::RetryRefused event);
  void note_deafness(const event::WatchRefused& event, TermId listener);

  /// Ends the term in the way that the exception calls for. It throws none itself.
  Task<> recover(std::exception_ptr interruption);

  Task<> review_role();
  Task<> elect(const ControllerZnodes& role);
  /// The first work of a term: reads the whole cluster, mends it, and tells every broker all of it.
  Task<> on_controller_failover();
  Task<bool> may_stand(const ControllerZnodes& role);
  [[nodiscard]] bool may_displace(const store::Node& controller);
  Task<> follow_brokers();
  /// Starts or hurries the preloading. True if the mirror is whole already.
  bool warm_up(const ControllerZnodes& role);

  /// Its offer of the role has been taken or has lapsed, or the cluster is being handed back.
  [[nodiscard]] bool is_due_to_leave(const ControllerZnodes& role);
  /// Ends the term, the session and the actor. `still_holds` says that brokers would still listen.
  Task<> leave(bool still_holds);

  void on_controller_resignation(const std::string& reason);
  Task<> resign(const std::string& reason);
  void renew_session(const std::string& reason);
  void refuse(const Error& obstacle);
  void back_off();
  void retry_after(std::chrono::milliseconds delay);
  void report(Role role, Error refusal = {}) const;
  /// Says why this controller is waiting, unless that is what it said last.
  void explain_waiting(spdlog::level::level_enum level, const std::string& reason);

  ControllerSetup setup_;
  Host& host_;
  void (*declare_)(Term&);
  ControllerEventManager events_;
  LiveBrokers live_brokers_;
  Preloader preloader_;
  std::uint64_t preload_series_ = 0;
  bool preload_scheduled_ = false;
  std::optional<store::SessionId> session_;
  std::vector<std::unique_ptr<Child>> listeners_;
  /// The paths that listeners may not read, each with its listener's term.
  std::map<std::string, TermId> deaf_to_;
  std::unique_ptr<Term> term_;
  Refusals refusals_;

  /// Of the latest term.
  TermId term_id_;
  ControllerEpoch epoch_;
  store::Version fence_;
  znodes::Timestamp term_began_;
  /// The cluster has passed the checks once. Until then, a refusal is final.
  bool vetted_ = false;
  /// Terms in a row that have failed by themselves.
  int failures_ = 0;
  bool backing_off_ = false;
  /// It would have claimed the role, but for /controller_epoch.
  bool epoch_unusable_ = false;
  bool retry_scheduled_ = false;
  /// Set once it is stopping, and has offered the role to the standbys.
  enum class Offer : std::uint8_t { None, Open, Lapsed } offer_ = Offer::None;
  std::optional<store::Zxid> hand_back_seen_;
  bool stopping_ = false;
  Error final_refusal_;
  std::string waiting_for_;
};

} // namespace regent
