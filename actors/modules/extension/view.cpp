#include "actors/modules/extension/extension.hpp"

#include "messages/znodes/paths.hpp"

#include <algorithm>
#include <ranges>

namespace regent {

namespace {

std::vector<PartitionPtr> served_states(const ControllerContext& context,
                                        const PartitionKeys& keys) {
  std::vector<PartitionPtr> states;
  for (const PartitionKey key : keys) {
    if (!context.at(key.topic).being_deleted()) {
      states.push_back(context.at(key).state);
    }
  }
  return states;
}

} // namespace

ClusterSettings public_part(const Settings& settings) {
  return {settings.delete_topic_enable, settings.unclean_leader_election_enable,
          settings.auto_leader_rebalance_enable, settings.leader_imbalance_check_interval,
          settings.leader_imbalance_per_broker_percentage};
}

ControllerEpoch ContextView::epoch() const {
  return impl_->term.context.epoch;
}

std::chrono::sys_time<std::chrono::milliseconds> ContextView::now() const {
  return impl_->term.setup.now();
}

ClusterSettings ContextView::settings() const {
  return public_part(impl_->term.context.settings);
}

const Statistics& ContextView::statistics() const {
  return impl_->term.context.statistics;
}

spdlog::logger& ContextView::log() const {
  return impl_->term.log;
}

const Membership& ContextView::members() const {
  return *impl_->term.context.members;
}

bool ContextView::is_shutting_down(BrokerId broker) const {
  return impl_->term.context.shutting_down.contains(broker);
}

BrokerList ContextView::closed_brokers() const {
  BrokerList brokers;
  std::ranges::unique_copy(std::views::keys(impl_->term.context.closed),
                           std::back_inserter(brokers));
  return brokers;
}

std::map<BrokerId, std::int64_t> ContextView::replica_counts() const {
  return impl_->term.context.replica_counts();
}

std::vector<std::string> ContextView::topics() const {
  std::vector<std::string> names;
  for (const auto& [name, topic] : impl_->term.context.topics()) {
    names.push_back(name);
  }
  return names;
}

std::optional<std::string> ContextView::unread_topic() const {
  for (SetAside& znode : impl_->term.set_aside.list()) {
    if (const auto name = paths::topic_of(znode.path);
        name && impl_->term.context.find(*name) == nullptr) {
      return std::move(znode.path);
    }
  }
  return std::nullopt;
}

bool ContextView::is_marked_for_deletion(std::string_view topic) const {
  const Topic* found = impl_->term.context.find(topic);
  return found != nullptr && found->deletion;
}

std::vector<PartitionPtr> ContextView::partitions(std::string_view topic) const {
  const Topic* found = impl_->term.context.find(topic);
  return served_states(impl_->term.context, found != nullptr ? found->keys() : PartitionKeys());
}

PartitionPtr ContextView::partition(const TopicPartition& id) const {
  const ControllerContext& context = impl_->term.context;
  const auto key = context.key_of(id);
  return key && !context.at(key->topic).being_deleted() ? context.at(*key).state : nullptr;
}

std::vector<PartitionPtr> ContextView::hosted_by(BrokerId broker) const {
  return served_states(impl_->term.context, impl_->term.context.hosted_by(broker));
}

const Records& ContextView::records() const {
  impl_->records_read = true;
  return impl_->records;
}

} // namespace regent
