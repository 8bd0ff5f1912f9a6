#include "testkit/scenario/commands.hpp"

#include "messages/format.hpp"
#include "messages/settings.hpp"
#include "testkit/bodies.hpp"
#include "testkit/world.hpp"

#include <absl/strings/str_split.h>

#include <array>
#include <set>
#include <utility>

namespace regent::scenario {

namespace {

using namespace testkit;

constexpr int most_nodes_of_a_kind = 99;
constexpr int most_steps = 1'000'000;

struct Invocation {
  Cluster& cluster;
  Arguments& arguments;
  Lines output;

  Node node() { return arguments.number("the node's id"); }

  template <class Request>
  void call(Request request) {
    const auto to = arguments.number_option("to");
    cluster.call(std::move(request), to ? std::optional<Node>(*to) : std::nullopt);
  }
};

Filter take_filter(Arguments& arguments) {
  Filter filter{.type = arguments.word("the message's type")};
  const Lines& types = type_names();
  if (filter.type == "any") {
    filter.type.clear();
  } else if (std::ranges::find(types, filter.type) == types.end()) {
    arguments.refuse(fmt::format("\"{}\" is not a type of message. These are: any, {}", filter.type,
                                 fmt::join(types, ", ")));
  }
  filter.sender = arguments.number_option("from");
  filter.receiver = arguments.number_option("to");
  if (const auto text = arguments.option("about")) {
    filter.texts.push_back(*text);
  }
  return filter;
}

const ControllerEvent::Kind& take_event_kind(Invocation& it) {
  const std::string name = it.arguments.word("the event's name");
  const auto& kinds = world_of(it.cluster).events().kinds();
  if (!kinds.contains(name)) {
    Lines names;
    std::ranges::transform(kinds, std::back_inserter(names), [](auto& kind) { return kind.first; });
    it.arguments.refuse(
        fmt::format("\"{}\" is no event that a controller of this cluster knows so far. These "
                    "are: {}",
                    name, fmt::join(names, ", ")));
  }
  return *kinds.at(name);
}

EventFilter take_event_filter(Invocation& it) {
  EventFilter filter{.name = it.arguments.flag("any") ? "" : take_event_kind(it).name,
                     .controller = it.arguments.number_option("to")};
  if (const auto text = it.arguments.option("about")) {
    filter.texts.push_back(*text);
  }
  return filter;
}

int take_count(Arguments& arguments) {
  return arguments.number_option("count", 1).value_or(1);
}

std::optional<std::vector<TopicPartition>> take_selection(Arguments& arguments) {
  return arguments.more() ? std::optional(arguments.partitions()) : std::nullopt;
}

template <void (Cluster::*Action)(Node)>
void on_node(Invocation& it) {
  (it.cluster.*Action)(it.node());
}

template <void (Cluster::*Action)()>
void on_cluster(Invocation& it) {
  (it.cluster.*Action)();
}

void add_broker(Invocation& it) {
  const Node node = it.node();
  it.cluster.add_broker(node, {.rack = it.arguments.option("rack"),
                               .config = it.arguments.settings(),
                               .mute = it.arguments.flag("mute")});
}

void add_controller(Invocation& it) {
  const Node node = it.node();
  it.cluster.add_controller(
      node, {.settings = it.arguments.settings(), .take_over = it.arguments.flag("take-over")});
}

void crash(Invocation& it) {
  const bool silently = it.arguments.flag("silently");
  it.cluster.crash(it.node(), silently ? Cluster::Session::TimesOut : Cluster::Session::EndsAtOnce);
}

void lag(Invocation& it) {
  const Node node = it.node();
  it.cluster.lag(node, it.arguments.duration());
}

void take_steps(Invocation& it) {
  int left = it.arguments.more() ? it.arguments.number("the count", 1, most_steps) : 1;
  while (left > 0 && it.cluster.step()) {
    --left;
  }
}

void fail_disk(Invocation& it) {
  const Node node = it.node();
  it.cluster.fail_disk(node, it.arguments.partitions());
}

void produce(Invocation& it) {
  const TopicPartition id = it.arguments.partition();
  if (!it.cluster.produce(id.topic, id.partition.value())) {
    it.output.emplace_back("no leader");
  }
}

template <void (Cluster::*Action)(const std::string&, const std::string&)>
void put_znode(Invocation& it) {
  const std::string path = it.arguments.path();
  (it.cluster.*Action)(path, it.arguments.rest());
}

void show_znode(Invocation& it) {
  const std::string path = it.arguments.path();
  const auto data = it.cluster.read(path);
  if (!data) {
    it.output.emplace_back("absent");
    return;
  }
  it.output.push_back(data->empty() ? "empty" : "data " + *data);
  for (const std::string& name : it.cluster.children(path)) {
    it.output.push_back("child " + name);
  }
}

void show_stored(Invocation& it) {
  do {
    const TopicPartition id = it.arguments.partition();
    it.output.push_back(to_string(it.cluster.stored(id.topic, id.partition.value())));
  } while (it.arguments.more());
}

void show_broker(Invocation& it) {
  constexpr std::array roles{"idle", "leader", "follower", "offline"};
  const BrokerView view = it.cluster.broker(it.node());
  it.output.push_back(fmt::format("controller {} brokers [{}]",
                                  view.controller ? to_string(*view.controller) : "none",
                                  fmt::join(view.live_brokers, ", ")));
  for (const auto& [id, replica] : view.replicas) {
    it.output.push_back(fmt::format(
        "{} {} records {}", id, roles.at(static_cast<std::size_t>(replica.role)), replica.log_end));
  }
}

void create_topic(Invocation& it) {
  NewTopic topic{.name = it.arguments.word("the topic's name"),
                 .partitions = it.arguments.number_option("partitions"),
                 .replication_factor = it.arguments.number_option("replication")};
  for (PartitionId number; it.arguments.more(); number = number.next()) {
    topic.placements.push_back({number, it.arguments.brokers()});
  }
  for (const auto& [key, value] : it.arguments.settings()) {
    topic.configs.push_back({key, value});
  }
  it.call(CreateTopics{{std::move(topic)}});
}

void create_partitions(Invocation& it) {
  CreatePartitions::Growth growth{it.arguments.word("the topic's name"),
                                  it.arguments.number("the new total")};
  std::vector<BrokerList> placements;
  while (it.arguments.more()) {
    placements.push_back(it.arguments.brokers());
  }
  if (!placements.empty()) {
    growth.placements = std::move(placements);
  }
  it.call(CreatePartitions{{std::move(growth)}});
}

void elect(Invocation& it) {
  const std::string kind = it.arguments.word("the kind of election");
  if (kind != "preferred" && kind != "unclean") {
    it.arguments.refuse(fmt::format("\"{}\" is not a kind of election", kind));
  }
  it.call(
      ElectLeaders{kind == "unclean" ? ElectLeaders::Kind::Unclean : ElectLeaders::Kind::Preferred,
                   take_selection(it.arguments)});
}

void reassign(Invocation& it) {
  AlterPartitionReassignments::Move move{it.arguments.partition()};
  if (!it.arguments.flag("cancel")) {
    move.target = it.arguments.brokers();
  }
  it.call(AlterPartitionReassignments{{std::move(move)}});
}

void alter_partition(Invocation& it) {
  const TopicPartition id = it.arguments.partition();
  const Leadership now = it.cluster.stored(id.topic, id.partition.value()).leadership;
  const auto given = [&](std::string_view key, auto stored) {
    return decltype(stored)(it.arguments.number_option(key).value_or(stored.value()));
  };
  const BrokerId sender = given("from", now.leader);
  if (sender == no_leader) {
    it.arguments.refuse(fmt::format("{} has no leader, so name a sender", id));
  }
  it.call(AlterPartition{sender,
                         it.cluster.broker(sender).epoch,
                         {{.partition = id,
                           .leader_epoch = given("epoch", now.leader_epoch),
                           .partition_epoch = given("version", now.partition_epoch),
                           .isr = it.arguments.brokers()}}});
}

template <class Request>
void call_as_broker(Invocation& it) {
  const Node node = it.node();
  it.call(Request{node.id(), it.cluster.broker(node).epoch});
}

void drop(Invocation& it) {
  const Filter filter = take_filter(it.arguments);
  it.cluster.drop(filter, take_count(it.arguments));
}

void release(Invocation& it) {
  if (it.arguments.more()) {
    it.cluster.release_one(take_filter(it.arguments));
  } else {
    it.cluster.release();
  }
}

void reject(Invocation& it) {
  const auto writes = [path = it.arguments.path()](const Commit& commit) {
    return commit.writes(path);
  };
  it.cluster.reject(Match<Commit>().where(writes), take_count(it.arguments));
}

void crash_after(Invocation& it) {
  const Node node = it.node();
  const Filter filter = take_filter(it.arguments);
  it.cluster.crash_after(node, filter, take_count(it.arguments));
}

void show_held(Invocation& it) {
  std::set<std::string> lines;
  for (const Message& message : it.cluster.held()) {
    lines.insert(fmt::format("{} -> {} {} held", to_string(message.from), to_string(message.to),
                             type_name(message.body)));
  }
  it.output.assign(lines.begin(), lines.end());
  for (const SeenEvent& seen : it.cluster.held_events()) {
    it.output.push_back(fmt::format("{} {} held", to_string(seen.controller), seen.name));
  }
}

void inject(Invocation& it) {
  const ControllerEvent::Kind& kind = take_event_kind(it);
  if (kind.make == nullptr) {
    it.arguments.refuse(fmt::format("{} carries data, so its name is not enough", kind.name));
  }
  it.cluster.inject(kind.make(), it.arguments.number_option("to"));
}

void show_events(Invocation& it) {
  for (const SeenEvent& seen : it.cluster.events(take_event_filter(it))) {
    const Lines lines = absl::StrSplit(to_string(seen), '\n');
    it.output.insert(it.output.end(), lines.begin(), lines.end());
  }
}

struct Definition {
  std::string_view name;
  std::string_view usage;
  void (*run)(Invocation&);
  /// It leaves the events of the command before it to be looked at.
  bool only_looks = false;
};

constexpr std::string_view event_usage = "NAME|any [to=ID] [about=TEXT]";

constexpr auto definitions = std::to_array<Definition>({
    {"add-broker", "ID [rack=NAME] [mute] [KEY=VALUE]...", add_broker},
    {"add-controller", "ID [take-over] [KEY=VALUE]...", add_controller},
    {"crash", "ID [silently]", crash},
    {"stop", "ID", on_node<&Cluster::stop>},
    {"restart", "ID", on_node<&Cluster::restart>},
    {"bounce", "ID", on_node<&Cluster::bounce>},
    {"freeze", "ID", on_node<&Cluster::freeze>},
    {"thaw", "ID", on_node<&Cluster::thaw>},
    {"cut-off", "ID", on_node<&Cluster::cut_off>},
    {"reconnect", "ID", on_node<&Cluster::reconnect>},
    {"expire", "ID", on_node<&Cluster::expire_session>},
    {"lag", "ID TIME", lag},
    {"fail-disk", "ID [PARTITION]...", fail_disk},
    {"produce", "PARTITION", produce},
    {"replicate", "", on_cluster<&Cluster::replicate>},

    {"advance", "TIME", [](Invocation& it) { it.cluster.advance(it.arguments.duration()); }},
    {"pause", "", on_cluster<&Cluster::pause>},
    {"resume", "", on_cluster<&Cluster::resume>},
    {"settle", "", on_cluster<&Cluster::settle>},
    {"step", "[COUNT]", take_steps},

    {"write", "PATH [DATA]", put_znode<&Cluster::write>},
    {"append", "PREFIX [DATA]", put_znode<&Cluster::append>},
    {"remove", "PATH", [](Invocation& it) { it.cluster.remove(it.arguments.path()); }},

    {"create-topic", "NAME [REPLICAS]... [partitions=N] [replication=N] [KEY=VALUE]...",
     create_topic},
    {"create-partitions", "NAME TOTAL [REPLICAS]...", create_partitions},
    {"delete-topic", "NAME",
     [](Invocation& it) { it.call(DeleteTopics{{{it.arguments.word("the topic's name")}}}); }},
    {"elect", "preferred|unclean [PARTITION]...", elect},
    {"reassign", "PARTITION REPLICAS|cancel", reassign},
    {"list-reassignments", "[PARTITION]...",
     [](Invocation& it) { it.call(ListPartitionReassignments{take_selection(it.arguments)}); }},
    {"alter-partition", "PARTITION ISR [from=ID] [epoch=N] [version=N]", alter_partition},
    {"controlled-shutdown", "ID", call_as_broker<ControlledShutdown>},
    {"allocate-producer-ids", "ID", call_as_broker<AllocateProducerIds>},
    {"describe", "[to=ID]", [](Invocation& it) { it.call(DescribeCluster{}); }},

    {"hold", "TYPE [from=ID] [to=ID] [about=TEXT]",
     [](Invocation& it) { it.cluster.hold(take_filter(it.arguments)); }},
    {"release", "[TYPE [from=ID] [to=ID] [about=TEXT]]", release},
    {"drop", "TYPE [from=ID] [to=ID] [about=TEXT] [count=N]", drop},
    {"reject", "PATH [count=N]", reject},
    {"crash-after", "ID TYPE [from=ID] [to=ID] [about=TEXT] [count=N]", crash_after},

    {"inject", "NAME [to=ID]", inject},
    {"hold-event", event_usage,
     [](Invocation& it) { it.cluster.hold_events(take_event_filter(it)); }},
    {"release-event", event_usage,
     [](Invocation& it) { it.cluster.release_event(take_event_filter(it)); }},
    {"expect-event", event_usage,
     [](Invocation& it) { it.cluster.expect_event(take_event_filter(it)); }, true},
    {"events", event_usage, show_events, true},

    {"read", "PATH", show_znode, true},
    {"stored", "PARTITION...", show_stored, true},
    {"broker", "ID", show_broker, true},
    {"held", "", show_held, true},
});

} // namespace

Options cluster_options(Arguments& arguments) {
  arguments.set_usage("[brokers=N] [controllers=N] [seed=N] [KEY=VALUE]...");
  Options options{.log_level = spdlog::level::off};
  options.brokers = arguments.number_option("brokers", 0, most_nodes_of_a_kind).value_or(3);
  options.controllers = arguments.number_option("controllers", 0, most_nodes_of_a_kind).value_or(1);
  options.seed = arguments.number_option("seed");
  options.settings = options.broker_config = arguments.settings();
  for (const auto& [key, value] : options.settings) {
    if (const Error error = check_setting(key, value)) {
      arguments.refuse(error.message);
    }
  }
  options.session_timeout = resolve_settings(options.settings, {}).zookeeper_session_timeout;
  arguments.finish();
  return options;
}

bool is_command(std::string_view name) {
  return std::ranges::find(definitions, name, &Definition::name) != definitions.end();
}

Lines execute(Cluster& cluster, Arguments& arguments) {
  const auto* found = std::ranges::find(definitions, arguments.name(), &Definition::name);
  if (found == definitions.end()) {
    Lines names{std::string(cluster_command)};
    for (const Definition& definition : definitions) {
      names.emplace_back(definition.name);
    }
    arguments.refuse(fmt::format("\"{}\" is not a command. If it is expected output, a line of "
                                 "---- must come before it, and no empty line.\n  commands: {}",
                                 arguments.name(), fmt::join(names, ", ")));
  }
  arguments.set_usage(found->usage);
  if (!found->only_looks) {
    cluster.clear_transcript();
  }
  Invocation invocation{cluster, arguments};
  found->run(invocation);
  arguments.finish();
  return std::move(invocation.output);
}

} // namespace regent::scenario
