// regent forget-broker: lets deletions end without a broker that will not come back.
#include "messages/format.hpp"
#include "messages/printable.hpp"
#include "messages/znodes/paths.hpp"
#include "runtime/scheduler_config.hpp"
#include "tools/cli/access_flags.hpp"
#include "tools/cli/logging.hpp"
#include "tools/visitor.hpp"

#include <cstdio>

namespace regent::cli {
namespace {

struct ForgetFlags {
  std::int32_t broker = 0;
  std::string zookeeper;
  std::int32_t timeout = 15;
  AccessFlags access;
  std::string log_level = "warn";
};

int fail_to_forget(int status, const std::string& cause) {
  fmt::print(stderr, "regent forget-broker: {}\n", printable(cause));
  return status;
}

int record_as_gone(const tools::Visitor& visitor, BrokerId broker) {
  using store::Status;
  const std::vector<std::string> record{
      paths::regent_root, paths::gone_brokers,
      paths::child(paths::gone_brokers, std::to_string(broker.value()))};
  store::ReadBatch batch{.sync = true};
  for (const std::string& path :
       {record[0], record[1], record[2], std::string(paths::brokers), paths::broker(broker)}) {
    batch.reads.push_back({store::Read::Kind::Exists, path});
  }
  const store::ReadResults found = visitor.read(std::move(batch));
  if (found.status != Status::Ok) {
    return fail_to_forget(exit_failed, "ZooKeeper has gone out of reach; run this again");
  }
  if (found.nodes[3].status == Status::NoNode) {
    return fail_to_forget(exit_failed, "there is no cluster here; is the chroot that of the "
                                       "brokers' zookeeper.connect?");
  }
  if (found.nodes[4].status != Status::NoNode) {
    return fail_to_forget(exit_failed,
                          fmt::format("broker {} is registered, so it is not gone", broker));
  }
  store::Multi multi;
  for (std::size_t index = 0; index < record.size(); ++index) {
    if (found.nodes[index].status == Status::NoNode) {
      multi.ops.push_back(store::Op::create(record[index]));
    }
  }
  // The controller watches this znode, and looks at its deletions again when it is written.
  multi.ops.push_back(store::Op::set(paths::deletion_markers, "", store::any_version));
  if (const Status status = visitor.write(std::move(multi)).status; status != Status::Ok) {
    return fail_to_forget(exit_failed,
                          fmt::format("cannot write {} and {}: {}; it is safe to run this again",
                                      record[2], paths::deletion_markers, to_string(status)));
  }
  fmt::print("Regent's deletions no longer wait for broker {}. Wipe its disks before it returns\n",
             broker);
  return exit_ok;
}

int forget_broker(const ForgetFlags& given) {
  if (const auto address = parse_zookeeper_address(given.zookeeper); !address) {
    return fail_to_forget(exit_bad_usage, address.error().message);
  }
  if (given.broker < 0) {
    return fail_to_forget(exit_bad_usage, "ID must not be negative");
  }
  if (given.timeout < 1 || given.timeout > 3600) {
    return fail_to_forget(exit_bad_usage, "--timeout takes from 1 to 3600 seconds");
  }
  const auto log = stderr_logger(given.log_level);
  const auto security = given.access.load(log);
  if (!security) {
    return fail_to_forget(exit_bad_usage, security.error().message);
  }
  caf::actor_system_config config;
  configure_scheduler(config);
  caf::actor_system system(config);
  const auto visitor = tools::Visitor::connect(system, given.zookeeper,
                                               std::chrono::seconds(given.timeout), log, *security);
  return visitor ? record_as_gone(*visitor, BrokerId(given.broker))
                 : fail_to_forget(exit_failed, visitor.error().message);
}

Action declare_forget_broker(Flags& flags) {
  auto given = std::make_shared<ForgetFlags>();
  flags.required("ID", given->broker, "Of a broker that is not registered");
  flags.required("--zookeeper", given->zookeeper, "The brokers' zookeeper.connect",
                 "HOSTS[/CHROOT]");
  flags.option("--timeout", given->timeout, "How long to wait for ZooKeeper", "SECONDS");
  given->access.add_to(flags);
  add_log_level(flags, given->log_level);
  return [given] { return forget_broker(*given); };
}

const Command forget_broker_command({
    .name = "forget-broker",
    .summary = "Say that a broker is gone for good, so that no deletion waits for it",
    .example = "regent forget-broker 7 --zookeeper zk1:2181,zk2:2181/kafka",
    .declare = declare_forget_broker,
});

} // namespace
} // namespace regent::cli
