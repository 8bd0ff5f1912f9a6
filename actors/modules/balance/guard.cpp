#include "actors/modules/balance/balance.hpp"

namespace regent {
namespace {

std::vector<TopicPartition> left_below_min_isr(const ShutdownQuestion& question) {
  std::vector<TopicPartition> harmed;
  for (const auto& [state, in_sync, min_isr] : question.partitions) {
    if (!min_isr || in_sync < *min_isr) {
      harmed.push_back(state->id);
    }
  }
  return harmed;
}

struct ShutdownGuard {
  static void declare(Declarations<ShutdownGuard>& on) { on.shutdown_policy(left_below_min_isr); }
};

} // namespace

Module shutdown_guard() {
  return make_module<ShutdownGuard>("regent.guard");
}

} // namespace regent
