// What hostile policies and modules share with the test in one simulated run.
#pragma once

#include "testkit/random.hpp"

#include <regent/testkit/simulation.hpp>

#include <map>
#include <memory>
#include <set>
#include <string>

namespace regent::test {

/// How often each path was taken.
using Tally = std::map<std::string, std::int64_t>;

/// The promises of <regent/module.hpp> and <regent/policy.hpp>.
namespace promise {
inline constexpr auto safe_candidates = "a leader policy is offered only replicas that may lead";
inline constexpr auto refusal_holds = "what is refused is never stored";
inline constexpr auto one_multi = "a record and its action are in the same multi";
inline constexpr auto durable = "an answered record is never lost";
inline constexpr auto true_records = "a module finds exactly the stored records";
inline constexpr auto in_order = "a module hears of its start first, and of each outcome next";
inline constexpr auto term_goes_on = "no term ends for a module's fault";
} // namespace promise

/// It outlives terms and controllers, and is the one source of their chance.
struct Witness {
  testkit::Random random{0};
  /// Null until the application is prepared.
  testkit::Cluster* cluster = nullptr;
  Tally taken;
  /// The first promise that was broken, and how.
  std::optional<std::pair<std::string, std::string>> broken;

  /// New topics of the meddler's for which a policy has refused, thrown or answered badly.
  std::set<std::string> refused_topics;
  /// The meddler's topics and its record, as the last multi has left them.
  std::map<std::string, std::size_t> partition_counts;
  std::set<std::string> marked;
  std::string last_deed;
  /// The last valid answer of the leader policy, where that was not the default.
  std::map<TopicPartition, BrokerId> chosen;
  /// How often the meddler may still act unasked, so that it comes to rest with the operations.
  int whims = 0;
  int last_number = 0;

  void require(bool holds, const char* rule, const std::string& detail) {
    if (!holds && !broken) {
      broken = {rule, detail};
    }
  }

  /// One of the paths, which is counted as "WHO PATH".
  std::string_view take(const std::string& who, std::initializer_list<std::string_view> paths) {
    const std::string_view path = random.pick(paths);
    ++taken[who + " " + std::string(path)];
    return path;
  }

  /// Half the time not a std::exception.
  [[noreturn]] void throw_something(const std::string& who) {
    struct Oddity {};
    if (take(who, {"throws an exception", "throws an oddity"}) == "throws an oddity") {
      throw Oddity();
    }
    throw std::runtime_error("on purpose");
  }
};
using WitnessPtr = std::shared_ptr<Witness>;

/// The modules "leaders", "placement" and "admission".
[[nodiscard]] std::vector<Module> hostile_policies(const WitnessPtr& witness);

} // namespace regent::test
