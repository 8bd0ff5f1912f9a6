// regent what-if: whether a cluster can do without some of its brokers.
#include "messages/config_values.hpp"
#include "messages/printable.hpp"
#include "runtime/store/zookeeper_address.hpp"
#include "tools/cli/access_flags.hpp"
#include "tools/cli/logging.hpp"
#include "tools/cli/survey_flags.hpp"
#include "tools/survey/reports.hpp"
#include "tools/survey/visit.hpp"

#include <algorithm>

namespace regent::cli {
namespace {

struct WhatIfFlags {
  std::string zookeeper;
  std::vector<std::string> brokers;
  std::string rack;
  std::vector<std::string> accepted;
  SurveyFlags survey;
  AccessFlags access;
  std::string log_level = "warn";
};

Result<survey::Loss> loss_of(const WhatIfFlags& given) {
  if (given.brokers.empty() && given.rack.empty()) {
    return Error{ErrorCode::InvalidRequest, "--lose or --lose-rack is required"};
  }
  survey::Loss loss;
  for (const std::string& list : given.brokers) {
    const auto ids = survey::parse_broker_ids(list);
    if (!ids) {
      return Error{ErrorCode::InvalidRequest, "--lose: " + ids.error().message};
    }
    loss.brokers.insert(ids->begin(), ids->end());
  }
  if (!given.rack.empty()) {
    loss.rack = given.rack;
  }
  for (const std::string& list : given.accepted) {
    const auto names = config::parse_list(list);
    if (names.empty() || std::ranges::count(names, std::string_view()) > 0) {
      return Error{ErrorCode::InvalidRequest, "--accept: a topic's name is empty"};
    }
    for (const std::string_view name : names) {
      loss.accepted.emplace(name);
    }
  }
  return loss;
}

int tell_what_if(const WhatIfFlags& given) {
  const auto refuse = [](std::string_view cause) {
    return refuse_survey("what-if", printable(cause));
  };
  const auto loss = loss_of(given);
  if (!loss) {
    return refuse(loss.error().message);
  }
  if (const auto address = parse_zookeeper_address(given.zookeeper); !address) {
    return refuse(address.error().message);
  }
  const auto patience = given.survey.patience();
  if (!patience) {
    return refuse(SurveyFlags::timeout_rule);
  }
  const auto log = stderr_logger(given.log_level);
  const auto security = given.access.load(log);
  if (!security) {
    return refuse(security.error().message);
  }
  const auto view = survey::visit_cluster(
      {.zookeeper = given.zookeeper, .patience = *patience, .log = log, .security = *security});
  if (!view) {
    survey::Forecast nothing;
    nothing.doubts.insert(view.error().message);
    return given.survey.conclude(nothing);
  }
  const auto forecast = survey::forecast_loss(*view, *loss);
  return forecast ? given.survey.conclude(*forecast) : refuse(forecast.error().message);
}

Action declare_what_if(Flags& flags) {
  auto given = std::make_shared<WhatIfFlags>();
  flags.required("--zookeeper", given->zookeeper, "The brokers' zookeeper.connect",
                 "HOSTS[/CHROOT]");
  flags.option("--lose", given->brokers, "The ids of the brokers that would go", "BROKER[,...]");
  flags.option("--lose-rack", given->rack, "A broker.rack whose brokers would all go", "RACK");
  flags.option("--accept", given->accepted, "Topics whose harm does not make it unsafe",
               "TOPIC[,...]");
  given->survey.add_to(flags);
  given->access.add_to(flags);
  add_log_level(flags, given->log_level);
  return [given] { return tell_what_if(*given); };
}

const Command what_if_command({
    .name = "what-if",
    .summary = "Say what losing brokers would do to a cluster, whoever controls it",
    .example = "regent what-if --lose 3 --zookeeper zk1:2181,zk2:2181/kafka\n\n"
               "Exit status: 0 safe, 1 unsafe, 2 bad usage, 3 cannot tell",
    .declare = declare_what_if,
});

} // namespace
} // namespace regent::cli
