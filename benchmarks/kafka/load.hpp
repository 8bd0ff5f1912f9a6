#pragma once

#include "benchmarks/kafka/connection.hpp"
#include "messages/calls.hpp"

namespace regent::versus {

inline constexpr int many_connections = 64;

/// Calls to any controller, each connection sending the next as soon as it has an answer. As this
/// shares its cores with the controller, one thread drives all connections, the calls are encoded
/// before the run, and the replies are decoded after it.
class Load {
public:
  Load(std::uint16_t port, std::vector<Call> calls, int connections);

  /// Returns once every call has been answered.
  void run();
  /// Throws if one is a refusal. RequestTimedOut is none: the end state tells what came of that.
  [[nodiscard]] std::vector<Reply> replies() const;

private:
  std::vector<Call> calls_;
  std::vector<wire::Bytes> frames_;
  std::vector<wire::Bytes> responses_;
  std::vector<Connection> connections_;
  test::Descriptor poller_;
};

} // namespace regent::versus
