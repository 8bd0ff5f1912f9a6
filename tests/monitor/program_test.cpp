// The real program, on a real ZooKeeper, with recording brokers.
#include "tests/monitor/sockets.hpp"
#include "tests/monitor/watched_cluster.hpp"
#include "tests/support/recording_brokers.hpp"
#include "tests/support/regent_process.hpp"
#include "tests/support/znode_client.hpp"
#include "tests/support/zookeeper_proxy.hpp"
#include "tests/support/zookeeper_server.hpp"

#include <filesystem>
#include <iterator>
#include <set>
#include <sstream>

namespace regent::test {
namespace {

const ZooKeeperServer& shared_zookeeper() {
  static const ZooKeeperServer server;
  return server;
}

std::string fresh_chroot() {
  static int made = 0;
  const std::string chroot = fmt::format("/cluster-{}", ++made);
  ZnodeClient(shared_zookeeper().address()).create(chroot + "/brokers/ids");
  return chroot;
}

std::string free_listener() {
  return "PLAINTEXT://" + loopback_address(free_port());
}

/// `regent run` with a port of its own choosing for HTTP.
class MonitoredRegent : public RegentProcess {
public:
  MonitoredRegent(const std::string& zookeeper, int id)
      : RegentProcess(zookeeper, id, free_listener(),
                      {"--http", loopback_address(0), "--set",
                       "zookeeper.session.timeout.ms=120000", "--set",
                       "auto.leader.rebalance.enable=false"}) {
    constexpr std::string_view words = "Serving HTTP on 127.0.0.1:";
    REQUIRE(eventually([&] { return logged(words); }));
    port = static_cast<std::uint16_t>(std::stoi(log().substr(log().find(words) + words.size())));
  }

  [[nodiscard]] monitor::HttpResponse get(const std::string& page) const {
    return *monitor::http_get({loopback, port}, {page});
  }
  [[nodiscard]] bool comes_to_say(const std::string& page, std::string_view text) const {
    return eventually([&] { return get(page).body.find(text) != std::string::npos; });
  }
  [[nodiscard]] Outcome ask(const CommandLine& words) const {
    return run(joined(joined({regent_program()}, words), {"--http", loopback_address(port)}));
  }

  std::uint16_t port = 0;
};

/// Brokers 1 to 3, and the topic "orders".
struct RealCluster {
  RealCluster() {
    for (const int id : {1, 2, 3}) {
      brokers.start(BrokerId(id));
    }
    znodes.create("/brokers/topics/orders", R"({"version":1,"partitions":{"0":[3,1],"1":[3]}})");
  }

  [[nodiscard]] bool comes_to_be_led_by(int leader) const {
    return eventually([&] {
      return znodes.number("/brokers/topics/orders/partitions/0/state", "leader") == leader;
    });
  }

  std::string chroot = fresh_chroot();
  std::string zookeeper = shared_zookeeper().address() + chroot;
  ZnodeClient znodes{zookeeper};
  ZnodeBatches batches{zookeeper};
  RecordingBrokers brokers{batches, ""};
};

std::size_t listening_sockets(const Process& process) {
  const std::filesystem::path folder = fmt::format("/proc/{}", process.pid());
  std::set<std::string> open;
  for (const auto& entry : std::filesystem::directory_iterator(folder / "fd")) {
    std::error_code closed_meanwhile;
    open.insert(std::filesystem::read_symlink(entry, closed_meanwhile).native());
  }
  constexpr std::size_t state_column = 3;
  constexpr std::size_t inode_column = 9;
  std::size_t count = 0;
  std::istringstream lines(read_file(folder / "net/tcp") + read_file(folder / "net/tcp6"));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    const Texts columns(std::istream_iterator<std::string>(words), {});
    if (columns.at(state_column) == "0A") {
      count += open.count(fmt::format("socket:[{}]", columns.at(inode_column)));
    }
  }
  return count;
}

} // namespace

TEST_CASE_METHOD(RealCluster, "status, why and metrics tell of a broker's failure") {
  MonitoredRegent regent(zookeeper, 100);
  REQUIRE(comes_to_be_led_by(3));
  brokers.kill(BrokerId(3));
  REQUIRE(regent.comes_to_say("/metrics", "_offlinepartitionscount 1\n"));
  CHECK(regent.get("/healthz").status == 200);
  CHECK(regent.get("/readyz").body == "active\n");
  CHECK(run({"promtool", "check", "metrics"}, regent.get("/metrics").body).status == 3);

  const Outcome status = regent.ask({"status"});
  CHECK(status.status == 0);
  CHECK_THAT(status.output, Contains("Regent 100: active at epoch 1") && Contains("3       down") &&
                                Contains("Offline (1)") && Contains("orders-1"));
  CHECK(Json::parse(regent.ask({"status", "--json"}).output).at("role") == Json("active"));

  const Outcome why = regent.ask({"why", "orders"});
  CHECK(why.status == 0);
  CHECK_THAT(why.output, Contains("broker 3 left; 1 was the first live member of the ISR") &&
                             Contains("to free it: start broker 3"));
  const Json first = Json::parse(regent.ask({"why", "orders", "0", "--json"}).output);
  CHECK(first.at("changes").size() == 2);
  CHECK(first.at("waits").empty());

  const Outcome unknown = regent.ask({"why", "no\n\x1b[2J{}"});
  CHECK(unknown.status == 1);
  CHECK(unknown.errors == "regent why: there is no topic no\\x0a\\x1b[2J{}\n");
  CHECK(regent.terminate() == 0);
  CHECK_THAT(regent.log(), Contains("brokers [3] have gone: 2 partitions changed"));
}

TEST_CASE_METHOD(RealCluster, "a standby is ready, says what it is, and takes over") {
  MonitoredRegent active(zookeeper, 100);
  REQUIRE(comes_to_be_led_by(3));
  const MonitoredRegent standby(zookeeper, 101);
  REQUIRE(standby.comes_to_say("/readyz", "standby\n"));
  CHECK(standby.get("/readyz").status == 200);
  CHECK_THAT(standby.get("/metrics").body, Contains("_activecontrollercount 0\n"));
  const Outcome status = standby.ask({"status"});
  CHECK(status.status == 3);
  CHECK_THAT(status.output, Contains("Regent 101: standby, ready"));
  CHECK(standby.ask({"why", "orders"}).status == 3);

  CHECK(active.terminate() == 0);
  CHECK(standby.comes_to_say("/metrics", "_activecontrollercount 1\n"));
  CHECK(standby.comes_to_say("/status", R"("partitions":2)"));
}

TEST_CASE_METHOD(RealCluster, "readers that never read hold up neither events nor the end") {
  MonitoredRegent regent(zookeeper, 100);
  REQUIRE(comes_to_be_led_by(3));
  std::vector<Descriptor> readers;
  for (int count = 0; count < 40; ++count) {
    readers.push_back(having_sent(regent.port, "GET /met"));
    readers.push_back(never_reading(regent.port, "/status"));
  }
  brokers.kill(BrokerId(3));
  CHECK(comes_to_be_led_by(1));
  CHECK(regent.get("/healthz").status == 200);
  CHECK(regent.terminate() == 0);
}

TEST_CASE_METHOD(RealCluster, "an idle controller that is cut off becomes unready") {
  ZooKeeperProxy proxy(shared_zookeeper().port());
  const MonitoredRegent regent(proxy.address() + chroot, 100);
  REQUIRE(comes_to_be_led_by(3));
  REQUIRE(regent.comes_to_say("/status", R"("queued_events":0)"));
  proxy.block();
  CHECK(regent.comes_to_say("/readyz", "ZooKeeper may be out of reach"));
  proxy.unblock();
  CHECK(regent.comes_to_say("/readyz", "active\n"));
  CHECK_FALSE(regent.logged("resigned"));
}

TEST_CASE_METHOD(RealCluster, "health and metrics are served while ZooKeeper is away") {
  ZooKeeperProxy proxy(shared_zookeeper().port());
  const MonitoredRegent active(zookeeper, 99);
  REQUIRE(comes_to_be_led_by(3));
  proxy.block();
  const MonitoredRegent regent(proxy.address() + chroot, 100);
  CHECK(regent.get("/healthz").status == 200);
  CHECK(regent.get("/readyz").status == 503);
  CHECK_THAT(regent.get("/readyz").body, Contains("waiting for a ZooKeeper session"));
  CHECK_THAT(regent.get("/metrics").body, Contains("\nregent_ready 0\n"));
  proxy.unblock();
  REQUIRE(regent.comes_to_say("/readyz", "standby\n"));

  // Its session lives on, so its next look at the cluster is a turn that does not end.
  proxy.block();
  CHECK(regent.comes_to_say("/readyz", "ZooKeeper may be out of reach"));
  CHECK(regent.get("/healthz").status == 200);
  CHECK(regent.ask({"status"}).status == 3);
  proxy.unblock();
  CHECK(regent.comes_to_say("/readyz", "standby\n"));
}

TEST_CASE_METHOD(RealCluster, "a name from outside forges no line of the log") {
  const MonitoredRegent regent(zookeeper, 100);
  znodes.create("/admin/reassign_partitions",
                R"({"version":1,"partitions":[{"topic":"{}\nforged\u001b[2J","partition":0,)"
                R"("replicas":[1]}]})");
  REQUIRE(eventually([&] { return regent.logged("forged"); }));
  CHECK_THAT(regent.log(), Contains(R"({}\x0aforged\x1b[2J)") && !Contains("\nforged"));
}

TEST_CASE_METHOD(RealCluster, "no port is open for HTTP unless it is asked for") {
  const RegentProcess plain(zookeeper, 100, free_listener());
  REQUIRE(comes_to_be_led_by(3));
  CHECK(listening_sockets(plain) == 1);
  const MonitoredRegent monitored(zookeeper, 101);
  REQUIRE(monitored.comes_to_say("/readyz", "standby\n"));
  CHECK(listening_sockets(monitored) == 2);
}

TEST_CASE_METHOD(RealCluster, "an address that cannot be served ends it before it stands") {
  const std::uint16_t port = free_port();
  const Descriptor taken = listen_on(port);
  RegentProcess crowded(zookeeper, 100, free_listener(), {"--http", loopback_address(port)});
  CHECK(crowded.wait() == 1);
  CHECK_THAT(crowded.log(), Contains("cannot serve HTTP on " + loopback_address(port)));
  RegentProcess mistyped(zookeeper, 100, free_listener(), {"--http", "9404"});
  CHECK(mistyped.wait() == 2);
  CHECK_THAT(mistyped.log(), Contains("HOST:PORT"));
  CHECK(znodes.controller_epoch() == 0);
}

TEST_CASE("status and why name what is wrong with their flags, or with the address") {
  const std::string nobody = loopback_address(free_port());
  const auto fails = [](const CommandLine& words, int status, const std::string& cause) {
    const Outcome outcome = run(joined({regent_program()}, words));
    CHECK(outcome.status == status);
    CHECK(outcome.output.empty());
    CHECK_THAT(outcome.errors, Contains(cause));
  };
  fails({"status"}, 2, "--http is required");
  fails({"status", "--http", "9404"}, 2, "HOST:PORT");
  fails({"why", "--http", nobody}, 2, "TOPIC");
  fails({"why", "t", "first", "--http", nobody}, 2, "not the number of a partition");
  fails({"status", "--json", "--http", nobody}, 1, "cannot connect to " + nobody);
}

} // namespace regent::test
