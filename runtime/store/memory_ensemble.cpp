#include "runtime/store/memory_ensemble.hpp"

#include "runtime/store/request_checks.hpp"

#include <utility>

namespace regent {

using store::SessionId;
using store::Status;

SessionId MemoryEnsemble::open_session(ExpiryHandler on_expiry) {
  const auto lock = hold();
  last_session_ = last_session_.next();
  sessions_[last_session_].on_expiry = std::move(on_expiry);
  return last_session_;
}

void MemoryEnsemble::close_session(SessionId session) {
  const auto lock = hold();
  const auto closed = sessions_.extract(session);
  if (!closed) {
    return;
  }
  std::vector<store::Op> removals;
  for (const std::string& path : closed.mapped().ephemerals) {
    removals.push_back(store::Op::remove(path));
  }
  for (const Notice& notice : record(tree_.apply(SessionId{}, removals).effects)) {
    (*notice.handler)(notice.path);
  }
}

void MemoryEnsemble::expire_session(SessionId session) {
  const auto lock = hold();
  const auto found = sessions_.find(session);
  if (found == sessions_.end()) {
    return;
  }
  const ExpiryHandler on_expiry = std::move(found->second.on_expiry);
  close_session(session);
  if (on_expiry) {
    on_expiry(session);
  }
}

std::vector<SessionId> MemoryEnsemble::sessions() const {
  const auto lock = hold();
  std::vector<SessionId> ids;
  ids.reserve(sessions_.size());
  for (const auto& [id, session] : sessions_) {
    ids.push_back(id);
  }
  return ids;
}

store::ReadResults MemoryEnsemble::read(SessionId session, const store::ReadBatch& batch,
                                        const store::WatchHandlerPtr& handler) {
  const auto lock = hold();
  const auto found = sessions_.find(session);
  if (found == sessions_.end()) {
    return {Status::SessionExpired};
  }
  store::WatchTable& watches = found->second.watches;
  store::ReadResults results;
  results.nodes.reserve(batch.reads.size());
  for (const store::Read& one : batch.reads) {
    store::Node& node = results.nodes.emplace_back(
        store::path_fault(one.path) ? store::Node{Status::Rejected} : tree_.read(one, session));
    node.watched = handler && watches.reserve(one) && watches.settle(one, node, handler);
  }
  return results;
}

store::MultiResult MemoryEnsemble::multi(SessionId session, const store::Multi& multi) {
  const auto lock = hold();
  if (!sessions_.contains(session)) {
    return {Status::SessionExpired};
  }
  return apply(session, multi);
}

store::Node MemoryEnsemble::read(const std::string& path, store::Read::Kind kind) const {
  if (store::path_fault(path)) {
    return {Status::Rejected};
  }
  const auto lock = hold();
  return tree_.read({kind, path});
}

store::MultiResult MemoryEnsemble::multi(const store::Multi& multi) {
  const auto lock = hold();
  return apply(SessionId{}, multi);
}

bool MemoryEnsemble::deny(const std::string& path, store::Permission permission) {
  const auto lock = hold();
  return tree_.deny(path, permission);
}

bool MemoryEnsemble::allow_all(const std::string& path) {
  const auto lock = hold();
  return tree_.allow_all(path);
}

void MemoryEnsemble::observe(Observer observer) {
  const auto lock = hold();
  observer_ = std::move(observer);
}

std::unique_lock<std::recursive_mutex> MemoryEnsemble::hold() const {
  return std::unique_lock(mutex_);
}

store::MultiResult MemoryEnsemble::apply(SessionId session, const store::Multi& multi) {
  if (const store::MultiResult refusal = store::check_multi(multi); refusal.status != Status::Ok) {
    return refusal;
  }
  const store::NodeTree::Outcome outcome = tree_.apply(session, multi.ops);
  if (outcome.result.status != Status::Ok) {
    return outcome.result;
  }
  const std::vector<Notice> notices = record(outcome.effects);
  if (observer_) {
    observer_(session, multi);
  }
  for (const Notice& notice : notices) {
    (*notice.handler)(notice.path);
  }
  return outcome.result;
}

std::vector<MemoryEnsemble::Notice>
MemoryEnsemble::record(const std::vector<store::NodeTree::Effect>& effects) {
  std::vector<Notice> notices;
  std::vector<store::WatchTable*> watching;
  for (auto& [id, session] : sessions_) {
    if (!session.watches.empty()) {
      watching.push_back(&session.watches);
    }
  }
  const auto fire = [&](std::string_view path, store::Change change) {
    for (store::WatchTable* watches : watching) {
      for (store::WatchHandlerPtr& handler : watches->fire(path, change)) {
        notices.push_back({std::move(handler), std::string(path)});
      }
    }
  };
  for (const auto& [change, path, owner] : effects) {
    fire(path, change);
    if (change == store::Change::Set) {
      continue;
    }
    fire(store::parent_of(path), store::Change::Children);
    if (const auto session = sessions_.find(owner); session != sessions_.end()) {
      if (change == store::Change::Created) {
        session->second.ephemerals.emplace(path);
      } else {
        session->second.ephemerals.erase(std::string(path));
      }
    }
  }
  return notices;
}

} // namespace regent
