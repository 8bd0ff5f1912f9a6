#include "benchmarks/events/bench.hpp"
#include "messages/format.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>

namespace regent::bench {

namespace {

constexpr std::array<std::string_view, 8> kind_names{"isr",    "move",     "elect",   "create",
                                                     "delete", "shutdown", "failure", "start"};

} // namespace

std::string_view to_string(Kind kind) {
  return kind_names.at(static_cast<std::size_t>(kind));
}

Result<Mix> parse_mix(const Options& options) {
  Mix mix;
  if (options.mix.empty() && !options.requests.empty()) {
    return mix;
  }
  for (const auto item : absl::StrSplit(options.mix, ',')) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(item, absl::MaxSplits('=', 1));
    const std::string name(absl::StripAsciiWhitespace(parts.first));
    const auto* found = std::ranges::find(kind_names, name);
    if (found == kind_names.end()) {
      return failure(ErrorCode::InvalidConfig, "the mix names \"{}\"; the kinds are {}", name,
                     fmt::join(kind_names, ", "));
    }
    std::int32_t weight = 1;
    if (item.size() != parts.first.size() &&
        (!absl::SimpleAtoi(parts.second, &weight) || weight < 1)) {
      return failure(ErrorCode::InvalidConfig, "the weight of {} is \"{}\", not a number from 1",
                     name, parts.second);
    }
    if (!mix.emplace(static_cast<Kind>(found - kind_names.begin()), weight).second) {
      return failure(ErrorCode::InvalidConfig, "the mix names {} twice", name);
    }
  }
  return mix;
}

Error check_options(const Options& options) {
  struct Bound {
    std::string_view flag;
    std::int64_t value;
    std::int64_t least;
    std::int64_t most;
  };
  // A move needs a broker that has none of a partition's three replicas.
  for (const Bound bound :
       {Bound{"brokers", options.brokers, 4, 999},
        Bound{"partitions", options.partitions, options.brokers, 10'000'000},
        Bound{"events", options.events, 1, 20'000'000},
        Bound{"rate", options.rate, 0, 1'000'000'000}, Bound{"runs", options.runs, 1, 1000},
        Bound{"workers", options.workers, 0, 1024}}) {
    if (bound.value < bound.least || bound.value > bound.most) {
      return failure(ErrorCode::InvalidConfig, "--{} is {}, and must be from {} to {}", bound.flag,
                     bound.value, bound.least, bound.most);
    }
  }
  if (options.scheduler != "sharing" && options.scheduler != "stealing") {
    return failure(ErrorCode::InvalidConfig, "the scheduler is \"{}\", not sharing or stealing",
                   options.scheduler);
  }
  for (const Request& request : options.requests) {
    if (!request.make) {
      return failure(ErrorCode::InvalidConfig, "the request \"{}\" has no make", request.name);
    }
  }
  const auto mix = parse_mix(options);
  return mix ? Error() : mix.error();
}

} // namespace regent::bench
