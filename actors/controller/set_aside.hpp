#pragma once

#include <regent/observe.hpp>

#include <spdlog/logger.h>

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace regent {

/// The znodes that cannot be used as they are. Each is logged once for each cause.
class SetAsideList {
public:
  explicit SetAsideList(std::shared_ptr<spdlog::logger> log) : log_(std::move(log)) {}

  void add(const std::string& path, const std::string& cause);
  void remove(const std::string& path);
  /// Removes all below `parent`.
  void remove_below(const std::string& parent);

  [[nodiscard]] bool contains(const std::string& path) const { return causes_.contains(path); }
  /// Null if it is not set aside.
  [[nodiscard]] const std::string* cause_of(const std::string& path) const;
  [[nodiscard]] std::size_t size() const { return causes_.size(); }
  [[nodiscard]] std::vector<SetAside> list() const;
  /// Rises with each change.
  [[nodiscard]] std::uint64_t revision() const { return revision_; }

  /// Those whose cause names an ACL. Its repair changes no znode, so they have to be tried again.
  /// The cause says "be written" or "be removed", unless it was a read that was refused.
  [[nodiscard]] const std::set<std::string>& refused() const { return refused_; }
  /// Removes it for another try. Until end_retries(), the same cause is not logged again.
  void retry(const std::string& path);
  void end_retries() { retried_.clear(); }

private:
  std::shared_ptr<spdlog::logger> log_;
  std::map<std::string, std::string> causes_;
  std::set<std::string> refused_;
  std::map<std::string, std::string> retried_;
  std::uint64_t revision_ = 0;
};

} // namespace regent
