#include "runtime/store/watch_table.hpp"

#include <algorithm>
#include <utility>

namespace regent::store {
namespace {

constexpr std::size_t audited_per_round = 200;

Zxid last_change(const Read& read, const Node& node) {
  return read.kind == Read::Kind::Children ? node.stat.children_modified : node.stat.modified;
}

} // namespace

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

bool WatchTable::settle(const Read& read, const Node& outcome, const WatchHandlerPtr& handler) {
  Entries& entries = entries_for(read);
  const auto found = entries.find(read.path);
  Entry& entry = found->second;
  --entry.reservations;
  if (!outcome.exists() && (outcome.status != Status::NoNode || read.kind != Read::Kind::Exists)) {
    drop_if_idle(entries, found);
    return false;
  }
  if (!std::exchange(entry.set, true)) {
    entry.seen = last_change(read, outcome);
  }
  entry.essential = entry.essential || read.watch == Watch::Yes;
  std::erase_if(entry.handlers,
                [&](const auto& known) { return known.expired() || known.lock() == handler; });
  entry.handlers.emplace_back(handler);
  return true;
}

std::vector<WatchHandlerPtr> WatchTable::fire(std::string_view path, Change change) {
  std::vector<WatchHandlerPtr> fired;
  if (change != Change::Children) {
    fire(on_data_, path, fired);
  }
  if (change == Change::Children || change == Change::Removed) {
    fire(on_children_, path, fired);
  }
  return fired;
}

std::vector<Read> WatchTable::to_audit(std::size_t round) const {
  const std::size_t slices = (on_data_.size() / audited_per_round) + 1;
  const auto lives = [](const auto& handler) { return !handler.expired(); };
  std::vector<Read> watches;
  for (const Entries* entries : {&on_data_, &on_children_}) {
    for (const auto& [path, entry] : *entries) {
      if ((entry.essential || entries->hash_function()(path) % slices == round % slices) &&
          std::ranges::any_of(entry.handlers, lives)) {
        watches.push_back({entries == &on_data_ ? Read::Kind::Data : Read::Kind::Children, path});
      }
    }
  }
  return watches;
}

bool WatchTable::has_missed(const Read& watch, const Node& now) const {
  const Entries& entries = watch.kind == Read::Kind::Children ? on_children_ : on_data_;
  const auto found = entries.find(watch.path);
  return found != entries.end() && found->second.set &&
         found->second.seen != last_change(watch, now);
}

WatchTable::Entries& WatchTable::entries_for(const Read& read) {
  return read.kind == Read::Kind::Children ? on_children_ : on_data_;
}

std::size_t WatchTable::cost(const std::string& path) const {
  return sizeof(std::int32_t) + chroot_bytes_ + path.size();
}

void WatchTable::fire(Entries& entries, std::string_view path,
                      std::vector<WatchHandlerPtr>& fired) {
  const auto found = entries.find(absl::string_view(path.data(), path.size()));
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
