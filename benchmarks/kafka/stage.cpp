#include "benchmarks/kafka/stage.hpp"

#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/znodes/codecs.hpp"
#include "messages/znodes/paths.hpp"

#include <stdexcept>
#include <thread>

namespace regent::versus {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_deletion = 1h;
constexpr auto longest_silence = 3min;
/// Every state's version is checked, which is cheap. Only about this many are also read.
constexpr std::size_t states_read = 200;

bool same_leadership(const Leadership& one, const Leadership& other) {
  return one.leader == other.leader && one.leader_epoch == other.leader_epoch &&
         one.isr == other.isr && one.partition_epoch == other.partition_epoch;
}

std::string check_broker(BrokerId broker, const test::BrokerKnowledge& known,
                         const std::vector<PartitionPtr>& states) {
  for (const PartitionPtr& state : states) {
    const PartitionState* told = known.find(state->id);
    if (told == nullptr || !same_leadership(told->leadership, state->leadership) ||
        told->assignment != state->assignment) {
      return fmt::format("broker {} has other metadata for {}", broker, state->id);
    }
    if (contains(state->leadership.isr, broker)) {
      const auto role = known.roles.find(state->id);
      if (role == known.roles.end() ||
          role->second->leadership.leader != state->leadership.leader ||
          role->second->leadership.leader_epoch != state->leadership.leader_epoch) {
        return fmt::format("broker {} has not been given its role in {}", broker, state->id);
      }
    }
  }
  return {};
}

std::string check_znodes(test::ZnodeBatches& znodes, const std::vector<PartitionPtr>& states) {
  std::vector<test::ZnodeOp> checks;
  checks.reserve(states.size());
  for (const PartitionPtr& state : states) {
    checks.push_back({.kind = test::ZnodeOp::Kind::Check,
                      .path = paths::partition_state(state->id),
                      .version = state->leadership.partition_epoch.value()});
  }
  try {
    znodes.write(checks);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  // The stride is one more than a multiple of six, so that it meets every broker as a leader.
  for (std::size_t index = 0; index < states.size();
       index += (6 * (states.size() / states_read / 6)) + 1) {
    const auto node = znodes.read_one(checks[index].path).value();
    if (!same_leadership(*znodes::decode_state(node.data, store::Version(node.version)),
                         states[index]->leadership)) {
      return fmt::format("{} is not what the brokers were told: {}", checks[index].path, node.data);
    }
  }
  return {};
}

double time_calls(const Stage& stage, Load& load, const EndCheck& check) {
  return stage.time([&] { load.run(); },
                    [&] {
                      std::ignore = load.replies();
                      return check();
                    });
}

} // namespace

Stage::Stage(Round round, test::ZooKeeperServer& zookeeper, test::RecordedCluster& recorded)
    : Contestant(std::move(round)), server(zookeeper), cluster(recorded) {}

void Stage::await_quiet(test::ControllerProcess& controller) const {
  const auto window = layout.partitions > 1 ? usual_quiet : brief_quiet;
  while (true) {
    const auto arrival = cluster.brokers().last_arrival();
    if (stays_idle(controller.process().pid(), window) &&
        cluster.brokers().last_arrival() == arrival) {
      return;
    }
  }
}

double Stage::time(const std::function<void()>& trigger, const EndCheck& check) const {
  await_quiet(cluster.controller());
  const auto start = Clock::now();
  trigger();
  const auto triggered = Clock::now();
  // Nothing is decoded or checked while the controller is at work, as they share the machine.
  while (true) {
    await_quiet(cluster.controller());
    cluster.pass_queue();
    await_quiet(cluster.controller());
    cluster.settle();
    const auto end = std::max(triggered, cluster.brokers().last_news());
    const std::string fault = check();
    if (fault.empty()) {
      return seconds_between(start, end);
    }
    if (Clock::now() - end > longest_silence) {
      throw std::runtime_error(
          fmt::format("{} leaves a wrong state: {}", to_string(cluster.kind()), fault));
    }
  }
}

std::vector<PartitionPtr> Stage::states() const {
  const auto& metadata = cluster.brokers().knowledge(BrokerId(1)).metadata;
  std::vector<PartitionPtr> all;
  for (int number = 0; number < layout.topics; ++number) {
    if (const auto topic = metadata.find(layout.topic(number)); topic != metadata.end()) {
      all.insert(all.end(), topic->second.begin(), topic->second.end());
    }
    all.resize(static_cast<std::size_t>(number + 1) * layout.partitions_per_topic());
  }
  return all;
}

EndCheck Stage::all_partitions(Expectation expectation) const {
  return [this, expectation = std::move(expectation)] {
    const auto told = states();
    for (int index = 0; index < layout.partitions; ++index) {
      if (!told[index] || !expectation(index, *told[index])) {
        return fmt::format("{} is {}", layout.partition(index),
                           told[index] ? znodes::encode_state(told[index]->leadership) : "unknown");
      }
    }
    for (const BrokerId broker : cluster.brokers().running()) {
      if (auto fault = check_broker(broker, cluster.brokers().knowledge(broker), told);
          !fault.empty()) {
        return fault;
      }
    }
    return check_znodes(cluster.batches(), told);
  };
}

EndCheck Stage::new_partitions() const {
  return all_partitions([this](int index, const PartitionState& state) {
    const BrokerList replicas = layout.replicas(index);
    return state.leadership.isr == replicas && state.leadership.leader == replicas.front();
  });
}

EndCheck Stage::no_partitions() const {
  return [this]() -> std::string {
    std::vector<std::string> znodes;
    for (int number = 0; number < layout.topics; ++number) {
      const std::string topic = layout.topic(number);
      for (const BrokerId broker : cluster.brokers().running()) {
        const test::BrokerKnowledge& known = cluster.brokers().knowledge(broker);
        const auto log = known.logs.lower_bound({topic, PartitionId(0)});
        if (known.metadata.contains(topic) || (log != known.logs.end() && log->topic == topic)) {
          return fmt::format("broker {} still has {}", broker, topic);
        }
      }
      znodes.insert(znodes.end(), {paths::topic(topic), paths::topic_config(topic)});
    }
    const auto nodes = cluster.batches().read(znodes);
    const auto left =
        std::ranges::find_if(nodes, [](const auto& node) { return node.has_value(); });
    return left == nodes.end() ? "" : znodes[left - nodes.begin()] + " still exists";
  };
}

std::vector<test::ZnodeOp> Stage::deletion_markers() const {
  std::vector<test::ZnodeOp> markers;
  markers.reserve(layout.topics);
  for (int number = 0; number < layout.topics; ++number) {
    markers.push_back({.path = paths::deletion_marker(layout.topic(number))});
  }
  return markers;
}

void Stage::await_deletions() const {
  const auto start = Clock::now();
  while (cluster.batches().read_one(paths::deletion_markers).value().children > 0) {
    const auto waited = Clock::now() - start;
    if (waited > longest_deletion || !cluster.controller().process().running()) {
      throw std::runtime_error("the deletions do not end");
    }
    // Often enough to time one deletion, and seldom enough not to slow many.
    std::this_thread::sleep_for(std::clamp<Clock::duration>(waited / 20, 100us, 10ms));
  }
}

BrokerEpoch Stage::epoch(BrokerId broker) const {
  return cluster.brokers().epoch(broker);
}

std::chrono::milliseconds Stage::timeout() const {
  // Kafka would wait for its own broker to hear of the effect, and what that is told goes to a
  // sink.
  return cluster.kind() == test::ControllerKind::Kafka ? 0s : test::patience;
}

double Stage::time_changes(Load& load, const std::vector<Effect>& effects) {
  std::vector<const Effect*> by_index(layout.partitions);
  for (const Effect& effect : effects) {
    by_index[effect.index] = &effect;
  }
  return time_calls(*this, load, all_partitions([&](int index, const PartitionState& state) {
    const Effect* effect = by_index[index];
    return effect == nullptr ||
           (state.leadership.leader == effect->leader && state.leadership.isr == effect->isr);
  }));
}

double Stage::time_creation(Load& load, const Layout& topics) {
  const Stage beside({topics}, server, cluster);
  return time_calls(beside, load, beside.new_partitions());
}

double Stage::time_deletion(const Layout& topics) {
  const Stage beside({topics}, server, cluster);
  // Kafka takes a request only for topics of which its own broker has heard.
  const bool by_request = cluster.kind() == test::ControllerKind::Regent;
  Load load(port(), topics.deletion_calls(topics.topics, timeout()), 1);
  const auto markers = beside.deletion_markers();
  const auto ask = [&] {
    if (by_request) {
      load.run();
      std::ignore = load.replies();
    } else {
      cluster.batches().write(markers);
    }
    await_deletions();
  };
  return beside.time(ask, beside.no_partitions());
}

} // namespace regent::versus
