#include "messages/decision.hpp"

#include <algorithm>

namespace regent {

void Orders::give(BrokerId broker, Order::Kind kind) {
  auto* const earlier = std::ranges::find(orders_, broker, &Order::broker);
  if (earlier == orders_.end()) {
    orders_.push_back({broker, kind});
  } else if (earlier->kind != Order::Kind::ServeNew || kind != Order::Kind::Serve) {
    earlier->kind = kind;
  }
}

bool Orders::has(BrokerId broker) const {
  return std::ranges::find(orders_, broker, &Order::broker) != orders_.end();
}

} // namespace regent
