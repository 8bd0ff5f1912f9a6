#include "testkit/simulation/run.hpp"

#include "messages/znodes/paths.hpp"

#include <array>

namespace regent::testkit {

namespace {

using namespace std::chrono_literals;

constexpr Duration simulated_session_timeout = 4s;
constexpr Duration time_to_converge = 10min;

Shape draw_shape(Random& random, const Application& application, bool with_application) {
  constexpr std::array<ProtocolVersion, 5> protocols{{{2, 6}, {3, 0}, {3, 9}, {3, 9}, {3, 9}}};
  constexpr std::array<std::size_t, 4> multi_sizes{1, 3, 8, 500};
  const bool may_be_unclean = !with_application || application.unclean_elections;

  Shape shape;
  for (int id = 1, last = random.between(3, 5); id <= last; ++id) {
    shape.brokers.emplace_back(id);
  }
  for (int id = 100, last = random.between(100, 102); id <= last; ++id) {
    shape.controllers.emplace_back(id);
  }
  shape.protocol = has_own_brokers(application) ? newest_protocol : random.pick(protocols);
  shape.racks = random.percent(25);
  shape.unclean_by_default = may_be_unclean && random.percent(10);
  shape.unclean_by_operators = may_be_unclean && random.percent(25);
  shape.watch_partition_state = random.percent(15);
  shape.ops_per_multi = random.pick(multi_sizes);
  // An application's own invariants need not expect them.
  shape.odd_znodes = !with_application && random.percent(30);
  shape.acls = application.always.empty() && application.eventually.empty() &&
               application.modules.empty() && application.shards.empty() && random.percent(20);
  shape.upkeep = (!with_application || application.upkeep) && random.percent(40);
  shape.auto_balance = shape.upkeep && random.percent(50);
  shape.auto_rebuild = shape.upkeep && random.percent(50);
  shape.shutdown_guard = shape.upkeep && random.percent(30);
  return shape;
}

/// It has no data to copy, so every follower has caught up.
ShardActorWith<>::behavior_type idle_shard(const std::shared_ptr<Followers>& followers) {
  return {[followers](const Lead& lead) { *followers = lead.followers; },
          [](Follow) { return Done{}; },
          [followers](CatchUp lagging) { followers->caught_up(lagging.follower); },
          [](StopShard) { return Done{}; }};
}

std::vector<Shards> shards_of(const Application& application) {
  std::vector<Shards> all = application.shards;
  if (!all.empty()) {
    all.push_back(shards("sim*", [](caf::actor_system& system, const ShardContext&) {
      return system.spawn(idle_shard, std::make_shared<Followers>());
    }));
  }
  return all;
}

Options options_for(const Shape& shape, const Application& application, std::uint64_t seed,
                    bool traced) {
  const auto flag = [](bool on) { return on ? "true" : "false"; };
  ConfigMap settings = upkeep_settings(shape);
  settings.insert({{unclean_election_key, flag(shape.unclean_by_default)},
                   {"watch.partition.state", flag(shape.watch_partition_state)},
                   {"leader.imbalance.check.interval.seconds", "20"}});
  return {.brokers = 0,
          .controllers = 0,
          .settings = std::move(settings),
          .broker_config = {{"inter.broker.protocol.version", to_string(shape.protocol)}},
          .broker_actor = application.beside_models ? nullptr : application.broker_actor,
          .seed = seed,
          .session_timeout = simulated_session_timeout,
          .log_level = traced ? spdlog::level::debug : spdlog::level::err,
          .keep_transcript = traced,
          .modules = application.modules,
          .shards = shards_of(application),
          .handover_timeout = application.handover_timeout};
}

/// All that a run's operators get wrong is to plan moves for partitions that are going or gone, and
/// to write partitions without a usable replica, so any other error is a controller's own.
/// A fault of the application's modules is not: even a sound one's proposal can be refused.
/// Nor is the death of a shard's actor.
bool is_own_error(std::string_view log_line, const Application& application) {
  const std::string_view text = log_line.substr(log_line.find(' '));
  // A plan's move can meet a deletion or a failure that the controller has yet to hear of.
  const bool overtaken =
      text.starts_with(" error module regent.upkeep: ") &&
      std::ranges::any_of(
          std::array{"is being deleted", "there is no partition", "is not live"},
          [&](const char* cause) { return text.find(cause) != std::string_view::npos; });
  return text.starts_with(" error ") && !overtaken &&
         text.find(paths::reassignment_plan) == std::string_view::npos &&
         text.find("has no usable replica") == std::string_view::npos &&
         !text.starts_with(" error The actor of ") &&
         std::ranges::none_of(application.modules, [&](const Module& module) {
           return text.starts_with(fmt::format(" error module {}: ", module.name));
         });
}

class Run {
public:
  Run(const Simulation& simulation, std::uint64_t seed, std::vector<std::string>* trace)
      : random_(seed),
        application_(simulation.application ? simulation.application() : Application{}),
        shape_(draw_shape(random_, application_, static_cast<bool>(simulation.application))),
        cluster_(options_for(shape_, application_, random_.bits(), trace != nullptr)),
        scene_{cluster_,          world_of(cluster_), shape_, application_, random_,
               outcome_.coverage, outcome_.violation} {
    scene_.trace = trace;
  }

  RunOutcome play(int operations) {
    outcome_.coverage.runs = 1;
    try {
      watch_safety(scene_);
      scene_.world.after_step = [this] { check(); };
      start();
      operate(operations);
      converge();
      if (shape_.upkeep) {
        play_upkeep_finale(scene_);
        check();
        converge();
      }
    } catch (const Broken&) {
      scene_.note("the run ends here");
    } catch (const Failure& failure) {
      outcome_.violation = {"the run can be carried through", failure.what()};
    }
    return outcome_;
  }

private:
  /// Ends a run between two steps. An exception could not pass through an actor.
  struct Broken : std::exception {};

  void check() {
    ++outcome_.coverage.steps;
    for (const auto& logs = scene_.world.logs(); logs_checked_ < logs.size(); ++logs_checked_) {
      const std::string& line = logs[logs_checked_];
      const bool of_an_acl =
          shape_.acls && (line.find("ACL") != std::string::npos ||
                          line.find("terms in a row have failed") != std::string::npos ||
                          line.find("module regent.upkeep: ") != std::string::npos);
      if (is_own_error(line, application_) && !of_an_acl) {
        scene_.complain("no error is logged", line);
      }
    }
    if (started_) {
      for (const Invariant& invariant : application_.always) {
        scene_.complain(invariant.name, invariant.check(cluster_));
      }
    }
    if (outcome_.violation) {
      throw Broken();
    }
  }

  void start() {
    scene_.note("{} brokers at protocol {}, {} controllers, {} ops to a multi{}{}",
                shape_.brokers.size(), to_string(shape_.protocol), shape_.controllers.size(),
                shape_.ops_per_multi, shape_.unclean_by_default ? ", unclean election on" : "",
                shape_.watch_partition_state ? ", states watched" : "");
    scene_.world.adjust_controller = [this](ControllerSetup& setup) {
      setup.ops_per_multi = shape_.ops_per_multi;
      // So that both ways of stopping meet the faults.
      setup.hand_over_patience = Duration(setup.id.value() % 2 == 0 ? 2000 : 0);
    };
    cluster_.pause();
    for (const Node node : shape_.brokers) {
      const bool odd = node.id().value() % 2 == 1;
      cluster_.add_broker(
          node,
          {.rack = shape_.racks ? std::optional<std::string>(odd ? "a" : "b") : std::nullopt,
           .actor = odd || !application_.beside_models ? application_.broker_actor : nullptr});
    }
    for (const Node node : shape_.controllers) {
      cluster_.add_controller(node);
    }
    cluster_.settle();
    if (application_.prepare) {
      application_.prepare(cluster_);
      cluster_.settle();
    }
    started_ = true;
  }

  std::vector<Operation> draw_repertoire() {
    std::map<Operation::Family, int> emphasis{{Operation::Family::Always, 1}};
    std::vector<Operation> repertoire;
    for (const auto source :
         {traffic_operations, fault_operations, admin_operations, upkeep_operations}) {
      for (Operation& operation : source(scene_)) {
        if (!emphasis.contains(operation.family)) {
          emphasis[operation.family] = random_.pick(std::array{0, 1, 1, 1, 2});
        }
        operation.weight *= emphasis[operation.family];
        repertoire.push_back(std::move(operation));
      }
    }
    return repertoire;
  }

  void operate(int operations) {
    repertoire_ = draw_repertoire();
    std::vector<int> bounds;
    bounds.reserve(repertoire_.size());
    for (int total = 0; const Operation& operation : repertoire_) {
      bounds.push_back(total += operation.weight);
    }
    while (outcome_.coverage.operations < operations) {
      const auto drawn = std::ranges::lower_bound(bounds, random_.between(1, bounds.back()));
      if (repertoire_[static_cast<std::size_t>(drawn - bounds.begin())].attempt()) {
        ++outcome_.coverage.operations;
        check();
        // Most operations strike while the last ones are still being dealt with.
        int steps = random_.between(0, random_.pick(std::array{0, 10, 40, 200}));
        scene_.world.step_until([&steps] { return steps-- == 0; });
      }
    }
  }

  std::optional<Violation> unconverged() {
    if (auto violation = check_convergence(scene_)) {
      return violation;
    }
    for (const Invariant& invariant : application_.eventually) {
      if (Complaint complaint = invariant.check(cluster_)) {
        return Violation{invariant.name, *std::move(complaint)};
      }
    }
    return std::nullopt;
  }

  void converge() {
    scene_.note("the faults stop");
    const Duration limit = cluster_.now() + time_to_converge;
    for (Duration wait = 500ms;; wait *= 2) {
      // Each time, for a node that had been asked to stop and has only now done so.
      end_faults(scene_);
      cluster_.advance(wait);
      cluster_.replicate();
      check();
      const std::optional<Violation> violation = unconverged();
      if (!violation) {
        return;
      }
      if (cluster_.now() >= limit) {
        outcome_.violation = violation;
        throw Broken();
      }
    }
  }

  RunOutcome outcome_;
  Random random_;
  Application application_;
  Shape shape_;
  Cluster cluster_;
  Scene scene_;
  /// It holds what the answers to its calls need, which may come after the last operation.
  std::vector<Operation> repertoire_;
  std::size_t logs_checked_ = 0;
  bool started_ = false;
};

} // namespace

RunOutcome run_seed(const Simulation& simulation, std::uint64_t seed,
                    std::vector<std::string>* trace) {
  return Run(simulation, seed, trace).play(simulation.operations);
}

} // namespace regent::testkit
