#include "actors/controller/preloader.hpp"

#include "actors/controller/reads.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>
#include <iterator>

namespace regent {

namespace {

constexpr std::size_t topics_per_slice = 200;
constexpr std::size_t states_per_slice = 1000;

/// ISRs go on changing for a while after a broker has come or gone. Otherwise few do.
constexpr int pauses_after_broker_change = 12;
constexpr int pauses_when_quiet = 120;

template <class T>
std::vector<T> take_front(std::deque<T>& queue, std::size_t limit) {
  const auto last = queue.begin() + static_cast<std::ptrdiff_t>(std::min(limit, queue.size()));
  std::vector<T> taken(std::make_move_iterator(queue.begin()), std::make_move_iterator(last));
  queue.erase(queue.begin(), last);
  return taken;
}

bool is_complete(const store::Node& topic_node, const std::vector<std::string>& listed) {
  const auto topic = decode(topic_node, znodes::decode_topic);
  return topic && topic->odd.empty() &&
         std::ranges::all_of(topic->partitions, [&](const auto& entry) {
           return std::ranges::binary_search(listed, std::to_string(entry.first.value()));
         });
}

} // namespace

void Preloader::inherit(Mirror mirror) {
  *this = {};
  mirror_ = std::move(mirror);
  warm_ = inherited_ = true;
}

Task<> Preloader::follow_journal(Host& host) {
  if (inherited_ || mirror_.topics.empty()) {
    co_return;
  }
  Reads reads;
  const auto listing = co_await reads.children(paths::journal).from(host);
  const std::vector<std::string>& names = listing.front().children;
  for (const std::string& name : names) {
    reads.exists(paths::child(paths::journal, name));
  }
  const auto stats = co_await reads.from(host);
  for (std::size_t index = 0; index < names.size(); ++index) {
    const store::Zxid modified = stats[index].stat.modified;
    if (std::exchange(pages_seen_[names[index]], modified) == modified) {
      continue;
    }
    const store::Node node = co_await read_node(host, paths::child(paths::journal, names[index]));
    // What a page that cannot be read would have told is found by the version checks.
    if (auto page = decode(node, znodes::decode_journal_page)) {
      has_journal_ = has_journal_ || page->fence == mirror_.epoch_version;
      std::ranges::move(mirror_.follow(*std::move(page)), std::back_inserter(topics_due_));
    }
  }
}

Mirror Preloader::hand_over(store::Version fence) {
  Mirror mirror = std::exchange(*this, {}).mirror_;
  return mirror.epoch_version && mirror.epoch_version->next() == fence ? std::move(mirror)
                                                                       : Mirror();
}

Task<Preloader::Progress> Preloader::step(Host& host) {
  if (!states_due_.empty()) {
    co_await read_states(host);
  } else if (!topics_due_.empty()) {
    co_await list_partitions(host);
  } else {
    co_await plan_pass(host);
  }
  if (!states_due_.empty() || !topics_due_.empty()) {
    co_return Progress::Busy;
  }
  co_return std::exchange(warm_, true) ? Progress::Idle : Progress::Warmed;
}

Task<> Preloader::plan_pass(Host& host) {
  Reads reads;
  reads.exists(paths::controller_epoch).exists(paths::brokers).exists(paths::topics);
  const auto nodes = co_await reads.from(host);
  if (mirror_.epoch_version != nodes[0].stat.version) {
    *this = {};
    mirror_.epoch_version = nodes[0].stat.version;
  }
  co_await follow_journal(host);
  const store::Zxid brokers = nodes[1].stat.children_modified;
  const store::Zxid topics = nodes[2].stat.children_modified;
  const bool brokers_changed = std::exchange(brokers_seen_, brokers) != brokers && !has_journal_;
  const bool topics_changed = std::exchange(topics_seen_, topics) != topics;
  const bool full = brokers_changed || --pauses_until_full_pass_ < 0;
  if (full) {
    pauses_until_full_pass_ =
        brokers_changed && warm_ ? pauses_after_broker_change : pauses_when_quiet;
  } else if (!topics_changed && recent_.empty()) {
    co_return;
  }

  const store::Node listing = co_await read_listing(host, paths::topics);
  drop_gone_topics(listing);
  const std::vector<std::string> recent = std::exchange(recent_, {});
  for (const std::string& name : listing.children) {
    const bool is_new = !mirror_.topics.contains(name);
    if (is_new && warm_) {
      recent_.push_back(name);
    }
    if (full || is_new || std::ranges::binary_search(recent, name)) {
      topics_due_.push_back(name);
    }
  }
}

void Preloader::drop_gone_topics(const store::Node& listing) {
  const std::size_t gone = std::erase_if(mirror_.topics, [&](const auto& entry) {
    return !std::ranges::binary_search(listing.children, entry.first);
  });
  // An entry for one of these would count as a second removal.
  std::erase_if(topics_due_,
                [this](const std::string& name) { return !mirror_.topics.contains(name); });
  mirror_.topic_removals.removals += static_cast<std::uint32_t>(gone);
  if (std::exchange(mirror_.topic_removals, RemovalStamp::of(listing)) !=
      RemovalStamp::of(listing)) {
    // Any of them may have been made again.
    for (auto& [name, topic] : mirror_.topics) {
      topic.znode.clear();
    }
  }
}

Task<> Preloader::list_partitions(Host& host) {
  const std::vector<std::string> names = take_front(topics_due_, topics_per_slice);
  Reads reads;
  for (const std::string& name : names) {
    // Before the states: those of a later topic of this name then go with an identity that is gone.
    reads.data(paths::topic(name)).children(paths::partitions(name));
  }
  const auto nodes = co_await reads.from(host);
  for (std::size_t index = 0; index < names.size(); ++index) {
    const store::Stat& stat = nodes[2 * index].stat;
    if (mirror_.find(names[index], stat.created, stat.version) == nullptr) {
      mirror_.topics[names[index]] = {stat.created, stat.version};
    }
    const std::vector<std::string>& children = nodes[(2 * index) + 1].children;
    mirror_.topics[names[index]].znode =
        is_complete(nodes[2 * index], children) ? nodes[2 * index].data : "";
    for (const std::string& child : children) {
      if (const auto number = paths::number(child)) {
        states_due_.push_back({names[index], PartitionId{*number}});
      }
    }
  }
}

Task<> Preloader::read_states(Host& host) {
  const std::vector<TopicPartition> ids = take_front(states_due_, states_per_slice);
  Reads reads;
  for (const TopicPartition& id : ids) {
    reads.data(paths::partition_state(id));
  }
  const auto nodes = co_await reads.from(host);
  for (std::size_t index = 0; index < ids.size(); ++index) {
    auto& states = mirror_.topics.at(ids[index].topic).states;
    if (auto state = decode_state(nodes[index])) {
      states[ids[index].partition] = *std::move(state);
    } else {
      states.erase(ids[index].partition);
    }
  }
}

} // namespace regent
