// The limits on what all connections together may hold, and that brokers get through a flood.
#include "messages/limits.hpp"
#include "messages/wire/schemas/brokers.hpp"
#include "messages/wire/schemas/partitions.hpp"
#include "messages/wire/schemas/regent.hpp"
#include "runtime/network/admission.hpp"
#include "runtime/network/gate.hpp"
#include "tests/network/server_world.hpp"
#include "tests/support/eventually.hpp"

#include <catch2/catch.hpp>
#include <sys/resource.h>

namespace regent::test {
namespace {

struct FloodWorld : ServerWorld {
  /// A client whose call the controller has taken, and holds.
  [[nodiscard]] Peer waiting_client() const {
    const int before = *calls;
    Peer peer = connect();
    peer.send(payload_of(wire::ChangesRequest{}, 0));
    REQUIRE(eventually([&] { return *calls > before; }));
    return peer;
  }

  /// As a broker begins. It leaves the connection idle.
  static void greet(const Peer& peer) {
    peer.send(payload_of(wire::ApiVersionsRequest{}, 3));
    REQUIRE(peer.receive());
  }

  /// Also lets the held calls go.
  static bool serves_broker(const Peer& peer) {
    peer.send(payload_of(wire::AllocateProducerIdsRequest{BrokerId(5)}, 0));
    return peer.receive<wire::AllocateProducerIdsResponse>(0).first == 5;
  }
};

TEST_CASE_METHOD(FloodWorld, "clients that wait in every place do not keep a broker out") {
  start({.connections = 4});
  std::vector<Peer> flood;
  while (flood.size() < 4) {
    flood.push_back(waiting_client());
  }
  CHECK(warnings().empty());

  const Peer broker = connect();
  greet(broker);
  CHECK_FALSE(flood[0].receive());
  CHECK_THAT(warnings().at(0), Catch::Contains("limit of 4 connections"));
  // The flood goes on before the broker has said what it is.
  flood.push_back(waiting_client());
  CHECK_FALSE(flood[1].receive());
  CHECK(serves_broker(broker));
  CHECK(flood[2].receive());
}

TEST_CASE_METHOD(FloodWorld, "idle clients push out neither a broker nor a client that waits") {
  start({.connections = 4});
  const Peer broker = connect();
  REQUIRE(serves_broker(broker));
  const Peer waiting = waiting_client();
  std::vector<Peer> flood;
  while (flood.size() < 10) {
    greet(flood.emplace_back(connect()));
  }
  CHECK_FALSE(flood[7].receive());
  CHECK(serves_broker(broker));
  CHECK(waiting.receive());
}

TEST_CASE_METHOD(FloodWorld, "a listener leaves descriptors for the rest of the process") {
  rlimit before{};
  REQUIRE(::getrlimit(RLIMIT_NOFILE, &before) == 0);
  // Three for each of the two listeners' 40 connections.
  const rlimit few{240, before.rlim_max};
  REQUIRE(::setrlimit(RLIMIT_NOFILE, &few) == 0);
  start();
  REQUIRE(::setrlimit(RLIMIT_NOFILE, &before) == 0);

  std::vector<Peer> peers;
  while (peers.size() < 41) {
    greet(peers.emplace_back(connect()));
  }
  CHECK_FALSE(peers[0].receive());
  greet(peers[1]);
}

TEST_CASE_METHOD(FloodWorld, "past a listener's bytes, the connection with the most is closed") {
  constexpr std::size_t piece = std::size_t{64} << 10U;
  start({.bytes_held = 5 * piece});
  const auto begin_frame = [&](std::size_t pieces) {
    Peer peer = connect();
    peer.send_raw(wire::encode_size_prefix(wire::max_frame_bytes) + wire::Bytes(pieces * piece, 0));
    return peer;
  };
  const Peer large = begin_frame(4);
  const Peer small = begin_frame(1);
  CHECK_FALSE(eventually([&] { return !warnings().empty(); }, std::chrono::milliseconds(200)));

  small.send_raw(wire::Bytes(piece, 0));
  CHECK_FALSE(large.receive());
  CHECK_THAT(warnings().at(0), Catch::Contains("passed the limit of 327680"));
  CHECK(serves_broker(connect()));
  CHECK(warnings().size() == 1);
}

TEST_CASE_METHOD(FloodWorld, "replies count against a listener's bytes until they are written") {
  const wire::UpdateFeaturesRequest wordy{.updates =
                                              decltype(wire::UpdateFeaturesRequest::updates)(100)};
  const wire::Bytes request = payload_of(wordy, 1);
  start({.bytes_held = 2 * request.size()});
  const Peer peer = connect();
  for (int round = 0; round < 10; ++round) {
    peer.send(request);
    REQUIRE(peer.receive());
  }
  // An active node answers each row with a sentence.
  server->set_active(true);
  peer.send(request);
  REQUIRE(eventually([&] { return !warnings().empty(); }));
  CHECK_THAT(warnings().at(0), Catch::Contains("passed the limit"));
}

TEST_CASE_METHOD(FloodWorld, "past the calls in hand, clients are refused and brokers are not") {
  start({.connections = 2}, {}, {.calls = 3});
  // Their calls count, although only the last two connections are left.
  std::vector<Peer> flood;
  while (flood.size() < 3) {
    flood.push_back(waiting_client());
  }
  const auto refusal = ask<wire::ChangesResponse>(wire::ChangesRequest{}, 0);
  CHECK(refusal.error == ErrorCode::OperationNotAttempted);
  CHECK_THAT(refusal.message.value_or(""), Catch::Contains("limit of 3 requests"));
  CHECK(*calls == 3);

  REQUIRE(serves_broker(connect(1)));
  REQUIRE(flood[2].receive());
  const Peer admitted = waiting_client();
}

TEST_CASE_METHOD(FloodWorld, "a Kafka client that finds the controller full waits for room") {
  start({}, {}, {.calls = 1});
  const Peer first = waiting_client();
  const Peer second = connect();
  second.send(payload_of(wire::ElectLeadersRequest{}, 2));
  CHECK_FALSE(eventually([&] { return *calls > 1; }, std::chrono::milliseconds(200)));
  REQUIRE(serves_broker(connect()));
  CHECK(eventually([&] { return *calls == 3; }));
}

TEST_CASE_METHOD(FloodWorld, "a Kafka client that finds no room in time loses its connection") {
  start({}, {}, {.calls = 1, .wait_for_room = std::chrono::milliseconds(1)});
  const Peer first = waiting_client();
  const Peer second = connect();
  second.send(payload_of(wire::ElectLeadersRequest{}, 2));
  CHECK_FALSE(second.receive());
  CHECK_THAT(warnings().at(0), Catch::Contains("limit of 1 requests"));
  CHECK(*calls == 1);
}

TEST_CASE_METHOD(FloodWorld, "a request that names too many partitions is refused without rows") {
  start();
  wire::ElectLeadersRequest election;
  election.topics.emplace().push_back(
      {"t", std::vector<PartitionId>(max_partitions_per_request + 1)});
  const auto refusal = ask<wire::ElectLeadersResponse>(election, 2);
  CHECK(refusal.error == ErrorCode::PolicyViolation);
  CHECK(refusal.topics.empty());
  CHECK(*calls == 0);
}

TEST_CASE_METHOD(FloodWorld, "calls from the same process have the same limits") {
  start();
  const CallHandler gate = network::spawn_gate(system, *controller, {.calls = 1});
  const caf::scoped_actor self(system);
  const auto code_of = [&](Call call) {
    ErrorCode code = ErrorCode::UnknownServerError;
    compat::request(self, std::chrono::milliseconds(patience), gate, std::move(call))
        .receive(
            [&](const Reply& reply) {
              const auto* error = std::get_if<Error>(&reply.response);
              code = error != nullptr ? error->code : ErrorCode::None;
            },
            [](const caf::error&) {});
    return code;
  };
  compat::post(gate, Call{DescribeCluster{}});
  CHECK(code_of({DescribeCluster{}}) == ErrorCode::OperationNotAttempted);
  CHECK(code_of({AllocateProducerIds{}}) == ErrorCode::None);
  CHECK(*calls == 2);
}

TEST_CASE("a call weighs what it takes in memory, and may pass the limit only alone") {
  const auto election = [](std::size_t partitions) {
    return Call{ElectLeaders{.partitions =
                                 std::vector<TopicPartition>(partitions, {std::string(36, 'n')})}};
  };
  network::Admission admission({.bytes = 1020});
  const auto admit = [&](Call call, wire::ApiKey key = wire::ApiKey::ElectLeaders) {
    return admission.admit(key, 10, call);
  };
  const auto alone = admit(election(1000));
  REQUIRE(alone);
  CHECK_THAT(admit(election(0)).error().message, Catch::Contains("limit of 1020 bytes"));
  CHECK(admit({AlterPartition{}}, wire::ApiKey::AlterPartition));
  admission.release(*alone);

  REQUIRE(admit(election(4)));
  CHECK_FALSE(admit(election(7)));
  CHECK_FALSE(admit({CreateTopics{{{.configs = std::vector<NewTopic::Config>(9)}}}}));
  CHECK(admit(election(6)));
}

TEST_CASE("a caller's wait is cut to the longest") {
  using std::chrono::milliseconds;
  const milliseconds longest = CallLimits{}.longest_wait;
  const milliseconds asked = longest + milliseconds(GENERATE(-1, 0, 1, 2'000'000'000));
  network::Admission admission({});
  Call deletion{DeleteTopics{.timeout = asked}};
  Call fetch{FetchChanges{.max_wait = asked}};
  REQUIRE(admission.admit(wire::ApiKey::DeleteTopics, 0, deletion));
  REQUIRE(admission.admit(wire::ApiKey::RegentChanges, 0, fetch));
  CHECK(std::get<DeleteTopics>(deletion.request).timeout == std::min(asked, longest));
  CHECK(std::get<FetchChanges>(fetch.request).max_wait == std::min(asked, longest));
}

} // namespace
} // namespace regent::test
