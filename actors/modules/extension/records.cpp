#include "actors/modules/extension/records.hpp"

#include "actors/controller/reads.hpp"
#include "messages/format.hpp"
#include "messages/names.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent {

namespace {

/// Far fewer than an action's own rounds, at whose end it would set partitions aside.
constexpr int most_attempts = 8;
constexpr std::size_t room_for_parent = 1024;

void require_within(std::size_t amount, std::size_t limit, std::string_view what) {
  if (amount > limit) {
    throw ProposalRefused(fmt::format("{} would be {}, and the limit is {}", what, amount, limit));
  }
}

} // namespace

RecordStore::RecordStore(Term& term, const std::string& module)
    : term_(term), parent_(paths::child(paths::modules, module)) {}

Task<Error> RecordStore::load() {
  Reads reads;
  auto listing = co_await reads.children(parent_).from(term_.host);
  const Error error = co_await read(std::move(listing.front().children));
  co_return error;
}

Task<Error> RecordStore::read(std::vector<std::string> keys) {
  Reads reads;
  for (const std::string& key : keys) {
    reads.data(paths::child(parent_, key));
  }
  auto nodes = co_await reads.data(parent_).from(term_.host);
  if (!std::ranges::all_of(nodes, [](const auto& node) { return node.exists() || absent(node); })) {
    co_return failure(ErrorCode::UnknownServerError, "an ACL forbids reading its records in {}",
                      parent_);
  }
  parent_version_ = nodes.back().exists() ? std::optional(nodes.back().stat.version) : std::nullopt;
  for (std::size_t index = 0; index < keys.size(); ++index) {
    store::Node& node = nodes[index];
    put(keys[index], node.exists() ? std::optional(std::move(node.data)) : std::nullopt,
        node.stat.version);
  }
  co_return Error();
}

std::optional<std::string> RecordStore::show(const std::string& key,
                                             std::optional<std::string> value) {
  snapshot_.reset();
  std::optional<std::string> before;
  if (auto old = records_.extract(key)) {
    bytes_ -= old.mapped().size();
    before = std::move(old.mapped());
  }
  if (value) {
    bytes_ += value->size();
    records_[key] = *std::move(value);
  }
  return before;
}

void RecordStore::put(const std::string& key, std::optional<std::string> value,
                      store::Version version) {
  value ? void(versions_[key] = version) : void(versions_.erase(key));
  show(key, std::move(value));
}

bool RecordStore::preview(const Edits& edits) {
  try {
    stage(edits);
  } catch (const ProposalRefused&) {
    drop_staged();
    return false;
  }
  const std::size_t bytes = bytes_of(staged_writes());
  Edits taken = std::exchange(staged_, {});
  if (previewed_bytes_ + bytes > Proposal::max_bytes_written) {
    return false;
  }
  previewed_bytes_ += bytes;
  ++previews_;
  for (auto& [key, value] : taken) {
    before_previews_.try_emplace(key, show(key, std::move(value)));
  }
  return true;
}

Task<std::size_t> RecordStore::commit_previewed() {
  previewed_bytes_ = 0;
  for (auto& [key, stored] : std::exchange(before_previews_, {})) {
    const bool existed = stored.has_value();
    if (auto value = show(key, std::move(stored)); value || existed) {
      staged_[key] = std::move(value);
    }
  }
  const std::size_t previews = std::exchange(previews_, 0);
  WriteOutcome outcome = WriteOutcome::Conflict;
  if (previews > 1) {
    outcome = co_await write_staged(WriteGroup(), Rounds());
  }
  drop_staged();
  co_return outcome == WriteOutcome::Landed ? previews : 0;
}

Task<> RecordStore::ensure_parent() {
  if (parent_version_) {
    co_return;
  }
  parent_version_.emplace();
  // Either may be there. If one is missing afterwards, the write below it meets a conflict.
  for (const std::string& path : std::array<std::string, 2>{paths::modules, parent_}) {
    WriteGroup creation{store::Op::create(path)};
    co_await term_.commit_one(std::move(creation));
  }
}

void RecordStore::stage(Edits edits) {
  std::size_t count = records_.size();
  std::size_t held = bytes_;
  for (const auto& [key, value] : edits) {
    const auto old = records_.find(key);
    if (old != records_.end()) {
      --count;
      held -= old->second.size();
    } else if (const Error error = check_topic_name(key, "record")) {
      throw ProposalRefused(error.message);
    }
    if (value) {
      require_within(value->size(), Proposal::max_record_bytes, "the bytes of record " + key);
      ++count;
      held += value->size();
    }
  }
  // A module that is over a limit can still shrink.
  require_within(count, std::max(Proposal::max_records, records_.size()), "its records");
  require_within(held, std::max(Proposal::max_bytes_held, bytes_), "the bytes of all its records");
  std::erase_if(
      edits, [&](const auto& entry) { return !entry.second && !records_.contains(entry.first); });
  staged_ = std::move(edits);
  attempts_ = 0;
  obstacle_.clear();
  require_within(bytes_of(staged_writes()), Proposal::max_bytes_written,
                 "the bytes that it writes at once");
}

std::shared_ptr<const Records> RecordStore::snapshot(bool with_staged) {
  if (with_staged && !staged_.empty()) {
    auto draft = std::make_shared<Records>(records_);
    for (const auto& [key, value] : staged_) {
      value ? void((*draft)[key] = *value) : void(draft->erase(key));
    }
    return draft;
  }
  return snapshot_ ? snapshot_ : snapshot_ = std::make_shared<const Records>(records_);
}

WriteGroup RecordStore::staged_writes() const {
  WriteGroup ops;
  for (const auto& [key, value] : staged_) {
    std::string path = paths::child(parent_, key);
    if (const auto known = versions_.find(key); known == versions_.end()) {
      ops.push_back(store::Op::create(std::move(path), value.value_or("")));
    } else {
      ops.push_back(value ? store::Op::set(std::move(path), *value, known->second)
                          : store::Op::remove(std::move(path), known->second));
    }
  }
  return ops;
}

Task<WriteOutcome> RecordStore::write_staged(WriteGroup action, Rounds rounds) {
  co_await ensure_parent();
  std::ranges::move(staged_writes(), std::back_inserter(action));
  // A lost reply is resolved by the last write, and this one only a controller makes.
  action.push_back(store::Op::set(parent_, "", parent_version_.value()));
  const WriteOutcome outcome = co_await term_.commit_one(std::move(action), rounds);
  if (outcome == WriteOutcome::Landed) {
    parent_version_ = parent_version_.value().next();
    for (auto& [key, value] : std::exchange(staged_, {})) {
      put(key, std::move(value),
          versions_.contains(key) ? versions_[key].next() : store::Version());
    }
  }
  co_return outcome;
}

Task<WriteOutcome> RecordStore::try_commit(WriteGroup action, Rounds rounds) {
  if (!obstacle_.empty() || ++attempts_ > most_attempts) {
    throw ProposalRefused(obstacle_.empty() ? "its writes keep meeting conflicts" : obstacle_);
  }
  const WriteOutcome outcome = co_await write_staged(std::move(action), rounds);
  if (outcome == WriteOutcome::Impossible) {
    throw ProposalRefused("an ACL forbids one of its writes, or they are too large");
  }
  if (outcome == WriteOutcome::Conflict) {
    // Not thrown yet: the action must first read again what it may have written.
    const WriteGroup own = staged_writes();
    std::vector<std::string> keys;
    std::ranges::transform(staged_, std::back_inserter(keys), &Edits::value_type::first);
    const Error error = co_await read(std::move(keys));
    obstacle_ =
        staged_writes() != own ? "someone else has changed a record that it writes" : error.message;
  }
  co_return outcome;
}

Task<std::vector<WriteOutcome>> RecordStore::commit_with(std::vector<WriteGroup> groups,
                                                         Rounds rounds) {
  WriteGroup action;
  for (std::size_t index = 0; index < groups.size() && !staged_.empty(); ++index) {
    action.insert(action.end(), groups[index].begin(), groups[index].end());
  }
  if (!action.empty() &&
      bytes_of(action) + bytes_of(staged_writes()) + room_for_parent <= max_group_bytes) {
    const WriteOutcome outcome = co_await try_commit(std::move(action), rounds);
    co_return std::vector(groups.size(), outcome);
  }
  if (!action.empty()) {
    co_await commit_alone();
  }
  auto outcomes = co_await term_.commit(std::move(groups), rounds);
  co_return outcomes;
}

Task<> RecordStore::commit_alone() {
  for (Rounds rounds; !staged_.empty(); rounds.next()) {
    co_await try_commit(WriteGroup(), rounds);
  }
}

} // namespace regent
