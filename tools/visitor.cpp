#include "tools/visitor.hpp"

#include "messages/format.hpp"
#include "runtime/store/zookeeper_store.hpp"

namespace regent::tools {

Result<Visitor> Visitor::connect(caf::actor_system& system, const std::string& zookeeper,
                                 std::chrono::seconds patience, std::shared_ptr<spdlog::logger> log,
                                 const security::SecurityPtr& security) {
  const auto address = parse_zookeeper_address(zookeeper);
  if (!address) {
    return address.error();
  }
  // The store would create the chroot, so it is given none, and the paths get it instead.
  const std::string servers = server_list(*address);
  Visitor visitor(spawn_zookeeper_store(system, {.address = servers,
                                                 .logger = std::move(log),
                                                 .access = security ? security->zookeeper()
                                                                    : security::ZooKeeperAccess()}),
                  address->chroot);
  if (!await_reply<store::SessionOpened>(*visitor.store_, store::OpenSession{}, patience)) {
    return failure(ErrorCode::NetworkException, "ZooKeeper at {} has not answered within {} s",
                   servers, patience.count());
  }
  return visitor;
}

store::ReadResults Visitor::read(store::ReadBatch batch) const {
  for (store::Read& one : batch.reads) {
    one.path.insert(0, chroot_);
  }
  auto results = await_reply<store::ReadResults>(*store_, std::move(batch), caf::infinite);
  return results ? *std::move(results) : store::ReadResults{store::Status::SessionExpired};
}

store::MultiResult Visitor::write(store::Multi multi) const {
  for (store::Op& op : multi.ops) {
    op.path.insert(0, chroot_);
  }
  const auto result = await_reply<store::MultiResult>(*store_, std::move(multi), caf::infinite);
  return result ? *result : store::MultiResult{store::Status::SessionExpired};
}

} // namespace regent::tools
