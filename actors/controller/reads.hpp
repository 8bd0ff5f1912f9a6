// Reading the store from a coroutine. Each of these throws SessionLost when the session is.
#pragma once

#include "actors/controller/host.hpp"

#include <regent/error.hpp>

#include <string>
#include <vector>

namespace regent {

/// Reads that go to the store together.
class Reads {
public:
  Reads& data(std::string path) { return add(store::Read::Kind::Data, std::move(path)); }
  Reads& exists(std::string path) { return add(store::Read::Kind::Exists, std::move(path)); }
  Reads& children(std::string path) { return add(store::Read::Kind::Children, std::move(path)); }
  /// See all that the ensemble has committed, and not only what this session's server has.
  Reads& synced();

  /// A node for each read, in order.
  Task<std::vector<store::Node>> from(Host& host);

private:
  Reads& add(store::Read::Kind kind, std::string path);

  store::ReadBatch batch_;
};

Task<store::Node> read_node(Host& host, std::string path);
Task<store::Node> read_stat(Host& host, std::string path);
/// The children are sorted. A parent that is absent has none; one that may not be read fails the
/// term.
Task<store::Node> read_listing(Host& host, std::string path);
Task<std::vector<std::string>> read_children(Host& host, std::string path);

/// Decodes a node that is there, whether or not its ACL let it be read.
template <class Decoder>
auto decode(const store::Node& node, Decoder decoder) -> decltype(decoder(node.data)) {
  if (!node.exists()) {
    return Error{ErrorCode::UnknownServerError, "it cannot be read: " + to_string(node.status)};
  }
  return decoder(node.data);
}

[[nodiscard]] inline Result<Leadership> decode_state(const store::Node& node) {
  return decode(
      node, [&](std::string_view data) { return znodes::decode_state(data, node.stat.version); });
}

[[nodiscard]] inline bool absent(const store::Node& node) {
  return node.status == store::Status::NoNode;
}

} // namespace regent
