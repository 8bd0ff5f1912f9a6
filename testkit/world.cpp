#include "testkit/world.hpp"

#include "actors/controller_actor.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"
#include "runtime/shards/node.hpp"
#include "testkit/model_fleet.hpp"
#include "testkit/seams.hpp"

#include <spdlog/details/null_mutex.h>
#include <spdlog/sinks/base_sink.h>

namespace regent::testkit {

namespace {

constexpr std::size_t max_steps_to_settle = 1'000'000;
constexpr std::chrono::sys_days first_day{std::chrono::year{2025} / 1 / 1};

class LineSink : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
public:
  explicit LineSink(std::vector<std::string>& lines) : lines_(&lines) {}

protected:
  void sink_it_(const spdlog::details::log_msg& line) override {
    lines_->push_back(fmt::format("{} {} {}", line.logger_name,
                                  spdlog::level::to_string_view(line.level), line.payload));
  }
  void flush_() override {}

private:
  std::vector<std::string>* lines_;
};

class ClientActor : public caf::event_based_actor {
public:
  using caf::event_based_actor::event_based_actor;

  caf::behavior make_behavior() override {
    return ignoring_all_but(*this, {[this](const Errand& errand) { errand.run(this); }});
  }
};

bool is_embedded(const Options& options) {
  return options.broker_actor || !options.shards.empty();
}

ConfigMap laid_over(ConfigMap top, const ConfigMap& below) {
  top.insert(below.begin(), below.end());
  return top;
}

} // namespace

World::World(Options options)
    : options_(std::move(options)), network_(options_.keep_transcript),
      client_(scheduler_.system().spawn<ClientActor>()),
      models_(std::make_unique<ModelFleet>(*this)) {
  if (options_.seed) {
    order_.emplace(*options_.seed);
  }
  ensure(the_client);
}

World::~World() {
  ensemble_.observe(nullptr);
  network_.on_sent = nullptr;
  network_.on_finished = nullptr;
  for (auto& [node, machine] : machines_) {
    machine.life->over = true;
    machine.life->serving.clear();
  }
  scheduler_.kill_all();
  network_.clear();
  for (const store::SessionId session : ensemble_.sessions()) {
    ensemble_.close_session(session);
  }
}

std::shared_ptr<spdlog::logger> World::logger(Node node) {
  auto log = std::make_shared<spdlog::logger>(to_string(node), std::make_shared<LineSink>(logs_));
  log->set_level(options_.log_level);
  return log;
}

znodes::Timestamp World::time_of_day() const {
  return first_day + network_.now();
}

bool World::step() {
  if (!step_actors_or_network()) {
    if (deferred_.empty()) {
      return false;
    }
    const auto action = std::move(deferred_.front());
    deferred_.pop_front();
    action();
  }
  if (after_step) {
    after_step();
  }
  return true;
}

bool World::step_actors_or_network() {
  const std::size_t actors = scheduler_.ready();
  const std::size_t choices = actors + network_.under_way();
  if (choices == 0) {
    return false;
  }
  const std::size_t choice = order_ && choices > 1 ? order_->below(choices) : 0;
  if (choice >= actors && network_.deliver(choice - actors)) {
    return true;
  }
  if (actors > 0) {
    scheduler_.run(choice % actors);
  }
  return actors > 0;
}

void World::settle() {
  step_until(nullptr);
}

bool World::step_until(const std::function<bool()>& done) {
  for (std::size_t steps = 0; !done || !done(); ++steps) {
    if (!step()) {
      return false;
    }
    if (steps == max_steps_to_settle) {
      throw Failure(fmt::format("the cluster is still busy after {} steps in which no time has "
                                "passed: something goes round in a loop",
                                steps));
    }
  }
  return true;
}

void World::tick(Duration limit) {
  const Duration next = std::min(
      {limit, scheduler_.next_timer().value_or(limit), network_.next_time().value_or(limit)});
  const Duration time = std::max(next, network_.now());
  scheduler_.set_time(time);
  network_.set_time(time);
}

void World::advance(Duration time) {
  const Duration end = network_.now() + time;
  settle();
  do {
    tick(end);
    settle();
  } while (network_.now() < end);
}

void World::as_client(std::function<void(caf::event_based_actor*)> errand) {
  compat::post(client_, Errand{std::move(errand)});
}

Machine* World::find(Node node) {
  const auto found = machines_.find(node);
  return found == machines_.end() ? nullptr : &found->second;
}

Machine& World::machine(Node node) {
  if (Machine* found = find(node)) {
    return *found;
  }
  throw Failure(fmt::format("there is no node {}", to_string(node)));
}

Machine& World::ensure(Node node) {
  Machine* found = find(node);
  return found != nullptr ? *found : add(node, Machine::Kind::Other);
}

Machine& World::add(Node node, Machine::Kind kind) {
  const auto [added, is_new] = machines_.try_emplace(node);
  if (!is_new) {
    throw Failure(fmt::format("there is a node {} already", to_string(node)));
  }
  added->second.kind = kind;
  added->second.life = std::make_shared<Life>(Life{node});
  return added->second;
}

std::optional<Node> World::active_controller() const {
  const store::Node znode = ensemble_.read(paths::controller);
  if (!znode.exists()) {
    return std::nullopt;
  }
  const auto controller = znodes::decode_controller(znode.data);
  return controller ? std::optional<Node>(controller->id) : std::nullopt;
}

Node World::controller_or_default(std::optional<Node> given) const {
  if (const auto chosen = given ? given : active_controller()) {
    return *chosen;
  }
  for (const auto& [node, each] : machines_) {
    if (each.kind == Machine::Kind::Controller && each.running()) {
      return node;
    }
  }
  throw Failure("there is no controller to call");
}

bool World::in_touch(Node node) {
  const Reachability reach = network_.reach(node);
  const Machine* found = find(node);
  return found != nullptr && found->running() && !reach.frozen && !reach.cut_off;
}

void World::add_broker(Node node, BrokerOptions options) {
  const bool hosts_shards = !options.actor && !options_.shards.empty();
  const bool is_users = options.actor || hosts_shards;
  Machine& added = add(node, is_users ? Machine::Kind::UserBroker : Machine::Kind::ModelBroker);
  added.hosts_shards = hosts_shards;
  if (options.endpoints.empty() && (!is_users || !is_embedded(options_))) {
    options.endpoints = {{"PLAINTEXT", "broker-" + to_string(node), 9092}};
  }
  options.config = laid_over(std::move(options.config), options_.broker_config);
  added.broker_options = std::move(options);
  start(node);
}

void World::add_controller(Node node, ControllerOptions options) {
  for (const auto& [key, value] : laid_over(options.settings, options_.settings)) {
    if (const Error error = check_setting(key, value)) {
      throw Failure(error.message);
    }
    options.settings[key] = value;
  }
  if (!options.endpoints && !is_embedded(options_)) {
    options.endpoints = {{{"PLAINTEXT", "controller-" + to_string(node), 9092}}};
  }
  options.settings.emplace("zookeeper.session.timeout.ms",
                           std::to_string(options_.session_timeout.count()));
  add(node, Machine::Kind::Controller).controller_options = std::move(options);
  start(node);
}

void World::start(Node node) {
  Machine& starting = machine(node);
  scheduler_.run_on(node, [&] {
    switch (starting.kind) {
    case Machine::Kind::Controller: start_controller(starting); break;
    case Machine::Kind::UserBroker: start_user_broker(starting); break;
    case Machine::Kind::ModelBroker: models_->start(starting); break;
    case Machine::Kind::Other: break;
    }
  });
}

void World::start_controller(Machine& machine) {
  const LifePtr life = machine.life;
  const ControllerOptions& options = machine.controller_options;
  ControllerSetup setup{.id = life->node.id(),
                        .endpoints = options.endpoints.value_or(std::vector<Endpoint>{}),
                        .take_over = options.take_over,
                        .settings = options.settings,
                        .log = logger(life->node),
                        .seed = (options_.seed.value_or(0) << 16U) + ++lives_,
                        .now = [this] { return time_of_day(); },
                        .on_role_change =
                            [this, life, &machine](const RoleChange& change) {
                              if (change.role == Role::Stopped) {
                                events_.drop_held(life->node);
                              }
                              if (!life->over) {
                                life->stopped = change.role == Role::Stopped;
                                machine.role_changes.push_back(change);
                              }
                            },
                        .modules = options.modules.value_or(options_.modules),
                        .tap = options_.keep_transcript ? events_.tap(life->node) : nullptr,
                        .threads_for_jobs = false};
  if (adjust_controller) {
    adjust_controller(setup);
  }
  machine.controller = spawn_controller(scheduler_.system(), std::move(setup),
                                        spawn_store_seam(*this, life), link_seams(*this, life));
}

void World::start_user_broker(Machine& machine) {
  const Node node = machine.life->node;
  const BrokerOptions& options = machine.broker_options;
  HostSetup setup{
      .broker = {.id = node.id(),
                 .endpoints = options.endpoints,
                 .rack = options.rack,
                 .address = fmt::format("{}broker-{}", machine.hosts_shards ? node_scheme : "",
                                        node.id())},
      .session_timeout = options_.session_timeout,
      .dial = call_seams(*this, machine.life),
      .log = logger(node),
      .now = [this] { return time_of_day(); },
      .unresponsive_limit = options_.unresponsive_limit};
  machine.life->stopped = true; // And stays so if the factory throws.
  const StoreActor store = spawn_store_seam(*this, machine.life);
  BrokerFactory factory = options.actor;
  if (machine.hosts_shards) {
    const shard::NodeSetup shards{options_.shards,
                                  options_.handover_timeout,
                                  store,
                                  machine.embedding.directory,
                                  line_seams(*this, machine.life),
                                  setup.log};
    if (const Error error = check(shards)) {
      throw Failure(error.message);
    }
    factory = [shards](caf::actor_system& system, const BrokerContext& context) {
      return shard::spawn_node(system, shards, context);
    };
    setup.on_end = [life = machine.life] {
      life->stopped = true;
      hang_up(*life);
    };
  }
  machine.hosted = spawn_broker(scheduler_.system(), std::move(setup), store, factory);
  machine.life->stopped = false;
}

void World::restart(Node node) {
  Machine& restarting = machine(node);
  if (restarting.running()) {
    throw Failure(fmt::format("node {} is running, so it cannot be restarted", to_string(node)));
  }
  if (!restarting.life->over) {
    crash(node, Cluster::Session::EndsAtOnce);
  }
  restarting.life = std::make_shared<Life>(Life{node});
  start(node);
}

void World::crash(Node node, Cluster::Session session) {
  Machine& crashing = machine(node);
  const LifePtr life = crashing.life;
  if (std::exchange(life->over, true)) {
    throw Failure(fmt::format("node {} has crashed already", to_string(node)));
  }
  hang_up(*life);
  scheduler_.kill(node);
  crashing.embedding = {};
  // What it has sent may still arrive, unless it was cut off.
  const Reachability reach = network_.reach(node);
  network_.lose_if([&](const Packet& packet) {
    return packet.to == node || (reach.cut_off && packet.from == node);
  });
  for (const auto& exchange : std::exchange(life->serving, {})) {
    exchange->fail();
  }
  set_reach(node, {.lag = reach.lag});
  if (session == Cluster::Session::EndsAtOnce) {
    expire_sessions(*life);
  } else {
    network_.after(options_.session_timeout, [this, life] { expire_sessions(*life); });
  }
}

void World::stop(Node node) {
  Machine& stopping = machine(node);
  if (!stopping.running()) {
    throw Failure(fmt::format("node {} is not running", to_string(node)));
  }
  switch (stopping.kind) {
  case Machine::Kind::Controller:
    as_client([controller = stopping.controller](caf::event_based_actor* self) {
      compat::ask(self, controller, Stop{}, [](Stopped) {}, [](const caf::error&) {});
    });
    break;
  case Machine::Kind::UserBroker:
    if (stopping.hosts_shards) {
      compat::post(caf::actor_cast<caf::actor>(stopping.hosted.actor), shard::Leave{});
      break;
    }
    stopping.life->stopped = true;
    caf::anon_send_exit(stopping.hosted.host, caf::exit_reason::user_shutdown);
    break;
  case Machine::Kind::ModelBroker: models_->shut_down(node); break;
  case Machine::Kind::Other: crash(node, Cluster::Session::EndsAtOnce); break;
  }
}

void World::set_reach(Node node, Reachability reach) {
  Machine& affected = machine(node);
  const bool silent = reach.frozen || reach.cut_off;
  if (silent && affected.life->over) {
    throw Failure(fmt::format("node {} has crashed", to_string(node)));
  }
  network_.set_reach(node, reach);
  scheduler_.set_frozen(node, reach.frozen);
  if (silent && !affected.silence) {
    affected.silence =
        network_.after(options_.session_timeout, [this, node] { fall_silent(node); });
  } else if (!silent && affected.silence) {
    network_.cancel(*affected.silence);
    affected.silence.reset();
    models_->register_all();
  }
}

void World::fall_silent(Node node) {
  Life& life = *machine(node).life;
  if (life.sessions.empty()) {
    return;
  }
  expire_sessions(life);
  // A client that has had no connection for this long gives up without being told.
  if (network_.reach(node).cut_off) {
    network_.lose_if([node](const Packet& packet) {
      return (packet.from == node && packet.to == the_store) ||
             (packet.from == the_store && packet.to == node);
    });
  }
}

void World::expire_sessions(Life& life) {
  for (const store::SessionId session : std::exchange(life.sessions, {})) {
    ensemble_.expire_session(session);
  }
  models_->register_all();
}

void World::close_session(Life& life, store::SessionId session) {
  std::erase(life.sessions, session);
  ensemble_.close_session(session);
}

} // namespace regent::testkit
