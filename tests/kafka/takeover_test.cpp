// Regent as the controller of unmodified brokers, under load and through failures.
#include "tests/kafka/governed_cluster.hpp"

#include <catch2/catch.hpp>

#include <algorithm>

namespace regent::test {
namespace {

void require_leads_something(const GovernedCluster& cluster, int id) {
  cluster.require_seen("a partition led by " + std::to_string(id), [id](const SeenCluster& seen) {
    return std::ranges::any_of(seen.topics, [id](const auto& topic) {
      return std::ranges::count(topic.second, id, &SeenPartition::leader) > 0;
    });
  });
}

/// Commits a transaction, and has a group read just that: so its earlier offsets were kept. The
/// first use auto-creates three topics.
void transact_and_consume(const GovernedCluster& cluster, const std::string& name) {
  const Lines messages{name + " 1", name + " 2", name + " 3"};
  produce(cluster.bootstrap(), "ledger", messages, {"-X", "transactional.id=clerk"});
  // The markers that make a transaction visible are written after its commit returns.
  REQUIRE(eventually(
      [&] { return std::ranges::includes(consume(cluster.bootstrap(), "ledger"), messages); }));
  CHECK(consume_as_group(cluster.bootstrap(), "ledger", "auditors") == messages);
}

void takeover_test(const KafkaOptions& options) {
  if (!kafka_available(options.series)) {
    return;
  }
  GovernedCluster cluster(options);
  Load inherited(cluster.bootstrap(), "inherited");
  inherited.require_progress(default_partitions);

  cluster.take_over();
  const int epoch = cluster.znodes().controller_epoch();
  Load created(cluster.bootstrap(), "created");
  const auto require_service = [&] {
    cluster.require_healthy();
    inherited.require_progress(default_partitions);
    created.require_progress(default_partitions);
  };
  transact_and_consume(cluster, "first");
  require_service();
  CHECK(cluster.znodes().exists("/brokers/topics/__consumer_offsets"));
  CHECK(cluster.znodes().exists("/brokers/topics/__transaction_state"));
  cluster.check_no_replica_on_regent();

  INFO("Broker 2 is killed, and comes back");
  require_leads_something(cluster, 2);
  cluster.kill(2);
  require_service();
  cluster.start(2);
  require_service();

  INFO("Broker 3 stops cleanly");
  require_leads_something(cluster, 3);
  cluster.stop_cleanly(3);
  require_service();
  transact_and_consume(cluster, "second");
  CHECK(cluster.znodes().controller() == regent_id);
  CHECK(cluster.znodes().controller_epoch() == epoch);

  INFO("Regent is killed, and a broker takes the role back");
  cluster.regent().kill();
  cluster.require_seen("a broker as the controller, and no Regent", [](const SeenCluster& seen) {
    return seen.nodes == std::vector{1, 2} && std::ranges::count(seen.nodes, seen.controller) == 1;
  });
  cluster.start(3);
  require_service();
  transact_and_consume(cluster, "third");

  inherited.require_nothing_lost(cluster.bootstrap());
  created.require_nothing_lost(cluster.bootstrap());
  cluster.check_no_replica_on_regent();
  cluster.check_no_errors_logged();
}

} // namespace

TEST_CASE("Regent takes over a cluster, leads it through failures, and can be lost") {
  takeover_test({});
}

TEST_CASE("the takeover test passes on the oldest brokers", "[.slow]") {
  takeover_test({.series = oldest_kafka});
}

TEST_CASE("the takeover test passes where leaders write the ISR themselves", "[.slow]") {
  takeover_test({.overrides = {{"inter.broker.protocol.version", "2.6"}}});
}

TEST_CASE("a rolling restart under load loses nothing", "[.slow]") {
  if (!kafka_available()) {
    return;
  }
  GovernedCluster cluster({.overrides = {{"leader.imbalance.check.interval.seconds", "2"}}});
  cluster.take_over();
  const int epoch = cluster.znodes().controller_epoch();
  Load load(cluster.bootstrap(), "orders");
  load.require_progress(default_partitions);

  for (const int id : cluster.running()) {
    INFO("restarting broker " << id);
    cluster.stop_cleanly(id);
    cluster.require_healthy();
    load.require_progress(default_partitions);
    cluster.start(id);
    cluster.require_healthy();
    load.require_progress(default_partitions);
  }
  cluster.require_seen("each partition led by its first replica", [](const SeenCluster& seen) {
    return std::ranges::all_of(seen.topics.at("orders"), [](const SeenPartition& partition) {
      return partition.leader == partition.replicas.at(0);
    });
  });
  CHECK(cluster.znodes().controller_epoch() == epoch);

  INFO("Regent stops cleanly, and a broker takes the role back");
  CHECK(cluster.regent().terminate() == 0);
  cluster.require_seen("a broker as the controller", [](const SeenCluster& seen) {
    return seen.nodes == std::vector{1, 2, 3} && seen.controller != regent_id;
  });
  load.require_progress(default_partitions);
  load.require_nothing_lost(cluster.bootstrap());
  cluster.check_no_errors_logged();
}

} // namespace regent::test
