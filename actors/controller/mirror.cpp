#include "actors/controller/mirror.hpp"

#include "actors/controller/commit.hpp"

#include <algorithm>
#include <span>

namespace regent {

namespace {

/// Within the byte cap at the longest topic name.
constexpr std::size_t checks_per_multi = 1000;
/// A multi costs about as much as this many reads.
constexpr std::size_t shortest_useful_run = 4;

struct CheckRun {
  std::size_t first = 0;
  std::size_t last = 0;
};

void split_into(std::vector<CheckRun>& runs, CheckRun whole, std::size_t length) {
  for (std::size_t first = whole.first; first < whole.last; first += length) {
    runs.push_back({first, std::min(first + length, whole.last)});
  }
}

/// How many of the run's checks, from its first, the answer vouches for.
std::size_t checks_held(CheckRun run, store::MultiResult result) {
  if (result.status == store::Status::BadVersion || result.status == store::Status::NoNode) {
    return result.failed_op - 1;
  }
  return result.status == store::Status::Ok ? run.last - run.first : 0;
}

} // namespace

Mirror Mirror::of(const ControllerContext& context) {
  Mirror mirror{.epoch_version = context.epoch_version, .topic_removals = context.topic_removals};
  for (const auto& [name, topic] : context.topics()) {
    Topic& copy = mirror.topics.try_emplace(mirror.topics.end(), name)->second;
    copy.created = topic.created;
    copy.version = topic.version;
    for (const auto& [id, partition] : topic.partitions) {
      if (partition.state->leadership.stored() && !partition.set_aside) {
        copy.states.try_emplace(copy.states.end(), id, partition.state->leadership);
      }
    }
    if (topic.matches_znode && !topic.set_aside && !topic.deletion && topic.odd.empty() &&
        copy.states.size() == topic.partitions.size()) {
      copy.znode = znodes::encode_topic(topic.id, topic.assignments(), {});
    }
  }
  return mirror;
}

std::vector<std::string> Mirror::follow(znodes::JournalPage page) {
  std::vector<std::string> changed;
  for (znodes::JournalPage::Topic& entry : page.topics) {
    const auto found = topics.find(entry.name);
    if (page.fence != epoch_version || found == topics.end() ||
        found->second.created != entry.created || found->second.version > entry.version) {
      continue;
    }
    Topic& topic = found->second;
    if (topic.version < entry.version) {
      topic = {entry.created, entry.version};
      changed.push_back(entry.name);
    }
    for (auto& [partition, state] : entry.states) {
      if (Leadership& known = topic.states[partition];
          known.partition_epoch < state.partition_epoch) {
        known = std::move(state);
      }
    }
  }
  return changed;
}

const Mirror::Topic* Mirror::find(const std::string& name, store::Zxid created,
                                  store::Version version) const {
  const auto found = topics.find(name);
  const bool same =
      found != topics.end() && found->second.created == created && found->second.version == version;
  return same ? &found->second : nullptr;
}

Task<std::vector<bool>> check_versions(Host& host, store::Version fence,
                                       const std::vector<store::Op>& checks) {
  std::vector<bool> holds(checks.size());
  std::vector<CheckRun> runs;
  split_into(runs, {0, checks.size()}, checks_per_multi);

  while (!runs.empty()) {
    std::vector<std::pair<CheckRun, Pending<store::MultiResult>>> flights;
    for (const CheckRun run : std::exchange(runs, {})) {
      const auto part = std::span(checks).subspan(run.first, run.last - run.first);
      store::Multi multi = fenced_multi(fence);
      multi.ops.insert(multi.ops.end(), part.begin(), part.end());
      flights.emplace_back(run, host.write(std::move(multi)));
    }
    for (const auto& flight : flights) {
      const CheckRun run = flight.first;
      const store::MultiResult result = co_await flight.second;
      throw_if_ousted(result);
      // A multi names its first conflict only. The distance to it predicts that to the next.
      const std::size_t held = checks_held(run, result);
      std::fill_n(holds.begin() + static_cast<std::ptrdiff_t>(run.first), held, true);
      if (held >= shortest_useful_run) {
        split_into(runs, {run.first + held + 1, run.last}, held);
      }
    }
  }
  co_return holds;
}

} // namespace regent
