// regent balance and regent drain: plans of moves, which the active Regent runs.
#include "messages/format.hpp"
#include "messages/printable.hpp"
#include "runtime/scheduler_config.hpp"
#include "runtime/store/zookeeper_address.hpp"
#include "tools/cli/access_flags.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/logging.hpp"
#include "tools/cli/survey_flags.hpp"
#include "tools/plans/plan_file.hpp"
#include "tools/plans/plan_reports.hpp"
#include "tools/plans/stored_cluster.hpp"

#include <regent/regent.hpp>

#include <charconv>
#include <thread>

namespace regent::cli {
namespace {

struct PlanFlags {
  const char* command = "balance";
  std::string zookeeper;
  /// Only for a drain.
  std::optional<std::int32_t> broker;
  bool undo = false;
  std::string topic;
  std::string replication_factor;
  std::string plan_file;
  bool share_racks = false;
  std::string write_plan;
  bool execute = false;
  std::string moves_per_broker;
  std::string throttle;
  bool status = false;
  bool pause = false;
  bool resume = false;
  bool cancel = false;
  SurveyFlags survey;
  AccessFlags access;
  std::string log_level = "warn";

  [[nodiscard]] int orders() const {
    return static_cast<int>(
        std::ranges::count(std::array{undo, status, pause, resume, cancel}, true));
  }
};

/// Absent for a flag that is not given, and for a value that `fault` then complains of.
template <class Number>
std::optional<Number> number_of(std::string_view flag, const std::string& text, Number least,
                                std::string& fault) {
  Number number = 0;
  const auto* last = std::to_address(text.end());
  const auto [end, failure] = std::from_chars(text.data(), last, number);
  if (failure == std::errc{} && end == last && number >= least) {
    return number;
  }
  if (!text.empty()) {
    fault = fmt::format(R"({} takes a whole number of at least {}, not "{}")", flag, least, text);
  }
  return std::nullopt;
}

class PlanCommand {
public:
  explicit PlanCommand(const PlanFlags& given) : given_(given) {}

  int run() {
    if (const std::string fault = read_flags(); !fault.empty()) {
      return fail({ErrorCode::InvalidRequest, fault}, exit_bad_usage);
    }
    const auto log = stderr_logger(given_.log_level);
    const auto security = given_.access.load(log);
    if (!security) {
      return fail(security.error(), exit_bad_usage);
    }
    caf::actor_system_config config;
    configure_scheduler(config);
    caf::actor_system system(config);
    const auto visitor = tools::Visitor::connect(
        system, given_.zookeeper, std::chrono::seconds(given_.survey.timeout), log, *security);
    if (!visitor) {
      return fail(visitor.error());
    }
    const bool needs_regent = given_.execute || given_.orders() > 0;
    if (const Error error = needs_regent ? tools::check_regent_is_active(*visitor) : Error()) {
      return fail(error);
    }
    const auto plan = given_.orders() > 0 ? MovePlan() : show_plan(*visitor);
    if (!plan || !needs_regent) {
      return plan ? exit_ok : fail(plan.error());
    }
    ClusterOptions options{
        .zookeeper = given_.zookeeper, .log = log, .security = (*security)->config()};
    // With a map, if only an empty one, the defaults are Kafka's.
    options.security.try_emplace(security::protocol_map_key);
    const Admin admin = EmbeddedCluster(system, std::move(options)).admin();
    const Error error = given_.execute ? execute(admin, *plan) : give_order(admin);
    return error ? fail(error) : exit_ok;
  }

private:
  [[nodiscard]] int fail(const Error& error, int status = exit_failed) const {
    if (given_.survey.json) {
      print(tools::error_json(error));
    }
    fmt::print(stderr, "regent {}: {}\n", given_.command, printable(error.message));
    return status;
  }

  static void print(const std::string& text) {
    fmt::print("{}", text);
    std::fflush(stdout);
  }

  /// Gives what is wrong with them, if anything is.
  std::string read_flags() {
    std::string fault;
    limits_ = {number_of<std::int32_t>("--moves-per-broker", given_.moves_per_broker, 1, fault),
               number_of<std::int64_t>("--throttle", given_.throttle, 0, fault)};
    goal_ = {.balance = !given_.broker && given_.topic.empty(), .share_racks = given_.share_racks};
    if (const auto factor =
            number_of<std::int32_t>("--replication-factor", given_.replication_factor, 1, fault)) {
      goal_.replication_factors[given_.topic] = *factor;
    }
    if (given_.broker) {
      goal_.drain = {BrokerId(*given_.broker)};
    }
    const bool has_limits = limits_.per_broker || limits_.throttle;
    const bool has_goal = !given_.topic.empty() || given_.share_racks;
    const bool has_file = !given_.plan_file.empty();
    const bool plans = has_goal || has_file || given_.execute || !given_.write_plan.empty();
    const auto address = parse_zookeeper_address(given_.zookeeper);
    const std::vector<std::pair<bool, std::string>> rules{
        {!fault.empty(), fault},
        {!address, address ? "" : address.error().message},
        {!given_.survey.patience(), SurveyFlags::timeout_rule},
        {given_.broker.value_or(0) < 0, "BROKER must not be negative"},
        {given_.topic.empty() != given_.replication_factor.empty(),
         "--topic and --replication-factor go together"},
        {has_file && has_goal, "--plan goes with neither --topic nor --share-racks"},
        {has_limits && !given_.execute, "--moves-per-broker and --throttle need --execute"},
        {given_.orders() + (plans ? 1 : 0) > 1,
         "--status, --pause, --resume, --cancel and --undo each go alone"}};
    const auto broken = std::ranges::find_if(rules, [](const auto& rule) { return rule.first; });
    return broken == rules.end() ? "" : broken->second;
  }

  [[nodiscard]] Result<MovePlan> plan_for(const tools::StoredCluster& cluster) const {
    if (given_.plan_file.empty()) {
      return make_plan(cluster.state, goal_, cluster.draining);
    }
    const auto text = tools::read_plan_file(given_.plan_file);
    if (!text) {
      return text.error();
    }
    auto plan = tools::parse_plan(*text, cluster.state, cluster.draining);
    return plan ? plan
                : failure(plan.error().code, "{}: {}", given_.plan_file, plan.error().message);
  }

  [[nodiscard]] Result<MovePlan> show_plan(const tools::Visitor& visitor) const {
    const auto cluster = tools::read_stored_cluster(visitor);
    auto plan = cluster ? plan_for(*cluster) : cluster.error();
    if (!plan) {
      return plan;
    }
    if (Error error = given_.write_plan.empty()
                          ? Error()
                          : tools::write_plan_file(given_.write_plan, *plan)) {
      return error;
    }
    print((given_.survey.json ? tools::plan_json : tools::plan_text)(*plan, cluster->state));
    if (!given_.survey.json && !given_.execute) {
      print("Nothing has been changed. --execute runs the plan.\n");
    }
    return plan;
  }

  void show(const UpkeepState& state) {
    std::string text = (given_.survey.json ? tools::progress_json : tools::progress_text)(state);
    if (text != shown_) {
      print(shown_ = std::move(text));
    }
  }

  /// Absent while there is more to wait for.
  [[nodiscard]] std::optional<Error> outcome(const UpkeepState& state, PlanId id) const {
    const auto unfinished = [](const char* why) { return Error{ErrorCode::InvalidRequest, why}; };
    const bool is_current = state.plan && state.plan->id == id;
    if (is_current && !state.plan->ended()) {
      return std::nullopt;
    }
    if (!goal_.drain.empty()) {
      // The controller makes further plans for what has come to the broker meanwhile.
      const auto its =
          std::ranges::find(state.draining, goal_.drain.front(), &UpkeepState::Draining::broker);
      if (its == state.draining.end()) {
        return unfinished("the drain has been undone");
      }
      return its->can_go ? std::optional(Error()) : std::nullopt;
    }
    if (!is_current) {
      return unfinished("another plan has followed; run this again to see what is left");
    }
    if (state.plan->phase == PlanProgress::Phase::Cancelled) {
      return unfinished("the plan has been cancelled");
    }
    return state.plan->skipped > 0 ? unfinished("some moves were skipped; run this again")
                                   : Error();
  }

  Error execute(const Admin& admin, const MovePlan& plan) {
    const auto id = admin.execute(plan, limits_);
    if (!id) {
      return id.error();
    }
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(500))) {
      const auto state = admin.upkeep();
      if (!state) {
        return {state.error().code,
                state.error().message +
                    ". The plan is stored, and the next Regent goes on with it"};
      }
      show(*state);
      if (const auto error = outcome(*state, *id)) {
        return *error;
      }
    }
  }

  Error give_order(const Admin& admin) {
    using enum SteerPlan::Order;
    auto state = given_.undo ? admin.call(UndoDrain{.broker = goal_.drain.at(0)}) : admin.upkeep();
    if (state && (given_.pause || given_.resume || given_.cancel)) {
      const std::optional<PlanProgress> plan = state->plan;
      if (!plan || plan->ended()) {
        return {ErrorCode::NoReassignmentInProgress, "no plan is under way"};
      }
      const auto order = given_.pause ? Pause : Resume;
      state = admin.call(SteerPlan{.id = plan->id, .order = given_.cancel ? Cancel : order});
    }
    if (!state) {
      return state.error();
    }
    show(*state);
    return {};
  }

  const PlanFlags& given_;
  PlanGoal goal_;
  MoveLimits limits_;
  std::string shown_;
};

void add_plan_flags(Flags& flags, PlanFlags& given) {
  flags.required("--zookeeper", given.zookeeper, "The brokers' zookeeper.connect",
                 "HOSTS[/CHROOT]");
  flags.option("--share-racks", given.share_racks,
               "Allow more of a partition's replicas to share a rack than do now");
  flags.option("--write-plan", given.write_plan,
               "Save the plan in the format of kafka-reassign-partitions", "FILE");
  flags.option("--execute", given.execute,
               "Run the plan, and show its progress. It goes on if this is stopped");
  flags.option("--moves-per-broker", given.moves_per_broker,
               "At a time. The default is the controller's moves.per.broker", "N");
  flags.option("--throttle", given.throttle,
               "Kafka's replication throttle for each broker; 0 is none. The default is\n"
               "the controller's moves.throttle.bytes",
               "BYTES_A_SECOND");
  given.survey.add_to(flags);
  given.access.add_to(flags);
  add_log_level(flags, given.log_level);
}

Action declare_balance(Flags& flags) {
  auto given = std::make_shared<PlanFlags>();
  add_plan_flags(flags, *given);
  flags.option("--topic", given->topic, "Instead, plan another replication factor for it", "NAME");
  flags.option("--replication-factor", given->replication_factor, "Of --topic", "N");
  flags.option("--plan", given->plan_file,
               "Instead, take the plan from a file of kafka-reassign-partitions", "FILE");
  flags.option("--status", given->status, "Show how far the plan, and each drain, has come");
  flags.option("--pause", given->pause, "Begin no more moves of the plan that runs");
  flags.option("--resume", given->resume, "Go on with it");
  flags.option("--cancel", given->cancel, "End it, and take back the moves under way");
  return [given] { return PlanCommand(*given).run(); };
}

Action declare_drain(Flags& flags) {
  auto given = std::make_shared<PlanFlags>(PlanFlags{.command = "drain"});
  flags.required("BROKER", given->broker.emplace(), "Its id. It may be down");
  add_plan_flags(flags, *given);
  flags.option("--undo", given->undo, "End the drain, so that the broker gets replicas again");
  return [given] { return PlanCommand(*given).run(); };
}

const Command balance_command({
    .name = "balance",
    .summary = "Plan the moves that even out replicas and leaders; run or steer a plan",
    .example = "regent balance --zookeeper zk1:2181/kafka --execute --throttle 50000000",
    .declare = declare_balance,
});

const Command drain_command({
    .name = "drain",
    .summary = "Plan the moves that empty a broker; run them, and say when it can go",
    .example = "regent drain 3 --zookeeper zk1:2181/kafka --execute",
    .declare = declare_drain,
});

} // namespace
} // namespace regent::cli
