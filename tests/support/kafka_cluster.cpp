#include "tests/support/kafka_cluster.hpp"

#include "tests/support/failures.hpp"
#include "tests/support/kcat.hpp"
#include "tests/support/locations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <stdexcept>

namespace regent::test {
namespace {

constexpr std::chrono::minutes jvm_patience{5};

/// Each entry begins with '[', so the lines of a stack trace can be told from it.
constexpr const char* log4j_config = R"(log4j.rootLogger={level}, out
log4j.appender.out=org.apache.log4j.ConsoleAppender
log4j.appender.out.Target=System.err
log4j.appender.out.layout=org.apache.log4j.PatternLayout
log4j.appender.out.layout.ConversionPattern=[%d] %p %m (%c)%n
log4j.logger.org.apache.zookeeper=WARN
log4j.logger.kafka.server.KafkaServer=INFO
)";

std::filesystem::path jar_folder(const std::string& series) {
  const char* given = std::getenv("REGENT_KAFKA_DIR");
  return (given != nullptr ? given : source_dir() / ".cache/kafka") / series;
}

CommandLine kafka_java(const std::string& series, const std::filesystem::path& log_config) {
  return java(
      {"-cp", jar_folder(series) / "*", "-Dlog4j.configuration=file:" + log_config.native()});
}

/// CTest shows a suite that prints this as skipped, whatever its exit status.
void report_skips() {
  if (failed_assertions == 0) {
    std::puts("Some tests were skipped");
  }
}

} // namespace

bool kafka_available(const std::string& series) {
  if (std::filesystem::is_directory(jar_folder(series))) {
    return true;
  }
  const auto cause = fmt::format("Kafka {} is not in {}; ./dev test --all fetches it", series,
                                 jar_folder(series).native());
  if (const char* ci = std::getenv("CI"); ci != nullptr && std::string_view(ci) == "true") {
    throw std::runtime_error(cause);
  }
  fmt::print("Skipping a test: {}\n", cause);
  [[maybe_unused]] static const int once = std::atexit(report_skips);
  return false;
}

CommandLine kafka_jvm(const TempDir& folder, const std::string& log_level) {
  const auto log_config = folder / "log4j.properties";
  write_file(log_config, fmt::format(log4j_config, fmt::arg("level", log_level)));
  return kafka_java(newest_kafka, log_config);
}

Outcome kafka_tool(const std::string& main_class, const CommandLine& arguments) {
  const TempDir folder("tool");
  return run(joined(kafka_jvm(folder, "WARN"), joined({main_class}, arguments)), {}, jvm_patience);
}

std::string ListenerPorts::listeners() const {
  return fmt::format("INTERNAL://{},EXTERNAL://{}", loopback_address(internal), for_clients());
}

KafkaCluster::KafkaCluster(KafkaOptions options) : options_(std::move(options)) {
  ZnodeClient(servers_).create("/kafka");
  if (options_.prepare) {
    options_.prepare(zookeeper());
  }
  write_file(folder_ / "log4j.properties",
             fmt::format(log4j_config, fmt::arg("level", options_.log_level)));
  for (int id = 1; id <= options_.brokers; ++id) {
    launch(id);
  }
  for (int id = 1; id <= options_.brokers; ++id) {
    await_start(id);
  }
  for (int id = 1; id <= options_.brokers; ++id) {
    await_metadata(id);
  }
}

std::vector<int> KafkaCluster::running() const {
  std::vector<int> ids;
  for (const auto& [id, broker] : brokers_) {
    if (broker.process) {
      ids.push_back(id);
    }
  }
  return ids;
}

std::string KafkaCluster::bootstrap() const {
  std::vector<std::string> addresses;
  for (const int id : running()) {
    addresses.push_back(address(id));
  }
  return fmt::to_string(fmt::join(addresses, ","));
}

void KafkaCluster::start(int id) {
  if (!eventually([&] { return !znodes_.exists(fmt::format("/brokers/ids/{}", id)); })) {
    throw std::runtime_error(fmt::format("broker {} is still registered", id));
  }
  launch(id);
  await_start(id);
}

void KafkaCluster::kill(int id) {
  brokers_.at(id).process.reset();
}

void KafkaCluster::stop(int id) {
  auto& process = brokers_.at(id).process;
  process.value().terminate();
  process.reset();
}

std::string KafkaCluster::log(int id) const {
  return read_file(log_file(id, brokers_.at(id).starts));
}

std::vector<std::string> KafkaCluster::logged_errors() const {
  std::vector<std::string> errors;
  for (const auto& [id, broker] : brokers_) {
    for (int start = 1; start <= broker.starts; ++start) {
      std::istringstream lines(read_file(log_file(id, start)));
      bool in_error = false;
      for (std::string line; std::getline(lines, line);) {
        if (line.starts_with('[')) {
          in_error = line.find("] ERROR ") != std::string::npos ||
                     line.find("] FATAL ") != std::string::npos;
          if (in_error) {
            errors.push_back(fmt::format("broker {}: ", id));
          }
        }
        if (in_error) {
          errors.back() += line + '\n';
        }
      }
    }
  }
  return errors;
}

std::filesystem::path KafkaCluster::log_file(int id, int start) const {
  return folder_ / fmt::format("broker-{}.{}.log", id, start);
}

std::filesystem::path KafkaCluster::config_file(int id) const {
  return folder_ / fmt::format("broker-{}.properties", id);
}

std::string KafkaCluster::properties(int id) const {
  const auto copies = std::to_string(std::min(options_.brokers, 3));
  const auto in_sync = std::to_string(std::min(options_.brokers, 2));
  auto values = options_.overrides;
  values.insert({
      {"broker.id", std::to_string(id)},
      {"broker.rack", fmt::format("rack-{}", id)},
      {"log.dirs", folder_ / fmt::format("data-{}", id)},
      {"listeners", brokers_.at(id).ports.listeners()},
      {"listener.security.protocol.map", "INTERNAL:PLAINTEXT,EXTERNAL:PLAINTEXT"},
      {"inter.broker.listener.name", "INTERNAL"},
      {"zookeeper.connect", zookeeper()},
      {"zookeeper.session.timeout.ms", "10000"},
      {"zookeeper.connection.timeout.ms", "120000"},
      {"num.partitions", "6"},
      {"default.replication.factor", copies},
      {"min.insync.replicas", in_sync},
      {"offsets.topic.num.partitions", "8"},
      {"offsets.topic.replication.factor", copies},
      {"transaction.state.log.num.partitions", "8"},
      {"transaction.state.log.replication.factor", copies},
      {"transaction.state.log.min.isr", in_sync},
      {"group.initial.rebalance.delay.ms", "0"},
      // A small footprint.
      {"log.cleaner.dedupe.buffer.size", "2097152"},
      {"log.index.size.max.bytes", "65536"},
      {"num.network.threads", "2"},
      {"num.io.threads", "4"},
      {"background.threads", "2"},
  });
  std::string text;
  for (const auto& [key, value] : values) {
    text += fmt::format("{}={}\n", key, value);
  }
  return text;
}

std::string KafkaCluster::provide_zookeeper() {
  if (!options_.zookeeper_servers.empty()) {
    return options_.zookeeper_servers;
  }
  const ZooKeeperOptions own{.tick = std::chrono::milliseconds(500), .fsync = options_.fsync};
  return server_.emplace(own).address();
}

void KafkaCluster::launch(int id) {
  auto& broker = brokers_[id];
  const auto config = config_file(id);
  write_file(config, properties(id));
  broker.process.emplace(joined(kafka_java(options_.series, folder_ / "log4j.properties"),
                                joined(options_.jvm, {"kafka.Kafka", config})),
                         log_file(id, ++broker.starts));
}

void KafkaCluster::await_start(int id) {
  auto& process = brokers_.at(id).process.value();
  const auto settled = [&] {
    return !process.running() || process.logged("started (kafka.server.KafkaServer)");
  };
  if (!eventually(settled, jvm_patience) || !process.running()) {
    throw std::runtime_error(fmt::format("broker {} did not start; see {}", id,
                                         log_file(id, brokers_.at(id).starts).native()));
  }
}

/// A broker serves before the controller has told it of the others, and until then refuses to
/// create a replicated topic.
void KafkaCluster::await_metadata(int id) const {
  const auto knows_all = [&] {
    const Outcome listing = run(kcat(address(id), {"-L"}));
    return listing.output.find(fmt::format(" {} brokers:", options_.brokers)) != std::string::npos;
  };
  if (!eventually(knows_all, jvm_patience)) {
    throw std::runtime_error(fmt::format("broker {} has not been told of all the others", id));
  }
}

} // namespace regent::test
