// A client of the in-memory ensemble, with the kit's network in between.
#include "testkit/seams.hpp"

namespace regent::testkit {

namespace {

using store::SessionId;
using store::Status;

Commit as_commit(const store::Multi& multi) {
  using From = store::Op::Kind;
  using To = Commit::Op::Kind;
  Commit commit;
  for (const store::Op& op : multi.ops) {
    To kind = To::Create;
    switch (op.kind) {
    case From::Check: kind = To::Check; break;
    case From::CheckAbsent: kind = To::CheckAbsent; break;
    case From::Set: kind = To::Set; break;
    case From::Remove: kind = To::Remove; break;
    default: break;
    }
    commit.ops.push_back({kind, op.path, op.data, op.version.value()});
  }
  return commit;
}

CommitResult as_commit_result(const store::Multi& multi, store::MultiResult result) {
  if (result.status == Status::Ok) {
    return {};
  }
  const bool names_an_op = result.status <= Status::Rejected && result.failed_op < multi.ops.size();
  return {(names_an_op ? multi.ops[result.failed_op].path + ": " : "") + to_string(result.status)};
}

class StoreClient : public std::enable_shared_from_this<StoreClient> {
public:
  template <class Response>
  using Promise = caf::typed_response_promise<Response>;

  StoreClient(World& world, LifePtr life)
      : world_(&world), life_(std::move(life)), up_(world.network().open_stream()),
        down_(world.network().open_stream()) {}

  void open(const store::SessionObserver& observer, const Promise<store::SessionOpened>& promise) {
    close({});
    const auto again = [self = shared_from_this(), observer, promise] {
      self->open(observer, promise);
    };
    to_store(
        [this, observer, promise, again](Packet&) {
          if (life_->over) {
            return;
          }
          const SessionId opened = world_->ensemble().open_session(expiry_handler(observer));
          life_->sessions.push_back(opened);
          world_->session_owners.emplace(opened, life_->node);
          world_->close_session(*life_, std::exchange(newest_, opened));
          to_client(
              [this, opened, promise = promise](Packet&) mutable {
                session_ = opened;
                promise.deliver(store::SessionOpened{opened});
              },
              again);
        },
        again);
  }

  /// A client that is cut off does not wait for the server to hear of it.
  void close(std::optional<Promise<store::SessionClosed>> promise) {
    session_ = {};
    std::function<void()> done;
    if (promise && world_->network().reach(life_->node).cut_off) {
      promise->deliver(store::SessionClosed{});
    } else if (promise) {
      done = [promise = *promise]() mutable { promise.deliver(store::SessionClosed{}); };
    }
    to_store(
        [this, done](Packet&) {
          world_->close_session(*life_, newest_);
          if (done) {
            to_client([done](Packet&) { done(); }, done);
          }
        },
        done);
  }

  void read(store::ReadBatch batch, const store::Watcher& watcher,
            Promise<store::ReadResults> promise) {
    auto expired = [promise]() mutable {
      promise.deliver(store::ReadResults{Status::SessionExpired});
    };
    if (session_ == SessionId{}) {
      expired();
      return;
    }
    to_store(
        [this, session = session_, batch = std::move(batch), handler = watch_handler(watcher),
         promise, expired](Packet&) {
          to_client([promise = promise, results = world_->ensemble().read(session, batch, handler)](
                        Packet&) mutable { promise.deliver(std::move(results)); },
                    expired);
        },
        expired);
  }

  void commit(store::Multi multi, Promise<store::MultiResult> promise) {
    if (session_ == SessionId{}) {
      promise.deliver(store::MultiResult{Status::SessionExpired});
      return;
    }
    const auto lost = [this, session = session_, promise]() mutable {
      const bool lives = std::ranges::count(life_->sessions, session) > 0;
      promise.deliver(store::MultiResult{lives ? Status::ReplyLost : Status::SessionExpired});
    };
    Commit body = world_->network().watched() ? as_commit(multi) : Commit{};
    to_store(
        [this, session = session_, multi = std::move(multi), promise, lost](Packet& packet) {
          const auto result =
              packet.rejected ? rejection(multi) : world_->ensemble().multi(session, multi);
          std::get<Commit>(packet.message.value().body).landed = result.status == Status::Ok;
          to_client([promise = promise, result](Packet&) mutable { promise.deliver(result); }, lost,
                    as_commit_result(multi, result));
        },
        lost, std::move(body));
  }

private:
  static store::MultiResult rejection(const store::Multi& multi) {
    const auto first_write = std::ranges::find_if(multi.ops, &store::Op::writes);
    // Not the fence, whose refusal ends a term.
    return {Status::Rejected, first_write == multi.ops.end()
                                  ? std::max<std::size_t>(multi.ops.size(), 1) - 1
                                  : static_cast<std::size_t>(first_write - multi.ops.begin())};
  }

  MemoryEnsemble::ExpiryHandler expiry_handler(const store::SessionObserver& observer) {
    return [self = shared_from_this(), observer](SessionId session) {
      const auto tell = [self, observer, session] {
        if (self->session_ == session) {
          self->session_ = {};
          if (observer) {
            compat::post(observer, store::SessionExpired{session});
          }
        }
      };
      self->to_client([tell](Packet&) { tell(); }, tell);
    };
  }

  /// As in the other stores, a watch does not keep its watcher alive.
  store::WatchHandlerPtr watch_handler(const store::Watcher& watcher) {
    if (!watcher) {
      return nullptr;
    }
    store::WatchHandlerPtr& handler = watchers_[watcher.id()];
    if (!handler) {
      handler = std::make_shared<const store::WatchHandler>(
          [weak = weak_from_this(), address = watcher.address()](const std::string& path) {
            const auto self = weak.lock();
            if (self && caf::actor_cast<store::Watcher>(address)) {
              self->notify(address, path);
            }
          });
    }
    return handler;
  }

  /// A watch outlasts a broken connection, so a notification that is lost comes again.
  void notify(const caf::actor_addr& address, const std::string& path) {
    to_client(
        [address, path](Packet&) {
          if (const auto watcher = caf::actor_cast<store::Watcher>(address)) {
            compat::post(watcher, store::WatchFired{path});
          }
        },
        [this, address, path] {
          if (!life_->sessions.empty()) {
            notify(address, path);
          }
        },
        Notification{path});
  }

  void to_store(std::function<void(Packet&)> arrive, std::function<void()> lose,
                std::optional<Message::Body> body = {}) {
    transmit({life_->node, the_store, up_, {}, std::move(arrive), std::move(lose)},
             std::move(body));
  }
  void to_client(std::function<void(Packet&)> arrive, std::function<void()> lose,
                 std::optional<Message::Body> body = {}) {
    transmit({the_store, life_->node, down_, {}, std::move(arrive), std::move(lose)},
             std::move(body));
  }
  void transmit(Packet packet, std::optional<Message::Body> body) {
    if (life_->over) {
      return;
    }
    if (body) {
      packet.message = Message{packet.from, packet.to, *std::move(body)};
    }
    packet.owner = shared_from_this();
    world_->network().send(std::move(packet));
  }

  World* world_;
  LifePtr life_;
  Stream up_;
  Stream down_;
  /// As the client knows it, and as the server does.
  SessionId session_;
  SessionId newest_;
  std::map<caf::actor_id, store::WatchHandlerPtr> watchers_;
};

StoreActor::behavior_type store_seam(StoreActor::pointer self, World* world, const LifePtr& life) {
  const auto client = std::make_shared<StoreClient>(*world, life);
  self->attach_functor([client] { client->close({}); });
  return {[=](const store::OpenSession& request) {
            auto promise = self->make_response_promise<store::SessionOpened>();
            client->open(request.observer, promise);
            return promise;
          },
          [=](store::CloseSession) {
            auto promise = self->make_response_promise<store::SessionClosed>();
            client->close(promise);
            return promise;
          },
          [=](store::ReadBatch& batch) {
            auto promise = self->make_response_promise<store::ReadResults>();
            client->read(std::move(batch), {}, promise);
            return promise;
          },
          [=](store::WatchedRead& request) {
            auto promise = self->make_response_promise<store::ReadResults>();
            client->read(std::move(request.batch), request.watcher, promise);
            return promise;
          },
          [=](store::Multi& multi) {
            auto promise = self->make_response_promise<store::MultiResult>();
            client->commit(std::move(multi), promise);
            return promise;
          }};
}

} // namespace

StoreActor spawn_store_seam(World& world, LifePtr life) {
  return world.scheduler().system().spawn(store_seam, &world, std::move(life));
}

} // namespace regent::testkit
