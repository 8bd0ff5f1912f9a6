#include "runtime/store/zookeeper_store.hpp"

#include "messages/overloaded.hpp"
#include "runtime/store/watcher_handlers.hpp"
#include "runtime/store/zookeeper_session.hpp"

#include <cstdint>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

namespace regent::store {

/// From a session's thread to its store.
struct SessionReport {
  std::uint64_t serial = 0;
  ZooKeeperSession::Report report;
};

} // namespace regent::store

REGENT_MESSAGE(regent::store::SessionReport)

namespace regent::store {
namespace {

using ZooKeeperActor =
    compat::Actor<SessionOpened(OpenSession), SessionClosed(CloseSession), ReadResults(ReadBatch),
                  ReadResults(WatchedRead), MultiResult(Multi), void(SessionReport)>;

template <class T>
using Promise = caf::typed_response_promise<T>;

template <class T>
void answer_oldest(std::deque<Promise<T>>& promises, T result) {
  promises.front().deliver(std::move(result));
  promises.pop_front();
}

/// A session, and everyone who waits on it. Whoever still waits when this goes is told so.
struct Tenure {
  Tenure() = default;
  Tenure(const Tenure&) = delete;
  Tenure& operator=(const Tenure&) = delete;
  ~Tenure() {
    session->close();
    for (auto& opener : openers) {
      opener.deliver(caf::make_error(caf::sec::runtime_error,
                                     "the ZooKeeper session was closed before it had opened"));
    }
    for (auto& read : reads) {
      read.deliver(ReadResults{Status::SessionExpired});
    }
    for (auto& multi : multis) {
      multi.deliver(MultiResult{Status::SessionExpired});
    }
    for (auto& closer : closers) {
      closer.deliver(SessionClosed{});
    }
  }

  std::uint64_t serial = 0;
  std::shared_ptr<ZooKeeperSession> session;
  SessionObserver observer;
  /// Absent until it has opened.
  std::optional<SessionId> id;
  std::vector<Promise<SessionOpened>> openers;
  std::deque<Promise<ReadResults>> reads;
  std::deque<Promise<MultiResult>> multis;
  std::vector<Promise<SessionClosed>> closers;
};

/// A blocking actor has a thread of its own, and the actor system waits for it.
void run_session(caf::blocking_actor* /*self*/, const std::shared_ptr<ZooKeeperSession>& session) {
  session->run();
}

class ZooKeeperClient {
public:
  ZooKeeperClient(ZooKeeperActor::pointer self, ZooKeeperStoreOptions options)
      : self_(self), address_(parse_zookeeper_address(options.address)),
        timeout_(options.session_timeout), owner_(std::move(options.owner)),
        on_heard_(std::move(options.on_heard)), access_(std::move(options.access)),
        trusts_own_znodes_(options.trusts_own_znodes),
        logger_(options.logger ? std::move(options.logger)
                               : std::make_shared<spdlog::logger>("zookeeper")) {}

  Promise<SessionOpened> open(SessionObserver observer) {
    auto promise = self_->make_response_promise<SessionOpened>();
    if (!address_) {
      logger_->error("Cannot open a session: {}", address_.error().message);
      promise.deliver(caf::make_error(caf::sec::invalid_argument, address_.error().message));
      return promise;
    }
    // One that has yet to open is as good as new.
    if (current_ && current_->id) {
      retire();
    }
    if (!current_) {
      prepare();
      start_if_free();
    }
    current_->observer = std::move(observer);
    current_->openers.push_back(promise);
    return promise;
  }

  Promise<SessionClosed> close() {
    auto promise = self_->make_response_promise<SessionClosed>();
    retire();
    if (closing_) {
      closing_->closers.push_back(promise);
    } else {
      promise.deliver(SessionClosed{});
    }
    return promise;
  }

  Promise<ReadResults> read(ReadBatch batch, const Watcher& watcher) {
    auto promise = self_->make_response_promise<ReadResults>();
    if (current_) {
      current_->reads.push_back(promise);
      current_->session->submit(
          ZooKeeperSession::ReadRequest{std::move(batch), watchers_.of(watcher)});
    } else {
      promise.deliver(ReadResults{Status::SessionExpired});
    }
    return promise;
  }

  Promise<MultiResult> multi(Multi multi) {
    auto promise = self_->make_response_promise<MultiResult>();
    if (current_) {
      current_->multis.push_back(promise);
      current_->session->submit(std::move(multi));
    } else {
      promise.deliver(MultiResult{Status::SessionExpired});
    }
    return promise;
  }

  void take(SessionReport& message) {
    Tenure* const tenure = closing_ ? closing_.get() : current_.get();
    if (tenure == nullptr || tenure->serial != message.serial) {
      return;
    }
    std::visit(Overloaded{
                   [&](SessionOpened opened) {
                     tenure->id = opened.session;
                     for (auto& opener : std::exchange(tenure->openers, {})) {
                       opener.deliver(opened);
                     }
                   },
                   [&](ReadResults& results) { answer_oldest(tenure->reads, std::move(results)); },
                   [&](MultiResult result) { answer_oldest(tenure->multis, result); },
                   [&](const ZooKeeperSession::Fired& fired) {
                     if (!closing_) {
                       (*fired.handler)(fired.path);
                     }
                   },
                   [&](ZooKeeperSession::Ended) { ended(); },
               },
               message.report);
  }

private:
  void prepare() {
    auto reporter = [store = self_->address(),
                     serial = ++last_serial_](ZooKeeperSession::Report report) {
      if (const auto alive = caf::actor_cast<ZooKeeperActor>(store)) {
        compat::post(alive, SessionReport{serial, std::move(report)});
      }
    };
    auto session = std::make_shared<ZooKeeperSession>(
        ZooKeeperSession::Options{*address_, timeout_, logger_, owner_, on_heard_, access_,
                                  trusts_own_znodes_},
        std::move(reporter));
    current_ = std::make_unique<Tenure>();
    current_->serial = last_serial_;
    current_->session = std::move(session);
  }

  /// A session starts once the one before is closed, and so never sees that one's ephemerals.
  void start_if_free() {
    if (current_ && !closing_) {
      self_->system().spawn(run_session, current_->session);
    }
  }

  /// Nobody waits for a session that has not opened: its thread may be stuck in a name lookup.
  void retire() {
    if (current_ && current_->id) {
      current_->session->close();
      closing_ = std::move(current_);
    }
    current_.reset();
  }

  void ended() {
    if (closing_) {
      closing_.reset();
      start_if_free();
      return;
    }
    if (current_->id && current_->observer) {
      compat::post(current_->observer, SessionExpired{*current_->id});
    }
    current_.reset();
  }

  ZooKeeperActor::pointer self_;
  Result<ZooKeeperAddress> address_;
  std::chrono::milliseconds timeout_;
  std::shared_ptr<Pulse> owner_;
  std::function<void()> on_heard_;
  security::ZooKeeperAccess access_;
  bool trusts_own_znodes_;
  std::shared_ptr<spdlog::logger> logger_;
  WatcherHandlers watchers_;

  std::uint64_t last_serial_ = 0;
  std::unique_ptr<Tenure> current_;
  std::unique_ptr<Tenure> closing_;
};

ZooKeeperActor::behavior_type zookeeper_store(ZooKeeperActor::pointer self,
                                              ZooKeeperStoreOptions options) {
  const auto client = std::make_shared<ZooKeeperClient>(self, std::move(options));
  return {
      [client](const OpenSession& request) { return client->open(request.observer); },
      [client](CloseSession) { return client->close(); },
      [client](ReadBatch& batch) { return client->read(std::move(batch), {}); },
      [client](WatchedRead& request) {
        return client->read(std::move(request.batch), request.watcher);
      },
      [client](Multi& multi) { return client->multi(std::move(multi)); },
      [client](SessionReport& report) { client->take(report); },
  };
}

} // namespace
} // namespace regent::store

namespace regent {

StoreActor spawn_zookeeper_store(caf::actor_system& system, ZooKeeperStoreOptions options) {
  return system.spawn(store::zookeeper_store, std::move(options));
}

} // namespace regent
