#include "actors/modules/deletion/deletion.hpp"

#include "actors/modules/modules.hpp"
#include "messages/znodes/paths.hpp"

namespace regent {

void declare_deletion(Term& term) {
  using Manager = TopicDeletionManager;
  Manager* manager = &term.on.state<Manager>();
  term.on.listener({"DeleteTopicsListener", paths::deletion_markers,
                    PathListenerSpec::Scope::NodeAndChildren, event::TopicDeletion{}});
  term.on.event<event::TopicDeletion>(std::bind_front(&Manager::on_topic_deletion, manager));
  term.on.event<DeletionAnnounced>(std::bind_front(&Manager::on_announced, manager));
  term.on.event<event::StopReplicaResponseReceived>(on_stop_replica_response);
  term.on.requests<DeleteTopics>(ControllerState::TopicDeletion, trace_deletion,
                                 std::bind_front(&Manager::delete_topics, manager));
  term.on.request<ForgetBroker>(forget_broker);
  term.on.topics_loaded.add(std::bind_front(&Manager::read_markers, manager));
  term.on.step.add(std::bind_front(&Manager::advance, manager));
  term.on.explaining.add(std::bind_front(&Manager::explain, manager));
  term.on.brokers_failed.add(pause_deletions_on);
  term.on.brokers_started.add(remember_brokers);
  term.on.brokers_started.add(resume_deletions_on);
  term.on.live_brokers_read.add([manager](Term& now) {
    if (!manager->knows_markers() && now.live_brokers.consulted()) {
      now.post(event::TopicDeletion{});
    }
  });
  term.on.settings_changed.add([](Term& now, const Settings& before) {
    if (now.context.settings.delete_topic_enable != before.delete_topic_enable) {
      now.context.marker_list.forget();
      now.post(event::TopicDeletion{});
    }
  });
}

} // namespace regent
