#pragma once

#include "runtime/network/directory.hpp"
#include "runtime/network/service.hpp"

#include <deque>

namespace regent::network {

/// Passes one connection's requests on to a broker, unchanged and one at a time, on the reactor's
/// thread. It keeps to one broker while that works. A request that may have reached a broker goes
/// to another only if it changes nothing; otherwise it fails, and its sender decides.
class Relay {
public:
  Relay(Reactor& reactor, Directory& directory, RelayOptions options);

  /// `on_reply` gets no bytes for a request that brokers do not answer. It may be called at once.
  void forward(Request request, Client::OnReply on_reply);

private:
  struct Job {
    Request request;
    Client::OnReply on_reply;
    bool expects_reply = true;
    std::set<BrokerId> tried;
    int sends = 0;
  };

  void attempt();
  void conclude(Result<wire::Bytes> outcome);
  void fail(const Error& cause);
  void watch(std::chrono::milliseconds waited);

  Directory* directory_;
  RelayOptions options_;
  Client client_;
  Timer watchdog_;
  std::optional<BrokerId> broker_;
  /// The first is under way.
  std::deque<Job> jobs_;
  /// Once a request has failed, none that came after it may take effect.
  Error failure_;
};

} // namespace regent::network
