// A module's policies, and the checks on their answers. Leaders are checked where they are chosen.
#include "actors/modules/extension/extension.hpp"
#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/thrown_by.hpp"

#include <algorithm>

namespace regent {

namespace {

/// Empty if nothing is wrong.
std::string flaw_in(const std::vector<BrokerList>& answer, const PlacementQuestion& asked,
                    const ControllerContext& context) {
  if (answer.size() != asked.by_default.size()) {
    return fmt::format("placed {} partitions instead of {}", answer.size(),
                       asked.by_default.size());
  }
  const std::size_t width = asked.by_default.front().size();
  for (const BrokerList& replicas : answer) {
    if (replicas.size() != width || has_repeats(replicas) ||
        !std::ranges::all_of(replicas, [&](BrokerId id) {
          return context.is_registered(id) && !context.closed.contains(id);
        })) {
      return fmt::format("gave {}, and not {} registered brokers, each once", replicas, width);
    }
  }
  return {};
}

} // namespace

Module leader_policy(std::string name, LeaderPolicy policy) {
  return {std::move(name), [policy = std::move(policy)] {
            return detail::ModuleParts{.leader_policies = {[policy] { return policy; }}};
          }};
}

Module placement_policy(std::string name, PlacementPolicy policy) {
  return {std::move(name), [policy = std::move(policy)] {
            return detail::ModuleParts{.placement_policies = {policy}};
          }};
}

Module admission_policy(std::string name, AdmissionPolicy policy) {
  return {std::move(name), [policy = std::move(policy)] {
            return detail::ModuleParts{.admission_policies = {policy}};
          }};
}

template <class Ask>
auto Extension::answer_or_default(std::string_view what, Ask ask) {
  decltype(ask()) answer;
  if (const auto thrown = thrown_by([&] { answer = ask(); })) {
    fault(ErrorCode::PolicyViolation, fmt::format("its {} threw: {}", what, *thrown));
  }
  return answer;
}

void Extension::declare_policies() {
  const auto claim = [this](std::string& holder, std::size_t claims, std::string_view what) {
    const bool won = claims > 0 && holder.empty();
    holder = won ? health_.name : holder;
    if (claims > (won ? 1 : 0)) {
      fault(ErrorCode::InvalidConfig,
            fmt::format("{} is taken: the first policy of module {} stays", what, holder));
    }
    return won;
  };
  if (claim(term_.context.leader_policy.module, parts_.leader_policies.size(),
            "the choice of leaders")) {
    term_.on.leader_policy_failed.add([this](Term&, const Decision& decision) {
      fault(ErrorCode::PolicyViolation, decision.policy_fault + "; the default was taken",
            decision.policy_faults);
    });
    publish_leader_policy();
  }
  if (claim(term_.on.placing_module, parts_.placement_policies.size(), "placement")) {
    term_.on.place = std::bind_front(&Extension::place, this);
  }
  for (const AdmissionPolicy& policy : parts_.admission_policies) {
    term_.on.admit.emplace_back(std::bind_front(&Extension::admit, this, std::cref(policy)));
  }
  for (const ShutdownPolicy& policy : parts_.shutdown_policies) {
    term_.on.hold_shutdown.emplace_back([this, &policy](const ShutdownQuestion& asked) {
      return answer_or_default("shutdown policy", [&] {
        return policy({asked.broker, asked.partitions, records_.records()});
      });
    });
  }
  for (const auto& explain : parts_.explainers) {
    term_.on.explaining.add([this, &explain](Term&, const std::string& topic, Explanation* into) {
      std::ranges::move(answer_or_default("explanation", [&] { return explain(view_, topic); }),
                        std::back_inserter(into->waits));
    });
  }
  publish_closed_brokers();
}

void Extension::publish_closed_brokers() {
  if (parts_.closures.empty()) {
    return;
  }
  std::multimap<BrokerId, std::string> closed = term_.context.closed;
  std::erase_if(closed, [&](const auto& entry) { return entry.second == health_.name; });
  for (const auto& closure : parts_.closures) {
    for (const BrokerId id :
         answer_or_default("closing of brokers", [&] { return closure(view_); })) {
      closed.emplace(id, health_.name);
    }
  }
  term_.context.closed = std::move(closed);
}

void Extension::publish_leader_policy(bool with_staged_records) {
  LeaderChooser& chooser = term_.context.leader_policy;
  if (chooser.module != health_.name) {
    return;
  }
  if (const auto thrown = thrown_by([&] { chooser.choose = parts_.leader_policies.front()(); })) {
    fault(ErrorCode::UnknownServerError, "copying it for its leader policy threw: " + *thrown);
  } else {
    chooser.records = records_.snapshot(with_staged_records);
  }
}

Result<std::vector<BrokerList>> Extension::place(const PlacementQuestion& asked) {
  std::vector<BrokerList> answer;
  const auto thrown = thrown_by([&] {
    answer = parts_.placement_policies.front()(
        {asked.topic, asked.first, asked.by_default, asked.brokers, records_.records()});
  });
  const std::string flaw = thrown ? "threw: " + *thrown : flaw_in(answer, asked, term_.context);
  if (!flaw.empty()) {
    return fault(ErrorCode::PolicyViolation,
                 fmt::format("for topic {} its placement policy {}", asked.topic, flaw));
  }
  return answer;
}

Error Extension::admit(const AdmissionPolicy& policy, const AdmissionQuestion& asked) {
  std::optional<std::string> reason;
  if (const auto thrown = thrown_by([&] {
        reason = policy({asked.topic, asked.replicas, asked.config, asked.existing_partitions,
                         records_.records()});
      })) {
    return fault(ErrorCode::PolicyViolation,
                 fmt::format("for topic {} its admission policy threw: {}", asked.topic, *thrown));
  }
  return reason ? failure(ErrorCode::PolicyViolation, "module {} does not admit topic {}: {}",
                          health_.name, asked.topic, printable(*reason))
                : Error();
}

} // namespace regent
