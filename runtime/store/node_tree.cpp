#include "runtime/store/node_tree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace regent::store {
namespace {

std::string_view name_of(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

absl::string_view key_for(std::string_view path) {
  return {path.data(), path.size()};
}

bool matches(const Stat& stat, Version expected) {
  return expected == any_version || expected == stat.version;
}

} // namespace

/// Changes the tree in place, and remembers the way back.
class NodeTree::Transaction {
public:
  Transaction(NodeTree& tree, SessionId session, std::size_t ops)
      : tree_(tree), session_(session), zxid_(tree.last_zxid_.next()) {
    effects_.reserve(ops);
    undo_.reserve(ops);
  }

  Status run(const Op& op) {
    switch (op.kind) {
    case Op::Kind::Check: return check(tree_.find(op.path), op.version, Permission::Read);
    case Op::Kind::CheckAbsent: {
      const Status status = create(op);
      return status == Status::Ok ? remove(op.path, any_version) : status;
    }
    case Op::Kind::Create:
    case Op::Kind::CreateEphemeral:
    case Op::Kind::CreateSequential: return create(op);
    case Op::Kind::Set: return set(op);
    case Op::Kind::Remove: return remove(op.path, op.version);
    }
    return Status::Rejected;
  }

  Outcome commit() {
    tree_.last_zxid_ = zxid_;
    return {{}, std::move(effects_), std::move(sequential_paths_)};
  }

  void roll_back() {
    for (; !undo_.empty(); undo_.pop_back(), effects_.pop_back()) {
      Undo& undo = undo_.back();
      Entry& entry = *undo.entry;
      const std::string name(name_of(effects_.back().path));
      entry.stat = undo.stat;
      if (effects_.back().change == Change::Set) {
        entry.data = std::move(undo.data);
      } else if (effects_.back().change == Change::Created) {
        entry.children.erase(name);
        tree_.entries_.erase(key_for(effects_.back().path));
      } else {
        entry.children.insert(name);
        tree_.entries_.insert(std::move(undo.removed));
      }
    }
  }

private:
  /// There is one for each effect.
  struct Undo {
    /// The node that was set, or else the parent, and its stat as it was.
    Entry* entry;
    Stat stat;
    std::string data;
    /// Keeps its address, which earlier undos may hold.
    Entries::node_type removed;
  };

  static Status check(const Entry* entry, Version version) {
    if (entry == nullptr) {
      return Status::NoNode;
    }
    return matches(entry->stat, version) ? Status::Ok : Status::BadVersion;
  }

  [[nodiscard]] Status check(const Entry* entry, Version version, Permission needed) const {
    return entry != nullptr && entry->denies(needed, session_) ? Status::Rejected
                                                               : check(entry, version);
  }

  Status create(const Op& op) {
    Entry* parent = tree_.find(parent_of(op.path));
    if (const Status status = check(parent, any_version, Permission::Children);
        status != Status::Ok) {
      return status;
    }
    const std::string& path = op.kind == Op::Kind::CreateSequential
                                  ? sequential_paths_.emplace_back(fmt::format(
                                        "{}{:010}", op.path, parent->stat.children.created))
                                  : op.path;
    if (tree_.entries_.contains(path)) {
      return Status::NodeExists;
    }
    const bool ephemeral = op.kind == Op::Kind::CreateEphemeral;
    if (parent->stat.owner != SessionId{} || (ephemeral && session_ == SessionId{})) {
      return Status::Rejected;
    }
    const SessionId owner = ephemeral ? session_ : SessionId{};
    undo_.push_back({parent, parent->stat});
    parent->children.emplace(name_of(path));
    tree_.entries_.emplace(path, Entry{{zxid_, zxid_, zxid_, Version{0}, owner}, op.data});
    parent->stat.children_modified = zxid_;
    ++parent->stat.children.created;
    effects_.push_back({Change::Created, path, owner});
    return Status::Ok;
  }

  Status set(const Op& op) {
    Entry* entry = tree_.find(op.path);
    if (const Status status = check(entry, op.version, Permission::Write); status != Status::Ok) {
      return status;
    }
    undo_.push_back({entry, entry->stat, std::exchange(entry->data, op.data)});
    entry->stat.modified = zxid_;
    entry->stat.version = entry->stat.version.next();
    effects_.push_back({Change::Set, op.path, entry->stat.owner});
    return Status::Ok;
  }

  Status remove(const std::string& path, Version version) {
    const Entry* entry = tree_.find(path);
    if (const Status status = check(entry, version); status != Status::Ok) {
      return status;
    }
    Entry* parent = tree_.find(parent_of(path));
    if (parent->denies(Permission::Children, session_)) {
      return Status::Rejected;
    }
    if (!entry->children.empty()) {
      return Status::NotEmpty;
    }
    effects_.push_back({Change::Removed, path, entry->stat.owner});
    undo_.push_back({parent, parent->stat, {}, tree_.entries_.extract(path)});
    parent->children.erase(key_for(name_of(path)));
    ++parent->stat.children.removed;
    parent->stat.children_modified = zxid_;
    return Status::Ok;
  }

  NodeTree& tree_;
  SessionId session_;
  Zxid zxid_;
  std::vector<Effect> effects_;
  std::vector<Undo> undo_;
  std::list<std::string> sequential_paths_;
};

Node NodeTree::read(const Read& read, SessionId session) const {
  const Read::Kind kind = read.kind;
  const auto found = entries_.find(read.path);
  if (found == entries_.end()) {
    return {Status::NoNode};
  }
  const Entry* entry = &found->second;
  if (kind != Read::Kind::Exists && entry->denies(Permission::Read, session)) {
    return {Status::Rejected};
  }
  Node node{Status::Ok, entry->stat};
  if (kind == Read::Kind::Data) {
    node.data = entry->data;
  } else if (kind == Read::Kind::Children && read.names) {
    node.children.assign(entry->children.begin(), entry->children.end());
  }
  return node;
}

NodeTree::Outcome NodeTree::apply(SessionId session, const std::vector<Op>& ops) {
  Transaction transaction(*this, session, ops.size());
  for (std::size_t index = 0; index < ops.size(); ++index) {
    if (const Status status = transaction.run(ops[index]); status != Status::Ok) {
      transaction.roll_back();
      return {{status, index}};
    }
  }
  return transaction.commit();
}

bool NodeTree::deny(std::string_view path, Permission permission) {
  Entry* entry = find(path);
  if (entry != nullptr) {
    entry->denied |= static_cast<unsigned>(permission);
  }
  return entry != nullptr;
}

bool NodeTree::allow_all(std::string_view path) {
  Entry* entry = find(path);
  if (entry != nullptr) {
    entry->denied = 0;
  }
  return entry != nullptr;
}

NodeTree::Entry* NodeTree::find(std::string_view path) {
  const auto found = entries_.find(key_for(path));
  return found == entries_.end() ? nullptr : &found->second;
}

std::string_view parent_of(std::string_view path) {
  return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
}

} // namespace regent::store
