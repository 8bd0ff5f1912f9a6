// From what a module's handler proposes to the store. An action goes to the handler of the same
// admin request, so there is no second set of checks that could differ.
#include "actors/controller/log_text.hpp"
#include "actors/modules/extension/extension.hpp"
#include "actors/modules/extension/throttles.hpp"
#include "messages/format.hpp"
#include "messages/overloaded.hpp"
#include "messages/thrown_by.hpp"

namespace regent {

namespace {

struct JobEnded {
  std::optional<ControllerEvent> event;
  std::optional<std::string> thrown;
};

/// Elections that change nothing are an everyday outcome.
bool is_refusal(const Error& error) {
  return error && error.code != ErrorCode::ElectionNotNeeded &&
         error.code != ErrorCode::PreferredLeaderNotAvailable &&
         error.code != ErrorCode::EligibleLeadersNotAvailable;
}

template <class Response>
void take_rows(Response& response, ProposalOutcome& outcome) {
  if constexpr (std::same_as<Response, Error>) {
    outcome.error = std::move(response);
  } else if constexpr (requires { response.topics.front().error; }) {
    for (auto& row : response.topics) {
      outcome.topics.push_back({std::move(row.name), row.id, std::move(row.error)});
    }
  } else if constexpr (requires { outcome.partitions = response.partitions; }) {
    outcome.partitions = std::move(response.partitions);
  }
}

} // namespace

Task<> Extension::run(std::string what, std::function<Proposal()> handler,
                      std::function<void(Error)> done) {
  if (term_.on.deferring_module() != health_.name) {
    co_await term_.on.commit_deferred();
  }
  Held next{std::move(what), std::move(done)};
  seen_.records_read = false;
  if (const auto thrown = thrown_by([&] { next.proposal = handler(); })) {
    next.fault = fault(ErrorCode::UnknownServerError,
                       fmt::format("its handler of {} threw: {}", next.what, *thrown));
  }
  next.rests_on_earlier = seen_.records_read && !held_.empty();
  // The next handler must see the cluster as an action leaves it, and the module as `then` does.
  const Proposal& proposal = next.proposal;
  const bool can_wait = std::holds_alternative<std::monostate>(proposal.action) && !proposal.then &&
                        (!proposal.records.empty() || !held_.empty()) &&
                        flaw_in_posts(proposal).empty() && records_.preview(proposal.records);
  held_posts_ += proposal.posts.size();
  held_.push_back(std::move(next));
  term_.on.defer(health_.name, [this] { return carry_out_held(); });
  if (!can_wait) {
    co_await term_.on.commit_deferred();
  }
}

/// If they cannot land together, each fares as it would have alone.
Task<> Extension::carry_out_held() {
  std::vector<Held> held = std::exchange(held_, {});
  held_posts_ = 0;
  const std::size_t landed = co_await records_.commit_previewed();
  bool refused = false;
  for (std::size_t index = 0; index < held.size(); ++index) {
    Held& one = held[index];
    if (index < landed) {
      one.proposal.records.clear();
    }
    const bool writes = !one.proposal.records.empty();
    const Error error = co_await conclude(one, refused);
    refused = refused || (error && writes);
    if (one.done) {
      term_.tell_brokers();
      one.done(error);
    }
  }
  publish_leader_policy();
  publish_closed_brokers();
}

Task<Error> Extension::conclude(Held& held, bool earlier_refused) {
  const std::string& what = held.what;
  Proposal& proposal = held.proposal;
  ProposalOutcome outcome{held.fault};
  if (!outcome.error) {
    try {
      if (earlier_refused && held.rests_on_earlier) {
        throw ProposalRefused("it has read records of an earlier proposal, which was refused");
      }
      co_await carry_out(proposal, outcome);
    } catch (const ProposalRefused& refused) {
      outcome = {Error{ErrorCode::InvalidRequest, refused.what()}};
    }
    records_.drop_staged();
    if (outcome.error) {
      outcome.error =
          fault(outcome.error.code,
                fmt::format("what it proposed for {} is refused: {}", what, outcome.error.message));
    }
  }
  if (const auto thrown =
          proposal.then ? thrown_by([&] { proposal.then(view_, outcome); }) : std::nullopt) {
    fault(ErrorCode::UnknownServerError,
          fmt::format("what followed its proposal for {} threw: {}", what, *thrown));
  }
  co_return outcome.error;
}

std::string Extension::flaw_in_posts(const Proposal& proposal) const {
  for (const Proposal::Post& post : proposal.posts) {
    if (!handled_.contains(&post.event.kind())) {
      return fmt::format("it posts {}, which it does not handle", post.event.kind().name);
    }
  }
  if (proposal.job && open_jobs_ >= Proposal::max_jobs) {
    return fmt::format("{} of its jobs are running", open_jobs_);
  }
  return open_posts_ + held_posts_ + proposal.posts.size() > Proposal::max_posts
             ? fmt::format("over {} of its posts would be waiting", Proposal::max_posts)
             : "";
}

Task<> Extension::carry_out(Proposal& proposal, ProposalOutcome& outcome) {
  if (const std::string flaw = flaw_in_posts(proposal); !flaw.empty()) {
    throw ProposalRefused(flaw);
  }
  records_.stage(std::move(proposal.records));
  if (const auto* throttles = std::get_if<EditThrottles>(&proposal.action)) {
    co_await edit_throttles(term_, records_, *throttles);
  } else if (!std::holds_alternative<std::monostate>(proposal.action)) {
    co_await take_action(proposal, outcome);
  }
  if (outcome.error) {
    co_return;
  }
  co_await records_.commit_alone();
  for (Proposal::Post& post : proposal.posts) {
    ++open_posts_;
    term_.host.post_after(std::min(post.delay, longest_delay),
                          {std::move(post.event), term_.id, health_.name});
  }
  if (proposal.job) {
    start_job(std::move(proposal.job));
  }
}

void Extension::start_job(std::function<ControllerEvent()> job) {
  ++open_jobs_;
  term_.host.run_aside([job = std::move(job), term = term_.id, module = health_.name] {
    JobEnded ended;
    ended.thrown = thrown_by([&] { ended.event = job(); });
    return Event{std::move(ended), term, module};
  });
}

void Extension::declare_jobs() {
  term_.on.event(ControllerEvent::kind_of<JobEnded>(), health_.name,
                 [this](Term&, const Event& end) {
                   --open_jobs_;
                   const auto& [event, thrown] = *end.body.get_if<JobEnded>();
                   if (event && handled_.contains(&event->kind())) {
                     ++open_posts_;
                     term_.host.post({*event, term_.id, health_.name});
                   } else {
                     fault(ErrorCode::UnknownServerError,
                           thrown ? "its job threw: " + *thrown
                                  : "its job gave an event that it does not handle");
                   }
                   return done();
                 });
}

Task<> Extension::take_action(Proposal& proposal, ProposalOutcome& outcome) {
  // Any other action may first catch up with a broker's failure, whose elections are not its own.
  publish_leader_policy(std::holds_alternative<ElectLeaders>(proposal.action));
  const Proposer proposer{proposal.cause.empty()
                              ? fmt::format("module {} proposed it", health_.name)
                              : printable(proposal.cause),
                          std::bind_front(&RecordStore::commit_with, &records_)};
  const auto take = [&outcome](Reply reply) {
    std::visit([&outcome](auto& response) { take_rows(response, outcome); }, reply.response);
  };
  const Overloaded as_request{[](std::monostate) { return Calls::Request(); },
                              [](EditThrottles&&) { return Calls::Request(); },
                              [](auto action) {
                                if constexpr (requires { action.validate_only; }) {
                                  if (action.validate_only) {
                                    throw ProposalRefused("an action cannot be validate_only");
                                  }
                                }
                                return Calls::Request(std::move(action));
                              }};
  std::vector<Asked> asked;
  asked.push_back({std::visit(as_request, std::move(proposal.action)), Caller(take, &proposer)});
  const Registry::Route& route = term_.on.route(asked.front().request);
  co_await route.serve(term_, std::move(asked));

  std::vector<Error> refusals;
  const auto collect = [&refusals](const auto& rows) {
    for (const auto& row : rows) {
      is_refusal(row.error) ? refusals.push_back(row.error) : void();
    }
  };
  collect(outcome.topics);
  collect(outcome.partitions);
  if (refusals.empty()) {
    co_return;
  }
  const std::string text = refusals.front().message + and_more(refusals.size() - 1);
  if (refusals.size() == outcome.topics.size() + outcome.partitions.size() && !records_.landed()) {
    outcome.error = {refusals.front().code, text};
  } else {
    fault(refusals.front().code, "a part of what it proposed is refused: " + text);
  }
}

} // namespace regent
