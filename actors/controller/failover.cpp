#include "actors/controller/controller.hpp"
#include "actors/controller/interruptions.hpp"
#include "actors/controller/reads.hpp"
#include "actors/controller/rules/partition_rules.hpp"
#include "actors/controller/term/enact.hpp"
#include "actors/controller/term/load.hpp"
#include "actors/controller/term/strays.hpp"
#include "messages/counted.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

namespace regent {

namespace {

/// Brokers will place replicas on any node that they are shown, so the id is on record before that.
Task<> record_own_id(Term& term) {
  std::set<BrokerId>& ids = term.context.regent_ids;
  for (Rounds rounds; !ids.contains(term.setup.id); rounds.next()) {
    const auto names = co_await read_children(term.host, paths::regent_ids);
    for (const std::string& name : names) {
      if (const auto id = paths::number(name)) {
        ids.insert(BrokerId{*id});
      }
    }
    if (!ids.contains(term.setup.id)) {
      WriteGroup record{store::Op::create(paths::regent_id(term.setup.id))};
      const WriteOutcome outcome = co_await term.commit_one(std::move(record), rounds);
      if (outcome == WriteOutcome::Impossible) {
        throw Unservable("ZooKeeper's ACLs forbid writing " + paths::regent_id(term.setup.id));
      }
    }
  }
}

Task<> load_all_topics(Term& term) {
  const store::Node listing = co_await read_listing(term.host, paths::topics);
  term.context.topic_list.listed(listing);
  term.context.topic_removals = RemovalStamp::of(listing);
  // In slices, so that the mirror shrinks as the context grows.
  constexpr std::size_t states_per_slice = 12'500;
  constexpr std::size_t usual_partitions = 50;
  auto& mirrored = term.mirror.topics;
  const std::vector<std::string>& names = listing.children;
  for (auto name = names.begin(); name != names.end();) {
    TopicQueries queries;
    for (std::size_t states = 0; name != names.end() && states < states_per_slice; ++name) {
      const auto copy = mirrored.find(*name);
      states += copy != mirrored.end() ? 1 + copy->second.states.size() : usual_partitions;
      queries.try_emplace(queries.end(), *name);
    }
    co_await load_topics(term, std::move(queries));
    mirrored.erase(mirrored.begin(), mirrored.upper_bound(name[-1]));
  }
  term.mirror = {};
}

void resume(const ControllerContext& context, PartitionChange& change) {
  rules::settle(context, change);
  // Kafka's controller may have stored a move and stopped before it raised the epoch.
  change.raise_epoch = change.raise_epoch || change.before->assignment.moving();
}

/// Settles all that has a state now, so that a broker's first LeaderAndIsr has all its partitions:
/// it would otherwise drop the others' high watermarks from its checkpoint.
Task<std::size_t> settle_stored(Term& term) {
  ControllerContext& context = term.context;
  PartitionKeys stored;
  for (const PartitionKey key : std::exchange(context.backlog, {})) {
    if (context.at(key).state->leadership.stored()) {
      stored.push_back(key);
    } else {
      context.backlog.insert(key);
    }
  }
  for (const BrokerId id : context.regent_ids) {
    const PartitionKeys misplaced = context.hosted_by(id);
    context.backlog.insert(misplaced.begin(), misplaced.end());
  }
  return enact(term, std::move(stored), resume,
               "this controller took charge, and acted on the brokers that it found");
}

} // namespace

Task<> Controller::on_controller_failover() {
  Term& term = *term_;
  declare_(term);
  co_await preloader_.follow_journal(host_);
  term.mirror = preloader_.hand_over(fence_);
  ControllerContext& context = term.context;
  co_await term.live_brokers.refresh();
  if (const Error obstacle = term.live_brokers.obstacle()) {
    throw Unservable(obstacle.message);
  }
  co_await record_own_id(term);
  context.settings = term.live_brokers.settings();
  co_await term.on.term_loading(term);
  co_await load_all_topics(term);
  co_await term.on.topics_loaded(term);
  co_await load_strays(term);
  const std::size_t mended = co_await settle_stored(term);

  co_await chase_all_strays(term);

  term.on.start();
  co_await term.on.term_started(term);
  if (term.on.handles(ControllerEvent::kind_of<event::TermStarted>())) {
    Event started{event::TermStarted{}, term.id};
    if (!setup_.tap || !setup_.tap->intercept(started)) {
      events_.put(std::move(started), ControllerEventManager::Place::First);
    }
  }
  term.log.info("in charge of {}, {} and {}, of which {} needed a change",
                counted(context.members->brokers.size(), "broker"),
                counted(context.statistics.topics, "topic"),
                counted(context.statistics.partitions, "partition"), mended);
  if (context.members->brokers.empty() && context.topics().empty() && !setup_.endpoints.empty()) {
    term.log.warn("there is no broker and no topic here. Unless the cluster is new, compare the "
                  "ZooKeeper address and its chroot with the brokers' zookeeper.connect");
  }
}

} // namespace regent
