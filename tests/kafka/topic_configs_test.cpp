// Generated topic configs, put to Kafka's controller and to Regent, and then loaded by a broker.
#include "actors/modules/topics/topic_config.hpp"
#include "messages/printable.hpp"
#include "messages/znodes/codecs.hpp"
#include "messages/znodes/paths.hpp"
#include "tests/kafka/governed_cluster.hpp"
#include "tests/support/controller_caller.hpp"

#include <catch2/catch.hpp>
#include <fmt/format.h>

#include <random>
#include <set>

namespace regent::test {
namespace {

using Spellings = std::vector<std::string>;

/// Draws values that are valid, or nearly so.
class ConfigDraws {
public:
  explicit ConfigDraws(unsigned seed) : random_(seed) {}

  std::vector<NewTopic::Config> config() {
    std::vector<NewTopic::Config> configs;
    if (one_in(8)) {
      for (const std::string& key : pick(related_)) {
        if (!one_in(3)) {
          configs.push_back({key, value_for(key)});
        }
      }
    }
    while (configs.empty() || one_in(3)) {
      const std::string key = one_in(2) ? pick(keys_).key : pick(intricate_);
      const std::string value = value_for(key);
      configs.push_back({one_in(50) ? spoilt(key) : key, one_in(2) ? spoilt(value) : value});
    }
    return configs;
  }

private:
  bool one_in(unsigned count) { return random_() % count == 0; }

  template <class Item>
  const Item& pick(const std::vector<Item>& items) {
    return items[random_() % items.size()];
  }

  std::string list_of(const Spellings& items) {
    std::string text = pick(items);
    while (one_in(2)) {
      text += pick(commas_);
      text += pick(items);
    }
    return text;
  }

  std::string value_for(const std::string& key) {
    const std::string& usual = *std::ranges::find(keys_, key, &EffectiveConfig::key)->value;
    if (one_in(6)) {
      return usual;
    }
    if (key.ends_with(".throttled.replicas")) {
      return list_of(replicas_);
    }
    if (key == "cleanup.policy") {
      return list_of(policies_);
    }
    if (const auto own = words_.find(key); own != words_.end()) {
      return pick(own->second);
    }
    return pick(usual == "true" || usual == "false" ? flags_ : numbers_);
  }

  std::string spoilt(std::string text) {
    const std::size_t anywhere = random_() % (text.size() + 1);
    switch (random_() % 5) {
    case 0: return pick(specks_) + text;
    case 1: return text.erase(anywhere, 1);
    case 2: return text.insert(anywhere, pick(specks_));
    default: return text + pick(specks_);
    }
  }

  std::mt19937 random_;
  std::vector<EffectiveConfig> keys_ = effective_topic_config({}, {}, {});
  // clang-format off
  Spellings intricate_{
      "cleanup.policy", "message.format.version", "min.cleanable.dirty.ratio", "segment.index.bytes",
      "leader.replication.throttled.replicas", "follower.replication.throttled.replicas"};
  std::vector<Spellings> related_{
      {"min.compaction.lag.ms", "max.compaction.lag.ms"},
      {"remote.storage.enable", "local.retention.ms", "retention.ms", "cleanup.policy"},
      {"compression.type", "compression.gzip.level", "compression.zstd.level"},
      {"preallocate", "segment.bytes", "segment.index.bytes"},
      {"segment.ms", "segment.jitter.ms"}};
  Spellings specks_{
      " ", "\t", "\n", "\r", "\v", "\f", std::string(1, '\0'), "\1", "\x1f", "\x7f", "\xff",
      "\xc2\x85", "\xc2\xa0", "\xe2\x80\x83", "\xef\xbb\xbf", ".", ",", ":", "+", "-", "0", "f", "L",
      "\"", "\\"};
  Spellings commas_{",", ",", ",", ", ", " ,", "\t,\n", ",,", "\1,", ",\x1f", ";"};
  Spellings numbers_{
      "0", "1", "4", "9", "11", "12", "13", "14", "17", "18", "22", "23", "999", "1000", "1001",
      "5000", "-0", "-1", "-2", "-3", "+7", "007", "-131072", "-131073", "2147483647", "2147483648",
      "9223372036854775807", "9223372036854775808", "-9223372036854775808", "0x10", "1e3", "1.0",
      "1_000", "+-1", "- 1", "\xd9\xa3", ""};
  Spellings flags_{"true", "false", "TRUE", "False", "1", "yes", "fal\305\277e", ""};
  Spellings policies_{"compact", "delete", "compact", "delete", "Compact", ""};
  Spellings replicas_{
      "0:1", "1:2", "0:1", "00:01", "*", "", "0", "0:1:2", "-1:1", "+0:1", "0:2147483647",
      "0:99999999999", "99999999999:1"};
  std::map<std::string, Spellings> words_{
      {"compression.type", {"gzip", "zstd", "lz4", "snappy", "uncompressed", "none", "ZSTD"}},
      {"message.timestamp.type", {"CreateTime", "LogAppendTime", "NoTimestampType", "createtime"}},
      {"message.format.version",
       {"0.8.0", "0.8", "0.9.0.1", "0.10.2", "0.10", "0.10.0-IV1", "0.11.0-IV3", "1.0", "2.8-IV1",
        "2.9", "3.0", "3.0.", "3.0..", "3.0..1", "3.0.x", "3.7-IV4.1", "3.9", "3.9-IV1", "3.10"}},
      {"min.cleanable.dirty.ratio",
       {"0", "1", ".5", "1.", "-0.0", "+.1e+1", "1e-400", "0e99999999999", "1e", "0.5f", "1D", "1.01",
        "1.00000000000000000001", "0x1p-1", "0x1", "NaN", "nan", "Infinity", "inf", "0,5", "."}}};
  // clang-format on
};

ControllerCaller caller_at(const std::string& address) {
  return ControllerCaller(
      static_cast<std::uint16_t>(std::stoi(address.substr(address.find(':') + 1))));
}

/// The names of those that are accepted.
std::set<std::string> offer_topics(ControllerCaller& controller,
                                   const std::vector<NewTopic>& topics, bool validate_only) {
  constexpr std::size_t batch = 1000;
  std::set<std::string> accepted;
  CreateTopics request{.timeout = std::chrono::minutes(10), .validate_only = validate_only};
  for (const NewTopic& topic : topics) {
    request.topics.push_back(topic);
    if (request.topics.size() < batch && &topic != &topics.back()) {
      continue;
    }
    const auto response = controller.ask(request);
    REQUIRE(response);
    REQUIRE(response->topics.size() == request.topics.size());
    for (const auto& row : response->topics) {
      if (!row.error) {
        accepted.insert(row.name);
      } else if (row.error.code != ErrorCode::InvalidConfig) {
        FAIL(row.name << " was not judged by its config: " << printable(row.error.message));
      }
    }
    request.topics.clear();
  }
  return accepted;
}

NewTopic topic_with(std::string name, std::vector<NewTopic::Config> configs) {
  return {.name = std::move(name),
          .partitions = 1,
          .replication_factor = 1,
          .configs = std::move(configs)};
}

} // namespace

TEST_CASE("Regent takes no topic config that Kafka refuses, and a broker restarts with the rest",
          "[.slow]") {
  if (!kafka_available()) {
    return;
  }
  GovernedCluster cluster({.brokers = 1,
                           .overrides = {{"log.cleaner.min.compaction.lag.ms", "10"}},
                           .log_level = "WARN"});
  auto kafka = caller_at(cluster.address(1));
  cluster.znodes().create(paths::default_broker_config,
                          znodes::encode_config({{"log.cleaner.max.compaction.lag.ms", "1000"}}));
  cluster.znodes().create(paths::child(paths::config_notices, "config_change_0000000000"),
                          R"({"version":2,"entity_path":"brokers/<default>"})");
  std::vector topics{topic_with("over-the-default", {{"min.compaction.lag.ms", "5000"}})};
  REQUIRE(eventually([&] { return offer_topics(kafka, topics, true).empty(); }));

  ConfigDraws draws(1);
  for (int number = 0; number < 5000; ++number) {
    topics.push_back(topic_with(fmt::format("t{}", number), draws.config()));
  }
  const auto valid = offer_topics(kafka, topics, true);
  cluster.take_over();
  auto controller = caller_at(cluster.regent_address());
  const auto created = offer_topics(controller, topics, false);

  Spellings too_lax;
  for (const NewTopic& topic : topics) {
    if (created.contains(topic.name) && !valid.contains(topic.name)) {
      too_lax.push_back(printable(*cluster.znodes().get(paths::topic_config(topic.name))));
    }
  }
  CAPTURE(too_lax);
  CHECK(too_lax.empty());
  fmt::print("Of {} configs, Kafka accepts {} and Regent {}\n", topics.size(), valid.size(),
             created.size());
  // Refusing everything would pass the rest.
  CHECK(created.size() > topics.size() / 5);
  CHECK(created.size() > valid.size() * 4 / 5);

  cluster.require_healthy();
  cluster.stop(1);
  cluster.start(1);
  cluster.require_seen(
      "every topic", [&](const SeenCluster& seen) { return seen.topics.size() == created.size(); });
  cluster.require_healthy();
  cluster.check_no_errors_logged();
}

} // namespace regent::test
