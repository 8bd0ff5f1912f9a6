#include <regent/testkit/cluster.hpp>

#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"
#include "testkit/model_fleet.hpp"
#include "testkit/seams.hpp"
#include "testkit/znodes.hpp"

namespace regent::testkit {

namespace {

constexpr int first_controller_id = 100;

std::vector<int> as_numbers(const BrokerList& brokers) {
  std::vector<int> numbers;
  std::ranges::transform(brokers, std::back_inserter(numbers), &BrokerId::value);
  return numbers;
}

template <class T>
void change_reach(World& world, Node node, T Reachability::* field, T value) {
  Reachability reach = world.network().reach(node);
  reach.*field = value;
  world.set_reach(node, reach);
}

Exchange::Request from_client(World& world, std::optional<Node> controller) {
  return {world.machine(the_client).life, world.controller_or_default(controller)};
}

} // namespace

World& world_of(Cluster& cluster) {
  return *cluster.world_;
}

Cluster::Cluster(Options options) : world_(std::make_unique<World>(std::move(options))) {
  const Options& given = world_->options();
  for (int id = 1; id <= given.brokers; ++id) {
    add_broker(id, {.actor = given.broker_actor});
  }
  for (int count = 0; count < given.controllers; ++count) {
    add_controller(first_controller_id + count);
  }
}

Cluster::~Cluster() = default;

void Cluster::proceed() {
  if (!world_->paused) {
    settle();
  }
}

void Cluster::pause() {
  world_->paused = true;
}

void Cluster::resume() {
  world_->paused = false;
  settle();
}

bool Cluster::step() {
  return world_->step();
}

void Cluster::settle() {
  world_->settle();
}

void Cluster::advance(Duration time) {
  if (time < Duration{0}) {
    throw Failure("time cannot go back");
  }
  world_->advance(time);
}

Duration Cluster::now() const {
  return world_->network().now();
}

void Cluster::add_broker(Node node, BrokerOptions options) {
  world_->add_broker(node, std::move(options));
  proceed();
}

void Cluster::add_controller(Node node, ControllerOptions options) {
  world_->add_controller(node, std::move(options));
  proceed();
}

void Cluster::crash(Node node, Session session) {
  world_->crash(node, session);
  proceed();
}

void Cluster::stop(Node node) {
  world_->stop(node);
  proceed();
}

void Cluster::restart(Node node) {
  world_->restart(node);
  proceed();
}

void Cluster::bounce(Node node) {
  world_->crash(node, Session::EndsAtOnce);
  restart(node);
}

void Cluster::freeze(Node node) {
  change_reach(*world_, node, &Reachability::frozen, true);
  proceed();
}

void Cluster::thaw(Node node) {
  change_reach(*world_, node, &Reachability::frozen, false);
  proceed();
}

void Cluster::cut_off(Node node) {
  change_reach(*world_, node, &Reachability::cut_off, true);
  proceed();
}

void Cluster::reconnect(Node node) {
  change_reach(*world_, node, &Reachability::cut_off, false);
  proceed();
}

void Cluster::cut(Node one, Node other) {
  world_->network().set_cut(one, other, true);
}

void Cluster::mend(Node one, Node other) {
  world_->network().set_cut(one, other, false);
  proceed();
}

void Cluster::hang_up(Node node) {
  testkit::hang_up(*world_->machine(node).life);
  proceed();
}

void Cluster::lag(Node node, Duration delay) {
  change_reach(*world_, node, &Reachability::lag, delay);
  proceed();
}

void Cluster::expire_session(Node node) {
  world_->expire_sessions(*world_->machine(node).life);
  proceed();
}

bool Cluster::running(Node node) const {
  return world_->machine(node).running();
}

std::optional<Node> Cluster::active_controller() const {
  return world_->active_controller();
}

const std::vector<RoleChange>& Cluster::role_changes(Node controller) const {
  return world_->machine(controller).role_changes;
}

const std::vector<std::string>& Cluster::logs() const {
  return world_->logs();
}

bool Cluster::logged(std::string_view text) const {
  return std::ranges::any_of(
      logs(), [text](const std::string& line) { return line.find(text) != std::string::npos; });
}

BrokerView Cluster::broker(Node node) const {
  return world_->models().view(node);
}

void Cluster::fail_disk(Node node, const std::vector<TopicPartition>& partitions) {
  world_->models().fail_disk(node, partitions);
  proceed();
}

bool Cluster::produce(const std::string& topic, int partition) {
  return world_->models().produce(leader(topic, partition), {topic, PartitionId(partition)});
}

void Cluster::replicate() {
  world_->models().replicate();
}

std::optional<std::string> Cluster::read(const std::string& path) const {
  store::Node node = world_->ensemble().read(path);
  return node.exists() ? std::optional(std::move(node.data)) : std::nullopt;
}

std::optional<int> Cluster::version(const std::string& path) const {
  const store::Node node = world_->ensemble().read(path);
  return node.exists() ? std::optional(node.stat.version.value()) : std::nullopt;
}

std::vector<std::string> Cluster::children(const std::string& path) const {
  return world_->ensemble().read(path, store::Read::Kind::Children).children;
}

void Cluster::write(const std::string& path, const std::string& data) {
  write_znode(world_->ensemble(), path, data);
  proceed();
}

void Cluster::append(const std::string& prefix, const std::string& data) {
  append_znode(world_->ensemble(), prefix, data);
  proceed();
}

void Cluster::remove(const std::string& path) {
  remove_tree(world_->ensemble(), path);
  proceed();
}

PartitionState Cluster::stored(const std::string& topic, int partition) const {
  return read_partition(world_->ensemble(), {topic, PartitionId(partition)});
}

int Cluster::leader(const std::string& topic, int partition) const {
  return stored(topic, partition).leadership.leader.value();
}

std::vector<int> Cluster::isr(const std::string& topic, int partition) const {
  return as_numbers(stored(topic, partition).leadership.isr);
}

std::vector<int> Cluster::replicas(const std::string& topic, int partition) const {
  return as_numbers(stored(topic, partition).assignment.replicas);
}

void Cluster::create_topic(const std::string& name, const std::vector<std::vector<int>>& replicas) {
  if (read(paths::topic(name))) {
    throw Failure(fmt::format("the store has a topic {} already", name));
  }
  znodes::Topic topic;
  for (PartitionId number; const auto& brokers : replicas) {
    for (const int id : brokers) {
      topic.partitions[number].replicas.emplace_back(id);
    }
    number = number.next();
  }
  write_znode(world_->ensemble(), paths::topic_config(name), znodes::encode_config({}));
  write(paths::topic(name), znodes::encode_topic(topic));
}

ClusterState Cluster::describe() {
  const auto state = call(DescribeCluster{});
  settle();
  return *state;
}

void Cluster::submit(Message::Body request, std::optional<Node> controller,
                     std::function<void(const Message::Body&)> on_answer) {
  Exchange::Request call = from_client(*world_, controller);
  call.body = std::move(request);
  call_controller(*world_, std::move(call), std::move(on_answer));
  proceed();
}

void Cluster::submit_to_module(ModuleCall request, std::optional<Node> controller,
                               std::function<void(const Result<ModuleCall::Response>&)> on_answer) {
  send_call(*world_, from_client(*world_, controller), {std::move(request)},
            [on_answer = std::move(on_answer)](Reply reply) {
              on_answer(std::move(reply).to<ModuleCall>());
            });
  proceed();
}

void Cluster::run_on(Node node, const std::function<void(caf::actor_system&)>& action) {
  if (!world_->ensure(node).running()) {
    throw Failure(fmt::format("node {} is not running", to_string(node)));
  }
  Scheduler& scheduler = world_->scheduler();
  scheduler.run_on(node, [&] { action(scheduler.system()); });
  proceed();
}

BrokerActor Cluster::actor(Node broker) const {
  const Machine& machine = world_->machine(broker);
  if (machine.kind != Machine::Kind::UserBroker) {
    throw Failure(fmt::format("node {} runs no broker actor", to_string(broker)));
  }
  return machine.hosted.actor;
}

void Cluster::as_client(std::function<void(caf::event_based_actor*)> errand) {
  world_->as_client(std::move(errand));
  proceed();
}

} // namespace regent::testkit
