#include "tests/ensemble/fixture.hpp"

#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <catch2/catch.hpp>

#include <algorithm>
#include <stdexcept>
#include <tuple>

namespace regent::test {
namespace {

ZooKeeperEnsemble* shared_ensemble() {
  static ZooKeeperEnsemble ensemble;
  ensemble.heal();
  return &ensemble;
}

std::string fresh_chroot() {
  static int used = 0;
  return fmt::format("/case-{}", ++used);
}

std::deque<ZooKeeperProxy> proxies_of(ZooKeeperEnsemble& ensemble) {
  std::deque<ZooKeeperProxy> proxies;
  for (std::size_t number = 0; number < ZooKeeperEnsemble::size; ++number) {
    proxies.emplace_back(ensemble.server(number).port());
  }
  return proxies;
}

void require_none(std::vector<std::string> faults) {
  const std::size_t count = faults.size();
  faults.resize(std::min<std::size_t>(count, 10));
  INFO(fmt::to_string(fmt::join(faults, "\n")));
  REQUIRE(count == 0);
}

} // namespace

EnsembleFixture::EnsembleFixture(std::chrono::milliseconds session_timeout)
    : ensemble_(shared_ensemble()), chroot_(fresh_chroot()), proxies_(proxies_of(*ensemble_)),
      cluster_({.session_timeout = session_timeout, .zookeeper = through_proxies()},
               ensemble_->address(), chroot_,
               {spare_broker, BrokerId(2), BrokerId(3), last_broker}) {}

std::string EnsembleFixture::through_proxies() const {
  std::vector<std::string> addresses;
  std::ranges::transform(proxies_, std::back_inserter(addresses), &ZooKeeperProxy::address);
  return fmt::format("{}{}", fmt::join(addresses, ","), chroot_);
}

void EnsembleFixture::await_log(const std::string& text) {
  INFO("Regent should log: " << text);
  REQUIRE(eventually([&] { return cluster_.controller().process().logged(text); }));
}

void EnsembleFixture::begin_creating(const Layout& layout) {
  CreateTopics request{.timeout = std::chrono::milliseconds(0)};
  for (const auto& [id, placed] : layout) {
    if (id.partition == PartitionId(0)) {
      request.topics.push_back({.name = id.topic});
    }
    request.topics.back().placements.push_back({id.partition, placed.replicas});
  }
  const auto answer = cluster_.caller().ask(request);
  REQUIRE(answer);
  REQUIRE(std::ranges::all_of(answer->topics, [](const CreateTopics::Outcome& topic) {
    return topic.error.code == ErrorCode::RequestTimedOut;
  }));
}

void EnsembleFixture::create(const Layout& layout) {
  begin_creating(layout);
  require_state(layout);
}

void EnsembleFixture::attach_to(std::size_t server) {
  for (const std::size_t other : ZooKeeperEnsemble::all_but(server)) {
    proxies_[other].block();
  }
  cluster_.pass_queue();
  REQUIRE(proxies_[server].sessions() == 1);
  std::ranges::for_each(proxies_, &ZooKeeperProxy::unblock);
}

void EnsembleFixture::let_through(std::size_t multis, const std::string& path) {
  for (ZooKeeperProxy& proxy : proxies_) {
    proxy.hold_multis(path, proxy.sessions() > 0 ? multis : 0);
  }
}

void EnsembleFixture::await_held() const {
  REQUIRE(eventually([this] { return std::ranges::any_of(proxies_, &ZooKeeperProxy::has_held); }));
}

void EnsembleFixture::release() {
  std::ranges::for_each(proxies_, &ZooKeeperProxy::release);
}

void EnsembleFixture::send_aside(std::vector<AlterPartition> requests) {
  aside_ = std::async(std::launch::async,
                      [port = cluster_.controller().port(), requests = std::move(requests)] {
                        ControllerCaller caller(port);
                        for (const AlterPartition& request : requests) {
                          std::ignore = caller.ask(request);
                        }
                      });
}

void EnsembleFixture::start_standby() {
  standby_ = std::make_unique<ControllerProcess>(
      ControllerOptions{}, ensemble_->address() + chroot_, first_controller.next());
  REQUIRE(eventually([this] { return standby_->process().logged("read ahead"); }));
}

void EnsembleFixture::kill_controller() {
  standby_->process().freeze();
  REQUIRE(cluster_.znodes().controller() == first_controller.value());
  REQUIRE(cluster_.controller().process().running());
  cluster_.controller().process().kill();
}

void EnsembleFixture::let_standby_in() {
  const int epoch = cluster_.znodes().controller_epoch();
  killed_ = cluster_.replace_controller(std::move(standby_));
  cluster_.controller().process().resume();
  await_log(fmt::format("elected controller at epoch {}", epoch + 1));
}

void EnsembleFixture::sync() {
  // A server answers a write only once it has applied all that came before.
  const auto has_written = [this] {
    try {
      cluster_.znodes().set("/brokers", "");
      cluster_.batches().write({{ZnodeOp::Kind::Set, "/brokers"}});
      return true;
    } catch (const std::runtime_error&) {
      return false;
    }
  };
  if (!eventually(has_written)) {
    throw std::runtime_error("the ensemble takes no writes");
  }
}

Snapshot EnsembleFixture::look() {
  cluster_.brokers().digest();
  sync();
  Snapshot store = take_snapshot(cluster_);
  // A deletion removes states before their topic. That is no fall of an epoch.
  std::erase_if(last_look_.partitions, [&](const auto& entry) {
    const PartitionState* now = store.find(entry.first);
    return store.deleting.contains(entry.first.topic) && now != nullptr &&
           !now->leadership.stored();
  });
  require_none(epoch_faults(last_look_, store));
  require_none(told_too_soon(cluster_, store));
  const int epoch = cluster_.znodes().controller_epoch();
  REQUIRE(epoch >= last_epoch_);
  last_epoch_ = epoch;
  last_look_ = store;
  return store;
}

std::size_t EnsembleFixture::count_done(const Layout& layout, const Progress& done) {
  const Snapshot store = look();
  return std::ranges::count_if(layout,
                               [&](const auto& entry) { return done(store.find(entry.first)); });
}

void EnsembleFixture::await_begun(const Layout& layout, const Progress& done) {
  await_held();
  REQUIRE(eventually([&] { return count_done(layout, done) > 0; }));
}

void EnsembleFixture::require_partly_done(const Layout& layout, const Progress& done) {
  const std::size_t count = count_done(layout, done);
  REQUIRE(count > 0);
  REQUIRE(count < layout.size());
}

void EnsembleFixture::require_state(const Layout& expected) {
  sync();
  std::vector<std::string> faults;
  const bool reached = eventually(
      [&] {
        cluster_.settle();
        faults = departures(cluster_, look(), expected);
        return faults.empty();
      },
      patience / 4);
  INFO(cluster_.controller().process().log());
  require_none(faults);
  REQUIRE(reached);
  CHECK_FALSE(cluster_.controller().process().logged(" error   "));
}

} // namespace regent::test
