// The model brokers in their surroundings: their sessions, their calls and their fetches.
#pragma once

#include "testkit/model_broker.hpp"
#include "testkit/world.hpp"

#include <set>

namespace regent::testkit {

class ModelFleet {
public:
  explicit ModelFleet(World& world) : world_(&world) {}

  /// Null if the node is no model broker.
  [[nodiscard]] ModelBroker* find(Node node);
  /// Throws Failure instead.
  [[nodiscard]] ModelBroker& at(Node node);
  [[nodiscard]] BrokerView view(Node node);

  void start(Machine& machine);
  /// Each that is in touch and has no registration tries for one.
  void register_all();
  /// Asks for a controlled shutdown, and goes down whatever the answer.
  void shut_down(Node node);
  void fail_disk(Node node, const std::vector<TopicPartition>& partitions);

  /// `request` is one of the three control requests.
  ControlResponse handle(Node node, const Message::Body& request);

  /// False if the broker does not take itself for the leader.
  bool produce(Node node, const TopicPartition& partition);
  /// One fetch for each of its replicas. These two return whether anything came of it.
  bool fetch(Node node);
  /// Sends the ISR changes and the notices that it owes.
  bool report(Node node);
  /// Rounds of both on all brokers, settling after each, until nothing more comes of it.
  void replicate();

  /// Optional.
  std::function<void(const TopicPartition&, const ModelReplica& leader, ModelReplica::Acknowledged)>
      on_acknowledged;

private:
  /// What a broker forgets when it restarts, beside the model's own.
  struct Process {
    bool registered = false;
    bool proposing = false;
    bool owes_disk_notice = false;
    std::set<TopicPartition> owed_isr_notices;
    /// To each controller.
    std::map<Node, Stream> streams;
  };
  struct Member {
    ModelBroker broker;
    Machine* machine;
    Process process;
  };

  [[nodiscard]] Member& member(Node node);
  void try_to_register(Member& member);
  void call(Member& member, Message::Body request,
            std::function<void(const Message::Body&)> on_answer);
  bool send_notices(Member& member);
  void propose(Member& member, std::vector<AlterPartition::Proposal> proposals);
  void write_isr(Member& member, const AlterPartition::Proposal& proposal);
  void conclude(Member& member, const AlterPartition::Proposal& proposal,
                const AlterPartition::Outcome& outcome);
  void acknowledge(const TopicPartition& id, ModelReplica& replica) const;

  World* world_;
  std::map<Node, Member> members_;
  std::int64_t records_ = 0;
};

} // namespace regent::testkit
