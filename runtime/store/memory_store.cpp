#include "runtime/store/memory_store.hpp"

#include "runtime/store/watcher_handlers.hpp"

#include <memory>
#include <utility>

namespace regent {
namespace {

struct MemoryClient {
  explicit MemoryClient(MemoryEnsemblePtr shared) : ensemble(std::move(shared)) {}
  MemoryClient(const MemoryClient&) = delete;
  MemoryClient& operator=(const MemoryClient&) = delete;
  ~MemoryClient() { close(); }

  void close() { ensemble->close_session(std::exchange(session, {})); }

  MemoryEnsemblePtr ensemble;
  store::SessionId session;
  store::WatcherHandlers watchers;
};

// Answers that begin a session or a watch leave under the ensemble's lock, so that the news of its
// end, which another thread may send, cannot overtake them.
StoreActor::behavior_type memory_store(StoreActor::pointer self, MemoryEnsemblePtr ensemble) {
  const auto client = std::make_shared<MemoryClient>(std::move(ensemble));
  return {
      [self, client](const store::OpenSession& request) {
        auto promise = self->make_response_promise<store::SessionOpened>();
        const auto lock = client->ensemble->hold();
        client->close();
        client->session =
            client->ensemble->open_session([observer = request.observer](store::SessionId session) {
              if (observer) {
                compat::post(observer, store::SessionExpired{session});
              }
            });
        promise.deliver(store::SessionOpened{client->session});
        return promise;
      },
      [client](store::CloseSession) {
        client->close();
        return store::SessionClosed{};
      },
      [client](const store::ReadBatch& batch) {
        return client->ensemble->read(client->session, batch);
      },
      [self, client](const store::WatchedRead& request) {
        auto promise = self->make_response_promise<store::ReadResults>();
        const store::WatchHandlerPtr handler = client->watchers.of(request.watcher);
        const auto lock = client->ensemble->hold();
        promise.deliver(client->ensemble->read(client->session, request.batch, handler));
        return promise;
      },
      [client](const store::Multi& multi) {
        return client->ensemble->multi(client->session, multi);
      },
  };
}

} // namespace

StoreActor spawn_memory_store(caf::actor_system& system, MemoryEnsemblePtr ensemble) {
  return system.spawn(memory_store, std::move(ensemble));
}

} // namespace regent
