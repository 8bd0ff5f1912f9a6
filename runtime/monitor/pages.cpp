#include "runtime/monitor/pages.hpp"

#include "messages/format.hpp"
#include "messages/printable.hpp"
#include "runtime/metrics/controller_stats.hpp"
#include "runtime/monitor/documents.hpp"

#include <charconv>

namespace regent::monitor {

namespace {

constexpr const char* json_type = "application/json";
constexpr const char* metrics_type = "text/plain; version=0.0.4; charset=utf-8";
constexpr const char* page_list = "/metrics\n/healthz\n/readyz\n/status\n"
                                  "/why?topic=NAME[&partition=NUMBER]\n";

int http_status(const Error& error) {
  switch (error.code) {
  case ErrorCode::InvalidRequest: return 400;
  case ErrorCode::UnknownTopicOrPartition: return 404;
  default: return 503;
  }
}

Result<ExplainTopic> question_in(const HttpRequest& request) {
  const auto& query = request.query;
  const auto topic = query.find("topic");
  const auto partition = query.find("partition");
  if (topic == query.end() || topic->second.empty() ||
      query.size() != (partition == query.end() ? 1U : 2U)) {
    return Error{ErrorCode::InvalidRequest, "/why takes topic=NAME, and perhaps partition=NUMBER"};
  }
  if (partition == query.end()) {
    return ExplainTopic{topic->second};
  }
  const auto number = parse_partition_number(partition->second);
  if (!number) {
    return number.error();
  }
  return ExplainTopic{topic->second, *number};
}

} // namespace

Result<PartitionId> parse_partition_number(std::string_view text) {
  PartitionId::Value number = 0;
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), number);
  if (fault != std::errc{} || end != text.end() || number < 0) {
    return failure(ErrorCode::InvalidRequest, "\"{}\" is not the number of a partition", text);
  }
  return PartitionId(number);
}

Pages::Pages(BrokerId node, std::shared_ptr<const ControllerStats> stats, Inquirer inquirer)
    : node_(node), stats_(std::move(stats)), inquirer_(std::move(inquirer)) {}

HttpResponse Pages::answer(const HttpRequest& request) const {
  if (request.path == "/metrics") {
    return {200, stats_->metrics().text, metrics_type};
  }
  if (request.path == "/healthz") {
    return health();
  }
  if (request.path == "/readyz") {
    return readiness();
  }
  if (request.path == "/status") {
    return status();
  }
  if (request.path == "/why") {
    return why(request);
  }
  return {request.path == "/" ? 200 : 404, page_list};
}

template <class Request>
Result<typename Request::Response> Pages::ask(Request request) const {
  // A standby would say the same, but only once ZooKeeper had let it end its turn.
  if (stats_->standing().role != Role::Active) {
    return failure(ErrorCode::NotController,
                   "node {} is a standby; only the active controller knows the cluster", node_);
  }
  return inquirer_.ask(std::move(request)).template to<Request>();
}

HttpResponse Pages::status() const {
  const auto cluster = ask(DescribeCluster{});
  return {cluster ? 200 : http_status(cluster.error()), status_document(node_, *stats_, cluster),
          json_type};
}

HttpResponse Pages::why(const HttpRequest& request) const {
  const auto question = question_in(request);
  const auto explanation = question ? ask(*question) : Result<Explanation>(question.error());
  if (!explanation) {
    return {http_status(explanation.error()), error_document(explanation.error()), json_type};
  }
  return {200, why_document(*question, *explanation, *stats_), json_type};
}

HttpResponse Pages::health() const {
  return stats_->standing().role == Role::Stopped ? HttpResponse{503, "stopped\n"}
                                                  : HttpResponse{200, "ok\n"};
}

HttpResponse Pages::readiness() const {
  const Standing standing = stats_->standing();
  if (!standing.unready.empty()) {
    return {503, fmt::format("not ready: {}\n", printable(standing.unready))};
  }
  return {200, standing.role == Role::Active ? "active\n" : "standby\n"};
}

} // namespace regent::monitor
