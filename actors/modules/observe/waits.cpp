#include "actors/modules/observe/waits.hpp"

#include "actors/controller/rules/partition_rules.hpp"
#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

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

Wait share_wait(const ControllerContext& context, BrokerId broker, const Deletion::Share& share) {
  Wait wait{Wait::Kind::Deleting};
  const auto refused = std::ranges::count(share, false, &Deletion::Share::value_type::second);
  if (!context.is_registered(broker)) {
    wait.waits_for =
        fmt::format("broker {}, which is down, to delete {} of the replicas", broker, share.size());
    wait.remedy = fmt::format("start broker {}. If it is gone for good, start an empty broker with "
                              "that id",
                              broker);
  } else if (refused > 0) {
    wait.waits_for =
        fmt::format("broker {}, which could not delete {} of the replicas", broker, refused);
    wait.remedy =
        fmt::format("mend its disk and restart broker {}; it is then asked again", broker);
  } else {
    wait.waits_for = fmt::format("broker {} to confirm that it has deleted {} of the replicas",
                                 broker, share.size());
    wait.remedy = fmt::format("nothing, unless broker {} is stuck: then restart it", broker);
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

Waits deletion_waits(const ControllerContext& context, const Topic& topic,
                     std::uint64_t announced_wave) {
  Waits waits;
  if (!topic.deletion) {
    return waits;
  }
  const auto add = [&waits](std::string waits_for, std::string remedy) {
    waits.push_back({Wait::Kind::Deleting, std::nullopt, std::move(waits_for), std::move(remedy)});
  };
  const Deletion& deletion = *topic.deletion;
  for (const auto& [broker, share] : deletion.shares) {
    waits.push_back(share_wait(context, broker, share));
  }
  if (!topic.being_deleted()) {
    add(fmt::format("the moves of {} of its partitions to end",
                    keys_of(context.moving(), topic.key).size()),
        fmt::format("let them end, or cancel them. Removing {} withdraws the deletion",
                    paths::deletion_marker(topic.name)));
  } else if (deletion.phase == Deletion::Phase::Queued) {
    add(its_turn, nothing_needed);
  } else if (waits.empty() && deletion.wave > announced_wave) {
    add("every broker to acknowledge that the topic has ended",
        "nothing: a silent broker is waited for only briefly");
  } else if (waits.empty()) {
    add("its znodes to be removed", "nothing, unless one of them is set aside");
  }
  return waits;
}

} // namespace regent::rules
