// What a deletion is waiting for, in words.
#include "actors/controller/reads.hpp"
#include "actors/modules/deletion/deletion.hpp"
#include "messages/format.hpp"
#include "messages/names.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent {

namespace {

using Wait = Explanation::Wait;

Wait share_wait(const ControllerContext& context, BrokerId broker, const Deletion::Share& share) {
  Wait wait{Wait::Kind::Deleting};
  const auto refused = std::ranges::count(share, false, &Deletion::Share::value_type::second);
  if (!context.is_registered(broker)) {
    wait.waits_for =
        fmt::format("broker {}, which is down, to delete {} of the replicas", broker, share.size());
    wait.remedy = fmt::format("start broker {0}. If it is gone for good, say so with `regent "
                              "forget-broker {0}` or Admin::forget_broker",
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

Task<> TopicDeletionManager::explain(Term& term, const std::string& name,
                                     Explanation* explanation) const {
  const ControllerContext& context = term.context;
  const auto add = [explanation](std::string waits_for, std::string remedy) {
    explanation->waits.push_back(
        {Wait::Kind::Deleting, std::nullopt, std::move(waits_for), std::move(remedy)});
  };
  if (!knows_markers_ && !check_topic_name(name)) {
    const store::Node marker = co_await read_node(term.host, paths::deletion_marker(name));
    if (!absent(marker)) {
      add("a broker to tell whether delete.topic.enable is true",
          "start a broker, or give the controller that setting");
    }
  }
  const Topic* topic = context.find(name);
  if (topic == nullptr || !topic->deletion) {
    co_return;
  }
  const Deletion& deletion = *topic->deletion;
  for (const auto& [broker, share] : deletion.shares) {
    explanation->waits.push_back(share_wait(context, broker, share));
  }
  if (!topic->being_deleted()) {
    add(fmt::format("the moves of {} of its partitions to end",
                    keys_of(context.moving(), topic->key).size()),
        fmt::format("let them end, or cancel them. Removing {} withdraws the deletion",
                    paths::deletion_marker(topic->name)));
  } else if (deletion.phase == Deletion::Phase::Queued) {
    add("its turn in the controller's queue", "nothing is needed");
  } else if (deletion.shares.empty() && deletion.wave > announced_wave_) {
    add("every broker to acknowledge that the topic has ended",
        "nothing: a silent broker is waited for only briefly");
  } else if (deletion.shares.empty()) {
    add("its znodes to be removed", "nothing, unless one of them is set aside");
  }
}

} // namespace regent
