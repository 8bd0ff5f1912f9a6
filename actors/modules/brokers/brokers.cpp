#include "actors/controller/interruptions.hpp"
#include "actors/controller/reads.hpp"
#include "actors/controller/rules/partition_rules.hpp"
#include "actors/controller/term/enact.hpp"
#include "actors/controller/term/strays.hpp"
#include "actors/modules/brokers/settings.hpp"
#include "actors/modules/brokers/shutdown.hpp"
#include "actors/modules/modules.hpp"
#include "messages/broker_list.hpp"
#include "messages/counted.hpp"
#include "messages/format.hpp"
#include "messages/without_data.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>
#include <iterator>

namespace regent {

namespace {

/// The brokers of `these` that `those` has not, or has with another epoch. A bounce is thus both a
/// death and a start.
BrokerList missing_from(const Membership& those, const Membership& these) {
  BrokerList missing;
  for (const BrokerInfo& broker : these.brokers) {
    const BrokerInfo* other = those.find(broker.id);
    if (other == nullptr || other->epoch != broker.epoch) {
      missing.push_back(broker.id);
    }
  }
  return missing;
}

std::string name_brokers(const BrokerList& brokers) {
  return fmt::format("broker{} {}", brokers.size() == 1 ? "" : "s", fmt::join(brokers, ", "));
}

Task<> on_broker_failure(Term& term, const BrokerList& dead) {
  ControllerContext& context = term.context;
  context.remove_brokers(dead);
  for (const BrokerId broker : dead) {
    term.channels->remove(broker);
  }
  co_await term.on.brokers_failed(term, dead);
  const std::size_t written = co_await enact(term, context.hosted_by_any(dead), rules::settle,
                                             name_brokers(dead) + " left");
  term.log.info("brokers {} have gone: {} changed, {} offline", dead, counted(written, "partition"),
                context.statistics.offline_partitions);
}

Task<> on_broker_startup(Term& term, const BrokerList& started) {
  ControllerContext& context = term.context;
  // A broker that has just started has heard of no successor, and would obey a deposed controller.
  const store::Node epoch = co_await read_node(term.host, paths::controller_epoch);
  if (epoch.exists() && epoch.stat.version != context.epoch_version) {
    throw Deposed();
  }
  std::vector<std::string> reclaimed;
  for (const BrokerId broker : started) {
    term.outbox.introduce(broker);
    // An id that a Regent once had is a broker's from now on.
    if (context.regent_ids.erase(broker) > 0) {
      reclaimed.push_back(paths::regent_id(broker));
    }
  }
  co_await term.remove_all(std::move(reclaimed));

  PartitionKeys hosted = context.hosted_by_any(started);
  std::ranges::copy_if(
      hosted, std::inserter(context.backlog, context.backlog.end()),
      [&](PartitionKey key) { return !context.at(key).state->leadership.stored(); });
  std::ranges::copy_if(context.leaderless(), std::inserter(context.backlog, context.backlog.end()),
                       [&](PartitionKey key) { return has_no_data(context.at(key.topic).id); });
  // There may now be enough brokers to take a Regent's place.
  const PartitionKeys misplaced =
      context.hosted_by_any(BrokerList(context.regent_ids.begin(), context.regent_ids.end()));
  context.backlog.insert(misplaced.begin(), misplaced.end());

  const std::size_t written =
      co_await enact(term, std::move(hosted), rules::settle, name_brokers(started) + " joined");
  co_await term.on.brokers_started(term, started);
  for (const BrokerId broker : started) {
    co_await chase_strays(term, broker);
  }
  term.log.info("brokers {} have joined: {} changed, {} offline", started,
                counted(written, "partition"), context.statistics.offline_partitions);
}

Task<> follow_members(Term& term) {
  const MembershipPtr before = term.context.members;
  const MembershipPtr now = term.live_brokers.members();
  if (now == before) {
    co_return;
  }
  term.history.record(MembershipChanged{now});
  const BrokerList dead = missing_from(*now, *before);
  const BrokerList started = missing_from(*before, *now);
  if (!dead.empty()) {
    co_await on_broker_failure(term, dead);
  }

  term.context.members = now;
  bool new_addresses = false;
  for (const BrokerInfo& broker : now->brokers) {
    if (const BrokerInfo* known = before->find(broker.id); known == nullptr || *known != broker) {
      term.channels->add(broker);
      new_addresses = true;
    }
  }
  term.outbox.note_members(new_addresses);
  if (!started.empty()) {
    co_await on_broker_startup(term, started);
  }
}

Task<> follow_live_brokers(Term& term) {
  if (const Error obstacle = term.live_brokers.obstacle()) {
    throw Unservable(obstacle.message);
  }
  std::optional<Settings> before;
  if (term.context.settings != term.live_brokers.settings()) {
    before = std::exchange(term.context.settings, term.live_brokers.settings());
    set_route(term);
  }
  // Nothing can be said to a broker until the protocol is known.
  if (term.context.settings.protocol) {
    co_await follow_members(term);
  }
  if (before) {
    co_await term.on.settings_changed(term, *before);
  }
}

Task<> meet_brokers(Term& term) {
  set_route(term);
  co_await keep_feature_znode(term);
  co_await term.on.live_brokers_read(term);
}

} // namespace

// BrokerChangeListener and BrokerModificationsListener are the core's, as a standby needs them too.
void declare_brokers(Term& term) {
  term.on.term_loading.add(meet_brokers);
  term.on.live_brokers_read.add(follow_live_brokers);
  term.on.settings_changed.add(follow_protocol);
  declare_controlled_shutdown(term);
}

} // namespace regent
