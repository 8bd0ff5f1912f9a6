// The part of Cluster that deals in messages: expectations and faults.
#include <regent/testkit/cluster.hpp>

#include "messages/thrown_by.hpp"
#include "testkit/world.hpp"

#include <span>

namespace regent::testkit {

namespace {

constexpr std::size_t max_messages_shown = 40;

/// The last of the messages between the filter's two ends, whatever their type and content.
std::string listing(std::span<const Message> messages, const Filter& filter) {
  const Filter ends{filter.sender, filter.receiver};
  std::vector<std::string> lines;
  for (const Message& message : messages) {
    if (ends.matches(message)) {
      lines.push_back(to_string(message));
    }
  }
  if (lines.empty()) {
    return "(nothing)\n";
  }
  const std::size_t shown = std::min(lines.size(), max_messages_shown);
  return fmt::format("{}{}\n",
                     shown < lines.size() ? fmt::format("({} more)\n", lines.size() - shown) : "",
                     fmt::join(std::span(lines).last(shown), "\n"));
}

/// A rule's condition runs inside the actor that sends. If it throws, it matches nothing more, and
/// the test gets a Failure between two steps.
void add_rule(World& world, Rule rule) {
  if (rule.filter.condition) {
    rule.filter.condition = [&world, filter = rule.filter,
                             thrown = std::optional<std::string>()](const Message& sent) mutable {
      bool met = false;
      if (!thrown) {
        thrown = thrown_by([&] { met = filter.condition(sent); });
        if (thrown) {
          world.when_quiet([text = "the condition in \"" + to_string(filter) +
                                   "\" threw: " + *thrown] { throw Failure(text); });
        }
      }
      return met;
    };
  }
  world.network().add_rule(std::move(rule));
}

} // namespace

const std::vector<Message>& Cluster::transcript() const {
  if (!world_->options().keep_transcript) {
    throw Failure("this cluster keeps no transcript");
  }
  return world_->network().transcript();
}

void Cluster::clear_transcript() {
  world_->network().transcript().clear();
  world_->expected_up_to.clear();
}

Message Cluster::expect(const Filter& filter) {
  const std::vector<Message>& messages = transcript();
  bool passed_over = false;
  for (std::size_t index = 0; world_->step_until([&] { return index < messages.size(); });
       ++index) {
    const Message& message = messages[index];
    if (message.lost || !filter.matches(message)) {
      continue;
    }
    std::size_t& start = world_->expected_up_to[message.to];
    if (index >= start) {
      start = index + 1;
      return message;
    }
    passed_over = true;
  }
  const std::vector<Message> waiting = held();
  throw Failure(fmt::format("expected {}{}, but this was sent:\n{}{}", to_string(filter),
                            passed_over ? " after the last message expected for its receiver" : "",
                            listing(messages, filter),
                            waiting.empty() ? "" : "and held:\n" + listing(waiting, filter)));
}

void Cluster::forbid(const Filter& filter) const {
  for (const Message& message : transcript()) {
    if (!message.lost && filter.matches(message)) {
      throw Failure(fmt::format("expected no {}, but this was sent:\n{}", to_string(filter),
                                to_string(message)));
    }
  }
}

void Cluster::hold(Filter filter) {
  add_rule(*world_, {Rule::Effect::Hold, std::move(filter)});
}

std::vector<Message> Cluster::held() const {
  return world_->network().held();
}

void Cluster::release() {
  world_->network().release_all();
  proceed();
}

void Cluster::release_one(const Filter& filter) {
  if (!world_->network().release_one(filter)) {
    throw Failure(fmt::format("no {} is held, but this is:\n{}", to_string(filter),
                              listing(held(), Filter{})));
  }
  proceed();
}

void Cluster::drop(Filter filter, int count) {
  add_rule(*world_, {Rule::Effect::Drop, std::move(filter), count});
  proceed();
}

void Cluster::reject(const Match<Commit>& commits, int count) {
  add_rule(*world_, {Rule::Effect::Reject, commits, count});
}

void Cluster::crash_after(Node node, Filter filter, int count) {
  const auto crash = [world = world_.get(), life = world_->machine(node).life] {
    if (!life->over) {
      world->crash(life->node, Session::EndsAtOnce);
    }
  };
  add_rule(*world_, {Rule::Effect::Trigger, std::move(filter), count, crash});
}

} // namespace regent::testkit
