// What a controller must know of an embedded broker's life, one registration, and could not see
// for itself after a failover: whether that life has been met, and whether it is shutting down.
//
// Applications fence with the leader epoch, so no two lives may lead in one. A controller that sees
// a broker go raises the epochs then. For a life that is not on record, the next controller does.
#include "actors/controller/reads.hpp"
#include "actors/modules/modules.hpp"
#include "messages/broker_kinds.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <absl/strings/str_split.h>

#include <algorithm>

namespace regent {

namespace {

std::string line_of(const BrokerInfo& broker, std::string_view fact) {
  return fmt::format("{} {} {}", broker.id, broker.epoch, fact);
}

/// Who leads one that is set aside may not be known.
void raise_epochs(ControllerContext& context, BrokerId broker, bool only_set_aside) {
  for (const PartitionKey key : context.hosted_by(broker)) {
    const Partition& partition = context.at(key);
    if (partition.set_aside || (!only_set_aside && partition.state->leadership.leader == broker)) {
      context.require_new_epoch(key);
    }
  }
}

class Lives {
public:
  /// Once, between the loading of the topics and the term's first elections.
  Task<> recall(Term& term) {
    ControllerContext& context = term.context;
    if (std::exchange(recalled_, true) ||
        std::ranges::none_of(context.members->brokers, is_embedded)) {
      co_return;
    }
    const store::Node node = co_await read_node(term.host, paths::lives);
    const std::set<std::string> lines = absl::StrSplit(node.data, '\n');
    for (const BrokerInfo& broker : context.members->brokers) {
      if (lines.contains(line_of(broker, "stopping"))) {
        context.shutting_down.insert(broker.id);
      }
      if (is_embedded(broker) && !lines.contains(line_of(broker, "met"))) {
        raise_epochs(context, broker.id, false);
      }
    }
  }

  Task<> start(Term& term) {
    started_ = true;
    return record(term);
  }

  /// A partition that is set aside has missed the rise that its leader's last death called for.
  Task<> meet(Term& term, const BrokerList& started) const {
    for (const BrokerId id : started) {
      if (is_embedded(*term.context.members->find(id)) && term.set_aside.size() > 0) {
        raise_epochs(term.context, id, true);
      }
    }
    return record(term);
  }

  Task<> record(Term& term) const {
    // What stays on record of a life that has ended matches no later one.
    for (Rounds rounds; started_ && std::ranges::any_of(term.context.members->brokers, is_embedded);
         rounds.next()) {
      const store::Node node = co_await read_node(term.host, paths::lives);
      const std::string text = text_after(term, node.data);
      if (node.data == text) {
        co_return;
      }
      WriteGroup write{absent(node) ? store::Op::create(paths::lives, text)
                                    : store::Op::set(paths::lives, text, node.stat.version)};
      const WriteOutcome outcome = co_await term.commit_one(std::move(write), rounds);
      if (outcome == WriteOutcome::Impossible) {
        term.log.error("an ACL forbids writing {}, so a failover may undo a prepared shutdown",
                       paths::lives);
      }
      if (outcome != WriteOutcome::Conflict) {
        co_return;
      }
    }
  }

private:
  /// No life counts as newly met while a rise may be waiting: for a znode to be mended, or for the
  /// step after that.
  static std::string text_after(const Term& term, const std::string& before) {
    const std::set<std::string> lines = absl::StrSplit(before, '\n');
    const bool rises_done = term.set_aside.size() == 0 &&
                            std::ranges::none_of(term.context.backlog, [&](PartitionKey key) {
                              return term.context.at(key).epoch_floor.has_value();
                            });
    std::string text;
    for (const BrokerInfo& broker : term.context.members->brokers) {
      if (is_embedded(broker) && (rises_done || lines.contains(line_of(broker, "met")))) {
        text += line_of(broker, "met") + "\n";
      }
      if (is_embedded(broker) && term.context.shutting_down.contains(broker.id)) {
        text += line_of(broker, "stopping") + "\n";
      }
    }
    return text;
  }

  bool recalled_ = false;
  bool started_ = false;
};

} // namespace

void declare_lives(Term& term) {
  Lives* lives = &term.on.state<Lives>();
  term.on.topics_loaded.add(std::bind_front(&Lives::recall, lives));
  term.on.term_started.add(std::bind_front(&Lives::start, lives));
  term.on.brokers_started.add(std::bind_front(&Lives::meet, lives));
  term.on.broker_stopping.add([lives](Term& now, BrokerId) { return lives->record(now); });
}

} // namespace regent
