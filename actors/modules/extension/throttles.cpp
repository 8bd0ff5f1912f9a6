#include "actors/modules/extension/throttles.hpp"

#include "actors/controller/throttle_configs.hpp"
#include "messages/names.hpp"
#include "messages/thrown_by.hpp"
#include "messages/znodes/paths.hpp"

namespace regent {
namespace {

/// The context lacks a topic that cannot be read for now, and its throttle must not be forgotten.
Task<std::vector<std::string>> those_stored(Term& term, std::vector<std::string> topics) {
  std::erase_if(topics, [](const std::string& name) { return bool(check_topic_name(name)); });
  Reads reads;
  for (const std::string& name : topics) {
    reads.exists(paths::topic(name));
  }
  const auto nodes = co_await reads.from(term.host);
  std::vector<std::string> stored;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    if (!absent(nodes[index])) {
      stored.push_back(std::move(topics[index]));
    }
  }
  co_return stored;
}

} // namespace

Task<> edit_throttles(Term& term, RecordStore& records, const EditThrottles& action) {
  constexpr int most_tries = 8;
  const std::vector<std::string> topics = co_await those_stored(term, action.topics);
  const RecordEdits proposed = records.staged();
  Rounds rounds;
  for (int tries = 0; tries < most_tries; ++tries, rounds.next()) {
    ThrottleConfigs configs(topics, action.brokers);
    Reads reads = configs.reads();
    const auto nodes = co_await reads.from(term.host);
    auto throttles = configs.take(nodes);
    if (!throttles) {
      throw ProposalRefused(throttles.error().message);
    }
    RecordEdits edits;
    if (const auto thrown = thrown_by([&] { edits = action.edit(*throttles); })) {
      throw ProposalRefused("its edit of the throttles threw: " + *thrown);
    }
    auto writes = configs.writes(*throttles);
    if (!writes) {
      throw ProposalRefused(writes.error().message);
    }
    edits.insert(proposed.begin(), proposed.end());
    records.stage(std::move(edits));
    if (writes->empty()) {
      co_return;
    }
    const WriteOutcome outcome = co_await records.try_commit(*std::move(writes), rounds);
    if (outcome == WriteOutcome::Landed) {
      co_return;
    }
  }
  throw ProposalRefused("its writes keep meeting conflicts");
}

} // namespace regent
