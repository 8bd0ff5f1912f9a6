#pragma once

#include "actors/modules/extension/records.hpp"

#include <regent/module.hpp>

#include <set>

namespace regent {

struct ContextView::Impl {
  const Term& term;
  const Records& records;
  /// Since the last handler was called.
  mutable bool records_read = false;
};

[[nodiscard]] ClusterSettings public_part(const Settings& settings);

/// One module of <regent/module.hpp>, for one term. Nothing that it does ends the term: a fault is
/// logged and counted, and whatever caused it is refused.
class Extension {
public:
  Extension(Term& term, const std::string& name)
      : term_(term), health_{name}, records_(term, name) {}
  Extension(const Extension&) = delete;
  Extension& operator=(const Extension&) = delete;
  ~Extension() = default;

  /// Loads the records, makes the module, and enters what it declares.
  Task<> start(const Module& module);
  [[nodiscard]] const DescribeModules::Row& health() const { return health_; }

private:
  using Listener = detail::ModuleParts::Listener;
  using RequestHandler = detail::ModuleParts::Handler<ModuleCall, Answered<ModuleCall>>;

  // extension.cpp

  Error fault(ErrorCode code, const std::string& what, std::int64_t times = 1);
  void declare_events();
  void declare_timers();
  Task<> read_for_listeners(std::string path);
  Task<> serve(const RequestHandler& handler, ModuleCall call, Caller caller);

  // proposals.cpp

  /// What a handler has proposed, until that is carried out.
  struct Held {
    std::string what;
    /// Optional. Hears how it has fared.
    std::function<void(Error)> done;
    Proposal proposal;
    /// The handler has thrown.
    Error fault;
    /// It has read records that earlier ones are yet to commit.
    bool rests_on_earlier = false;
  };

  /// Calls a handler, and carries out what it proposes: at once, or if that is no more than records
  /// and posts, by the end of the turn.
  Task<> run(std::string what, std::function<Proposal()> handler,
             std::function<void(Error)> done = {});
  Task<> carry_out_held();
  Task<Error> conclude(Held& held, bool earlier_refused);
  Task<> carry_out(Proposal& proposal, ProposalOutcome& outcome);
  Task<> take_action(Proposal& proposal, ProposalOutcome& outcome);
  /// Empty if there is none.
  [[nodiscard]] std::string flaw_in_posts(const Proposal& proposal) const;
  void start_job(std::function<ControllerEvent()> job);
  void declare_jobs();

  // policies.cpp

  void declare_policies();
  /// Gives the partition state machine the leader policy, as the module now stands.
  void publish_leader_policy(bool with_staged_records = false);
  void publish_closed_brokers();
  /// What `ask` gives, or the default if it throws.
  template <class Ask>
  auto answer_or_default(std::string_view what, Ask ask);
  Result<std::vector<BrokerList>> place(const PlacementQuestion& asked);
  Error admit(const AdmissionPolicy& policy, const AdmissionQuestion& asked);

  Term& term_;
  DescribeModules::Row health_;
  RecordStore records_;
  ContextView::Impl seen_{term_, records_.records()};
  ContextView view_{seen_};
  detail::ModuleParts parts_;
  std::set<const ControllerEvent::Kind*> handled_;
  std::size_t open_posts_ = 0;
  std::size_t open_jobs_ = 0;
  std::vector<Held> held_;
  std::size_t held_posts_ = 0;
};

/// A clock of nanoseconds would overflow.
inline constexpr std::chrono::milliseconds longest_delay = std::chrono::years{100};

} // namespace regent
