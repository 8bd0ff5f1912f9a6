#include "actors/controller/set_aside.hpp"

namespace regent {

void SetAsideList::add(const std::string& path, const std::string& cause) {
  if (std::string& known = causes_[path]; known != cause) {
    known = cause;
    log_->error("{} is set aside until it changes: {}", path, cause);
  }
}

void SetAsideList::remove_below(const std::string& parent) {
  // '0' is the character after '/'.
  causes_.erase(causes_.lower_bound(parent + '/'), causes_.lower_bound(parent + '0'));
}

const std::string* SetAsideList::cause_of(const std::string& path) const {
  const auto found = causes_.find(path);
  return found == causes_.end() ? nullptr : &found->second;
}

std::vector<SetAside> SetAsideList::list() const {
  std::vector<SetAside> entries;
  entries.reserve(causes_.size());
  for (const auto& [path, cause] : causes_) {
    entries.push_back({path, cause});
  }
  return entries;
}

} // namespace regent
