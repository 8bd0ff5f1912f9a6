#include "messages/format.hpp"
#include "messages/znodes/codecs.hpp"
#include "messages/znodes/paths.hpp"

#include <catch2/catch.hpp>

#include <algorithm>
#include <random>
#include <set>

using namespace regent;
using namespace regent::znodes;

namespace {

constexpr Timestamp noon{std::chrono::milliseconds{1'700'000'000'000}};

BrokerList broker_ids(std::initializer_list<int> ids) {
  BrokerList brokers;
  for (const int id : ids) {
    brokers.emplace_back(id);
  }
  return brokers;
}

template <class T>
T decoded(Result<T> result) {
  if (!result) {
    FAIL(result.error().message);
  }
  return *std::move(result);
}

Result<Leadership> state_of(std::string_view data) {
  return decode_state(data, store::Version{4});
}

Result<BrokerInfo> broker_of(std::string_view data) {
  return decode_broker(BrokerId{1}, BrokerEpoch{9}, data);
}

using Refusals = std::vector<std::pair<std::string, std::string>>;

/// Each content is refused, with a message that starts as given.
template <class Decode>
void check_refusals(Decode decode, const Refusals& refusals) {
  for (const auto& [data, message] : refusals) {
    CAPTURE(data);
    const auto result = decode(data);
    CHECK_THAT(result ? "accepted" : result.error().message, Catch::StartsWith(message));
  }
}

class ZnodeDice {
public:
  int below(int limit) { return static_cast<int>(random_() % limit); }

  std::string text() {
    static const std::array<std::string, 9> pieces{
        "a", "\"", "\\", "\n", std::string(1, '\0'), "\xC3\xA9", "\xF0\x9F\x98\x80", "{", ","};
    std::string result;
    for (int left = below(6); left > 0; --left) {
      result += pieces[below(pieces.size())];
    }
    return result;
  }

  BrokerList brokers() {
    BrokerList all = broker_ids({0, 1, 2, 1001, 2'147'483'647});
    std::ranges::shuffle(all, random_);
    all.resize(1 + below(5));
    return all;
  }

  Topic topic() {
    Topic result;
    if (below(4) > 0) {
      std::ranges::generate(result.id.bytes, [&] { return static_cast<std::uint8_t>(below(256)); });
    }
    for (int left = below(6); left > 0; --left) {
      const BrokerList all = brokers();
      const int size = static_cast<int>(all.size());
      const int target = 1 + below(size);
      result.partitions[PartitionId{below(200)}] = {
          all, {all.begin(), all.begin() + below(target)}, {all.begin() + target, all.end()}};
    }
    return result;
  }

private:
  std::mt19937 random_{Catch::rngSeed()};
};

} // namespace

TEST_CASE("paths are Kafka's, and can be read back") {
  const TopicPartition id{"orders", PartitionId{12}};
  CHECK(paths::partition_state(id) == "/brokers/topics/orders/partitions/12/state");
  CHECK(paths::partition(id) == "/brokers/topics/orders/partitions/12");
  CHECK(paths::partitions("orders") == "/brokers/topics/orders/partitions");
  CHECK(paths::topic_config("orders") == "/config/topics/orders");
  CHECK(paths::deletion_marker("orders") == "/admin/delete_topics/orders");
  CHECK(paths::broker(BrokerId{3}) == "/brokers/ids/3");
  CHECK(paths::regent_id(BrokerId{3}) == "/regent/ids/3");
  CHECK(paths::child("/", "a") == "/a");
  CHECK(paths::partition_of_state(paths::partition_state(id)) == id);
  CHECK(paths::topic_of(paths::topic("orders")) == "orders");
  for (const char* other :
       {"/brokers/topics", "/brokers/topics/", "/config/topics/t", "/brokers/topics/t/partitions/1",
        "/brokers/topics//partitions/1/state", "/brokers/topics/t/partitions/x/state"}) {
    CHECK_FALSE(paths::topic_of(other));
    CHECK_FALSE(paths::partition_of_state(other));
  }
  CHECK(paths::number("0") == 0);
  CHECK(paths::number("2147483647") == 2'147'483'647);
  for (const char* name : {"", "-1", "-0", "+1", "07", "1 ", "1x", "2147483648"}) {
    CHECK_FALSE(paths::number(name));
  }
}

TEST_CASE("each persistent path comes after its parent") {
  std::set<std::string> made{""};
  for (const std::string& path : paths::persistent()) {
    CHECK(made.contains(path.substr(0, path.rfind('/'))));
    CHECK(made.insert(path).second);
  }
  CHECK(made.contains("/brokers/seqid"));
  CHECK(made.contains("/config/ips"));
}

TEST_CASE("the controller znode tells who holds it") {
  const Controller regent{BrokerId{9}, Controller::Kind::Regent, {{"INSIDE", "::1", 9093}}};
  CHECK(encode_controller({BrokerId{1}}, noon) ==
        R"({"version":2,"brokerid":1,"timestamp":"1700000000000","kraftControllerEpoch":-1})");
  CHECK(decoded(decode_controller(encode_controller(regent, noon))).endpoints == regent.endpoints);
  for (const auto kind :
       {Controller::Kind::Broker, Controller::Kind::Regent, Controller::Kind::KRaft}) {
    CHECK(decoded(decode_controller(encode_controller({BrokerId{1}, kind}, noon))).kind == kind);
  }
  CHECK(decoded(decode_controller(R"({"version":1,"brokerid":7})")).id == BrokerId{7});
  CHECK(decoded(decode_controller(R"({"brokerid":7,"kraftControllerEpoch":0})")).kind ==
        Controller::Kind::KRaft);

  CHECK(encode_controller_epoch(ControllerEpoch{12}) == "12");
  CHECK(decoded(decode_controller_epoch(" 12\n")) == ControllerEpoch{12});
  check_refusals(decode_controller_epoch,
                 {{"", R"(the content is "", not an epoch)"},
                  {"-1", R"(the content is "-1", not an epoch)"},
                  {"2147483648", R"(the content is "2147483648", not an epoch)"}});
}

TEST_CASE("a broker registration has Kafka's form") {
  const BrokerInfo broker{
      BrokerId{1}, BrokerEpoch{9}, {{"OUT", "::1", 1, "SSL"}, {"IN", "b1", 9092}}, "east"};
  const std::string data =
      R"({"version":5,"host":"b1","port":9092,"endpoints":["OUT://[::1]:1","IN://b1:9092"],)"
      R"("listener_security_protocol_map":{"OUT":"SSL","IN":"PLAINTEXT"},"jmx_port":-1,)"
      R"("features":{},"timestamp":"1700000000000","rack":"east"})";
  CHECK(encode_broker(broker, noon) == data);
  CHECK(decoded(broker_of(data)) == broker);

  const BrokerInfo embedded{BrokerId{1}, BrokerEpoch{9}, {}, std::nullopt, "node-1:7000"};
  CHECK(decoded(broker_of(encode_broker(embedded, noon))) == embedded);
}

TEST_CASE("old broker registrations are read") {
  const std::vector<Endpoint> plain{{"PLAINTEXT", "h", 1}};
  CHECK(decoded(broker_of(R"({"version":1,"host":"h","port":1,"jmx_port":-1})")).endpoints ==
        plain);
  CHECK(decoded(broker_of(R"({"version":2,"host":null,"endpoints":["ssl://h:1"]})")).endpoints ==
        std::vector<Endpoint>{{"SSL", "h", 1, "SSL"}});
  CHECK_FALSE(decoded(broker_of(R"({"version":3,"endpoints":[],"rack":null})")).rack);
  check_refusals(
      broker_of,
      {{R"({"version":0})", "version is 0, not a version"},
       {R"({"version":4})", "endpoints is missing"},
       {R"({"endpoints":["h:1"]})", R"(endpoints[0] is the string "h:1", not an endpoint)"},
       {R"({"endpoints":["SSL://h"]})", R"(endpoints[0] is the string "SSL://h", not an endp)"},
       {R"({"endpoints":["SSL://[[h]]:1"]})", R"(endpoints[0] has a bracket in the host "[h]")"},
       {R"({"version":1,"host":"h[]","port":1})", R"(host has a bracket in the host "h[]")"},
       {R"({"endpoints":["SSL://h:65536"]})", "endpoints[0] is the string"},
       {R"({"endpoints":["SSL://h:1","SSL://h:2"]})", R"(endpoints[1] repeats the listener "SSL")"},
       {R"({"endpoints":["IN://h:1"]})", R"(endpoints[0] names the listener "IN", which)"},
       {R"({"endpoints":[],"listener_security_protocol_map":{"IN":"TLS"}})",
        R"(listener_security_protocol_map.IN is the string "TLS", not one of PLAINTEXT)"}});
}

TEST_CASE("a topic has Kafka's form") {
  Topic topic{{},
              {{PartitionId{0}, {broker_ids({1, 2})}},
               {PartitionId{1}, {broker_ids({3, 2}), broker_ids({3}), broker_ids({2})}}}};
  const std::string lists = R"("partitions":{"0":[1,2],"1":[3,2]},"adding_replicas":{"1":[3]},)"
                            R"("removing_replicas":{"1":[2]}})";
  CHECK(encode_topic(topic) == R"({"version":3,)" + lists);
  topic.id.bytes.back() = 1;
  CHECK(encode_topic(topic) == R"({"version":3,"topic_id":"AAAAAAAAAAAAAAAAAAAAAQ",)" + lists);
}

TEST_CASE("a topic may be written in any way that leaves its meaning plain") {
  const std::string data = GENERATE(
      as<std::string>{}, R"({"version":1,"partitions":{"0":[1,2]}})",
      "\xEF\xBB\xBF { \"partitions\" :\r\n\t{ \"0\" : [ 1 , 2 ] } }\n",
      R"({"note":{"a":[1.5,true]},"partitions":{"00":[1,2]},"topic_id":null})",
      R"({"removing_replicas":{},"adding_replicas":{"0":[],"9":[]},"partitions":{"0":[1,2]}})");
  CHECK(decoded(decode_topic(data)) == Topic{{}, {{PartitionId{0}, {broker_ids({1, 2})}}}});
}

TEST_CASE("a malformed topic is refused with the field and the fault") {
  const auto with = [](std::string_view lists) {
    return fmt::format(R"({{"partitions":{}}})", lists);
  };
  check_refusals(
      decode_topic,
      {{"", "the content is empty"},
       {"{\"partitions\":", R"(the content is not JSON: "{\"partitions\":")"},
       {"{} {}", "the content is not JSON"},
       {"\"\xFF\"", "the content is not UTF-8"},
       {std::string(50'000, '[') + std::string(50'000, ']'), "the content is nested"},
       {"[]", "the content is a list, not an object"},
       {"{}", "partitions is missing"},
       {with(R"({},"partitions":{})"), "partitions is given twice"},
       {with(R"({"0":[1,"2"]})"), R"(partitions.0[1] is the string "2", not a broker id)"},
       {with(R"({"0":[1.5]})"), "partitions.0[0] is 1.5, not a broker id"},
       {with(R"({"0":[4294967297]})"), "partitions.0[0] is 4294967297, not a broker id"},
       {with(R"({"0":[18446744073709551615]})"), "partitions.0[0] is 18446744073709551615, not"},
       {with(R"({"0":[99999999999999999999999]})"), "the content holds a number that is"},
       {with(R"({"0":null})"), "partitions.0 is null, not a list"},
       {with(R"({"a\n":[1]})"), R"(partitions."a\u000A" has a key)"},
       {with(R"({},"topic_id":"x")"), R"(topic_id is the string "x", not a topic id)"}});
}

TEST_CASE("odd lists are named, spoil only their partition, and are written again as they were") {
  struct Case {
    std::string replicas;
    std::string adding;
    std::string removing;
    Assignment meaning;
    std::string fault;
  };
  const BrokerList both = broker_ids({3, 2});
  const Case odd = GENERATE_COPY(
      Case{"[3,2,3]", "", "", {both}, "partitions.1 repeats a broker"},
      Case{"[3,-1,2]", "", "", {both}, "partitions.1 has a negative broker id"},
      Case{"[-1]", "", "", {}, "partitions.1 has a negative broker id"},
      Case{"[]", "", "", {}, "partitions.1 is empty"},
      Case{"null", "", "", {}, "partitions.1 is null, not a list"},
      Case{R"([3,"2"])", "", "", {}, R"(partitions.1[1] is the string "2")"},
      Case{"[3,2]", "[7,3]", "", {both, broker_ids({3})}, "adding_replicas.1 names broker 7"},
      Case{"[3,2]", "", "7", {both}, "removing_replicas.1 is 7, not a list"},
      Case{"[3,2]", "[3]", "[2,3]", {both}, "removing_replicas.1 would leave"});
  const auto entry = [](const std::string& list) { return list.empty() ? "" : R"("1":)" + list; };
  const auto znode = [&](std::string_view first) {
    return fmt::format(R"({{"version":3,"partitions":{{"0":{},{}}},)"
                       R"("adding_replicas":{{{}}},"removing_replicas":{{{}}}}})",
                       first, entry(odd.replicas), entry(odd.adding), entry(odd.removing));
  };
  CAPTURE(znode("[1]"));
  const PartitionId second{1};
  Topic topic = decoded(decode_topic(znode("[1]")));
  REQUIRE(topic.odd.size() == 1);
  CHECK_THAT(topic.odd.at(second).fault, Catch::StartsWith(odd.fault));
  CHECK(topic.odd.at(second).meaning == odd.meaning);
  CHECK(topic.partitions.contains(second) == !odd.meaning.replicas.empty());

  topic.partitions.at(PartitionId{0}) = {broker_ids({4})};
  CHECK(encode_topic(topic) == znode("[4]"));
  topic.partitions[second] = {broker_ids({5})};
  CHECK(decoded(decode_topic(encode_topic(topic))) == Topic{{}, topic.partitions});
}

TEST_CASE("a topic's entries count as they do in Kafka") {
  const Topic plain{{}, {{PartitionId{1}, {broker_ids({2})}}}};
  CHECK(decoded(decode_topic(R"({"partitions":{"1":[1,1],"01":[2]}})")) == plain);
  CHECK(decoded(decode_topic(R"({"partitions":{"1":[2]},"adding_replicas":{"5":[2]}})")) == plain);
  const Topic negative = decoded(decode_topic(R"({"partitions":{"-1":[1],"1":[2]}})"));
  CHECK(negative.partitions == plain.partitions);
  CHECK(negative.odd.at(PartitionId{-1}).fault == "partitions.-1 has a negative number");
}

TEST_CASE("a partition's state has Kafka's form") {
  Leadership state{BrokerId{2},        LeaderEpoch{5},
                   broker_ids({2, 1}), LeaderRecovery::Recovered,
                   ControllerEpoch{3}, PartitionEpoch{4}};
  const std::string data =
      R"({"controller_epoch":3,"leader":2,"version":1,"leader_epoch":5,"isr":[2,1])";
  CHECK(encode_state(state) == data + "}");
  CHECK(decoded(state_of(R"({"isr":[2,1,2],"leader":2,"leader_epoch":5,"controller_epoch":3})")) ==
        state);
  state.recovery = LeaderRecovery::Recovering;
  CHECK(encode_state(state) == data + R"(,"leader_recovery_state":1})");
  const Leadership negative =
      decoded(state_of(R"({"isr":[-1,2],"leader":-2,"leader_epoch":-1,"controller_epoch":-1})"));
  CHECK(negative.leader == no_leader);
  CHECK(negative.isr == broker_ids({2}));
  check_refusals(state_of,
                 {{R"({"leader":"2"})", R"(leader is the string "2", not a leader)"},
                  {R"({"leader":1})", "leader_epoch is missing"},
                  {data + R"(,"leader":1})", "leader is given twice"},
                  {data + R"(,"leader_recovery_state":2})", "leader_recovery_state is 2, not"}});
}

TEST_CASE("requests about partitions have Kafka's forms") {
  const TopicPartition id{"t", PartitionId{1}};
  const std::string entry = R"({"topic":"t","partition":1)";
  const auto list = [](const std::string& entries) {
    return R"({"version":1,"partitions":[)" + entries + "]}";
  };
  CHECK(encode_partition_list({id}) == list(entry + "}"));
  CHECK(decoded(decode_partition_list(list(entry + "}," + entry + "}"))) == std::vector{id});

  const std::string move = entry + R"(,"replicas":[2,2,-1]})";
  const ReassignmentPlan plan{{id, broker_ids({2, 2, -1})}};
  CHECK(encode_plan(plan) == list(move));
  CHECK(decoded(decode_plan(list(entry + R"(,"replicas":[2,2,-1],"log_dirs":["any"]})"))) == plan);
  CHECK(decoded(decode_plan(list(entry + R"(,"replicas":[1]},)" + move))) == plan);
  check_refusals(decode_plan,
                 {{list(entry + "}"), "partitions[0].replicas is missing"},
                  {list(R"({"topic":7})"), "partitions[0].topic is 7, not a topic name"}});

  CHECK(encode_log_dir_notice(BrokerId{3}) == R"({"version":1,"broker":3,"event":1})");
  CHECK(decoded(decode_log_dir_notice(R"({"broker":3})")) == BrokerId{3});
}

TEST_CASE("a config has Kafka's form") {
  CHECK(encode_config({{"a", "1"}, {"b", "\"\n\xFF"}}) ==
        "{\"version\":1,\"config\":{\"a\":\"1\",\"b\":\"\\\"\\u000A\xEF\xBF\xBD\"}}");
  CHECK(decoded(decode_config("")).empty());
  CHECK(decoded(decode_config(R"({"version":1})")).empty());
  check_refusals(decode_config, {{R"({"config":{"a":true}})", "config.a is true, not a string"},
                                 {R"({"config":{"a":"1","a":"2"}})", "config.a is given twice"}});
}

TEST_CASE("producer ids, features and tokens have Kafka's forms") {
  const std::string block =
      R"({"version":1,"broker":2,"block_start":"5000000000","block_end":"5000000999"})";
  CHECK(encode_producer_id_block({BrokerId{2}, 5'000'000'000, 5'000'000'999}) == block);
  CHECK(encode_producer_id_block(decoded(decode_producer_id_block(block))) == block);
  CHECK(decoded(decode_producer_id_block("")).last == -1);
  check_refusals(
      decode_producer_id_block,
      {{R"({"broker":1,"block_start":"9223372036854775808"})", "block_start is the string"},
       {R"({"broker":1,"block_start":"1000","block_end":5})", "block_end is 5, not"}});

  CHECK(encode_empty_features({2, 6}) == R"({"version":1,"status":0,"features":{}})");
  CHECK(encode_empty_features({2, 7}) == R"({"version":1,"status":1,"features":{}})");
  CHECK(encode_empty_features({3, 3}) == R"({"version":2,"status":1,"features":{}})");
  const Features none = decoded(decode_features(encode_empty_features({2, 6})));
  CHECK((!none.enabled && none.empty));
  const Features some = decoded(decode_features(R"({"status":1,"features":{"f":{}}})"));
  CHECK((some.enabled && !some.empty));

  CHECK(decoded(decode_token_end(
            R"({"expiryTimestamp":1700000000000,"maxTimestamp":1800000000000})")) == noon);
  CHECK(decoded(decode_token_end(
            R"({"expiryTimestamp":1800000000000,"maxTimestamp":1700000000000})")) == noon);
}

TEST_CASE("random znodes survive a round trip") {
  ZnodeDice dice;
  for (int round = 0; round < 300; ++round) {
    CAPTURE(Catch::rngSeed(), round);
    const Topic topic = dice.topic();
    CHECK(decoded(decode_topic(encode_topic(topic))) == topic);
    const Leadership state{BrokerId{dice.below(5) - 1},
                           LeaderEpoch{dice.below(1 << 30)},
                           dice.brokers(),
                           static_cast<LeaderRecovery>(dice.below(2)),
                           ControllerEpoch{dice.below(99)},
                           PartitionEpoch{4}};
    CHECK(decoded(state_of(encode_state(state))) == state);
    const ConfigMap config{{dice.text(), dice.text()}, {dice.text(), dice.text()}};
    CHECK(decoded(decode_config(encode_config(config))) == config);
    const ReassignmentPlan plan{{{dice.text(), PartitionId{round}}, dice.brokers()},
                                {{dice.text(), PartitionId{0}}, {}}};
    CHECK(decoded(decode_plan(encode_plan(plan))) == plan);
    const BrokerInfo broker{BrokerId{1}, BrokerEpoch{9}, {}, dice.text(), dice.text()};
    CHECK(decoded(broker_of(encode_broker(broker, noon))) == broker);
  }
}

TEST_CASE("a damaged topic is refused, or is a topic that can be written again") {
  ZnodeDice dice;
  const std::string_view bytes = "{}[]\",:-0129e.\\";
  for (int round = 0; round < 2000; ++round) {
    std::string data = encode_topic(dice.topic());
    data[dice.below(static_cast<int>(data.size()))] =
        bytes[dice.below(static_cast<int>(bytes.size()))];
    CAPTURE(data);
    if (const auto topic = decode_topic(data)) {
      CHECK(decoded(decode_topic(encode_topic(*topic))) == *topic);
    } else {
      CHECK_FALSE(topic.error().message.empty());
    }
  }
}
