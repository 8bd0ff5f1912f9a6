// Your own actor as a broker: what it is told, and what it can ask.
//
// Regent puts a host beside the actor. The host registers it, registers it again when its session
// has expired, drops what a deposed controller sends or what was meant for an earlier registration,
// and finds the controller. The registration ends when the actor exits.
#pragma once

#include <regent/caf_compat.hpp>
#include <regent/control.hpp>
#include <regent/error.hpp>
#include <regent/requests.hpp>

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace regent {

/// How the broker's registration stands. The first Held comes before any control request.
///
/// A notice can be late: a process that was frozen may handle other messages before it. So use it
/// to stop serving early, and rest safety on leader epochs.
struct RegistrationChange {
  enum class State : std::uint8_t {
    /// Gained or regained. A new `epoch` means that the whole state is about to be sent again.
    Held,
    /// The store has not confirmed it for over half a session timeout. Held or Lost follows.
    InDoubt,
    /// The cluster takes this broker for dead, or will not have it. The host keeps trying.
    Lost,
  };

  State state = State::Held;
  /// Of the registration that this is about, if there has been one.
  BrokerEpoch epoch = unknown_broker_epoch;
  /// In words, unless Held.
  std::string cause;
};

/// Asks for a change to the ISR of partitions that this broker leads.
///
/// The host follows a failover, and asks again until `timeout`. After RequestTimedOut the change
/// may yet be stored: go on counting both the old and the proposed members, and propose it again.
struct ProposeIsr {
  using Response = AlterPartition::Response;

  std::vector<AlterPartition::Proposal> proposals;
  std::chrono::milliseconds timeout = default_request_timeout;
};

/// Asks that this broker's leaderships be moved to others, as it is about to stop. It is given no
/// new ones under this registration.
struct PrepareShutdown {
  using Response = ControlledShutdown::Response;

  std::chrono::milliseconds timeout = default_request_timeout;
};

} // namespace regent

REGENT_MESSAGE(regent::LeaderAndIsr)
REGENT_MESSAGE(regent::UpdateMetadata)
REGENT_MESSAGE(regent::StopReplica)
REGENT_MESSAGE(regent::ControlResponse)
REGENT_MESSAGE(regent::RegistrationChange)
REGENT_MESSAGE(regent::ProposeIsr)
REGENT_MESSAGE(regent::PrepareShutdown)
REGENT_MESSAGE(regent::Result<regent::ProposeIsr::Response>)
REGENT_MESSAGE(regent::Result<regent::PrepareShutdown::Response>)

namespace regent {

/// A broker's interface, with your own signatures added: `BrokerActorWith<Value(Get), void(Put)>`.
///
/// The controller sends its next request once the last is answered. A request can come twice, so
/// pass over an entry whose leader epoch is lower than the one you have, and make an equal one
/// harmless. Epochs count within one topic id: an entry with another is of a new topic of that
/// name.
template <class... Signatures>
using BrokerActorWith =
    compat::Actor<ControlResponse(LeaderAndIsr), ControlResponse(UpdateMetadata),
                  ControlResponse(StopReplica), void(RegistrationChange), Signatures...>;

using BrokerActor = BrokerActorWith<>;

/// A broker's way to the controller, wherever that is now. Without a registration, it answers
/// StaleBrokerEpoch.
using BrokerHost = compat::Actor<Result<ProposeIsr::Response>(ProposeIsr),
                                 Result<PrepareShutdown::Response>(PrepareShutdown)>;

/// What a broker's actor starts with.
struct BrokerContext {
  BrokerId id;
  /// As it is registered: see BrokerInfo::address.
  std::string address;
  BrokerHost host;
};

/// Spawns a broker's actor. It is called once for each start of the broker, on the thread that
/// starts it. When the broker is stopped, the actor is sent an exit message.
using BrokerFactory = std::function<BrokerActor(caf::actor_system&, const BrokerContext&)>;

} // namespace regent
