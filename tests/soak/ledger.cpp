#include "tests/soak/ledger.hpp"

#include "tests/support/kcat.hpp"
#include "tests/support/locations.hpp"

#include <algorithm>
#include <iterator>
#include <stdexcept>
#include <tuple>

namespace regent::soak {

Ledger::Ledger(std::string bootstrap, const test::TempDir& folder)
    : bootstrap_(std::move(bootstrap)),
      // Debian's own Python, which is the one that has Debian's confluent_kafka.
      producer_({"/usr/bin/python3", test::source_dir() / "tests/soak/producer.py", bootstrap_,
                 ledger_topic, std::to_string(ledger_partitions)},
                folder / "acknowledged.txt", folder / "producer.log") {}

std::size_t Ledger::acknowledged() {
  if (!producer_.running()) {
    throw std::runtime_error("the producer has ended; see producer.log");
  }
  return std::ranges::count(producer_.log(), '\n');
}

void Ledger::audit(Record& record) {
  producer_.close_input();
  if (producer_.wait(2 * test::patience) != 0) {
    throw std::runtime_error("the producer has failed; see producer.log");
  }
  // Its closing line sorts after the numbers.
  test::Lines acknowledged = test::sorted_lines(producer_.log());
  record.offered = std::stoul(acknowledged.back().substr(acknowledged.back().find(' ')));
  acknowledged.pop_back();
  record.acknowledged = acknowledged.size();

  // A new leader may show the latest messages only after a moment. Lost ones never come.
  std::ignore = test::eventually(
      [&] {
        record.missing.clear();
        std::ranges::set_difference(acknowledged, test::consume(bootstrap_, ledger_topic),
                                    std::back_inserter(record.missing));
        return record.missing.empty();
      },
      std::chrono::seconds(30));
}

} // namespace regent::soak
