// Requests by key: where they go, how they wait, and the error of each that does not arrive.
#include "runtime/shards/tcp_lines.hpp"
#include "tests/shards/watched_nodes.hpp"
#include "tests/support/kafka_cluster.hpp"
#include "tests/support/locations.hpp"

#include <future>
#include <random>

namespace regent::test {
namespace {

using Catch::Contains;

TEST_CASE("a key's shard is the partition that Kafka's Java client gives it") {
  if (!kafka_available()) {
    return;
  }
  std::mt19937 random(13); // NOLINT(cert-*)
  std::string keys;
  std::string ours;
  for (int index = 0; index < 2000; ++index) {
    std::vector<std::uint8_t> key(index % 40);
    std::ranges::generate(key, [&] { return static_cast<std::uint8_t>(random()); });
    const auto count = static_cast<std::int32_t>(1 + (random() % 100'000));
    keys += fmt::format("{} x{:02x}\n", count, fmt::join(key, ""));
    ours += fmt::format("{}\n", shard_of(std::string(key.begin(), key.end()), count));
  }
  const TempDir folder("partitioner");
  CHECK(
      output_of(joined(kafka_jvm(folder, "WARN"), {source_dir() / "tests/shards/Partitions.java"}),
                keys) == ours);
}

TEST_CASE_METHOD(WatchedNodes, "a request reaches its key's leader, from its own node or another") {
  const Router router = cluster.router("t", GENERATE(1, 7));
  CHECK_FALSE(router.locate("key"));
  const auto early = cluster.route(router, PartitionId(2), Echo{"early"});
  cluster.create_topic("t", {{1}, {2}, {3}});
  cluster.advance(1s);
  CHECK(*early == "early@3");
  for (const std::string key : {"a", "b", "c", "d", "e", "f"}) {
    const int leader = shard_of(key, 3).value() + 1;
    CHECK(router.locate(key).value().leader == BrokerId(leader));
    CHECK(*cluster.route(router, key, Echo{key}) == fmt::format("{}@{}", key, leader));
  }
  cluster.call(CreatePartitions{{{"t", 7}}});
  CHECK(router.locate("a").value().shard == shard_of("a", 7));
}

TEST_CASE_METHOD(WatchedNodes, "requests wait through a handover, and arrive in order") {
  const Router router = cluster.router("t", GENERATE(1, 2, 7));
  create_without_data();
  stop_time = 2s;
  story();
  move_to({2});
  Story expected{"1 stop", "1 end", "2 lead"};
  for (int number = 0; number < 30; ++number) {
    cluster.route(router, "", Echo{std::to_string(number)});
    expected.push_back(fmt::format("2 {}", number));
    cluster.advance(100ms);
  }
  CHECK(story(true) == expected);
}

TEST_CASE_METHOD(WatchedNodes,
                 "a request that a lost leader had is sent again only if repeatable") {
  const Router router = cluster.router("t");
  cluster.create_topic("t", {{1, 2}});
  cluster.route(router, "", Echo{"opens the way"});
  cluster.freeze(1);
  const auto once = cluster.route(router, "", Echo{"once"});
  const auto again = cluster.route(router, "", EchoAgain{{"again"}});
  cluster.advance(20s);
  CHECK(once.error().code == ErrorCode::NetworkException);
  CHECK(*again == "again@2");
}

TEST_CASE_METHOD(WatchedNodes, "a request that cannot be delivered gets an error with the cause") {
  const int node = GENERATE(1, 7);
  const Router router = cluster.router("t", node, {.timeout = 5s, .max_pending = 3});
  const auto outcome = [&](const auto& request, ShardKey key = "") {
    const auto answer = cluster.route(router, key, request);
    cluster.advance(6s);
    return to_string(answer.error());
  };
  CHECK_THAT(outcome(Echo{}), Contains("UNKNOWN_TOPIC") && Contains("no such shard of topic t"));
  cluster.create_topic("t", {{1}, {2}});
  const PartitionId here(0);
  const PartitionId there(1);
  CHECK_THAT(outcome(Echo{}, PartitionId(2)), Contains("no such shard"));
  CHECK_THAT(outcome(Stranger{}, here), Contains("take no request Stranger"));
  CHECK_THAT(outcome(Echo{"refuse"}, here), Contains("POLICY_VIOLATION: not today"));
  CHECK_THAT(outcome(Echo{"silence"}, here), Contains("REQUEST_TIMED_OUT"));
  CHECK_THAT(outcome(Echo{std::string(max_routed_bytes, 'x')}, there), Contains("too large"));

  cluster.cut(node, 2);
  CHECK_THAT(outcome(Echo{}, there),
             Contains("LEADER_NOT_AVAILABLE") && Contains("node 2 does not"));
  cluster.crash(2);
  for (int count = 0; count < 3; ++count) {
    cluster.route(router, there, Echo{});
  }
  CHECK_THAT(outcome(Echo{}, there), Contains("the buffer is full"));
  CHECK_THAT(outcome(Echo{}, there), Contains("LEADER_NOT_AVAILABLE") && Contains("it has none"));
}

TEST_CASE("a node's port takes letters only from a caller that has its very address") {
  const auto reactor = std::make_shared<network::Reactor>([](std::string_view) {});
  auto acceptor = *network::Acceptor::bind(*reactor, "127.0.0.1", 0);
  const std::string place = fmt::format("@127.0.0.1:{}", acceptor.port());
  const shard::Port port(reactor, std::make_shared<spdlog::logger>("port"), std::move(acceptor));
  port.serve("shards://this" + place, [](const shard::Mail& mail) { mail.reply(mail.letters); });
  const auto outcome = [&](const std::string& name) {
    const auto heard = std::make_shared<std::promise<std::string>>();
    const shard::Line line = shard::tcp_dialer(reactor)(
        {.address = "shards://" + name + place},
        {[heard](const shard::Letters& letters) { heard->set_value(letters.at(0).body); },
         [heard](const std::string&) { heard->set_value("broken"); }});
    line({{.body = "hello"}});
    return heard->get_future().get();
  };
  CHECK(outcome("this") == "hello");
  CHECK(outcome("earlier") == "broken");
}

TEST_CASE("letters come back whole, and every other frame is refused") {
  using shard::Letter;
  std::string frame;
  shard::append_to(frame, {Letter::Kind::Replicate,
                           7,
                           {"t", PartitionId(3)},
                           {9, LeaderEpoch(4)},
                           BrokerId(1),
                           5s,
                           "Copy",
                           std::string("a\0b", 3)});
  std::string again;
  append_to(again, shard::decode_letters(frame)->at(0));
  CHECK(again == frame);
  for (std::size_t size = 1; size < frame.size(); ++size) {
    CHECK_FALSE(shard::decode_letters(frame.substr(0, size)));
  }
  CHECK_FALSE(shard::decode_letters("GET / HTTP/1.1\r\n\r\n"));
}

} // namespace
} // namespace regent::test
