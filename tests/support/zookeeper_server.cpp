#include "tests/support/zookeeper_server.hpp"

#include <fmt/format.h>

#include <sys/socket.h>

#include <array>
#include <stdexcept>

namespace regent::test {
namespace {

constexpr const char* zookeeper_jar = "/usr/share/java/zookeeper.jar";
constexpr const char* zookeeper_logger_jar = "/usr/share/java/slf4j-simple.jar";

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

} // namespace

ZooKeeperServer::ZooKeeperServer(ZooKeeperOptions options) : jvm_(std::move(options.jvm)) {
  if (!std::filesystem::exists(zookeeper_jar)) {
    throw std::runtime_error(
        fmt::format("{} is missing; ./dev test installs what the tests need", zookeeper_jar));
  }
  write_file(folder_ / "zoo.cfg",
             fmt::format(zookeeper_config, fmt::arg("data", (folder_ / "data").native()),
                         fmt::arg("host", loopback), fmt::arg("port", port_),
                         fmt::arg("tick", options.tick.count()),
                         fmt::arg("fsync", options.fsync ? "yes" : "no")));
  start();
}

void ZooKeeperServer::stop() {
  process_.reset();
}

void ZooKeeperServer::start() {
  auto& server = process_.emplace(
      java(joined(jvm_, {"-cp", fmt::format("{}:{}", zookeeper_jar, zookeeper_logger_jar),
                         "-Dorg.slf4j.simpleLogger.showDateTime=true",
                         "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
                         "-Dzookeeper.jmx.log4j.disable=true",
                         "org.apache.zookeeper.server.ZooKeeperServerMain", folder_ / "zoo.cfg"})),
      folder_ / "zookeeper.log");
  const auto serving = [this] { return ask("srvr").find("Mode: standalone") != std::string::npos; };
  if (!eventually([&] { return !server.running() || serving(); }) || !server.running()) {
    throw std::runtime_error("ZooKeeper did not start:\n" + server.log());
  }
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
