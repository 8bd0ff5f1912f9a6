// /status and /why, and what the commands print of them.
#include "messages/printable.hpp"
#include "tests/monitor/watched_cluster.hpp"

namespace regent::test {
namespace {

using monitor::Form;
using monitor::report_on;
using monitor::Subject;

bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); });
}

} // namespace

TEST_CASE("printable keeps text, and escapes all else") {
  const auto [given, shown] = GENERATE(table<std::string, std::string>({
      {"", ""},
      {R"(a "b" {} \n)", R"(a "b" {} \n)"},
      {"\u00e9\u20ac\U0001F600", "\u00e9\u20ac\U0001F600"},
      {"a\nb\r\t\x7f", R"(a\x0ab\x0d\x09\x7f)"},
      {std::string(1, '\0'), R"(\x00)"},
      {"\x1b[2J", R"(\x1b[2J)"},
      {"\xc2\x9b", R"(\xc2\x9b)"},
      {"\xff\x80z", R"(\xff\x80z)"},
      {"\xe2\x82", R"(\xe2\x82)"},
      {"\xe2\x82z", R"(\xe2\x82z)"},
      {"\xc0\x8a", R"(\xc0\x8a)"},
      {"\xed\xa0\x80", R"(\xed\xa0\x80)"},
  }));
  CHECK(printable(given) == shown);
}

TEST_CASE("printable escapes what turns text round, breaks a line or cannot be seen") {
  // By bytes, so that this file misleads no reader.
  const auto bytes = GENERATE(values<std::vector<int>>({{0xE2, 0x80, 0xAE},
                                                        {0xE2, 0x81, 0xA6},
                                                        {0xE2, 0x80, 0x8F},
                                                        {0xE2, 0x80, 0xA8},
                                                        {0xE2, 0x80, 0x8B},
                                                        {0xD8, 0x9C},
                                                        {0xEF, 0xBB, 0xBF},
                                                        {0xF3, 0xA0, 0x81, 0x81}}));
  std::string given;
  std::string shown;
  for (const int byte : bytes) {
    given += static_cast<char>(byte);
    shown += fmt::format("\\x{:02x}", byte);
  }
  CHECK(printable("\u05d0" + given + "\u2030") == "\u05d0" + shown + "\u2030");
}

TEST_CASE("status shows brokers, and all that is amiss or under way") {
  WatchedCluster cluster({.brokers = 4});
  cluster.create_topic("t", {{1, 2}, {1}, {2, 3}, {4}});
  cluster.create_topic("old", {{1}});
  cluster.write("/brokers/topics/broken", "{");
  cluster.move(ids({2, 4}), 2);
  cluster.crash(1);
  cluster.call(ControlledShutdown{BrokerId(4)});
  cluster.mark_for_deletion("old");

  const std::string cause = cluster.describe().set_aside.at(0).cause;
  CHECK(cluster.status_text() == R"(Regent 100: active at epoch 1, ready
Events queued 0
Topics 2, partitions 5: offline 1, under-replicated 1, moving 1
Topics being deleted 1, znodes set aside 1

Brokers (4)
BROKER  STATE          RACK  LEADERS  REPLICAS  BACKLOG  ENDPOINTS
1       down           -     0        2         -        -
2       up             -     2        2         none     PLAINTEXT://broker-2:9092
3       up             -     0        1         none     PLAINTEXT://broker-3:9092
4       shutting down  -     1        2         none     PLAINTEXT://broker-4:9092

Offline (1)
PARTITION  LEADER  ISR  REPLICAS  DOWN  ADDING  REMOVING
t-1        -       1    1         1     -       -

Under-replicated (1)
PARTITION  LEADER  ISR  REPLICAS  DOWN  ADDING  REMOVING
t-0        2       2    1,2       1     -       -

Moving (1)
PARTITION  LEADER  ISR  REPLICAS  DOWN  ADDING  REMOVING
t-2        2       2,3  2,4,3     -     4       3

Being deleted (1)
TOPIC
old

Set aside (1)
ZNODE                   CAUSE
/brokers/topics/broken  )" + cause + "\n");

  const Json status = Json::parse(cluster.get({"/status"}).body);
  CHECK(status.at("cluster").at("offline").dump() ==
        R"([{"topic":"t","partition":1,"leader":null,"leader_epoch":1,"isr":[1],"replicas":[1],)"
        R"("adding":[],"removing":[],"offline_replicas":[1]}])");
}

TEST_CASE("why tells the past, and folds waits that are alike") {
  WatchedCluster cluster;
  cluster.create_topic("t", {{1}, {1}, {1, 2}, {1}});
  cluster.advance(1250ms);
  cluster.crash(1);
  const std::string text = cluster.why_text();
  const Json why = Json::parse(cluster.get({"/why", {{"topic", "t"}}}).body);
  const auto begins = why.at("history_begins").get<std::string>();

  CHECK_THAT(begins, Catch::Matches(R"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.000Z)"));
  CHECK_THAT(text, Contains("The history begins at " + begins + ", when this controller was"));
  CHECK_THAT(text, Contains(".250Z  2          1 -> 2  1,2 -> 2  broker 1 left; 2 was the first"));
  CHECK_THAT(text,
             Catch::EndsWith("\n\noffline: partitions 0-1, 3\n"
                             "  waits for:  a member of the ISR to be live: broker 1 is down\n"
                             "  to free it: start broker 1\n"));
  CHECK(why.at("waits").size() == 3);

  Json dropped = why;
  dropped["history_has_dropped"] = true;
  CHECK_THAT(report_on({200, dropped.dump()}, Subject::Why, Form::Tables).output,
             Contains(begins + ", as earlier changes have been dropped"));
}

TEST_CASE("tables cut long lists and say so, and JSON is whole") {
  WatchedCluster cluster;
  Layout layout;
  for (int number = 0; number < 60; ++number) {
    layout.push_back({1 + number % 2});
  }
  cluster.create_topic("t", layout);
  cluster.crash(1);

  CHECK_THAT(cluster.status_text(), Contains("Offline (30)") && Contains("t-38 ") &&
                                        !Contains("t-40 ") && Contains("... and 10 more"));
  CHECK_THAT(cluster.why_text(), Contains("... and 40 more") &&
                                     Contains("... and 50 earlier changes") &&
                                     Contains("14, 16, 18 and 20 more\n"));
  const auto whole = [&](const monitor::HttpRequest& request, Subject subject) {
    return Json::parse(report_on(cluster.get(request), subject, Form::Json).output);
  };
  CHECK(whole({"/status"}, Subject::Status).at("cluster").at("offline").size() == 30);
  CHECK(whole({"/why", {{"topic", "t"}}}, Subject::Why).at("changes").size() == 90);
}

TEST_CASE("names from outside stay text") {
  const std::string name = "\"a\"\n\x1b[2J{}\xc2\x9b";
  WatchedCluster cluster({.brokers = 0});
  cluster.add_broker(1, {.rack = name});
  const monitor::HttpResponse status = cluster.get({"/status"});
  CHECK(is_plain_ascii(status.body));
  CHECK(Json::parse(status.body).at("cluster").at("brokers").at(0).at("rack") == Json(name));
  CHECK_THAT(cluster.status_text(), Contains(R"("a"\x0a\x1b[2J{}\xc2\x9b)"));

  const monitor::HttpResponse unknown = cluster.get({"/why", {{"topic", name + "\xff"}}});
  CHECK(unknown.status == 404);
  CHECK(is_plain_ascii(unknown.body));
  CHECK(report_on(unknown, Subject::Why, Form::Json).error.message ==
        "there is no topic " + name + "\ufffd");

  cluster.write("/brokers/topics/t", R"({"version":1,"partitions":{"\u001b[2J\n":[1]}})");
  CHECK(is_plain_ascii(cluster.why_text()));
  CHECK(is_plain_ascii(cluster.status_text()));
}

TEST_CASE("a standby says that it is one") {
  WatchedCluster cluster({.controllers = 2});
  const monitor::HttpResponse status = cluster.get({"/status"}, 101);
  CHECK(status.status == 503);
  const monitor::Report report = report_on(status, Subject::Status, Form::Tables);
  CHECK_THAT(report.output, Catch::StartsWith("Regent 101: standby, ready\n"));
  CHECK(report.error.code == ErrorCode::NotController);
  CHECK_THAT(cluster.get({"/why", {{"topic", "t"}}}, 101).body, Contains("node 101 is a standby"));
}

TEST_CASE("a busy controller says so, and questions do not pile up in its queue") {
  WatchedCluster cluster;
  cluster.hold(Match<testkit::Commit>());
  cluster.create_topic("t", {{1}});
  const std::size_t queued = cluster.stats().standing().queued_events;
  for (int question = 0; question < 10; ++question) {
    const monitor::HttpResponse status = cluster.get({"/status"});
    CHECK(status.status == 503);
    const monitor::Report report = report_on(status, Subject::Status, Form::Tables);
    CHECK_THAT(report.output, Contains("active at epoch 1"));
    CHECK_THAT(report.error.message, Contains("the controller is busy"));
  }
  CHECK(cluster.stats().standing().queued_events == queued + 4);
  cluster.release();
  CHECK(cluster.get({"/status"}).status == 200);
}

TEST_CASE("a bad question is refused with its cause") {
  WatchedCluster cluster;
  using Query = std::multimap<std::string, std::string>;
  for (const Query& query :
       {Query{}, Query{{"topic", ""}}, Query{{"topic", "t"}, {"partitions", "0"}},
        Query{{"topic", "t"}, {"topic", "u"}}, Query{{"topic", "t"}, {"partition", "-1"}},
        Query{{"topic", "t"}, {"partition", "1x"}},
        Query{{"topic", "t"}, {"partition", "4294967296"}}}) {
    const monitor::HttpResponse response = cluster.get({"/why", query});
    CHECK(response.status == 400);
    CHECK_THAT(response.body, Contains("INVALID_REQUEST") && Contains("partition"));
  }
  CHECK(cluster.get({"/other"}).status == 404);
}

TEST_CASE("another server's answer is not taken for Regent's") {
  const std::string body = GENERATE("<html>", "", "{}", "[1]", R"({"error":"no"})");
  const Subject subject = GENERATE(Subject::Status, Subject::Why);
  const monitor::Report report = report_on({200, body}, subject, Form::Json);
  CHECK(report.output.empty());
  CHECK_THAT(report.error.message, Contains("is not Regent's"));
}

} // namespace regent::test
