#pragma once

#include "messages/owned.hpp"
#include "messages/protocols.hpp"
#include "runtime/security/security.hpp"
#include "runtime/store/zookeeper_address.hpp"

#include <spdlog/logger.h>

#include <chrono>
#include <memory>
#include <string>

namespace regent::tools {

/// Asks an actor from a plain thread. BrokerNotAvailable means that it could not connect.
template <class Response, class Handle, class Request, class Limit>
[[nodiscard]] Result<Response> await_reply(const Handle& receiver, Request request, Limit limit) {
  Result<Response> result;
  const caf::scoped_actor self(receiver->home_system());
  compat::request(self, limit, receiver, std::move(request))
      .receive([&](Response& response) { result = std::move(response); },
               [&](const caf::error& error) {
                 result =
                     Error{error == caf::sec::cannot_connect_to_node ? ErrorCode::BrokerNotAvailable
                                                                     : ErrorCode::NetworkException,
                           compat::describe(receiver->home_system(), error)};
               });
  return result;
}

/// A command's blocking session with ZooKeeper. Unlike a controller's, it leaves a missing chroot
/// missing. It ends when its server falls silent, and so no call waits for ever.
class Visitor {
public:
  /// `zookeeper` is HOSTS[/CHROOT].
  [[nodiscard]] static Result<Visitor>
  connect(caf::actor_system& system, const std::string& zookeeper, std::chrono::seconds patience,
          std::shared_ptr<spdlog::logger> log, const security::SecurityPtr& security = nullptr);

  [[nodiscard]] store::ReadResults read(store::ReadBatch batch) const;
  [[nodiscard]] store::MultiResult write(store::Multi multi) const;

private:
  Visitor(StoreActor store, std::string chroot)
      : store_(std::move(store)), chroot_(std::move(chroot)) {}

  Owned<StoreActor> store_;
  std::string chroot_;
};

} // namespace regent::tools
