// What is served at each path.
#pragma once

#include "runtime/metrics/controller_stats.hpp"
#include "runtime/monitor/http.hpp"
#include "runtime/monitor/inquirer.hpp"

namespace regent::monitor {

[[nodiscard]] Result<PartitionId> parse_partition_number(std::string_view text);

/// Only /status and /why ask the controller. The rest answer whatever it is doing.
class Pages {
public:
  Pages(BrokerId node, std::shared_ptr<const ControllerStats> stats, Inquirer inquirer);

  /// From any thread.
  [[nodiscard]] HttpResponse answer(const HttpRequest& request) const;
  /// Those who wait for the controller are answered at once.
  void close() { inquirer_.close(); }

private:
  template <class Request>
  [[nodiscard]] Result<typename Request::Response> ask(Request request) const;
  [[nodiscard]] HttpResponse status() const;
  [[nodiscard]] HttpResponse why(const HttpRequest& request) const;
  [[nodiscard]] HttpResponse health() const;
  [[nodiscard]] HttpResponse readiness() const;

  BrokerId node_;
  std::shared_ptr<const ControllerStats> stats_;
  Inquirer inquirer_;
};

} // namespace regent::monitor
