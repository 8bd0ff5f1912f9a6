// What a controller must know of an embedded broker's life, one registration, and could not see
// for itself after a failover: whether that life has been met, and whether it is shutting down.
//
// Applications fence with the leader epoch, so no two lives may lead in one. A controller that sees
// a broker go raises the epochs then. For a life that is not on record, the next controller does.
#include "actors/controller/reads.hpp"
#include "actors/modules/modules.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <absl/strings/str_split.h>

#include <algorithm>

namespace regent {

namespace {

bool is_embedded(const BrokerInfo& broker) {
  return !broker.address.empty();
}

std::string line_of(const BrokerInfo& broker, bool stopping) {
  return fmt::format("{} {}{}", broker.id, broker.epoch, stopping ? " stopping" : "");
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
      if (lines.contains(line_of(broker, true))) {
        context.shutting_down.insert(broker.id);
      } else if (is_embedded(broker) && !lines.contains(line_of(broker, false))) {
        for (const PartitionKey key : context.led_by(broker.id)) {
          context.require_new_epoch(key);
        }
      }
    }
  }

  Task<> start(Term& term) {
    started_ = true;
    return record(term);
  }

  Task<> record(Term& term) const {
    const ControllerContext& context = term.context;
    std::string text;
    for (const BrokerInfo& broker : context.members->brokers) {
      if (started_ && is_embedded(broker) && !inherits_an_epoch(term, broker.id)) {
        text += line_of(broker, context.shutting_down.contains(broker.id)) + "\n";
      }
    }
    // What stays on record of a life that has ended matches no later one.
    for (Rounds rounds; !text.empty(); rounds.next()) {
      const store::Node node = co_await read_node(term.host, paths::lives);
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

  /// A partition that is set aside has missed the rise that its leader's last death called for.
  Task<> meet(Term& term, const BrokerList& started) const {
    for (const BrokerId id : started) {
      if (started_ && is_embedded(*term.context.members->find(id)) && term.set_aside.size() > 0) {
        for (const PartitionKey key : term.context.led_by(id)) {
          if (term.context.at(key).set_aside) {
            term.context.require_new_epoch(key);
          }
        }
      }
    }
    return record(term);
  }

private:
  static bool inherits_an_epoch(const Term& term, BrokerId broker) {
    return term.set_aside.size() > 0 &&
           std::ranges::any_of(term.context.led_by(broker), [&](PartitionKey key) {
             return term.context.at(key).epoch_floor.has_value();
           });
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
