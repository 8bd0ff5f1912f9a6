// regent check: whether `regent run` with the same flags could take the cluster over.
#include "messages/printable.hpp"
#include "runtime/local_hosts.hpp"
#include "runtime/monitor/http.hpp"
#include "tools/cli/node_flags.hpp"
#include "tools/cli/survey_flags.hpp"
#include "tools/survey/acl_trial.hpp"
#include "tools/survey/port_trial.hpp"
#include "tools/survey/reports.hpp"
#include "tools/survey/visit.hpp"

namespace regent::cli {
namespace {

struct CheckFlags {
  NodeFlags node{.log_level = "warn"};
  SurveyFlags survey;
  std::string http;
};

int check_cluster(const CheckFlags& given) {
  const auto setup = node_setup(given.node);
  const auto patience = given.survey.patience();
  if (!setup || !patience) {
    return refuse_survey("check", setup ? SurveyFlags::timeout_rule : setup.error().message);
  }
  const auto http = monitor::parse_http_address(given.http);
  if (!http && !given.http.empty()) {
    return refuse_survey("check", printable(http.error().message));
  }
  const auto security = load_security(*setup);
  if (!security) {
    return refuse_survey("check", security.error().message);
  }
  const survey::Visit visit{.zookeeper = setup->zookeeper,
                            .patience = *patience,
                            .log = setup->log,
                            .candidate = setup->id,
                            .listener = resolve_settings(setup->settings, {}).control_listener,
                            .security = *security};
  const auto view = survey::visit_cluster(visit);
  const ControllerSetup self{.id = setup->id,
                             .endpoints = setup->listeners.advertised,
                             .take_over = setup->take_over,
                             .settings = setup->settings,
                             .local_hosts = local_hosts()};
  survey::Fitness fitness = survey::judge_fitness(view, self);
  std::vector<Endpoint> ports = setup->listeners.bound;
  if (http) {
    ports.push_back({"HTTP", http->host, http->port});
  }
  survey::try_ports(fitness, ports);
  if (view) {
    survey::try_acls(fitness, visit, *view);
  }
  return given.survey.conclude(fitness);
}

Action declare_check(Flags& flags) {
  auto given = std::make_shared<CheckFlags>();
  add_node_flags(flags, given->node);
  flags.option("--http", given->http, "Only tried, so that the flags of `run` serve as they are",
               "HOST:PORT");
  given->survey.add_to(flags);
  return [given] { return check_cluster(*given); };
}

const Command check_command({
    .name = "check",
    .summary = "Say whether `run` could take this cluster over, and change nothing",
    .example = "regent check --config /etc/kafka/server.properties --id 900 \\\n"
               "    --listeners PLAINTEXT://regent1:9092 --take-over\n\n"
               "Exit status: 0 it can, 1 it cannot, 2 bad usage, 3 cannot tell",
    .declare = declare_check,
});

} // namespace
} // namespace regent::cli
