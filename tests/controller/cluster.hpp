// What the controller's tests share. Brokers have ids from 1, and controllers from 100.
#pragma once

#include <catch2/catch.hpp>

#include <regent/testkit/catch2.hpp>

#include <chrono>
#include <string>
#include <vector>

namespace regent::test {

using namespace testkit;
using namespace std::chrono_literals;

using Ids = std::vector<int>;
using Names = std::vector<std::string>;
using Layout = std::vector<Ids>;
using Code = ErrorCode;

inline constexpr const char* protocol_key = "inter.broker.protocol.version";
inline constexpr const char* unclean_key = "unclean.leader.election.enable";
inline constexpr const char* plan_path = "/admin/reassign_partitions";
inline constexpr const char* election_path = "/admin/preferred_replica_election";

[[nodiscard]] std::string topic_path(const std::string& topic);
[[nodiscard]] std::string state_path(const std::string& topic, int number);
[[nodiscard]] std::string marker_path(const std::string& topic);
/// A state znode as another writer would leave it.
[[nodiscard]] std::string state_json(int leader, int leader_epoch, const Ids& isr,
                                     int controller_epoch = 1);
/// Moves partitions of "t", from number 0, to these replicas.
[[nodiscard]] std::string plan_json(const Layout& targets);
[[nodiscard]] Match<Commit> writing(const std::string& path);

/// A cluster, with the calls and checks that many tests make. Partitions are those of topic "t".
class TestCluster : public Cluster {
public:
  using Cluster::Cluster;

  /// Creates "t", and clears the transcript.
  void given(const Layout& layout);

  [[nodiscard]] Leadership state(int number = 0) const { return stored("t", number).leadership; }
  [[nodiscard]] bool holds(Node node, int number = 0) const;
  [[nodiscard]] bool has_set_aside(const std::string& path);
  [[nodiscard]] Statistics statistics() { return describe().statistics; }

  /// What the partition's leader would send.
  [[nodiscard]] AlterPartition proposal(std::initializer_list<int> members, int number = 0) const;
  Code propose(AlterPartition request);
  Code move(std::optional<BrokerList> target, int number = 0);
  Code elect(ElectLeaders::Kind kind, int number = 0);
  Pending<ControlledShutdown::Response> ask_to_stop(Node node);
  /// Sets one key of "topics/T" or "brokers/<default>", and announces it.
  void configure(const std::string& entity, const std::string& key, const std::string& value);

  /// Requires that the context, the store and every live broker say the same, and that the state
  /// machines have refused nothing.
  void check_agreement();
  /// Requires that nothing is left of "t", in the store or on a live broker.
  void check_deleted();
};

} // namespace regent::test
