#include "testkit/model_fleet.hpp"

#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"
#include "testkit/seams.hpp"

namespace regent::testkit {

namespace {

constexpr const char* protocol_key = "inter.broker.protocol.version";
/// Kafka's request.timeout.ms.
constexpr Duration broker_call_timeout{30'000};
/// A refused proposal is made again at the next fetch, so quiet may never come.
constexpr int max_replication_rounds = 12;

} // namespace

ModelBroker* ModelFleet::find(Node node) {
  const auto found = members_.find(node);
  return found == members_.end() ? nullptr : &found->second.broker;
}

ModelFleet::Member& ModelFleet::member(Node node) {
  const auto found = members_.find(node);
  if (found == members_.end()) {
    throw Failure(fmt::format("there is no model broker {}", to_string(node)));
  }
  return found->second;
}

ModelBroker& ModelFleet::at(Node node) {
  return member(node).broker;
}

BrokerView ModelFleet::view(Node node) {
  const ModelBroker& broker = at(node);
  BrokerView view{.epoch = broker.epoch(), .controller_epoch = broker.controller_epoch()};
  if (const MembershipPtr& members = broker.members()) {
    for (const BrokerInfo& live : members->brokers) {
      view.live_brokers.push_back(live.id.value());
    }
    if (members->controller) {
      view.controller = members->controller->id;
    }
  }
  for (const auto& [id, state] : broker.metadata()) {
    view.metadata[id] = *state;
  }
  for (const auto& [id, replica] : broker.replicas()) {
    view.replicas[id] = {replica.role(), replica.leadership(), replica.log().end(),
                         replica.log().high_watermark};
  }
  return view;
}

void ModelFleet::start(Machine& machine) {
  const Node node = machine.life->node;
  BrokerOptions& options = machine.broker_options;
  options.config.emplace("broker.id", to_string(node));
  options.config.emplace("inter.broker.listener.name", options.endpoints.front().listener);
  const auto protocol = parse_protocol_version(
      options.config.emplace(protocol_key, to_string(newest_protocol)).first->second);
  if (members_.empty()) {
    for (const std::string& path : paths::persistent()) {
      world_->ensemble().multi({{store::Op::create(path)}});
    }
  }
  // A protocol that Regent refuses is for a test to give; the model then acts as the oldest.
  const ModelBroker fresh(node.id(), protocol ? *protocol : oldest_protocol);
  Member& started = members_.try_emplace(node, Member{fresh, &machine}).first->second;
  started.broker.restart();
  started.process = {};
  try_to_register(started);
}

void ModelFleet::register_all() {
  for (auto& [node, one] : members_) {
    try_to_register(one);
  }
}

void ModelFleet::try_to_register(Member& member) {
  Life& life = *member.machine->life;
  if ((member.process.registered && !life.sessions.empty()) || !world_->in_touch(life.node)) {
    return;
  }
  MemoryEnsemble& ensemble = world_->ensemble();
  if (life.sessions.empty()) {
    life.sessions.push_back(ensemble.open_session());
  }
  const BrokerOptions& options = member.machine->broker_options;
  const std::string path = paths::broker(life.node.id());
  const std::string data = znodes::encode_broker(
      {.id = life.node.id(), .endpoints = options.endpoints, .rack = options.rack},
      world_->time_of_day());
  member.process.registered =
      ensemble.multi(life.sessions.front(), {{store::Op::create_ephemeral(path, data)}}).status ==
      store::Status::Ok;
  if (member.process.registered) {
    member.broker.registered(BrokerEpoch(ensemble.read(path).stat.created.value()));
  }
}

void ModelFleet::call(Member& member, Message::Body request,
                      std::function<void(const Message::Body&)> on_answer) {
  const MembershipPtr& members = member.broker.members();
  if (!members || !members->controller) {
    on_answer(Error{ErrorCode::NetworkException, "the broker knows of no controller"});
    return;
  }
  const Node controller = members->controller->id;
  const Stream stream =
      member.process.streams.try_emplace(controller, world_->network().open_stream()).first->second;
  call_controller(
      *world_, {member.machine->life, controller, stream, std::move(request), broker_call_timeout},
      std::move(on_answer));
}

void ModelFleet::shut_down(Node node) {
  Member& leaving = member(node);
  call(leaving, ControlledShutdown{node.id(), leaving.broker.epoch()},
       [this, life = leaving.machine->life](const Message::Body&) {
         // It goes a moment later, as Kafka's does, so that what the controller has sent arrives.
         world_->when_quiet([this, life] {
           if (!life->over) {
             world_->crash(life->node, Cluster::Session::EndsAtOnce);
           }
         });
       });
}

void ModelFleet::fail_disk(Node node, const std::vector<TopicPartition>& partitions) {
  Member& failing = member(node);
  failing.broker.fail_disk(partitions);
  failing.process.owes_disk_notice = true;
  send_notices(failing);
}

ControlResponse ModelFleet::handle(Node node, const Message::Body& request) {
  ModelBroker& broker = at(node);
  if (const auto* update = std::get_if<UpdateMetadata>(&request)) {
    return broker.handle(*update);
  }
  if (const auto* stop = std::get_if<StopReplica>(&request)) {
    return broker.handle(*stop);
  }
  const auto& roles = std::get<LeaderAndIsr>(request);
  ControlResponse response = broker.handle(roles, world_->network().now());
  for (const auto& entry : roles.partitions) {
    if (ModelReplica* replica = broker.find(entry.partition->id)) {
      acknowledge(entry.partition->id, *replica);
    }
  }
  return response;
}

void ModelFleet::acknowledge(const TopicPartition& id, ModelReplica& replica) const {
  for (const auto& acknowledged : replica.take_acknowledged()) {
    if (on_acknowledged) {
      on_acknowledged(id, replica, acknowledged);
    }
  }
}

bool ModelFleet::produce(Node node, const TopicPartition& partition) {
  ModelBroker* broker = find(node);
  ModelReplica* replica = broker != nullptr ? broker->find(partition) : nullptr;
  // One that is cut off still has clients on its side.
  if (replica == nullptr || replica->role() != ModelReplica::Role::Leader ||
      !world_->machine(node).running() || world_->network().reach(node).frozen) {
    return false;
  }
  replica->append(++records_);
  acknowledge(partition, *replica);
  return true;
}

bool ModelFleet::fetch(Node node) {
  if (!world_->in_touch(node)) {
    return false;
  }
  bool progress = false;
  for (auto& [id, replica] : at(node).replicas()) {
    const BrokerId leader = replica.leadership().leader;
    if (replica.role() != ModelReplica::Role::Follower || !world_->in_touch(leader)) {
      continue;
    }
    ModelBroker* source = find(leader);
    if (ModelReplica* leading = source != nullptr ? source->find(id) : nullptr) {
      progress |= replica.fetch_from(*leading, node.id(), world_->network().now());
      acknowledge(id, *leading);
    }
  }
  return progress;
}

bool ModelFleet::report(Node node) {
  Member& reporting = member(node);
  const bool noticed = send_notices(reporting);
  if (!world_->in_touch(node) || !reporting.process.registered || reporting.process.proposing) {
    return noticed;
  }
  std::vector<AlterPartition::Proposal> proposals;
  for (auto& [id, replica] : reporting.broker.replicas()) {
    replica.drop_laggards(world_->network().now());
    if (auto proposal = replica.take_proposal()) {
      proposal->partition = id;
      proposals.push_back(*std::move(proposal));
    }
  }
  if (proposals.empty()) {
    return noticed;
  }
  if (reporting.broker.protocol().leaders_write_isr()) {
    for (const auto& proposal : proposals) {
      write_isr(reporting, proposal);
    }
  } else {
    propose(reporting, std::move(proposals));
  }
  return true;
}

bool ModelFleet::send_notices(Member& member) {
  Process& process = member.process;
  const Life& life = *member.machine->life;
  if ((!process.owes_disk_notice && process.owed_isr_notices.empty()) ||
      !world_->in_touch(life.node) || life.sessions.empty()) {
    return false;
  }
  store::Multi notices;
  if (std::exchange(process.owes_disk_notice, false)) {
    notices.ops.push_back(
        store::Op::create_sequential(paths::child(paths::log_dir_notices, "log_dir_event_"),
                                     znodes::encode_log_dir_notice(life.node.id())));
  }
  if (const auto changed = std::exchange(process.owed_isr_notices, {}); !changed.empty()) {
    notices.ops.push_back(store::Op::create_sequential(
        paths::child(paths::isr_notices, "isr_change_"),
        znodes::encode_partition_list({changed.begin(), changed.end()})));
  }
  world_->ensemble().multi(life.sessions.front(), notices);
  return true;
}

void ModelFleet::propose(Member& member, std::vector<AlterPartition::Proposal> proposals) {
  member.process.proposing = true;
  AlterPartition request{member.broker.id(), member.broker.epoch(), proposals};
  call(member, std::move(request),
       [this, &member, proposals = std::move(proposals)](const Message::Body& answer) {
         member.process.proposing = false;
         const auto* response = std::get_if<AlterPartition::Response>(&answer);
         for (std::size_t i = 0; i < proposals.size(); ++i) {
           // An error of the whole request settles nothing.
           conclude(member, proposals[i],
                    response != nullptr ? response->partitions.at(i)
                                        : AlterPartition::Outcome{{ErrorCode::NetworkException}});
         }
       });
}

void ModelFleet::write_isr(Member& member, const AlterPartition::Proposal& proposal) {
  Leadership next = member.broker.find(proposal.partition)->leadership();
  next.isr = proposal.isr;
  next.partition_epoch = next.partition_epoch.next();
  const store::Op write =
      store::Op::set(paths::partition_state(proposal.partition), znodes::encode_state(next),
                     store::Version(proposal.partition_epoch.value()));
  const store::SessionId session = member.machine->life->sessions.front();
  if (world_->ensemble().multi(session, {{write}}).status == store::Status::Ok) {
    member.process.owed_isr_notices.insert(proposal.partition);
    conclude(member, proposal, {{}, next});
  } else {
    conclude(member, proposal, {{ErrorCode::InvalidUpdateVersion}});
  }
}

void ModelFleet::conclude(Member& member, const AlterPartition::Proposal& proposal,
                          const AlterPartition::Outcome& outcome) {
  if (ModelReplica* replica = member.broker.find(proposal.partition)) {
    replica->conclude(proposal, outcome);
    acknowledge(proposal.partition, *replica);
  }
}

void ModelFleet::replicate() {
  bool progress = true;
  for (int round = 0; progress && round < max_replication_rounds; ++round) {
    progress = false;
    for (const auto& [node, one] : members_) {
      progress |= fetch(node);
    }
    for (const auto& [node, one] : members_) {
      progress |= report(node);
    }
    world_->settle();
  }
}

} // namespace regent::testkit
