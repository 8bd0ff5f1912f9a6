#include "actors/listeners/watched_nodes.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace regent {

void WatchedNodes::add(std::vector<SeenZnode> nodes) {
  for (SeenZnode& node : nodes) {
    const Seen now{node.version, node.created};
    const auto [entry, is_new] = seen_.try_emplace(node.path, now);
    // The repair of an ACL fires no watch, so the one that is in place will not do.
    if (is_new || (now.version == SeenZnode::unreadable && entry->second.version != now.version)) {
      entry->second = {now.version, now.created, entry->second.cover};
      due_.insert(std::move(node.path));
    } else if (now.created != store::Zxid() && now.created != entry->second.created) {
      due_.insert(std::move(node.path));
    }
  }
}

void WatchedNodes::watch_fired(const std::string& path) {
  due_.insert(path);
}

void WatchedNodes::set_cover(Seen& seen, Cover cover) {
  unwatched_ -= std::exchange(seen.cover, cover) == Cover::Unwatched ? 1 : 0;
  unwatched_ += cover == Cover::Unwatched ? 1 : 0;
}

auto WatchedNodes::next_unwatched(std::string& cursor, std::size_t count) const
    -> std::vector<Entries::const_iterator> {
  std::vector<Entries::const_iterator> found;
  for (auto next = seen_.upper_bound(cursor); found.size() < std::min(count, unwatched_); ++next) {
    next = next == seen_.end() ? seen_.begin() : next;
    if (next->second.cover == Cover::Unwatched) {
      found.push_back(next);
    }
  }
  cursor = found.empty() ? cursor : found.back()->first;
  return found;
}

void WatchedNodes::poll() {
  // Where there are checks too, a whole batch of reads would be half of an idle controller's work.
  const std::size_t reads = unwatched_ > batch_size ? batch_size / 8 : batch_size;
  for (const auto entry : next_unwatched(polled_up_to_, reads)) {
    due_.insert(entry->first);
  }
  checks_due_ = unwatched_ > batch_size ? (unwatched_ / polls_per_sweep) + 1 : 0;
}

std::vector<store::Read> WatchedNodes::take_due() {
  std::vector<store::Read> reads;
  while (!due_.empty() && reads.size() < batch_size) {
    std::string path = std::move(due_.extract(due_.begin()).value());
    const auto entry = seen_.find(path);
    if (entry == seen_.end()) {
      continue;
    }
    if (Seen& seen = entry->second; out_of_room_ && seen.cover == Cover::Unread) {
      set_cover(seen, Cover::Unwatched);
    } else {
      // Exists would leave a watch behind on every deleted topic.
      const auto kind = seen.version ? store::Read::Kind::Data : store::Read::Kind::Exists;
      reads.push_back({kind, std::move(path), watch_});
    }
  }
  return reads;
}

std::vector<std::string> WatchedNodes::compare(const std::vector<store::Read>& reads,
                                               const std::vector<store::Node>& nodes) {
  std::vector<std::string> changed;
  for (std::size_t index = 0; index < reads.size(); ++index) {
    const std::string& path = reads[index].path;
    const store::Node& node = nodes.at(index);
    const SeenZnode now = SeenZnode::of({}, node);
    const auto entry = seen_.find(path);
    const Seen was = std::exchange(entry->second, {now.version, now.created, entry->second.cover});

    const bool replaced = was.created != store::Zxid{} && was.created != now.created;
    if (was.version != now.version || replaced) {
      changed.push_back(path);
    }
    const bool gone = was.version && !now.version;
    set_cover(entry->second, node.watched || gone ? Cover::Watched : Cover::Unwatched);
    out_of_room_ = node.exists() && !node.watched;
    if (gone) {
      seen_.erase(entry);
    }
  }
  return changed;
}

store::Multi WatchedNodes::take_checks() {
  constexpr store::Version no_such_version{std::numeric_limits<store::Version::Value>::max()};
  checking_ = next_unwatched(checked_up_to_, std::min(checks_due_, checks_per_multi_));
  checks_due_ = checking_.empty() ? 0 : checks_due_ - checking_.size();
  store::Multi multi;
  multi.ops.reserve(checking_.size() + 1);
  for (const auto entry : checking_) {
    // Only a read shows whether one that was absent or unreadable still is.
    const store::Version version = entry->second.version.value_or(SeenZnode::unreadable);
    multi.ops.push_back(store::Op::check(
        entry->first, version == SeenZnode::unreadable ? no_such_version : version));
  }
  if (!multi.ops.empty()) {
    // Of a multi that fails, ZooKeeper logs no path.
    multi.ops.push_back(store::Op::check("/", no_such_version));
  }
  return multi;
}

void WatchedNodes::checked(store::MultiResult result) {
  // A multi names its first conflict only. Changes come in clusters, so its neighbours are read
  // too.
  constexpr std::size_t neighbours = 16;
  const auto entries = std::exchange(checking_, {});
  if (result.status == store::Status::Ok || result.status > store::Status::Rejected) {
    return;
  }
  const std::size_t held = result.failed_op;
  const std::size_t end = std::min(held + neighbours, entries.size());
  for (std::size_t index = held; index < end; ++index) {
    due_.insert(entries[index]->first);
  }
  checked_up_to_ = entries[end - 1]->first;
  checks_due_ += entries.size() - end;
  checks_per_multi_ = std::clamp(2 * (held < entries.size() ? held : checks_per_multi_), neighbours,
                                 2 * batch_size);
}

} // namespace regent
