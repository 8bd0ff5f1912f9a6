#pragma once

#include "actors/controller/election.hpp"
#include "actors/controller/live_brokers.hpp"
#include "actors/controller/preloader.hpp"
#include "actors/controller/term/term.hpp"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace regent {

/// A controller's life between and across terms: its session, its standing for election, and its
/// resignation.
class Controller {
public:
  Controller(ControllerSetup setup, Host& host);
  Controller(const Controller&) = delete;
  Controller(Controller&&) = delete;
  Controller& operator=(const Controller&) = delete;
  Controller& operator=(Controller&&) = delete;
  ~Controller();

  /// Null unless this is the active controller.
  [[nodiscard]] Term* term() { return term_.get(); }
  [[nodiscard]] bool stopped() const { return stopped_; }
  [[nodiscard]] bool has_session() const { return session_.has_value(); }
  /// Active, or a standby that has read ahead and sees nothing in its way.
  [[nodiscard]] bool ready() const;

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

  /// Ends the term in the way that the exception calls for. It throws none itself.
  Task<> recover(std::exception_ptr interruption);
  /// Ends at once, and leaves it to the session's end to release /controller.
  void stop(Error refusal = {});

private:
  Task<> review_role();
  Task<> elect(const ControllerZnodes& role);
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
  LiveBrokers live_brokers_;
  Preloader preloader_;
  std::uint64_t preload_series_ = 0;
  bool preload_scheduled_ = false;
  std::optional<store::SessionId> session_;
  std::vector<std::unique_ptr<Child>> listeners_;
  std::unique_ptr<Term> term_;

  Mandate last_mandate_;
  znodes::Timestamp term_began_;
  /// The cluster has passed the checks once. Until then, a refusal is final.
  bool vetted_ = false;
  /// Terms in a row that have failed by themselves.
  int failures_ = 0;
  bool backing_off_ = false;
  bool retry_scheduled_ = false;
  /// Set once it is stopping, and has offered the role to the standbys.
  enum class Offer : std::uint8_t { None, Open, Lapsed } offer_ = Offer::None;
  std::optional<store::Zxid> hand_back_seen_;
  bool stopped_ = false;
  Error final_refusal_;
  std::string waiting_for_;
};

} // namespace regent
