#include "tests/monitor/watched_cluster.hpp"

#include "testkit/world.hpp"

#include <sstream>

namespace regent::test {
namespace {

testkit::Options without_controllers(testkit::Options options) {
  options.controllers = 0;
  return options;
}

std::string tables_of(const monitor::HttpResponse& response, monitor::Subject subject) {
  const monitor::Report report = monitor::report_on(response, subject, monitor::Form::Tables);
  REQUIRE(report.error == Error{});
  return report.output;
}

} // namespace

Series series_in(const std::string& exposition) {
  Series series;
  std::istringstream lines(exposition);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with('#')) {
      const auto space = line.rfind(' ');
      series.emplace(line.substr(0, space), std::stod(line.substr(space)));
    }
  }
  return series;
}

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) {
    ++count;
  }
  return count;
}

WatchedCluster::WatchedCluster(const testkit::Options& options)
    : Cluster(without_controllers(options)) {
  world_of(*this).adjust_controller = [this](ControllerSetup& setup) {
    const auto watcher = all_stats_[setup.id] = std::make_shared<StillStats>();
    setup.instruments = watcher;
    setup.on_role_change = [watcher, tell = setup.on_role_change](const RoleChange& change) {
      watcher->role_changed(change);
      tell(change);
    };
    // The cluster has settled when this returns, so there is nothing to wait for.
    const auto submit = [this, node = setup.id](event::Request request) {
      inject(std::move(request), node);
    };
    pages_.insert_or_assign(setup.id,
                            monitor::Pages(setup.id, watcher, monitor::Inquirer(submit, 0ms)));
  };
  for (int index = 0; index < options.controllers; ++index) {
    add_controller(100 + index);
  }
}

monitor::HttpResponse WatchedCluster::get(const monitor::HttpRequest& request, testkit::Node node) {
  return pages_.at(node).answer(request);
}

Series WatchedCluster::metrics(testkit::Node node) {
  return series_in(get({"/metrics"}, node).body);
}

std::string WatchedCluster::status_text() {
  return tables_of(get({"/status"}), monitor::Subject::Status);
}

std::string WatchedCluster::why_text(const std::string& topic) {
  return tables_of(get({"/why", {{"topic", topic}}}), monitor::Subject::Why);
}

Explanation WatchedCluster::why(std::optional<PartitionId> number) {
  return *call(ExplainTopic{"t", number});
}

void WatchedCluster::move(const BrokerList& target, int number) {
  const auto moved = call(AlterPartitionReassignments{{{partition("t", number), target}}});
  REQUIRE(moved->partitions.at(0).error == Error{});
}

void WatchedCluster::elect(ElectLeaders::Kind kind) {
  const auto elected = call(ElectLeaders{kind, std::vector{partition("t", 0)}});
  REQUIRE(elected->partitions.at(0).error == Error{});
}

void WatchedCluster::mark_for_deletion(const std::string& topic) {
  write("/admin/delete_topics/" + topic);
}

} // namespace regent::test
