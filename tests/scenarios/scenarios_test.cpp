#include "testkit/scenario/runner.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/process.hpp"

#include <absl/strings/str_replace.h>
#include <catch2/catch.hpp>

namespace regent::test {
namespace {

using Catch::Contains;
using namespace scenario;
namespace fs = std::filesystem;

const std::string stored_topic = "create-topic t 1,2\nstored t-0\n----\n";
const std::string stored_state = "t-0 leader 1 isr [1, 2] epoch 0 v0 replicas [1, 2]";

std::string refreshed(const std::string& text) {
  return rewritten(text, perform(parse(text)).outputs);
}

/// `regent scenario` on one file.
struct Program {
  int run(const CommandLine& flags = {}) {
    const fs::path log = folder / ("log" + std::to_string(++runs));
    Process process(joined({regent_program(), "scenario", file}, flags), log);
    const int status = process.wait();
    said = process.log();
    return status;
  }

  TempDir folder{"scenario"};
  fs::path file = folder / "s.txt";
  int runs = 0;
  std::string said;
};

TEST_CASE("each shipped scenario holds, in whatever order work is scheduled") {
  int files = 0;
  for (const auto& entry : fs::directory_iterator(source_dir() / "tests/scenarios")) {
    if (entry.path().extension() != ".txt") {
      continue;
    }
    ++files;
    const auto steps = parse(read_file(entry.path()));
    for (std::uint64_t seed = 0; seed <= 10; ++seed) {
      const auto outputs = perform(steps, seed == 0 ? std::nullopt : std::optional(seed)).outputs;
      for (std::size_t index = 0; index < steps.size(); ++index) {
        const Step& step = steps[index];
        INFO(entry.path() << ':' << step.line << ", seed " << seed << '\n'
                          << diff(step.expected.value_or(Lines{}), outputs[index]));
        REQUIRE(step.accepts(outputs[index]));
      }
    }
  }
  CHECK(files >= 8);
}

TEST_CASE("the way a file was saved changes nothing, and a rewrite leaves it so") {
  const std::string clean = "version 1\n# why\n" + stored_topic + stored_state + "\n";
  const std::string text = GENERATE_COPY(
      "\xEF\xBB\xBF" + clean, absl::StrReplaceAll(clean, {{"\n", "\r\n"}}),
      absl::StrReplaceAll(clean, {{"\n", "\r"}}), absl::StrReplaceAll(clean, {{" ", "\t"}}),
      absl::StrReplaceAll(clean, {{"\n", " \t\n "}}), clean.substr(0, clean.size() - 1));
  const auto steps = parse(text);
  REQUIRE(steps.size() == 2);
  CHECK(steps[1].line == 4);
  CHECK(steps[1].accepts({stored_state}));
  CHECK_FALSE(steps[1].accepts({"ok"}));
  CHECK(refreshed(text) == text);
}

TEST_CASE("a rewrite keeps comments and line endings") {
  CHECK(
      refreshed("# a\r\nsettle # b\r\n----\r\nold\r\n# c\r\nolder\r\n\r\n# d\r\nsettle\r\n----") ==
      "# a\r\nsettle # b\r\n----\r\n# c\r\nok\r\n\r\n# d\r\nsettle\r\n----\r\nok\r\n");
}

TEST_CASE("a mistake is reported with its line and its cause") {
  using Case = std::tuple<std::string, std::size_t, std::string>;
  const auto [text, line, cause] = GENERATE(
      Case{"", 1, "no command"}, Case{"----", 1, "divider"}, Case{"version 2", 1, "version 1"},
      Case{std::string("s\0e\0", 4), 1, "UTF-16"}, Case{"\nkrash 1", 2, "not a command"},
      Case{"crash", 1, "usage: crash ID"}, Case{"crash one", 1, "\"one\""},
      Case{"crash 1 2", 1, "\"2\" is not expected"}, Case{"\x1b[1m# a", 1, "character 0x1b"},
      Case{"crash 9", 1, "no node 9"},
      Case{"create-topic t 1,2 1", 1, "INVALID_REPLICA_ASSIGNMENT"}, Case{"advance 5", 1, "20s"},
      Case{"advance 9999999h", 1, "from 0 to 24"}, Case{"create-topic t 1, 2", 1, "without spaces"},
      Case{"hold Leader", 1, "LeaderAndIsr"}, Case{"create-topic t partitons=2", 1, "partitons"},
      Case{"read x", 1, "path"}, Case{"cluster num.partition=2", 1, "num.partitions"},
      Case{"hold-event TopicChang", 1, "TopicChange, "}, Case{"inject Startup", 1, "carries data"},
      Case{"inject DescribeCluster", 1, "is a request"}, Case{"events", 1, "usage: events NAME"},
      Case{"inject Reelect to=1", 1, "no running controller"},
      Case{"release-event any", 1, "no event is held"},
      Case{"crash 1\nexpect-event TopicChange", 2, "100 BrokerChange"},
      Case{"settle\ncluster", 2, "first"},
      Case{"settle\n----\nok\nsettle\n----\nok", 5, "empty line"},
      Case{"settle\n----\nok\ncrash 1", 1, "empty line"});
  INFO(text);
  try {
    (void)refreshed(text);
    FAIL("it was accepted");
  } catch (const Mistake& mistake) {
    CHECK(mistake.line() == line);
    CHECK_THAT(mistake.what(), Contains(cause));
  }
}

TEST_CASE("the rarer commands do what they say") {
  using Case = std::pair<std::string, std::string>;
  const auto [commands, printed] = GENERATE(
      Case{"add-broker 4 mute", "brokers [1, 2, 3, 4]"},
      Case{"add-controller 101 take-over\nstop 100", "101 is active at epoch 2"},
      Case{"add-broker 4 authorizer.class.name=Acl", "refusing the cluster"},
      Case{"crash 1 silently\nadvance 18s", "brokers [2, 3]"},
      Case{"cut-off 100\nadvance 1m\nreconnect 100", "100 is active at epoch 2"},
      Case{"expire 100", "100 is standby"}, Case{"remove /controller", "100 is standby"},
      Case{"lag 2 1s\ncrash 1\nadvance 1000ms", "100 -> 2 LeaderAndIsr"},
      Case{"pause\ncrash 1\nstep 1000", "t-0 leader 2"},
      Case{"pause\ncrash 1\nresume", "t-0 leader 2"},
      Case{"create-partitions t 2 3,1", "t-1 leader 3"},
      Case{"create-topic u partitions=1 replication=9", "u INVALID_REPLICATION_FACTOR"},
      Case{"alter-partition t-0 1 epoch=7", "NOT_CONTROLLER"},
      Case{"reject /brokers/topics/t count=9\ncrash 1\ndescribe", "set aside"},
      Case{"crash-after 100 Commit\ncrash 1\nbroker 2", "t-0 follower"},
      Case{"events CreateTopics", "100 CreateTopics"},
      Case{"inject AutoLeaderBalance\nevents any to=100", "100 AutoLeaderBalance"},
      Case{"hold-event DeleteTopics\ndelete-topic t\nrelease-event any about=t", "t-0 deleted"},
      Case{"hold any to=2 about=t-0\ncrash 1\nrelease LeaderAndIsr", "100 -> 2 LeaderAndIsr"});
  INFO(commands);
  CHECK_THAT(refreshed("create-topic t 1,2\n" + commands + "\n----\n"), Contains(printed));
}

TEST_CASE_METHOD(Program, "a mismatch fails with a diff, until the file is rewritten") {
  write_file(file, stored_topic + "t-0 leader 2\n");
  CHECK(run() == 1);
  CHECK_THAT(said, Contains("s.txt:2:") && Contains("- t-0 leader 2\n+ " + stored_state));
  const fs::perms permissions = fs::status(file).permissions();
  const fs::path real = std::exchange(file, folder / "link.txt");
  fs::create_symlink(real, file);
  CHECK(run({"--rewrite"}) == 0);
  CHECK(read_file(real) == stored_topic + stored_state + "\n");
  CHECK(fs::status(real).permissions() == permissions);
  CHECK(run() == 0);
  CHECK(run({folder / "missing.txt"}) == 1);
  CHECK_THAT(said, Contains("link.txt: ok") && Contains("missing.txt: cannot read"));
}

TEST_CASE_METHOD(Program, "a rewrite that meets a mistake leaves the file as it was") {
  const std::string text = stored_topic + "old\n\nrestart 1\n";
  write_file(file, text);
  CHECK(run({"--rewrite"}) == 1);
  CHECK_THAT(said, Contains("s.txt:6: node 1 is running"));
  CHECK(read_file(file) == text);
}

TEST_CASE_METHOD(Program, "a diagram shows the exchange") {
  write_file(file, "create-topic t 1,2\ndrop LeaderAndIsr\ncrash 1 # a;b\n");
  CHECK(run({"--diagram"}) == 0);
  CHECK_THAT(said, Contains("sequenceDiagram\n") && Contains("participant n100 as 100") &&
                       Contains("Note over client: crash 1 #35; a#59;b") &&
                       Contains("n100->>store: Commit") && Contains("n100-xn2: LeaderAndIsr"));
}

} // namespace
} // namespace regent::test
