#include "actors/modules/observe/waits.hpp"

#include "actors/controller/rules/partition_rules.hpp"
#include "messages/broker_list.hpp"
#include "messages/format.hpp"

#include <algorithm>

namespace regent::rules {

namespace {

using Wait = Explanation::Wait;

constexpr const char* its_turn = "its turn in the controller's queue";
constexpr const char* nothing_needed = "nothing is needed";

/// Why a replica is not live, and what makes it so.
struct Ailment {
  std::string condition;
  std::string cure;
};

Ailment ailment_of(const ControllerContext& context, PartitionKey key, BrokerId broker) {
  if (context.regent_ids.contains(broker)) {
    return {fmt::format("{} is a controller, not a broker", broker),
            fmt::format("start another broker to take the place of {}", broker)};
  }
  if (!context.is_registered(broker)) {
    return {fmt::format("broker {} is down", broker), fmt::format("start broker {}", broker)};
  }
  if (context.has_orphan(broker, key)) {
    return {fmt::format("broker {} has yet to delete its replica of an earlier topic of this name",
                        broker),
            fmt::format("if broker {} does not, restart it", broker)};
  }
  if (!context.is_serving(broker, key)) {
    return {fmt::format("broker {} has it on a failed disk", broker),
            fmt::format("mend the disk and restart broker {}", broker)};
  }
  return {fmt::format("broker {} is shutting down", broker),
          fmt::format("restart broker {}", broker)};
}

/// `between_cures` is " or " where one of the brokers will do.
Ailment ailments_of(const ControllerContext& context, PartitionKey key, const BrokerList& brokers,
                    std::string_view between_cures) {
  Ailment all;
  for (const BrokerId broker : brokers) {
    const Ailment one = ailment_of(context, key, broker);
    all.condition += fmt::format("{}{}", all.condition.empty() ? "" : ", ", one.condition);
    all.cure += fmt::format("{}{}", all.cure.empty() ? "" : between_cures, one.cure);
  }
  return all;
}

BrokerList live_among(const ControllerContext& context, PartitionKey key,
                      const BrokerList& brokers) {
  return only(brokers, [&](BrokerId broker) { return context.is_live(broker, key); });
}

Wait offline_wait(const ControllerContext& context, PartitionKey key, const PartitionState& state) {
  Wait wait{Wait::Kind::Offline, key.partition, its_turn, nothing_needed};
  const BrokerList& replicas = state.assignment.replicas;
  const bool stored = state.leadership.stored();
  const BrokerList eligible =
      stored ? only(replicas, [&](BrokerId id) { return contains(state.leadership.isr, id); })
             : replicas;
  if (!live_among(context, key, eligible).empty()) {
    return wait;
  }
  const Ailment ailment = ailments_of(context, key, eligible, ", or ");
  if (eligible.empty()) {
    wait.waits_for = fmt::format("an unclean election: no member of the ISR {} is a replica",
                                 state.leadership.isr);
    wait.remedy = "with a replica live, ask for an unclean election";
    return wait;
  }
  wait.waits_for = fmt::format("{} to be live: {}", stored ? "a member of the ISR" : "a replica",
                               ailment.condition);
  wait.remedy = ailment.cure;
  if (const BrokerList others = live_among(context, key, replicas); !others.empty()) {
    wait.remedy += fmt::format(". An unclean election would choose {}, and lose the records that "
                               "it lacks",
                               others.front());
  }
  return wait;
}

Wait moving_wait(const ControllerContext& context, PartitionKey key, const PartitionState& state) {
  Wait wait{Wait::Kind::Moving, key.partition, its_turn, nothing_needed};
  const BrokerList target = state.assignment.target();
  const BrokerList behind = without(target, state.leadership.isr);
  const BrokerList ailing = only(target, [&](BrokerId id) {
    return contains(behind, id) ? !context.is_live(id, key) : !context.is_serving(id, key);
  });
  if (!has_serving_leader(context, key, state)) {
    wait.waits_for = "a leader to copy from";
    wait.remedy = "bring the partition online";
  } else if (!ailing.empty() || live_among(context, key, target).empty()) {
    const Ailment ailment = ailments_of(context, key, ailing.empty() ? target : ailing, ", and ");
    wait.waits_for =
        fmt::format("all of the target {} to be in sync: {}", target, ailment.condition);
    wait.remedy = ailment.cure + ", or cancel the move";
  } else if (!behind.empty()) {
    wait.waits_for = fmt::format("{} to catch up with the leader {}, and join the ISR",
                                 fmt::join(behind, ", "), state.leadership.leader);
    wait.remedy = "time, a higher replication throttle, or cancelling the move";
  } else if (context.at(key.topic).set_aside || context.at(key).set_aside) {
    wait.waits_for = "a znode that is set aside";
    wait.remedy = "mend that znode";
  }
  return wait;
}

} // namespace

Waits partition_waits(const ControllerContext& context, PartitionKey key) {
  const PartitionState& state = *context.at(key).state;
  Waits waits;
  if (context.at(key.topic).being_deleted()) {
    return waits;
  }
  // Nothing is decided for one that is set aside, however live its replicas.
  if (!context.at(key).set_aside && !has_serving_leader(context, key, state)) {
    waits.push_back(offline_wait(context, key, state));
  }
  if (state.assignment.moving()) {
    waits.push_back(moving_wait(context, key, state));
  }
  return waits;
}

} // namespace regent::rules
