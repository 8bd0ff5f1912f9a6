#include "tests/soak/regents.hpp"

#include "messages/znodes/codecs.hpp"
#include "messages/znodes/paths.hpp"

#include <fmt/format.h>

#include <chrono>
#include <stdexcept>

namespace regent::soak {
namespace {

constexpr std::chrono::milliseconds sample_interval{500};

test::CommandLine regent_flags() {
  return {"--take-over", "--set", "zookeeper.session.timeout.ms=6000"};
}

std::optional<int> regent_in(const std::optional<std::string>& claim) {
  const auto holder = znodes::decode_controller(claim.value_or(""));
  if (!holder || holder->kind != znodes::Controller::Kind::Regent) {
    return std::nullopt;
  }
  return holder->id.value();
}

} // namespace

Regents::Regents(test::KafkaCluster& kafka, std::filesystem::path folder)
    : kafka_(&kafka), folder_(std::move(folder)),
      spared_(kafka.zookeeper(), spared_regent, spared_ports_.listeners(), regent_flags()) {
  await_role(spared_regent);
  start();
}

std::optional<int> Regents::in_charge() {
  const auto claim = kafka_->znodes().get(paths::controller);
  const std::scoped_lock lock(mutex_);
  return claim == void_claim_ ? std::nullopt : regent_in(claim);
}

std::uint16_t Regents::port(int id) const {
  return (id == spared_regent ? spared_ports_ : mortal_ports_).external;
}

bool Regents::both_ready() const {
  return mortal_ && (mortal_->logged("standing by") || mortal_->logged("elected controller"));
}

void Regents::check_running() {
  const auto check = [](int id, test::Process& process) {
    if (!process.running()) {
      throw std::runtime_error(
          fmt::format("Regent {} exited by itself, with status {}", id, process.wait()));
    }
  };
  check(spared_regent, spared_);
  if (mortal_) {
    check(mortal_regent, *mortal_);
  }
}

void Regents::depose_spared(bool remove_znode) {
  spared_.freeze();
  void_claim_of(spared_regent);
  if (remove_znode) {
    try {
      kafka_->znodes().remove(paths::controller);
    } catch (const std::runtime_error& error) {
      fmt::print("Its session has to expire instead: {}\n", error.what());
    }
  }
  await_role(mortal_regent);
  spared_.resume();
}

void Regents::kill(Signal signal) {
  check_running();
  test::Process& process = mortal_.value();
  if (signal == Signal::Kill) {
    process.kill();
  } else if (const int status = process.terminate();
             status != 0 && (status != 1 || !process.logged("ZooKeeper did not answer"))) {
    throw std::runtime_error(
        fmt::format("Regent {} answered SIGTERM with status {}", mortal_regent, status));
  }
  void_claim_of(mortal_regent);
  test::write_file(folder_ / fmt::format("regent-{}.{}.log", mortal_regent, lives_), process.log());
  mortal_.reset();
}

void Regents::start() {
  ++lives_;
  mortal_.emplace(kafka_->zookeeper(), mortal_regent, mortal_ports_.listeners(), regent_flags());
}

void Regents::await_role(int id) {
  const auto has_it = [&] {
    check_running();
    return in_charge() == id;
  };
  if (!test::eventually(has_it)) {
    throw std::runtime_error(fmt::format("Regent {} did not take the role", id));
  }
}

void Regents::void_claim_of(int id) {
  if (auto claim = kafka_->znodes().get(paths::controller); regent_in(claim) == id) {
    const std::scoped_lock lock(mutex_);
    void_claim_ = std::move(claim);
  }
}

std::int64_t Regents::memory_kib() const {
  // The rest of the resident memory is the program's own code, which the kernel pages in and out.
  constexpr std::string_view key = "RssAnon:";
  const auto status = test::read_file(fmt::format("/proc/{}/status", spared_.pid()));
  const auto place = status.find(key);
  if (place == std::string::npos) {
    throw std::runtime_error(fmt::format("Regent {} exited by itself", spared_regent));
  }
  return std::stoll(status.substr(place + key.size()));
}

void Regents::begin_watch() {
  watcher_ = std::jthread([this](const std::stop_token& stop) {
    try {
      watch(stop);
    } catch (const std::exception&) {
      watch_failure_ = std::current_exception();
    }
  });
}

void Regents::watch(const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  double samples = 0;
  double any = 0;
  double spared = 0;
  for (auto due = Clock::now(); !stop.stop_requested(); due += sample_interval) {
    std::this_thread::sleep_until(due);
    // A sample that is missed, as while ZooKeeper does not answer, counts against Regent.
    const auto holder = Clock::now() < due + sample_interval ? in_charge() : std::nullopt;
    samples += 1;
    any += holder ? 1 : 0;
    spared += holder == spared_regent ? 1 : 0;
    watched_.regent_share = any / samples;
    watched_.spared_share = spared / samples;
    watched_.memory_kib.push_back(memory_kib());
  }
}

void Regents::end_watch(Record& record) {
  watcher_.request_stop();
  watcher_.join();
  if (watch_failure_) {
    std::rethrow_exception(watch_failure_);
  }
  record.regent_share = watched_.regent_share;
  record.spared_share = watched_.spared_share;
  record.memory_kib = watched_.memory_kib;
}

} // namespace regent::soak
