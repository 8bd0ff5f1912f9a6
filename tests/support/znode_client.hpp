#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace regent::test {

/// A blocking ZooKeeper client that shares no code with Regent's, to watch it and to play other
/// parties. Only its reads wait out a lost connection. What cannot be done throws.
class ZnodeClient {
public:
  /// `address` may end in a chroot, which need not exist yet.
  explicit ZnodeClient(const std::string& address);
  ZnodeClient(const ZnodeClient&) = delete;
  ZnodeClient& operator=(const ZnodeClient&) = delete;
  ~ZnodeClient();

  [[nodiscard]] std::optional<std::string> get(const std::string& path) const;
  [[nodiscard]] bool exists(const std::string& path) const { return get(path).has_value(); }
  /// Sorted. None if the node is absent.
  [[nodiscard]] std::vector<std::string> children(const std::string& path) const;
  /// The integer under `key` in a node's JSON. Absent if the node or the key is.
  [[nodiscard]] std::optional<int> number(const std::string& path, const std::string& key) const;
  /// A line for each node, which differs after any write to it or to its list of children.
  [[nodiscard]] std::vector<std::string> snapshot() const;

  /// Both make missing parents.
  void create(const std::string& path, const std::string& data = {});
  void create_ephemeral(const std::string& path, const std::string& data);
  void set(const std::string& path, const std::string& data);
  void remove(const std::string& path);

  /// The id in /controller.
  [[nodiscard]] std::optional<int> controller() const { return number("/controller", "brokerid"); }
  /// Zero before the first election.
  [[nodiscard]] int controller_epoch() const;
  /// In one multi, raises the epoch and puts an ephemeral of this session at /controller.
  void become_controller(const std::string& data);

private:
  struct Session;

  void create(const std::string& path, const std::string& data, int mode);

  std::unique_ptr<Session> session_;
};

} // namespace regent::test
