#include "actors/controller/set_aside.hpp"

#include <utility>

namespace regent {

void SetAsideList::add(const std::string& path, const std::string& cause) {
  if (std::exchange(causes_[path], cause) == cause) {
    return;
  }
  ++revision_;
  const bool refused = cause.find("ACL") != std::string::npos;
  if (refused) {
    refused_.insert(path);
  } else {
    refused_.erase(path);
  }
  if (const auto last = retried_.find(path); last == retried_.end() || last->second != cause) {
    log_->error("{} is set aside{}: {}", path,
                refused ? ", and will be tried again" : " until it changes", cause);
  }
}

void SetAsideList::remove(const std::string& path) {
  revision_ += causes_.erase(path);
  refused_.erase(path);
}

void SetAsideList::retry(const std::string& path) {
  if (const std::string* cause = cause_of(path)) {
    retried_[path] = *cause;
    remove(path);
  }
}

void SetAsideList::remove_below(const std::string& parent) {
  if (causes_.empty()) {
    return;
  }
  // '0' is the character after '/'.
  causes_.erase(causes_.lower_bound(parent + '/'), causes_.lower_bound(parent + '0'));
  refused_.erase(refused_.lower_bound(parent + '/'), refused_.lower_bound(parent + '0'));
  ++revision_;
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
