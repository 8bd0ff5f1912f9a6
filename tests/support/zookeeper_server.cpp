#include "tests/support/zookeeper_server.hpp"

#include <fmt/format.h>

#include <sys/socket.h>

#include <array>
#include <stdexcept>

namespace regent::test {
namespace {

constexpr const char* zookeeper_jar = "/usr/share/java/zookeeper.jar";
/// What its manifest leaves out: a logger, and the rest of Netty, which it needs for TLS.
constexpr const char* further_jars = "/usr/share/java/slf4j-simple.jar:"
                                     "/usr/share/java/netty-codec.jar:"
                                     "/usr/share/java/netty-resolver.jar";

constexpr const char* zookeeper_config = R"(dataDir={data}
clientPortAddress={host}
clientPort={port}
tickTime={tick}
maxSessionTimeout=600000
maxClientCnxns=0
forceSync={fsync}
preAllocSize=4096
admin.enableServer=false
4lw.commands.whitelist=*
)";

/// How long members wait for a silent peer. They notice a killed one at once.
constexpr std::chrono::seconds peer_patience{30};

std::string ensemble_config(const ZooKeeperOptions& options) {
  auto text = fmt::format("initLimit={0}\nsyncLimit={0}\nquorumListenOnAllIPs=false\n",
                          peer_patience / options.tick);
  for (std::size_t place = 0; place < options.members.size(); ++place) {
    text += fmt::format("server.{}={}\n", place + 1, options.members[place]);
  }
  return text;
}

} // namespace

ZooKeeperServer::ZooKeeperServer(ZooKeeperOptions options)
    : jvm_(std::move(options.jvm)),
      main_class_(options.members.empty() ? "org.apache.zookeeper.server.ZooKeeperServerMain"
                                          : "org.apache.zookeeper.server.quorum.QuorumPeerMain") {
  if (!std::filesystem::exists(zookeeper_jar)) {
    throw std::runtime_error(
        fmt::format("{} is missing; ./dev test installs what the tests need", zookeeper_jar));
  }
  const auto config = fmt::format(zookeeper_config, fmt::arg("data", (folder_ / "data").native()),
                                  fmt::arg("host", loopback), fmt::arg("port", port_),
                                  fmt::arg("tick", options.tick.count()),
                                  fmt::arg("fsync", options.fsync ? "yes" : "no")) +
                      options.config;
  if (options.members.empty()) {
    write_file(folder_ / "zoo.cfg", config);
    start();
    return;
  }
  write_file(folder_ / "zoo.cfg", config + ensemble_config(options));
  std::filesystem::create_directory(folder_ / "data");
  write_file(folder_ / "data/myid", std::to_string(options.place + 1));
  launch();
}

void ZooKeeperServer::stop() {
  process_.reset();
}

void ZooKeeperServer::terminate() {
  process().terminate();
  stop();
}

void ZooKeeperServer::launch() {
  process_.emplace(
      java(joined(jvm_, {"-cp", fmt::format("{}:{}", zookeeper_jar, further_jars),
                         "-Dorg.slf4j.simpleLogger.showDateTime=true",
                         "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
                         "-Dzookeeper.jmx.log4j.disable=true", main_class_, folder_ / "zoo.cfg"})),
      folder_ / "zookeeper.log");
}

void ZooKeeperServer::start() {
  launch();
  if (!eventually([this] { return !mode().empty(); })) {
    throw std::runtime_error("ZooKeeper did not start:\n" + process().log());
  }
}

std::string ZooKeeperServer::mode() {
  if (process_ && !process_->running()) {
    throw std::runtime_error("ZooKeeper has ended:\n" + process_->log());
  }
  const std::string answer = ask("srvr");
  for (const char* name : {"standalone", "leader", "follower"}) {
    if (answer.find(fmt::format("Mode: {}", name)) != std::string::npos) {
      return name;
    }
  }
  return {};
}

void ZooKeeperServer::restart() {
  stop();
  start();
}

void ZooKeeperServer::freeze() {
  process().freeze();
}

void ZooKeeperServer::resume() {
  process().resume();
}

std::string ZooKeeperServer::ask(std::string_view word) const {
  const auto socket = connect_to(port_);
  if (!socket || !send_all(*socket, word)) {
    return {};
  }
  // A server that is still starting may accept a connection and then forget it.
  const timeval limit{.tv_sec = 3};
  ::setsockopt(socket->get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  std::string answer;
  std::array<char, 4096> buffer{};
  while (true) {
    const auto count = ::recv(socket->get(), buffer.data(), buffer.size(), 0);
    if (count <= 0) {
      return answer;
    }
    answer.append(buffer.data(), static_cast<std::size_t>(count));
  }
}

Process& ZooKeeperServer::process() {
  if (!process_) {
    throw std::logic_error("the ZooKeeper server is stopped");
  }
  return *process_;
}

} // namespace regent::test
