#include "tests/soak/verdict.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <span>

namespace regent::soak {
namespace {

struct MemoryLevels {
  std::int64_t warm = 0;
  std::int64_t last = 0;
};

/// The medians of the fourth tenth of the run and of the last. The first three are the warm-up.
std::optional<MemoryLevels> memory_levels(const Record& record) {
  const std::size_t tenth = record.memory_kib.size() / 10;
  if (tenth == 0) {
    return std::nullopt;
  }
  const auto median = [](std::span<const std::int64_t> part) {
    std::vector sorted(part.begin(), part.end());
    std::ranges::sort(sorted);
    return sorted[sorted.size() / 2];
  };
  const std::span samples(record.memory_kib);
  return MemoryLevels{median(samples.subspan(3 * tenth, tenth)), median(samples.last(tenth))};
}

std::ptrdiff_t kills_of(const Record& record, Victim victim, Signal signal) {
  return std::ranges::count(record.kills, std::pair<const Victim, Signal>(victim, signal));
}

int chores_of(const Record& record, Chore chore) {
  return record.chores.contains(chore) ? record.chores.at(chore) : 0;
}

} // namespace

std::string to_string(Victim victim) {
  return std::array{"broker", "Regent", "ZooKeeper server"}.at(static_cast<std::size_t>(victim));
}

std::string to_string(Signal signal) {
  return signal == Signal::Kill ? "SIGKILL" : "SIGTERM";
}

std::string to_string(Chore chore) {
  return std::array{"creation", "move", "deletion"}.at(static_cast<std::size_t>(chore));
}

std::string summary(const Record& record) {
  std::string text;
  const auto row = [&text](const std::string& subject, const std::string& figures) {
    text += fmt::format("{:<29}{}\n", subject, figures);
  };
  row("Messages", fmt::format("{} offered, {} acknowledged, {} of those missing", record.offered,
                              record.acknowledged, record.missing.size()));
  for (const Victim victim : all_victims) {
    row(fmt::format("Kills of a {}", to_string(victim)),
        fmt::format("{} by SIGKILL, {} by SIGTERM", kills_of(record, victim, Signal::Kill),
                    kills_of(record, victim, Signal::Terminate)));
  }
  row("Admin requests accepted",
      fmt::format("{} creations, {} moves, {} deletions", chores_of(record, Chore::Creation),
                  chores_of(record, Chore::Move), chores_of(record, Chore::Deletion)));
  row("Controller", fmt::format("a Regent for {:.0f}% of the time", 100 * record.regent_share));
  row("The spared Regent", fmt::format("controller for {:.0f}% of the time, deposed {} times",
                                       100 * record.spared_share, record.depositions));
  if (const auto memory = memory_levels(record)) {
    row("Its memory", fmt::format("{} KiB after warm-up, {} KiB at the end, {} KiB at most",
                                  memory->warm, memory->last, std::ranges::max(record.memory_kib)));
  }
  return text;
}

std::vector<std::string> broken_rules(const Record& record) {
  std::vector<std::string> broken;
  if (!record.missing.empty()) {
    const auto some =
        std::span(record.missing).first(std::min<std::size_t>(record.missing.size(), 10));
    broken.push_back(
        fmt::format("acknowledged messages are missing, such as {}", fmt::join(some, ", ")));
  }
  if (record.acknowledged == 0 || 10 * record.acknowledged < 9 * record.offered) {
    broken.emplace_back("under nine tenths of the messages were acknowledged");
  }
  for (const Victim victim : all_victims) {
    for (const Signal signal : all_signals) {
      if (kills_of(record, victim, signal) == 0) {
        broken.push_back(fmt::format("no {} was sent {}", to_string(victim), to_string(signal)));
      }
    }
  }
  for (const Chore chore : all_chores) {
    if (chores_of(record, chore) == 0) {
      broken.push_back(fmt::format("no {} was accepted", to_string(chore)));
    }
  }
  if (record.regent_share <= 0.5) {
    broken.emplace_back("Regent was not the controller for most of the time");
  }
  if (record.depositions == 0 || record.spared_share < 0.25) {
    broken.emplace_back("the spared Regent was never deposed, or was the controller for under a "
                        "quarter of the time, so its memory shows nothing");
  }
  if (const auto memory = memory_levels(record); !memory) {
    broken.emplace_back("there are too few samples of Regent's memory");
  } else if (memory->last - memory->warm > allowed_growth_kib) {
    broken.push_back(fmt::format("Regent's memory grew by {} KiB, and {} KiB are allowed",
                                 memory->last - memory->warm, allowed_growth_kib));
  }
  return broken;
}

} // namespace regent::soak
