#include "actors/listeners/watched_nodes.hpp"

#include <utility>

namespace regent {

void WatchedNodes::add(std::vector<SeenZnode> nodes) {
  for (SeenZnode& node : nodes) {
    const Seen now{node.version, node.created};
    const auto [entry, is_new] = seen_.try_emplace(node.path, now);
    // The repair of an ACL fires no watch, so the one that is in place will not do.
    if (is_new || (now.version == SeenZnode::unreadable && entry->second.version != now.version)) {
      entry->second = now;
      due_.insert(std::move(node.path));
    }
  }
}

void WatchedNodes::watch_fired(const std::string& path) {
  due_.insert(path);
}

void WatchedNodes::poll() {
  for (std::size_t taken = 0; taken < batch_size && !unwatched_.empty(); ++taken) {
    due_.insert(std::move(unwatched_.front()));
    unwatched_.pop_front();
  }
}

std::vector<store::Read> WatchedNodes::take_due() {
  std::vector<store::Read> reads;
  while (!due_.empty() && reads.size() < batch_size) {
    std::string path = std::move(due_.extract(due_.begin()).value());
    if (const auto seen = seen_.find(path); seen != seen_.end()) {
      // Exists would leave a watch behind on every deleted topic.
      const auto kind = seen->second.version ? store::Read::Kind::Data : store::Read::Kind::Exists;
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
    const SeenZnode now = SeenZnode::of({}, nodes.at(index));
    const Seen was = std::exchange(seen_.at(path), Seen{now.version, now.created});

    const bool replaced = was.created != store::Zxid{} && was.created != now.created;
    if (was.version != now.version || replaced) {
      changed.push_back(path);
    }
    if (was.version && !now.version) {
      seen_.erase(path);
    } else if (!nodes[index].watched) {
      unwatched_.push_back(path);
    }
  }
  return changed;
}

} // namespace regent
