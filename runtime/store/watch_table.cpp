#include "runtime/store/watch_table.hpp"

#include <algorithm>

namespace regent::store {

bool WatchTable::reserve(const Read& read) {
  if (read.watch == Watch::No) {
    return false;
  }
  Entries& entries = entries_for(read);
  auto entry = entries.find(read.path);
  if (entry == entries.end()) {
    if (read.watch == Watch::IfRoom && bytes_ + cost(read.path) > watch_budget_bytes) {
      return false;
    }
    bytes_ += cost(read.path);
    entry = entries.try_emplace(read.path).first;
  }
  ++entry->second.reservations;
  return true;
}

bool WatchTable::settle(const Read& read, Status outcome, const WatchHandlerPtr& handler) {
  Entries& entries = entries_for(read);
  const auto found = entries.find(read.path);
  Entry& entry = found->second;
  --entry.reservations;
  if (outcome != Status::Ok && (outcome != Status::NoNode || read.kind != Read::Kind::Exists)) {
    drop_if_idle(entries, found);
    return false;
  }
  entry.set = true;
  std::erase_if(entry.handlers,
                [&](const auto& known) { return known.expired() || known.lock() == handler; });
  entry.handlers.emplace_back(handler);
  return true;
}

std::vector<WatchHandlerPtr> WatchTable::fire(const std::string& path, Change change) {
  std::vector<WatchHandlerPtr> fired;
  if (change != Change::Children) {
    fire(on_data_, path, fired);
  }
  if (change == Change::Children || change == Change::Removed) {
    fire(on_children_, path, fired);
  }
  return fired;
}

WatchTable::Entries& WatchTable::entries_for(const Read& read) {
  return read.kind == Read::Kind::Children ? on_children_ : on_data_;
}

std::size_t WatchTable::cost(const std::string& path) const {
  return sizeof(std::int32_t) + chroot_bytes_ + path.size();
}

void WatchTable::fire(Entries& entries, const std::string& path,
                      std::vector<WatchHandlerPtr>& fired) {
  const auto found = entries.find(path);
  if (found == entries.end()) {
    return;
  }
  for (const auto& known : found->second.handlers) {
    if (auto handler = known.lock(); handler && std::ranges::find(fired, handler) == fired.end()) {
      fired.push_back(std::move(handler));
    }
  }
  found->second.handlers.clear();
  found->second.set = false;
  drop_if_idle(entries, found);
}

void WatchTable::drop_if_idle(Entries& entries, Entries::iterator entry) {
  if (!entry->second.set && entry->second.reservations == 0) {
    bytes_ -= cost(entry->first);
    entries.erase(entry);
  }
}

} // namespace regent::store
