// regent status: the cluster, as a running controller sees it.
#include "tools/cli/inquiry.hpp"

#include <memory>

namespace regent::cli {
namespace {

Action declare_status(Flags& flags) {
  auto inquiry = std::make_shared<Inquiry>(Inquiry{"status", monitor::Subject::Status});
  inquiry->add_flags(flags);
  return [inquiry] { return inquiry->make({"/status"}); };
}

const Command status_command({
    .name = "status",
    .summary = "Show a running controller's role, its brokers, and what is amiss or under way",
    .example = "regent status --http regent1:9404",
    .declare = declare_status,
});

} // namespace
} // namespace regent::cli
