#include "actors/controller/election.hpp"

#include "actors/controller/commit.hpp"
#include "actors/controller/interruptions.hpp"
#include "actors/controller/reads.hpp"
#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent {

namespace {

Task<store::Status> write_once(Host& host, store::Multi multi) {
  const auto reply = host.write(std::move(multi));
  const store::MultiResult result = co_await reply;
  if (result.status == store::Status::SessionExpired) {
    throw SessionLost();
  }
  co_return result.status;
}

/// For the writes without which there can be no term.
Task<store::Status> write_or_refuse(Host& host, store::Multi multi) {
  const auto reply = host.write(multi);
  const store::MultiResult result = co_await reply;
  if (result.status == store::Status::SessionExpired) {
    throw SessionLost();
  }
  if (result.status == store::Status::Rejected) {
    throw Unservable(
        fmt::format("ZooKeeper's ACLs forbid writing {}; give Regent the brokers' identity in "
                    "ZooKeeper",
                    multi.ops.at(result.failed_op).path));
  }
  co_return result.status;
}

} // namespace

Task<ControllerZnodes> read_controller_znodes(Host& host) {
  // The epoch goes first: a claim that rests on it then fails if anyone has won since.
  Reads reads;
  reads.synced().data(paths::controller_epoch).data(paths::controller).exists(paths::migration);
  reads.exists(paths::hand_back);
  auto nodes = co_await reads.from(host);
  co_return ControllerZnodes{std::move(nodes[0]), std::move(nodes[1]), std::move(nodes[2]),
                             std::move(nodes[3])};
}

Task<std::vector<store::Op>> missing_persistent_paths(Host& host) {
  std::vector<std::string> wanted = paths::persistent();
  wanted.emplace_back(paths::regent_root);
  wanted.emplace_back(paths::regent_ids);
  wanted.emplace_back(paths::strays);
  Reads reads;
  for (const std::string& path : wanted) {
    reads.exists(path);
  }
  const auto nodes = co_await reads.synced().from(host);
  std::vector<store::Op> creations;
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    if (absent(nodes[index])) {
      creations.push_back(store::Op::create(wanted[index]));
    }
  }
  co_return creations;
}

Task<> create_persistent_paths(Host& host) {
  for (Rounds rounds;; rounds.next()) {
    store::Multi multi;
    multi.ops = co_await missing_persistent_paths(host);
    if (multi.ops.empty()) {
      co_return;
    }
    co_await write_or_refuse(host, std::move(multi));
  }
}

Task<Error> check_id_holds_no_replica(Host& host, BrokerId id) {
  const store::Node record = co_await read_node(host, paths::regent_id(id));
  if (record.exists()) {
    co_return Error();
  }
  const auto names = co_await read_children(host, paths::topics);
  Reads reads;
  for (const std::string& name : names) {
    reads.data(paths::topic(name));
  }
  // Another Regent with this id may have won meanwhile, and been given replicas.
  const auto nodes = co_await reads.exists(paths::regent_id(id)).from(host);
  for (std::size_t index = 0; index < names.size() && !nodes.back().exists(); ++index) {
    const auto topic = decode(nodes[index], znodes::decode_topic);
    if (topic && std::ranges::any_of(topic->partitions, [&](const auto& partition) {
          return contains(partition.second.replicas, id);
        })) {
      co_return failure(ErrorCode::InvalidConfig,
                        "id {} belongs to a broker that is down: topic {} has replicas on it. "
                        "Choose an id that no broker has",
                        id, names[index]);
    }
  }
  co_return Error();
}

Task<std::optional<store::Version>> claim(Host& host, const ControllerSetup& setup,
                                          store::SessionId session, const ControllerZnodes& role,
                                          ControllerEpoch epoch) {
  const store::Version version = absent(role.epoch) ? store::Version() : role.epoch.stat.version;
  store::Multi multi;
  if (absent(role.epoch)) {
    multi.ops.push_back(store::Op::create(paths::controller_epoch,
                                          znodes::encode_controller_epoch(ControllerEpoch())));
  }
  multi.ops.push_back(
      store::Op::set(paths::controller_epoch, znodes::encode_controller_epoch(epoch), version));
  if (!absent(role.controller)) {
    multi.ops.push_back(store::Op::remove(paths::controller, role.controller.stat.version));
  }
  const znodes::Controller self{setup.id, znodes::Controller::Kind::Regent, setup.endpoints};
  multi.ops.push_back(
      store::Op::create_ephemeral(paths::controller, znodes::encode_controller(self, setup.now())));

  const store::Status status = co_await write_or_refuse(host, std::move(multi));
  bool won = status == store::Status::Ok;
  if (status == store::Status::ReplyLost) {
    const ControllerZnodes now = co_await read_controller_znodes(host);
    won = now.owned_by(session);
  }
  co_return won ? std::optional(version.next()) : std::nullopt;
}

Task<bool> offer(Host& host, const ControllerSetup& setup, store::Version fence) {
  const znodes::Controller self{setup.id, znodes::Controller::Kind::Regent, setup.endpoints, true};
  store::Multi multi = fenced_multi(fence);
  multi.ops.push_back(store::Op::set(
      paths::controller, znodes::encode_controller(self, setup.now()), store::Version()));
  const store::Status status = co_await write_once(host, std::move(multi));
  co_return status == store::Status::Ok || status == store::Status::ReplyLost;
}

Task<bool> release(Host& host, store::SessionId session, store::Version fence) {
  store::Status status = store::Status::ReplyLost;
  for (Rounds rounds;; rounds.next()) {
    const ControllerZnodes role = co_await read_controller_znodes(host);
    if (!role.owned_by(session) || status != store::Status::ReplyLost) {
      co_return !role.owned_by(session);
    }
    // Without the check, this could remove the znode of someone who has won since the read.
    store::Multi multi = fenced_multi(fence);
    multi.ops.push_back(store::Op::remove(paths::controller));
    status = co_await write_once(host, std::move(multi));
  }
}

} // namespace regent
