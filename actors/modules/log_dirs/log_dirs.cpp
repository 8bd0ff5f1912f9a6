// A broker's notice does not say which replicas its failed disk held. So it is sent LeaderAndIsr
// for all of them again, and answers KafkaStorageError for those.
#include "actors/controller/rules/partition_rules.hpp"
#include "actors/controller/term/enact.hpp"
#include "actors/controller/term/notices.hpp"
#include "actors/modules/modules.hpp"
#include "messages/broker_list.hpp"
#include "messages/counted.hpp"
#include "messages/format.hpp"

namespace regent {

namespace {

std::string failed_disk_of(BrokerId broker) {
  return fmt::format("a disk of broker {} failed", broker);
}

Task<> on_log_dir_event(Term& term) {
  auto notices = co_await read_notices(term, paths::log_dir_notices, znodes::decode_log_dir_notice);
  const std::set<BrokerId> brokers(notices.contents.begin(), notices.contents.end());
  for (const BrokerId broker : brokers) {
    term.log.warn("broker {} reports a failed log directory", broker);
    const Rule remind = [broker](const ControllerContext& context, PartitionChange& change) {
      rules::remind(context, change, broker);
    };
    co_await enact(term, term.context.hosted_by(broker), remind, failed_disk_of(broker));
  }
  term.tell_brokers();
  co_await term.remove_all(std::move(notices.paths));
}

Task<> on_leader_and_isr_response(Term& term, const event::LeaderAndIsrResponseReceived& event) {
  ControllerContext& context = term.context;
  const BrokerInfo* broker = context.members->find(event.broker);
  if (broker == nullptr || broker->epoch != event.epoch) {
    co_return;
  }
  PartitionKeys failed;
  for (const PartitionPtr& sent : event.on_failed_disk) {
    const auto key = context.key_of(sent->id);
    const PartitionState* now = key ? context.at(*key).state.get() : nullptr;
    if (now != nullptr && now->topic_id == sent->topic_id &&
        contains(now->assignment.replicas, event.broker) &&
        context.on_failed_disk[event.broker].insert(*key).second) {
      failed.push_back(*key);
    }
  }
  if (!failed.empty()) {
    term.log.warn("broker {} has {} on a failed disk", event.broker,
                  counted(failed.size(), "replica"));
    co_await enact(term, std::move(failed), rules::settle, failed_disk_of(event.broker));
  }
}

} // namespace

void declare_log_dirs(Term& term) {
  term.on.listener({"LogDirEventNotificationListener", paths::log_dir_notices,
                    PathListenerSpec::Scope::NodeAndChildren, event::LogDirEventNotification{}});
  term.on.event<event::LogDirEventNotification>(on_log_dir_event);
  term.on.event<event::LeaderAndIsrResponseReceived>(on_leader_and_isr_response);
  term.on.term_loading.add([](Term& now) { return discard_notices(now, paths::log_dir_notices); });
}

} // namespace regent
