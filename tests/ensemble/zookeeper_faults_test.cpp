// ZooKeeper fails while Regent is committing the loss of a broker, which changes every partition.
#include "messages/broker_list.hpp"
#include "tests/ensemble/fixture.hpp"

#include <catch2/catch.hpp>

#include <algorithm>

namespace regent::test {
namespace {

bool has_dropped_broker(const PartitionState* state) {
  return !contains(state->leadership.isr, last_broker);
}

class BrokerLoss : public EnsembleFixture {
public:
  explicit BrokerLoss(int topics, std::chrono::milliseconds session_timeout = patience)
      : EnsembleFixture(session_timeout), layout(layout_of(topics)) {}

  /// Returns once the commit's first multi has landed, and its second is held.
  void begin() {
    create(layout);
    before_ = look();
    let_through(1);
    cluster().brokers().kill(last_broker);
    await_begun(layout, has_dropped_broker);
    require_partly_done(layout, has_dropped_broker);
  }

  /// Leaves one follower running, and returns one of the stopped.
  std::size_t lose_quorum() {
    const auto followers = ZooKeeperEnsemble::all_but(ensemble().leader());
    ensemble().server(ensemble().leader()).stop();
    ensemble().server(followers[0]).stop();
    REQUIRE(eventually([&] { return ensemble().server(followers[1]).mode().empty(); }));
    await_log("Lost the connection to ZooKeeper");
    return followers[0];
  }

  /// Whether or not its reply was lost, each partition is to have been written once.
  void require_finished() {
    Layout expected = layout;
    for (auto& [id, placed] : expected) {
      std::erase(placed.isr, last_broker);
    }
    require_state(expected);
    const Snapshot after = look();
    const auto written_once = std::ranges::count_if(after.partitions, [this](const auto& entry) {
      const Leadership& was = before_.partitions.at(entry.first).leadership;
      const Leadership& now = entry.second.leadership;
      return now.leader_epoch == was.leader_epoch.next() &&
             now.partition_epoch == was.partition_epoch.next();
    });
    CHECK(written_once == std::ssize(layout));
  }

  [[nodiscard]] int epoch() { return cluster().znodes().controller_epoch(); }

  const Layout layout;

private:
  Snapshot before_;
};

} // namespace

TEST_CASE("ZooKeeper's leader is killed in the middle of a large commit") {
  BrokerLoss loss(25);
  const int epoch = loss.epoch();
  const std::size_t leader = loss.ensemble().leader();
  ZooKeeperServer& doomed = loss.ensemble().server(leader);
  loss.attach_to(leader);
  loss.begin();

  // Two more multis reach the leader, which can propose them and cannot commit them. So at the kill
  // the commit has a part that has landed, a part in doubt and a part that is unsent.
  for (const std::size_t follower : ZooKeeperEnsemble::all_but(leader)) {
    loss.ensemble().server(follower).freeze();
  }
  loss.let_through(2);
  loss.await_held();
  REQUIRE(eventually([&] { return doomed.ask("stat").find("queued=2") != std::string::npos; }));
  doomed.stop();
  for (const std::size_t follower : ZooKeeperEnsemble::all_but(leader)) {
    loss.ensemble().server(follower).resume();
  }
  CHECK(loss.ensemble().leader() != leader);
  loss.await_log("Connected to ZooKeeper again");
  loss.require_partly_done(loss.layout, has_dropped_broker);

  loss.release();
  loss.require_finished();
  CHECK(loss.epoch() == epoch);
}

TEST_CASE("a quorum that is regained within the session leaves the term as it was") {
  BrokerLoss loss(10);
  const int epoch = loss.epoch();
  loss.begin();

  const std::size_t stopped = loss.lose_quorum();
  loss.ensemble().server(stopped).start();
  loss.require_partly_done(loss.layout, has_dropped_broker);

  loss.release();
  loss.require_finished();
  CHECK(loss.epoch() == epoch);
  CHECK_FALSE(loss.cluster().controller().process().logged("resigned"));
}

TEST_CASE("a quorum that is lost beyond the session ends the term, and the next one finishes") {
  BrokerLoss loss(10, brief_session);
  loss.begin();
  const int epoch = loss.epoch();

  const std::size_t stopped = loss.lose_quorum();
  loss.await_log("resigned at epoch " + std::to_string(epoch)); // Though nobody can tell it to.
  const auto refused = loss.cluster().caller().ask(ListPartitionReassignments{});
  REQUIRE_FALSE(refused);
  CHECK(refused.error().code == ErrorCode::NotController);

  loss.ensemble().server(stopped).start();
  loss.require_partly_done(loss.layout, has_dropped_broker);

  loss.release();
  loss.require_finished();
  CHECK(loss.epoch() > epoch);
}

} // namespace regent::test
