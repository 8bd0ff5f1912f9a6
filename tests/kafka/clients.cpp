#include "tests/kafka/clients.hpp"

#include <catch2/catch.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <sstream>

namespace regent::test {
namespace {

constexpr std::size_t most_messages = 200'000;
constexpr std::chrono::milliseconds message_interval{10};

CommandLine kcat_producer(const std::string& bootstrap, const std::string& topic) {
  return kcat(bootstrap, {"-P", "-t", topic, "-X", "acks=all", "-X", "enable.idempotence=true",
                          "-X", "sticky.partitioning.linger.ms=0"});
}

std::vector<int> ids_in(const nlohmann::json& list) {
  std::vector<int> ids;
  for (const auto& item : list) {
    ids.push_back(item.at("id"));
  }
  return ids;
}

} // namespace

SeenCluster fetch_metadata(const std::string& bootstrap) {
  const auto outcome = run(kcat(bootstrap, {"-L", "-J", "-m", "20"}));
  if (outcome.status != 0) {
    return {};
  }
  const auto json = nlohmann::json::parse(outcome.output);
  SeenCluster seen{.controller = json.at("controllerid"), .nodes = ids_in(json.at("brokers"))};
  std::ranges::sort(seen.nodes);
  for (const auto& topic : json.at("topics")) {
    auto& partitions = seen.topics[topic.at("topic")];
    partitions.resize(topic.at("partitions").size());
    for (const auto& partition : topic.at("partitions")) {
      const std::size_t number = partition.at("partition");
      partitions.resize(std::max(partitions.size(), number + 1));
      partitions[number] = {.leader = partition.at("leader"),
                            .replicas = ids_in(partition.at("replicas")),
                            .isr = ids_in(partition.at("isrs"))};
    }
  }
  return seen;
}

void produce(const std::string& bootstrap, const std::string& topic, const Lines& messages,
             const CommandLine& more) {
  output_of(joined(kcat_producer(bootstrap, topic), joined({"-m", "100"}, more)),
            fmt::format("{}\n", fmt::join(messages, "\n")));
}

Lines consume_as_group(const std::string& bootstrap, const std::string& topic,
                       const std::string& group) {
  return sorted_lines(
      output_of(kcat(bootstrap, {"-G", group, "-e", "-X", "auto.offset.reset=earliest", topic})));
}

Load::Load(const std::string& bootstrap, std::string topic)
    : topic_(std::move(topic)),
      kcat_(joined(kcat_producer(bootstrap, topic_), {"-m", "60", "-vv"}), folder_ / "kcat.log"),
      feeder_([this](const std::stop_token& stop) { feed(stop); }) {}

void Load::require_progress(int partitions) const {
  std::map<std::string, std::size_t> before;
  for (int partition = 0; partition < partitions; ++partition) {
    const auto where = fmt::format("partition {} ", partition);
    before[where] = acknowledged(where);
  }
  for (const auto& entry : before) {
    INFO("awaiting an acknowledgement from " << entry.first << "of " << topic_);
    REQUIRE(eventually([&] { return acknowledged(entry.first) > entry.second; }));
  }
}

void Load::require_nothing_lost(const std::string& bootstrap) {
  INFO("topic " << topic_);
  feeder_.request_stop();
  feeder_.join();
  kcat_.close_input();
  REQUIRE(kcat_.wait() == 0);
  REQUIRE(acknowledged("partition") == sent_);

  std::istringstream rows(
      output_of(kcat(bootstrap, {"-C", "-t", topic_, "-e", "-m", "60", "-f", "%p %s\n"})));
  std::map<int, std::vector<std::size_t>> by_partition;
  std::vector<int> times_read(sent_);
  int partition = 0;
  for (std::size_t number = 0; rows >> partition >> number;) {
    by_partition[partition].push_back(number);
    ++times_read.at(number);
  }
  const auto lost = std::ranges::count(times_read, 0);
  const auto repeated = std::ranges::count_if(times_read, [](int times) { return times > 1; });
  const auto disordered = std::ranges::count_if(
      by_partition, [](const auto& entry) { return !std::ranges::is_sorted(entry.second); });
  CHECK(lost == 0);
  CHECK(repeated == 0);
  CHECK(disordered == 0);
}

std::size_t Load::acknowledged(const std::string& where) const {
  const auto log = kcat_.log();
  const auto report = "Message delivered to " + where;
  std::size_t count = 0;
  for (auto at = log.find(report); at != std::string::npos; at = log.find(report, at + 1)) {
    ++count;
  }
  return count;
}

void Load::feed(const std::stop_token& stop) {
  // Padded, because kcat reads its input a whole block at a time.
  while (!stop.stop_requested() && sent_ < most_messages &&
         kcat_.write(fmt::format("{:<200}\n", sent_.load()))) {
    ++sent_;
    std::this_thread::sleep_for(message_interval);
  }
}

} // namespace regent::test
