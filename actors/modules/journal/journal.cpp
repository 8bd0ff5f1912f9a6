// Lists the states that this term has written, so that a standby need not read each of them again.
// It is only a hint: whoever uses a state from it checks that state's version first.
#include "actors/controller/reads.hpp"
#include "actors/modules/modules.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent {

namespace {

struct WriteJournal {};

class Journal {
public:
  void note(Term& term, const Decision& decision, const std::vector<bool>& landed) {
    for (std::size_t index = 0; index < landed.size(); ++index) {
      const PartitionChange& change = decision.changes[index];
      if (landed[index] && term.context.at(change.key).state != change.before) {
        written_.push_back(change.key);
      }
    }
    // A broker's loss goes on record at once, a trickle once a second, and a handful is left to
    // read.
    if (term.context.statistics.events != event_) {
      event_ = term.context.statistics.events;
      in_event_ = 0;
    }
    in_event_ += landed.size();
    if (in_event_ > page_rows(term) / 4) {
      schedule(term, Due::Now);
    } else if (written_.size() > page_rows(term) / 40) {
      schedule(term, Due::Soon);
    }
  }

  Task<> write_page(Term& term) {
    due_ = Due::Never;
    std::ranges::move(std::exchange(written_, {}), std::inserter(unlisted_, unlisted_.end()));
    const znodes::JournalPage page = next_page(term);
    if (page.topics.empty()) {
      co_return;
    }
    Reads reads;
    const std::string path = paths::child(paths::journal, std::to_string(next_slot_));
    const auto nodes = co_await reads.exists(paths::journal).exists(path).from(term.host);
    // A ring with room for every partition, and for what a standby may miss between two looks.
    constexpr std::size_t spare_slots = 8;
    const auto partitions = static_cast<std::size_t>(term.context.statistics.partitions);
    next_slot_ = (next_slot_ + 1) % (spare_slots + (partitions / page_rows(term)));

    WriteGroup group;
    if (absent(nodes[0])) {
      group.push_back(store::Op::create(paths::journal));
    }
    std::string data = znodes::encode_journal_page(page);
    group.push_back(absent(nodes[1])
                        ? store::Op::create(path, std::move(data))
                        : store::Op::set(path, std::move(data), nodes[1].stat.version));
    co_await term.commit_one(std::move(group));
    if (!unlisted_.empty()) {
      schedule(term, Due::Now);
    }
  }

private:
  enum class Due : std::uint8_t { Never, Soon, Now };

  /// It follows the multis, which the simulator makes small.
  static std::size_t page_rows(const Term& term) { return 20 * term.setup.ops_per_multi; }

  void schedule(Term& term, Due due) {
    if (due > due_) {
      due_ = due;
      term.post_after(std::chrono::seconds(due == Due::Now ? 0 : 1), WriteJournal{});
    }
  }

  znodes::JournalPage next_page(const Term& term) {
    // A topic's name and identity take about as much as this many states.
    constexpr std::size_t rows_per_topic = 4;
    const ControllerContext& context = term.context;
    znodes::JournalPage page{context.epoch_version};
    auto key = unlisted_.begin();
    for (std::size_t rows = 0; key != unlisted_.end() && rows < page_rows(term); ++key) {
      const Partition* partition = context.find(*key);
      if (partition == nullptr || partition->set_aside ||
          partition->state->leadership.controller_epoch != context.epoch) {
        continue;
      }
      const Topic& topic = context.at(key->topic);
      if (page.topics.empty() || page.topics.back().name != topic.name) {
        page.topics.push_back({topic.name, topic.created, topic.version});
        rows += rows_per_topic;
      }
      page.topics.back().states.emplace_back(key->partition, partition->state->leadership);
      ++rows;
    }
    unlisted_.erase(unlisted_.begin(), key);
    return page;
  }

  /// Since the last page. A set would cost each commit more.
  PartitionKeys written_;
  PartitionSet unlisted_;
  /// The number of the last event that committed any, and how many it did.
  std::int64_t event_ = 0;
  std::size_t in_event_ = 0;
  Due due_ = Due::Never;
  std::size_t next_slot_ = 0;
};

} // namespace

void declare_journal(Term& term) {
  Journal* journal = &term.on.state<Journal>();
  term.on.partitions_committed.add(std::bind_front(&Journal::note, journal));
  term.on.event<WriteJournal>(std::bind_front(&Journal::write_page, journal));
}

} // namespace regent
