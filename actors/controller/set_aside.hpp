#pragma once

#include <regent/observe.hpp>

#include <spdlog/logger.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace regent {

/// The znodes that cannot be used as they are. Each is logged once for each cause.
class SetAsideList {
public:
  explicit SetAsideList(std::shared_ptr<spdlog::logger> log) : log_(std::move(log)) {}

  void add(const std::string& path, const std::string& cause);
  void remove(const std::string& path) { causes_.erase(path); }
  /// Removes all below `parent`.
  void remove_below(const std::string& parent);

  [[nodiscard]] bool contains(const std::string& path) const { return causes_.contains(path); }
  /// Null if it is not set aside.
  [[nodiscard]] const std::string* cause_of(const std::string& path) const;
  [[nodiscard]] std::size_t size() const { return causes_.size(); }
  [[nodiscard]] std::vector<SetAside> list() const;

private:
  std::shared_ptr<spdlog::logger> log_;
  std::map<std::string, std::string> causes_;
};

} // namespace regent
