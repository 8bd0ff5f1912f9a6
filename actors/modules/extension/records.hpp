#pragma once

#include "actors/controller/term/term.hpp"

#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

namespace regent {

/// Ends a proposal of which nothing has been written.
struct ProposalRefused : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// One module's records: a znode each, below /regent/modules/NAME.
class RecordStore {
public:
  using Edits = RecordEdits;

  RecordStore(Term& term, const std::string& module);

  /// Says which znode cannot be read, if one cannot.
  Task<Error> load();
  Task<> ensure_parent();
  [[nodiscard]] const Records& records() const { return records_; }

  /// Holds the edits for the next commit. Throws ProposalRefused for a bad key, or past a limit.
  void stage(Edits edits);
  [[nodiscard]] const Edits& staged() const { return staged_; }
  void drop_staged() { staged_.clear(); }
  /// Whether what was last staged has been written.
  [[nodiscard]] bool landed() const { return attempts_ > 0 && staged_.empty(); }
  [[nodiscard]] std::shared_ptr<const Records> snapshot(bool with_staged);

  /// Shows the edits in `records()` until they are committed. False, with nothing done, if they
  /// would be refused or do not fit in one commit with the earlier ones.
  [[nodiscard]] bool preview(const Edits& edits);
  /// One try at all of them together. Returns how many previews have landed: all, or none, and then
  /// the records are as before the first.
  Task<std::size_t> commit_previewed();

  /// Commits an action's writes, and what is staged with them. Throws ProposalRefused.
  Task<std::vector<WriteOutcome>> commit_with(std::vector<WriteGroup> groups, Rounds rounds);
  /// One try at both in one multi. Throws ProposalRefused.
  Task<WriteOutcome> try_commit(WriteGroup action, Rounds rounds);
  /// Commits what is still staged. Throws ProposalRefused.
  Task<> commit_alone();

private:
  [[nodiscard]] WriteGroup staged_writes() const;
  /// Takes the parent and these records as the store has them.
  Task<Error> read(std::vector<std::string> keys);
  void put(const std::string& key, std::optional<std::string> value, store::Version version);
  /// Changes what `records()` shows, and returns what it showed.
  std::optional<std::string> show(const std::string& key, std::optional<std::string> value);
  /// Sends what is staged, behind the action, and takes it in if it lands.
  Task<WriteOutcome> write_staged(WriteGroup action, Rounds rounds);

  Term& term_;
  std::string parent_;
  /// Absent while there is no parent.
  std::optional<store::Version> parent_version_;
  Records records_;
  std::map<std::string, store::Version> versions_;
  std::size_t bytes_ = 0;
  /// Null if the records have changed since it was made.
  std::shared_ptr<const Records> snapshot_;

  /// As they are stored, those that a preview has changed.
  Edits before_previews_;
  std::size_t previews_ = 0;
  std::size_t previewed_bytes_ = 0;

  Edits staged_;
  int attempts_ = 0;
  /// Why what is staged can no longer land.
  std::string obstacle_;
};

} // namespace regent
