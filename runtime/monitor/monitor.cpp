#include "runtime/monitor/monitor.hpp"

namespace regent::monitor {

namespace {

constexpr std::chrono::seconds controller_patience{5};

} // namespace

Monitor::Monitor(HttpServer server, NodeSetup& setup)
    : node_(setup.id), server_(std::move(server)) {
  setup.instruments = stats_;
  setup.on_role_change = [stats = stats_,
                          tell = std::move(setup.on_role_change)](const RoleChange& change) {
    stats->role_changed(change);
    if (tell) {
      tell(change);
    }
  };
}

Monitor::~Monitor() {
  if (pages_) {
    pages_->close();
  }
}

void Monitor::serve(ControllerActor controller) {
  const auto submit = [controller = std::move(controller)](event::Request request) {
    compat::post(controller, Event{std::move(request)});
  };
  pages_.emplace(node_, stats_, Inquirer(submit, controller_patience));
  server_.serve([this](const HttpRequest& request) { return pages_->answer(request); });
}

} // namespace regent::monitor
