#pragma once

#include "tests/support/snapshot.hpp"

#include <map>
#include <string>
#include <vector>

namespace regent::test {

/// Statements about ZooKeeper and about what each broker has been told, by their subject.
using Facts = std::map<std::string, std::string>;

[[nodiscard]] Facts facts_of(RecordedCluster& cluster, const Snapshot& snapshot,
                             const BrokerList& stopping);
/// A line for each subject on which they disagree.
[[nodiscard]] std::vector<std::string> differences(const Facts& kafka, const Facts& regent);

} // namespace regent::test
