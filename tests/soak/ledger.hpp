#pragma once

#include "tests/soak/verdict.hpp"
#include "tests/support/process.hpp"

#include <string>

namespace regent::soak {

inline constexpr const char* ledger_topic = "ledger";
inline constexpr int ledger_partitions = 6;

/// The load, and the record of which of its messages were acknowledged.
class Ledger {
public:
  Ledger(std::string bootstrap, const test::TempDir& folder);

  /// So far. Throws if the producer has ended.
  [[nodiscard]] std::size_t acknowledged();

  /// Ends the load, reads the topic back, and enters what came of it.
  void audit(Record& record);

private:
  std::string bootstrap_;
  test::Process producer_;
};

} // namespace regent::soak
