// regent why: how a topic came by its leaders, and what it is waiting for.
#include "runtime/monitor/pages.hpp"
#include "tools/cli/inquiry.hpp"

#include <memory>

namespace regent::cli {
namespace {

struct WhyFlags {
  std::string topic;
  std::string partition;
  Inquiry inquiry{"why", monitor::Subject::Why};
};

/// Reads "orders-3" as tables and logs mean it.
std::optional<monitor::HttpRequest> as_partition(const std::string& name) {
  const auto dash = name.rfind('-');
  if (dash == std::string::npos || dash == 0 ||
      !monitor::parse_partition_number(name.substr(dash + 1))) {
    return std::nullopt;
  }
  return monitor::HttpRequest{
      "/why", {{"topic", name.substr(0, dash)}, {"partition", name.substr(dash + 1)}}};
}

int ask_why(const WhyFlags& given) {
  monitor::HttpRequest request{"/why", {{"topic", given.topic}}};
  if (given.partition.empty()) {
    return given.inquiry.make(request, as_partition(given.topic));
  }
  if (const auto number = monitor::parse_partition_number(given.partition); !number) {
    return given.inquiry.fail(exit_bad_usage, number.error());
  }
  request.query.emplace("partition", given.partition);
  return given.inquiry.make(request);
}

Action declare_why(Flags& flags) {
  auto given = std::make_shared<WhyFlags>();
  flags.required("TOPIC", given->topic,
                 "Its name, or a partition as in orders-3 if no topic is named so");
  flags.option("PARTITION", given->partition,
               "The number of one of its partitions. Without it, all", "N");
  given->inquiry.add_flags(flags);
  return [given] { return ask_why(*given); };
}

const Command why_command({
    .name = "why",
    .summary = "Explain a topic's recent changes of leader and ISR, and what it waits for",
    .example = "regent why orders 3 --http regent1:9404",
    .declare = declare_why,
});

} // namespace
} // namespace regent::cli
