#pragma once

#include "actors/modules/extension/records.hpp"

#include <regent/module.hpp>

#include <set>

namespace regent {

struct ContextView::Impl {
  const Term& term;
  const Records& records;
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

  /// Calls a handler, and carries out what it proposes.
  Task<Error> run(std::string what, std::function<Proposal()> handler);
  Task<> carry_out(Proposal& proposal, ProposalOutcome& outcome);
  Task<> take_action(Proposal& proposal, ProposalOutcome& outcome);
  void check_posts(const Proposal& proposal) const;

  // policies.cpp

  void declare_policies();
  /// Gives the partition state machine the leader policy, as the module now stands.
  void publish_leader_policy(bool with_staged_records = false);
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
};

/// A clock of nanoseconds would overflow.
inline constexpr std::chrono::milliseconds longest_delay = std::chrono::years{100};

} // namespace regent
