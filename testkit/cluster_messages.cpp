// The part of Cluster that deals in messages and events: expectations and faults.
#include <regent/testkit/cluster.hpp>

#include "messages/thrown_by.hpp"
#include "testkit/bodies.hpp"
#include "testkit/world.hpp"

#include <span>

namespace regent::testkit {

namespace {

constexpr std::size_t max_messages_shown = 40;

/// The last of the messages or events that pass the filter.
template <class Item, class Picker>
std::string listing(const std::vector<Item>& items, const Picker& filter) {
  std::vector<std::string> lines;
  for (const Item& item : items) {
    if (filter.matches(item)) {
      lines.push_back(to_string(item));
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

/// A fault's condition runs inside an actor. If it throws, it matches nothing more, and the test
/// gets a Failure between two steps.
template <class Picker>
Picker guarded(World& world, Picker filter) {
  if (filter.condition) {
    filter.condition = [&world, filter,
                        thrown = std::optional<std::string>()](const auto& item) mutable {
      bool met = false;
      if (!thrown) {
        thrown = thrown_by([&] { met = filter.condition(item); });
        if (thrown) {
          world.when_quiet([text = "the condition in \"" + to_string(filter) +
                                   "\" threw: " + *thrown] { throw Failure(text); });
        }
      }
      return met;
    };
  }
  return filter;
}

void add_rule(World& world, Rule rule) {
  rule.filter = guarded(world, std::move(rule.filter));
  world.network().add_rule(std::move(rule));
}

/// Without a transcript the controllers have no tap either.
World& recording(World& world) {
  if (!world.options().keep_transcript) {
    throw Failure("this cluster keeps no transcript");
  }
  return world;
}

Node receiver_of(const Message& message) {
  return message.to;
}
Node receiver_of(const SeenEvent& seen) {
  return seen.controller;
}

/// Steps until `items` has a match after the last one expected for its receiver. `instead` tells
/// what came, should there be none.
template <class Item>
Item next_match(World& world, const std::vector<Item>& items, const auto& filter,
                std::map<Node, std::size_t>& expected_up_to, std::string_view noun,
                const std::function<std::string()>& instead) {
  std::string after;
  for (std::size_t index = 0; world.step_until([&] { return index < items.size(); }); ++index) {
    const Item& item = items[index];
    if constexpr (requires { item.lost; }) {
      if (item.lost) {
        continue;
      }
    }
    if (!filter.matches(item)) {
      continue;
    }
    if (std::size_t& start = expected_up_to[receiver_of(item)]; index >= start) {
      start = index + 1;
      return item;
    }
    after = fmt::format(" after the last {} expected for its receiver", noun);
  }
  throw Failure(fmt::format("expected {}{}, but {}", to_string(filter), after, instead()));
}

} // namespace

const std::vector<Message>& Cluster::transcript() const {
  return recording(*world_).network().transcript();
}

void Cluster::clear_transcript() {
  world_->network().transcript().clear();
  world_->expected_up_to.clear();
  world_->events().handled().clear();
  world_->events_expected_up_to.clear();
}

Message Cluster::expect(const Filter& filter) {
  return next_match(*world_, transcript(), filter, world_->expected_up_to, "message", [&] {
    const Filter ends{filter.sender, filter.receiver};
    return "this was sent:\n" + listing(transcript(), ends) +
           (held().empty() ? "" : "and held:\n" + listing(held(), ends));
  });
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
  world_->events().release_all();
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

std::vector<SeenEvent> Cluster::events(const EventFilter& filter) const {
  std::vector<SeenEvent> found;
  std::ranges::copy_if(recording(*world_).events().handled(), std::back_inserter(found),
                       [&](const SeenEvent& seen) { return filter.matches(seen); });
  return found;
}

SeenEvent Cluster::expect_event(const EventFilter& filter) {
  const std::vector<SeenEvent>& handled = recording(*world_).events().handled();
  return next_match(*world_, handled, filter, world_->events_expected_up_to, "event", [&] {
    const EventFilter there{.controller = filter.controller};
    return "these were handled:\n" + listing(handled, there) +
           (held_events().empty() ? "" : "and held:\n" + listing(held_events(), there));
  });
}

void Cluster::inject(ControllerEvent event, std::optional<Node> controller, std::string module) {
  const Machine& machine = world_->machine(world_->controller_or_default(controller));
  if (!machine.controller || !machine.running()) {
    throw Failure(fmt::format("node {} is no running controller", to_string(machine.life->node)));
  }
  if (as_request(event)) {
    throw Failure(fmt::format("{} is a request, so it goes by a call", event.kind().name));
  }
  send(machine.controller, Event{std::move(event), any_term, std::move(module)});
}

void Cluster::hold_events(EventFilter filter) {
  recording(*world_).events().hold(guarded(*world_, std::move(filter)));
}

std::vector<SeenEvent> Cluster::held_events() const {
  return world_->events().held();
}

void Cluster::release_event(const EventFilter& filter) {
  if (!world_->events().release_one(filter)) {
    throw Failure(fmt::format("no {} is held, but this is:\n{}", to_string(filter),
                              listing(held_events(), EventFilter{})));
  }
  proceed();
}

} // namespace regent::testkit
