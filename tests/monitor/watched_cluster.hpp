// The test kit's cluster, with the monitor's pages on each controller and no socket.
#pragma once

#include <catch2/catch.hpp>

#include "runtime/monitor/json.hpp"
#include "runtime/monitor/pages.hpp"
#include "runtime/monitor/report.hpp"

#include <regent/testkit/catch2.hpp>

#include <map>
#include <string>
#include <vector>

namespace regent::test {

using namespace std::chrono_literals;
using Catch::Contains;
using monitor::Json;
using testkit::ids;
using testkit::Match;
using testkit::partition;

using Layout = std::vector<std::vector<int>>;
using Texts = std::vector<std::string>;
/// By name with labels, as written.
using Series = std::map<std::string, double>;

[[nodiscard]] Series series_in(const std::string& exposition);
[[nodiscard]] std::size_t occurrences(std::string_view text, std::string_view part);

class StillStats final : public monitor::ControllerStats {
public:
  [[nodiscard]] Instant now() const override { return time; }

  Instant time{24h};
};

/// Calls that name no topic are about "t".
class WatchedCluster : public testkit::Cluster {
public:
  explicit WatchedCluster(const testkit::Options& options = {});

  [[nodiscard]] StillStats& stats(testkit::Node node = 100) { return *all_stats_.at(node); }
  [[nodiscard]] monitor::HttpResponse get(const monitor::HttpRequest& request,
                                          testkit::Node node = 100);
  [[nodiscard]] Series metrics(testkit::Node node = 100);
  /// What `regent status` and `regent why` would print.
  [[nodiscard]] std::string status_text();
  [[nodiscard]] std::string why_text(const std::string& topic = "t");

  [[nodiscard]] Explanation why(std::optional<PartitionId> number = {});
  void move(const BrokerList& target, int number = 0);
  void elect(ElectLeaders::Kind kind);
  void mark_for_deletion(const std::string& topic = "t");

private:
  std::map<testkit::Node, std::shared_ptr<StillStats>> all_stats_;
  std::map<testkit::Node, monitor::Pages> pages_;
};

} // namespace regent::test
