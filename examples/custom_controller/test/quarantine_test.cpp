// The module on Regent's test kit: the order of its events, and its records over a failover.
#include "../quarantine.hpp"

#include <regent/testkit/cluster.hpp>

#include <iostream>

namespace {

using namespace std::chrono_literals;
using quarantine::Release;
using regent::BrokerId;
using regent::testkit::Cluster;
using regent::testkit::EventMatch;
namespace event = regent::event;

void check(bool holds, const std::string& claim) {
  if (!holds) {
    throw regent::testkit::Failure("it is not so that " + claim);
  }
}

void maintenance_moves_leaders(Cluster& cluster) {
  cluster.hold_events(EventMatch<quarantine::Review>());
  cluster.write("/maintenance/1");
  check(cluster.leader("jobs", 0) == 1, "nothing moves before the review");
  cluster.release();
  // Each of these must have come after the one before.
  cluster.expect_event(EventMatch<event::ZnodeChange>().containing("/maintenance"));
  cluster.expect_event(EventMatch<quarantine::Review>().containing("jobs-0 OnlinePartition"));
  check(cluster.leader("jobs", 0) == 2, "the review takes the leader off broker 1");
}

void records_survive_a_failover(Cluster& cluster) {
  cluster.bounce(2);
  cluster.expect_event({.texts = {"jobs-0 on 2 OnlineReplica -> OfflineReplica"}});
  cluster.expect_event(EventMatch<event::BrokersFailed>().containing("[2]"));
  cluster.bounce(2);
  cluster.replicate();
  check(cluster.read("/regent/modules/quarantine/2") == "xx", "both failures are on record");

  cluster.crash(100);
  cluster.create_topic("mail", {{2, 3}});
  check(cluster.leader("mail", 0) == 3, "the next controller shuns broker 2 too");
  check(*cluster.call(Release{BrokerId{2}}) == 2, "it knows how often broker 2 failed");
  cluster.expect_event(EventMatch<Release>().to(101));
  cluster.advance(6s);
  check(cluster.leader("mail", 0) == 2, "balancing gives a released broker its partition");
}

void the_timer_forgives(Cluster& cluster) {
  cluster.bounce(3);
  check(cluster.children("/regent/modules/quarantine").size() == 1, "broker 3 has a record");
  cluster.advance(1h);
  cluster.expect_event(EventMatch<quarantine::Forgive>());
  check(cluster.children("/regent/modules/quarantine").empty(), "no record is left");
}

} // namespace

int main() try {
  Cluster cluster(
      {.controllers = 2, .modules = {regent::make_module<quarantine::Quarantine>("quarantine")}});
  cluster.create_topic("jobs", {{1, 2, 3}});
  cluster.clear_transcript();
  maintenance_moves_leaders(cluster);
  records_survive_a_failover(cluster);
  the_timer_forgives(cluster);
  std::cout << "passed\n";
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
