#include "tests/support/recorded_cluster.hpp"

#include "messages/format.hpp"
#include "messages/znodes/codecs.hpp"
#include "messages/znodes/paths.hpp"
#include "tests/support/authority.hpp"
#include "tests/support/kafka_cluster.hpp"
#include "tests/support/locations.hpp"

#include <algorithm>
#include <stdexcept>

namespace regent::test {
namespace {

/// A large benchmark keeps Kafka's controller busy for this long.
constexpr std::chrono::minutes controller_patience{10};
/// A watch takes one round to fire, one to be read, and one to be acted on.
constexpr int quiet_rounds = 3;

constexpr const char* idle_broker_config = R"(broker.id={id}
listeners={listeners}
advertised.listeners={advertised}
log.dirs={data}
zookeeper.connect={zookeeper}
{session}
auto.leader.rebalance.enable=false
auto.create.topics.enable=false
controlled.shutdown.enable=false
log.cleaner.enable=false
)";

CommandLine controller_command(const ControllerOptions& options, const TempDir& folder,
                               const std::string& zookeeper, BrokerId id, std::uint16_t port) {
  const auto listeners = fmt::format("{}://{}", recording_listener, loopback_address(port));
  const auto session =
      fmt::format("zookeeper.session.timeout.ms={}", options.session_timeout.count());
  if (options.kind == ControllerKind::Regent) {
    // The tests' own calls still come to the plain listener.
    const auto secure = options.tls.empty() ? "" : ",SSL://" + loopback_address(free_port());
    ConfigMap settings = merged(options.settings, options.tls);
    settings["auto.leader.rebalance.enable"] = "false";
    if (!options.tls.empty()) {
      settings["security.inter.broker.protocol"] = "SSL";
    }
    write_file(folder / "regent.properties", properties_of(settings) + session);
    return {regent_program(), "run",
            "--zookeeper",    zookeeper,
            "--id",           fmt::format("{}", id),
            "--listeners",    listeners + secure,
            "--config",       folder / "regent.properties"};
  }
  const auto advertised = fmt::format("{}://{}", recording_listener,
                                      loopback_address(options.sink_port.value_or(port)));
  write_file(folder / "server.properties",
             fmt::format(idle_broker_config, fmt::arg("id", id), fmt::arg("listeners", listeners),
                         fmt::arg("advertised", advertised),
                         fmt::arg("data", (folder / "data").native()),
                         fmt::arg("zookeeper", zookeeper), fmt::arg("session", session)));
  return joined(kafka_jvm(folder, options.log_level),
                joined(options.jvm, {"kafka.Kafka", folder / "server.properties"}));
}

std::string with_chroot(const std::string& server, const std::string& chroot) {
  ZnodeClient(server).create(chroot + paths::brokers);
  return server + chroot;
}

TopicPartition barrier_partition() {
  return {barrier_topic, PartitionId(0)};
}

} // namespace

std::string to_string(ControllerKind kind) {
  return kind == ControllerKind::Kafka ? "Kafka" : "Regent";
}

ControllerProcess::ControllerProcess(const ControllerOptions& options, const std::string& zookeeper,
                                     BrokerId id)
    : TempDir(to_string(options.kind)), id_(id),
      process_(controller_command(options, *this, zookeeper, id, port_),
               path() / "controller.log") {}

RecordedCluster::RecordedCluster(ControllerOptions options, const std::string& server,
                                 const std::string& chroot, const BrokerList& brokers)
    : options_(std::move(options)), zookeeper_(with_chroot(server, chroot)),
      barrier_brokers_{brokers.at(0), brokers.at(1)} {
  for (const BrokerId id : brokers) {
    brokers_.start(id);
  }
  barrier_id_.bytes.fill(1);
  znodes_.create(paths::topic_config(barrier_topic), znodes::encode_config({}));
  znodes_.create(paths::topic(barrier_topic),
                 znodes::encode_topic({barrier_id_, {{PartitionId(0), {barrier_brokers_}}}}));
  replace_controller(launch(first_controller));
  settle();
}

std::unique_ptr<ControllerProcess> RecordedCluster::launch(BrokerId id) {
  // One each, as Kafka refuses an address that another broker advertises.
  if (options_.spare_host_broker) {
    options_.sink_port = brokers_.open_sink();
  }
  return std::make_unique<ControllerProcess>(
      options_, options_.zookeeper.empty() ? zookeeper_ : options_.zookeeper, id);
}

std::unique_ptr<ControllerProcess>
RecordedCluster::replace_controller(std::unique_ptr<ControllerProcess> next) {
  caller_ = ControllerCaller(next->port());
  return std::exchange(controller_, std::move(next));
}

void RecordedCluster::force_election() {
  const int epoch = znodes_.controller_epoch();
  znodes_.remove(paths::controller);
  const auto won = [&] { return znodes_.controller_epoch() > epoch; };
  if (!eventually([&] { return won() || !controller_->process().running(); },
                  controller_patience) ||
      !won()) {
    throw std::runtime_error(to_string(kind()) + " did not stand for election");
  }
}

bool RecordedCluster::change_barrier() {
  if (!controller_->process().running()) {
    throw std::runtime_error(to_string(kind()) + " has ended:\n" + controller_->process().log());
  }
  const auto node = batches_.read_one(paths::partition_state(barrier_partition()));
  if (!node) {
    return false;
  }
  const Leadership now = *znodes::decode_state(node->data, store::Version(node->version));
  const auto answer = caller_.ask(
      AlterPartition{now.leader,
                     brokers_.epoch(now.leader),
                     {{barrier_partition(), barrier_id_, now.leader_epoch, now.partition_epoch,
                       now.isr.size() == 1 ? barrier_brokers_ : BrokerList{now.leader}}}});
  if (!answer || answer->partitions.at(0).error) {
    return false;
  }
  barrier_epoch_ = answer->partitions.at(0).leadership.partition_epoch;
  return true;
}

void RecordedCluster::pass_queue() {
  if (!eventually([this] { return change_barrier(); }, controller_patience)) {
    throw std::runtime_error(to_string(kind()) + " does not accept a change of the barrier's ISR");
  }
}

void RecordedCluster::pass_channels() {
  pass_queue();
  const auto has_heard = [this](BrokerId id) {
    const PartitionState* state = brokers_.knowledge(id).find(barrier_partition());
    return state != nullptr && state->leadership.partition_epoch >= barrier_epoch_;
  };
  const auto all_have_heard = [&] {
    brokers_.digest();
    return std::ranges::all_of(brokers_.running(), has_heard);
  };
  if (!eventually(all_have_heard)) {
    throw std::runtime_error(to_string(kind()) + " does not tell every broker of the barrier");
  }
}

void RecordedCluster::settle() {
  for (int quiet = 0; quiet < quiet_rounds;) {
    const auto before = brokers_.last_news();
    pass_channels();
    quiet = brokers_.last_news() == before ? quiet + 1 : 0;
  }
}

} // namespace regent::test
