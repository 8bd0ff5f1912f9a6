#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace regent::test {

struct Znode {
  std::string data;
  std::int32_t version = 0;
  std::int64_t created_zxid = 0;
  std::int32_t children = 0;
};

struct ZnodeOp {
  enum class Kind : std::uint8_t { Create, CreateEphemeral, Set, Remove, Check };

  Kind kind = Kind::Create;
  std::string path;
  std::string data;
  /// Any, by default.
  std::int32_t version = -1;
};

/// A ZooKeeper session for many znodes at a time, which shares no code with Regent's. It outlives a
/// restart of the server. What cannot be done throws.
class ZnodeBatches {
public:
  explicit ZnodeBatches(const std::string& address);
  ZnodeBatches(const ZnodeBatches&) = delete;
  ZnodeBatches& operator=(const ZnodeBatches&) = delete;
  ~ZnodeBatches();

  void await_connection() const;

  /// All are in flight together. A node that does not exist is absent.
  [[nodiscard]] std::vector<std::optional<Znode>> read(const std::vector<std::string>& paths) const;
  [[nodiscard]] std::optional<Znode> read_one(const std::string& path) const;
  /// Fetches the names of a node's children, and returns only how many there are.
  [[nodiscard]] int list(const std::string& path) const;

  /// In order, in as few multis as ZooKeeper's packet limit allows, all in flight together.
  void write(const std::vector<ZnodeOp>& ops);

private:
  struct Session;

  std::unique_ptr<Session> session_;
};

} // namespace regent::test
