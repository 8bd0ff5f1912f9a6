#include "actors/controller/term/outbox.hpp"

#include "messages/broker_list.hpp"

#include <algorithm>
#include <map>

namespace regent {

namespace {

struct Duties {
  std::vector<LeaderAndIsr::Entry> serve;
  std::vector<StopReplica::Entry> stop;

  void add(Order order, const PartitionPtr& state, bool unserved) {
    using Mode = StopReplica::Mode;
    switch (order.kind) {
    case Order::Kind::Serve:
    case Order::Kind::ServeNew:
      if (!unserved) {
        serve.push_back({state, order.kind == Order::Kind::ServeNew || joining(order, *state)});
      }
      break;
    case Order::Kind::Stop: stop.push_back({state, Mode::Keep}); break;
    case Order::Kind::DeleteReplica: stop.push_back({state, Mode::DeleteReplica}); break;
    case Order::Kind::DeleteTopic: stop.push_back({state, Mode::DeleteTopic}); break;
    }
  }

  /// An earlier controller may have begun the move and never reached this replica.
  static bool joining(Order order, const PartitionState& state) {
    return contains(state.assignment.adding, order.broker) &&
           !contains(state.leadership.isr, order.broker);
  }
};

void add_duties(const ControllerContext& context, const Topic& topic, PartitionKey key,
                const Orders& orders, std::map<BrokerId, Duties>& duties) {
  const Partition& partition = topic.partitions.at(key.partition);
  for (const Order order : orders) {
    // It would take an order about the new topic for one about the log that it still has.
    if (order.kind == Order::Kind::DeleteTopic || !context.has_orphan(order.broker, key)) {
      duties[order.broker].add(order, partition.state,
                               topic.being_deleted() || partition.epoch_floor);
    }
  }
}

using Parts = std::vector<SharedMetadata>;

std::vector<ControlRequest> requests_for(const ControllerContext& context, const BrokerInfo& broker,
                                         const Parts& before_roles, Duties own,
                                         const Parts& after_roles) {
  const ControlHeader header{context.id, context.epoch, broker.epoch};
  std::vector<ControlRequest> requests;
  const auto update = [&](const Parts& parts) {
    for (const SharedMetadata& part : parts) {
      requests.emplace_back(UpdateMetadata{header, part, context.members});
    }
  };
  update(before_roles);
  if (!own.serve.empty()) {
    requests.emplace_back(LeaderAndIsr{header, std::move(own.serve), context.members});
  }
  update(after_roles);
  if (!own.stop.empty()) {
    requests.emplace_back(StopReplica{header, std::move(own.stop)});
  }
  return requests;
}

Parts whole_metadata(const ControllerContext& context) {
  UpdateMetadata::Partitions all;
  all.changed.reserve(context.statistics.partitions);
  for (const auto& [name, topic] : context.topics()) {
    for (const auto& [number, partition] : topic.partitions) {
      if (topic.being_deleted()) {
        all.deleted.push_back(partition.state);
      } else if (partition.state->leadership.stored()) {
        all.changed.push_back(partition.state);
      }
    }
  }
  return in_parts(std::move(all));
}

} // namespace

void Outbox::note(PartitionKey key, Orders orders, bool changed) {
  if (changed || !orders.empty()) {
    notes_.push_back({key, std::move(orders), changed});
  }
}

void Outbox::note_deleted(PartitionPtr partition) {
  deleted_.push_back(std::move(partition));
}

void Outbox::note_orphan(BrokerId broker, const TopicPartition& partition) {
  orphans_.emplace_back(broker, std::make_shared<const PartitionState>(PartitionState{partition}));
}

void Outbox::note_members(bool addresses) {
  members_changed_ = true;
  addresses_changed_ = addresses_changed_ || addresses;
}

void Outbox::introduce(BrokerId broker) {
  newcomers_.insert(broker);
}

void Outbox::merge_notes() {
  if (!std::ranges::is_sorted(notes_, {}, &Note::key)) {
    std::ranges::stable_sort(notes_, {}, &Note::key);
  }
  std::size_t kept = 0;
  for (std::size_t index = 1; index < notes_.size(); ++index) {
    if (notes_[index].key == notes_[kept].key) {
      notes_[kept].changed = notes_[kept].changed || notes_[index].changed;
      for (const Order order : notes_[index].orders) {
        notes_[kept].orders.give(order.broker, order.kind);
      }
    } else if (++kept != index) {
      notes_[kept] = std::move(notes_[index]);
    }
  }
  notes_.resize(std::min(kept + 1, notes_.size()));
}

Dispatch Outbox::flush(const ControllerContext& context) {
  if (notes_.empty() && deleted_.empty() && orphans_.empty() && newcomers_.empty() &&
      !members_changed_) {
    return {};
  }
  merge_notes();
  Outbox taken = std::exchange(*this, {});

  UpdateMetadata::Partitions news{.deleted = std::move(taken.deleted_)};
  const bool all_are_new =
      std::ranges::all_of(context.members->brokers, [&](const BrokerInfo& broker) {
        return taken.newcomers_.contains(broker.id);
      });
  std::map<BrokerId, Duties> duties;
  for (; !taken.notes_.empty(); taken.notes_.pop_front()) {
    const Note& note = taken.notes_.front();
    const Topic* topic = context.find(note.key.topic);
    if (topic == nullptr) {
      continue;
    }
    const PartitionPtr& state = topic->partitions.at(note.key.partition).state;
    if (note.changed && !all_are_new && state->leadership.stored() && !topic->being_deleted()) {
      news.changed.push_back(state);
    }
    add_duties(context, *topic, note.key, note.orders, duties);
  }
  for (const auto& [broker, state] : taken.orphans_) {
    duties[broker].stop.push_back({state, StopReplica::Mode::DeleteTopic});
  }

  const bool has_news = taken.members_changed_ || !news.changed.empty() || !news.deleted.empty();
  const Parts none;
  const Parts latest = has_news ? in_parts(std::move(news)) : Parts();
  const Parts whole = taken.newcomers_.empty() ? Parts() : whole_metadata(context);
  const Parts members_only = taken.addresses_changed_ ? in_parts({}) : Parts();

  Dispatch dispatch;
  for (const BrokerInfo& broker : context.members->brokers) {
    const bool newcomer = taken.newcomers_.contains(broker.id);
    Duties& own = duties[broker.id];
    // A follower passes over a leader that is not in its list of brokers, so that list goes first.
    const Parts& first = own.serve.empty() ? none : members_only;
    auto requests = requests_for(context, broker, newcomer ? whole : first, std::move(own),
                                 newcomer ? none : latest);
    if (!requests.empty()) {
      dispatch.requests.emplace(broker.id, std::move(requests));
    }
  }
  return dispatch;
}

} // namespace regent
