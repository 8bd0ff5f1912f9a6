#include "actors/controller/reads.hpp"

#include "actors/controller/interruptions.hpp"

#include <fmt/format.h>

namespace regent {

Reads& Reads::add(store::Read::Kind kind, std::string path) {
  batch_.reads.push_back({kind, std::move(path)});
  return *this;
}

Reads& Reads::synced() {
  batch_.sync = true;
  return *this;
}

Task<std::vector<store::Node>> Reads::from(Host& host) {
  store::ReadResults results;
  if (!batch_.reads.empty()) {
    const auto reply = host.read(std::exchange(batch_, {}));
    results = co_await reply;
  }
  if (results.status != store::Status::Ok) {
    throw SessionLost();
  }
  co_return std::move(results.nodes);
}

Task<store::Node> read_node(Host& host, std::string path) {
  Reads reads;
  auto nodes = co_await reads.data(std::move(path)).from(host);
  co_return std::move(nodes.front());
}

Task<store::Node> read_stat(Host& host, std::string path) {
  Reads reads;
  auto nodes = co_await reads.exists(std::move(path)).from(host);
  co_return std::move(nodes.front());
}

Task<store::Node> read_listing(Host& host, std::string path) {
  Reads reads;
  auto nodes = co_await reads.children(path).from(host);
  store::Node& parent = nodes.front();
  if (!parent.exists() && !absent(parent)) {
    throw TermFailed(fmt::format("{} cannot be listed: {}", path, to_string(parent.status)));
  }
  co_return std::move(parent);
}

Task<std::vector<std::string>> read_children(Host& host, std::string path) {
  store::Node parent = co_await read_listing(host, std::move(path));
  co_return std::move(parent.children);
}

} // namespace regent
