#include "benchmarks/events/bench.hpp"

#include "benchmarks/events/rig.hpp"
#include "benchmarks/events/workload.hpp"
#include "runtime/scheduler_config.hpp"

#include <algorithm>
#include <latch>
#include <thread>

namespace regent::bench {

/// The least that a message can be.
struct Ping {
  std::int64_t left = 0;
};

} // namespace regent::bench

REGENT_MESSAGE(regent::bench::Ping)

namespace regent::bench {

namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

enum class Verdict : std::uint8_t { Effective, Refused, NoOp };

Verdict verdict_of(const Error& error) {
  if (error.code == ErrorCode::ElectionNotNeeded) {
    return Verdict::NoOp;
  }
  return error ? Verdict::Refused : Verdict::Effective;
}

/// `proposed` is the partition epoch on which an ISR change rested.
Verdict judge(const Reply& reply, PartitionEpoch proposed) {
  return std::visit(
      [proposed]<class Response>(const Response& response) {
        if constexpr (std::is_same_v<Response, Error>) {
          return Verdict::Refused;
        } else if constexpr (std::is_same_v<Response, AlterPartition::Response>) {
          const AlterPartition::Outcome& row = response.partitions.front();
          return !row.error && row.leadership.partition_epoch == proposed ? Verdict::NoOp
                                                                          : verdict_of(row.error);
        } else if constexpr (requires { response.partitions.front().error; }) {
          return verdict_of(response.partitions.front().error);
        } else if constexpr (requires { response.topics.front().error; }) {
          return verdict_of(response.topics.front().error);
        } else {
          return Verdict::Effective;
        }
      },
      reply.response);
}

/// One event's record. The controller's actor fills it in, and then counts the latch down.
struct Sample {
  Clock::time_point due;
  Clock::time_point done;
  PartitionEpoch proposed;
  Verdict verdict = Verdict::Effective;
};

/// Adds up the runs of one row.
class Tally {
public:
  explicit Tally(std::string_view name) { row_.name = name; }

  void add_round(const std::vector<Sample>& samples, Seconds time, const Traffic& before,
                 const Traffic& after) {
    for (const Sample& sample : samples) {
      if (sample.verdict == Verdict::Effective) {
        latencies_.push_back(
            std::chrono::duration<double, std::micro>(sample.done - sample.due).count());
        ++run_events_;
      } else {
        ++(sample.verdict == Verdict::Refused ? row_.refused : row_.no_ops);
      }
    }
    run_time_ += time;
    for (const auto field : traffic_fields) {
      row_.per_event.*field += after.*field - before.*field;
    }
  }

  void add_phases(const Phases& before, const Phases& after) {
    for (const auto field : phase_fields) {
      row_.phases.*field += after.*field - before.*field;
    }
  }

  [[nodiscard]] bool run_is_long_enough(const Options& options) const {
    return run_time_ > Seconds(0) && run_time_ >= options.least_run;
  }

  void add_untimed_events(std::int64_t events, Seconds time) {
    run_events_ += events;
    run_time_ += time;
  }

  void end_run() {
    row_.events += run_events_;
    rates_.push_back(static_cast<double>(std::exchange(run_events_, 0)) /
                     std::exchange(run_time_, {}).count());
  }

  Row finish() && {
    std::ranges::sort(rates_);
    std::ranges::sort(latencies_);
    row_.rate = (rates_[(rates_.size() - 1) / 2] + rates_[rates_.size() / 2]) / 2;
    row_.lowest_rate = rates_.front();
    row_.highest_rate = rates_.back();
    row_.p50 = latency_at(0.5);
    row_.p99 = latency_at(0.99);
    row_.p999 = latency_at(0.999);
    const auto events = static_cast<double>(std::max<std::int64_t>(row_.events, 1));
    for (const auto field : traffic_fields) {
      row_.per_event.*field /= events;
    }
    for (const auto field : phase_fields) {
      row_.phases.*field /= events;
    }
    return std::move(row_);
  }

private:
  static constexpr std::array traffic_fields{&Traffic::multis, &Traffic::store_writes,
                                             &Traffic::store_bytes, &Traffic::control_requests,
                                             &Traffic::control_entries};
  static constexpr std::array phase_fields{&Phases::queue, &Phases::decide, &Phases::commit,
                                           &Phases::tell};

  [[nodiscard]] double latency_at(double share) const {
    return latencies_.empty() ? 0
                              : latencies_[static_cast<std::size_t>(
                                    share * static_cast<double>(latencies_.size()))];
  }

  Row row_;
  std::vector<double> rates_;
  std::vector<double> latencies_;
  std::int64_t run_events_ = 0;
  Seconds run_time_{0};
};

/// At a set rate an event counts from when it was due, so a stall shows in all that it delays.
Clock::time_point await_turn(Clock::time_point start, std::size_t index, std::int64_t rate) {
  if (rate == 0) {
    return Clock::now();
  }
  const auto due = start + std::chrono::duration_cast<Clock::duration>(
                               Seconds(static_cast<double>(index) / static_cast<double>(rate)));
  std::this_thread::sleep_until(due);
  return due;
}

void play(Rig& rig, Round& round, std::int64_t rate, Tally& tally) {
  std::vector<Sample> samples(round.calls.size());
  std::latch open(std::ssize(samples));
  const Traffic before = rig.traffic();
  const Phases phases_before = rig.phases();
  const Clock::time_point start = Clock::now();

  for (std::size_t index = 0; index < samples.size(); ++index) {
    Sample& sample = samples[index];
    if (const auto* isr = std::get_if<AlterPartition>(&round.calls[index])) {
      sample.proposed = isr->proposals.front().partition_epoch;
    }
    sample.due = await_turn(start, index, rate);
    rig.submit(std::move(round.calls[index]), [&sample, &open](const Reply& reply) {
      sample.done = Clock::now();
      sample.verdict = judge(reply, sample.proposed);
      open.count_down();
    });
  }
  open.wait();
  if (round.last) {
    const Clock::time_point due = Clock::now();
    if (round.last == Kind::Failure) {
      rig.fail_broker(Workload::victim);
    } else {
      rig.start_broker(Workload::victim);
    }
    samples.push_back({due, Clock::now()});
  }
  rig.quiesce();
  tally.add_round(samples, Clock::now() - start, before, rig.traffic());
  tally.add_phases(phases_before, rig.phases());
}

constexpr std::size_t rounds_per_stage = 10;

void play_in_rounds(Rig& rig, Round& all, std::size_t backlog, std::int64_t rate, Tally& tally) {
  for (std::span left(all.calls); !left.empty();) {
    const auto calls = left.first(std::min(backlog, left.size()));
    Round round;
    std::ranges::move(calls, std::back_inserter(round.calls));
    play(rig, round, rate, tally);
    left = left.subspan(calls.size());
  }
}

std::vector<Kind> draw(const Mix& mix, const Options& options, std::mt19937_64& random) {
  if (mix.size() == 1) {
    const Kind kind = mix.begin()->first;
    const std::int64_t share = kind == Kind::Isr ? options.events : options.events / 100;
    std::vector<Kind> kinds(is_broker_event(kind) ? 1 : std::max<std::int64_t>(share, 1), kind);
    return kinds;
  }
  std::vector<double> weights(static_cast<std::size_t>(mix.rbegin()->first) + 1);
  for (const auto& [kind, weight] : mix) {
    weights[static_cast<std::size_t>(kind)] = static_cast<double>(weight);
  }
  std::discrete_distribution<int> distribution(weights.begin(), weights.end());
  std::vector<Kind> kinds(std::max<std::int64_t>(options.events / 10, 1));
  std::ranges::generate(kinds, [&] { return static_cast<Kind>(distribution(random)); });
  return kinds;
}

Row measure(std::string_view name, const Mix& mix, Rig& rig, Workload& workload,
            const Options& options) {
  std::mt19937_64 random(options.seed);
  Tally tally(name);
  for (std::int32_t run = 0; run < options.runs; ++run) {
    while (!tally.run_is_long_enough(options)) {
      std::vector<Kind> kinds = draw(mix, options, random);
      // Setting the stage takes many times as long as these rounds, so several share that.
      const Kind first = kinds.front();
      const bool is_short = mix.size() == 1 && first != Kind::Isr && !is_broker_event(first);
      const bool shares_stage = is_short && options.least_run.count() > 0;
      const std::size_t backlog = kinds.size() * (first == Kind::Move ? 2 : 1);
      kinds.resize(kinds.size() * (shares_stage ? rounds_per_stage : 1), first);
      for (std::span<const Kind> left = kinds; !left.empty();) {
        Round round = workload.prepare(left);
        shares_stage ? play_in_rounds(rig, round, backlog, options.rate, tally)
                     : play(rig, round, options.rate, tally);
        workload.restore(round);
      }
    }
    tally.end_run();
  }
  return std::move(tally).finish();
}

Row measure(const Request& request, Rig& rig, Workload& workload, const Options& options) {
  Tally tally(request.name);
  for (std::int64_t run = 0, made = 0; run < options.runs; ++run) {
    while (!tally.run_is_long_enough(options)) {
      Round round;
      for (std::int64_t index = 0; index < options.events; ++index) {
        round.calls.emplace_back(request.make(made++));
      }
      play(rig, round, options.rate, tally);
      workload.restore(round);
    }
    tally.end_run();
  }
  return std::move(tally).finish();
}

using BareActor = compat::Actor<void(Ping)>;

BareActor::behavior_type bare_actor(std::shared_ptr<std::promise<void>> done) {
  return {[done = std::move(done)](Ping ping) {
    if (ping.left == 0) {
      done->set_value();
    }
  }};
}

Row measure_bare_actor(caf::actor_system& system, const Options& options) {
  Tally tally(bare_actor_row);
  for (std::int32_t run = 0; run < options.runs; ++run) {
    while (!tally.run_is_long_enough(options)) {
      const auto done = std::make_shared<std::promise<void>>();
      const Owned<BareActor> actor(system.spawn(bare_actor, done));
      const Clock::time_point start = Clock::now();
      for (std::int64_t left = options.events; left-- > 0;) {
        compat::post(*actor, Ping{left});
      }
      done->get_future().wait();
      tally.add_untimed_events(options.events, Clock::now() - start);
    }
    tally.end_run();
  }
  return std::move(tally).finish();
}

Report measure_all(const Options& options, const std::function<void(std::string_view)>& progress) {
  caf::actor_system_config config;
  configure_scheduler(config);
  compat::set_scheduler_policy(config, options.scheduler);
  if (options.workers > 0) {
    compat::set_scheduler_limit(config, "max-threads", options.workers);
  }
  caf::actor_system system(config);

  Report report{.options = options};
  progress(bare_actor_row);
  report.rows.push_back(measure_bare_actor(system, options));

  progress("creating the topics");
  Rig rig(system, options);
  Workload workload(rig, options);
  const Mix mix = *parse_mix(options);
  for (const auto& entry : mix) {
    progress(to_string(entry.first));
    report.rows.push_back(measure(to_string(entry.first), {entry}, rig, workload, options));
  }
  if (mix.size() > 1) {
    progress("mix");
    report.rows.push_back(measure("mix", mix, rig, workload, options));
  }
  for (const Request& request : options.requests) {
    progress(request.name);
    report.rows.push_back(measure(request, rig, workload, options));
  }
  report.modules = *rig.call(ModuleCall::of(DescribeModules{})).to<DescribeModules>();
  std::erase_if(report.modules, [](const auto& row) { return row.name.starts_with("regent."); });
  return report;
}

} // namespace

Result<Report> run(const Options& options, const std::function<void(std::string_view)>& progress) {
  if (Error error = check_options(options)) {
    return error;
  }
  try {
    return measure_all(options, progress);
  } catch (const SetUpFailed& failed) {
    return failed.error;
  }
}

} // namespace regent::bench
