#include "tests/soak/soak.hpp"

#include "messages/znodes/paths.hpp"

#include <fmt/format.h>

#include <csignal>
#include <cstdio>
#include <set>
#include <stdexcept>

namespace regent::soak {
namespace {

using namespace std::chrono_literals;

constexpr auto recovery_patience = 5min;

test::KafkaOptions kafka_options(const test::ZooKeeperEnsemble& ensemble) {
  return {.overrides = {{"auto.create.topics.enable", "false"},
                        {"leader.imbalance.check.interval.seconds", "10"},
                        {"log.cleaner.enable", "false"},
                        {"log.segment.delete.delay.ms", "1000"}},
          .jvm = {"-Xmx256m"},
          .zookeeper_servers = ensemble.address()};
}

} // namespace

Soak::Soak(const test::TempDir& folder, std::uint64_t seed)
    : random_(seed), ensemble_({.tick = 500ms}), kafka_(kafka_options(ensemble_)),
      regents_(kafka_, folder.path()), admin_(kafka_.znodes(), regents_, random_()) {
  for (const Victim victim : all_victims) {
    signals_.try_emplace(victim, std::vector(all_signals.begin(), all_signals.end()));
  }
  admin_.create_ledger();
  await_health([this] { return admin_.ledger_unrest(); });
  ledger_.emplace(kafka_.bootstrap(), folder);
  if (!test::eventually([this] { return ledger_->acknowledged() > 0; })) {
    throw std::runtime_error("no message is acknowledged, even before any fault");
  }
}

Record Soak::run(std::chrono::minutes length) {
  began_ = Clock::now();
  regents_.begin_watch();
  for (int round = 1; round <= 2 || Clock::now() < began_ + length; ++round) {
    play_round();
    await_health([this] { return admin_.ledger_unrest(); });
    say(fmt::format("Round {} is over: {} messages acknowledged, controller epoch {}, "
                    "{} KiB in Regent {}",
                    round, ledger_->acknowledged(), kafka_.znodes().controller_epoch(),
                    regents_.memory_kib(), spared_regent));
  }
  say("Waiting for every move and deletion to end");
  await_health([this] { return admin_.any_unrest(); });
  regents_.end_watch(record_);
  say("Reading everything back");
  ledger_->audit(record_);
  regents_.check_running();
  return record_;
}

void Soak::play_round() {
  // Each is named twice: for its kill, and for its start.
  std::vector steps(all_victims.begin(), all_victims.end());
  steps.insert(steps.end(), all_victims.begin(), all_victims.end());
  std::ranges::shuffle(steps, random_);
  std::set<Victim> struck;
  for (const Victim victim : steps) {
    pause();
    if (struck.insert(victim).second) {
      strike(victim);
    } else {
      revive(victim);
    }
  }
}

void Soak::strike(Victim victim) {
  const Signal signal = signals_.at(victim).draw(random_);
  switch (victim) {
  case Victim::Broker: {
    struck_broker_ = brokers_.draw(random_);
    test::Process& broker = kafka_.process(struck_broker_);
    if (!broker.running()) {
      throw std::runtime_error(fmt::format("broker {} exited by itself", struck_broker_));
    }
    say(fmt::format("  {} to broker {}", to_string(signal), struck_broker_));
    // Its end is not awaited, so that other faults can meet its controlled shutdown.
    broker.signal(signal == Signal::Kill ? SIGKILL : SIGTERM);
    break;
  }
  case Victim::Regent: strike_regent(signal); break;
  case Victim::ZooKeeper: {
    const std::size_t offset = servers_.draw(random_);
    auto& server = ensemble_.server((ensemble_.leader() + offset) % test::ZooKeeperEnsemble::size);
    say(fmt::format("  {} to {} of ZooKeeper", to_string(signal),
                    offset == 0 ? "the leader" : "a follower"));
    if (signal == Signal::Kill) {
      server.stop();
    } else {
      server.terminate();
    }
    break;
  }
  }
  record_.kills.emplace(victim, signal);
}

void Soak::strike_regent(Signal signal) {
  const Deposition deposition = depositions_.draw(random_);
  if (deposition != Deposition::None && regents_.in_charge() != mortal_regent) {
    const bool by_removal = deposition == Deposition::ByRemoval;
    say(fmt::format("  Freezing Regent {}, {}", spared_regent,
                    by_removal ? "and removing /controller" : "until its session expires"));
    regents_.depose_spared(by_removal);
    ++record_.depositions;
  }
  pause();
  say(fmt::format("  {} to Regent {}, {}", to_string(signal), mortal_regent,
                  regents_.in_charge() == mortal_regent ? "the controller" : "the standby"));
  regents_.kill(signal);
}

void Soak::revive(Victim victim) {
  say(fmt::format("  Starting the {}", to_string(victim)));
  switch (victim) {
  case Victim::Broker:
    kafka_.process(struck_broker_).wait(recovery_patience);
    kafka_.start(struck_broker_);
    break;
  case Victim::Regent: regents_.start(); break;
  case Victim::ZooKeeper: ensemble_.heal(); break;
  }
}

void Soak::pause() {
  const std::chrono::milliseconds length(std::uniform_int_distribution(0, 5000)(random_));
  const auto end = Clock::now() + length;
  while (true) {
    regents_.check_running();
    if (const auto chore = admin_.churn()) {
      ++record_.chores[*chore];
    }
    if (Clock::now() >= end) {
      return;
    }
    std::this_thread::sleep_until(std::min(end, Clock::now() + 1s));
  }
}

void Soak::await_health(const std::function<std::string()>& unrest) {
  ensemble_.heal();
  std::string trouble;
  const auto healthy = [&] {
    regents_.check_running();
    if (const auto ids = kafka_.znodes().children(paths::brokers); ids.size() < 3) {
      trouble = fmt::format("only {} brokers are registered", ids.size());
    } else if (!regents_.both_ready() || !regents_.in_charge()) {
      trouble = "no Regent is the controller, or none stands by";
    } else {
      trouble = unrest();
    }
    return trouble.empty();
  };
  if (!test::eventually(healthy, recovery_patience)) {
    throw std::runtime_error("the cluster did not recover: " + trouble);
  }
}

void Soak::say(const std::string& text) const {
  const auto seconds = (Clock::now() - began_) / 1s;
  fmt::print("{:3}:{:02}  {}\n", seconds / 60, seconds % 60, text);
  std::fflush(stdout);
}

} // namespace regent::soak
