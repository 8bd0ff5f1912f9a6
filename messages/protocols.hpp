// The interfaces of the actors that the runtime wires together.
#pragma once

#include "messages/calls.hpp"
#include "messages/dispatch.hpp"
#include "messages/events.hpp"
#include "messages/store.hpp"

#include <regent/broker.hpp>
#include <regent/caf_compat.hpp>

#include <functional>

namespace regent {

namespace store {
struct OpenSession;
struct WatchedRead;
} // namespace store

/// Gives the role up, closes the session, answers and ends.
struct Stop {};
struct Stopped {};

} // namespace regent

REGENT_MESSAGE(regent::store::OpenSession)
REGENT_MESSAGE(regent::store::SessionOpened)
REGENT_MESSAGE(regent::store::CloseSession)
REGENT_MESSAGE(regent::store::SessionClosed)
REGENT_MESSAGE(regent::store::SessionExpired)
REGENT_MESSAGE(regent::store::ReadBatch)
REGENT_MESSAGE(regent::store::WatchedRead)
REGENT_MESSAGE(regent::store::ReadResults)
REGENT_MESSAGE(regent::store::WatchFired)
REGENT_MESSAGE(regent::store::Multi)
REGENT_MESSAGE(regent::store::MultiResult)
REGENT_MESSAGE(regent::Event)
REGENT_MESSAGE(regent::Call)
REGENT_MESSAGE(regent::Reply)
REGENT_MESSAGE(regent::Stop)
REGENT_MESSAGE(regent::Stopped)
REGENT_MESSAGE(regent::Route)
REGENT_MESSAGE(regent::AddBroker)
REGENT_MESSAGE(regent::RemoveBroker)
REGENT_MESSAGE(regent::Dispatch)
REGENT_MESSAGE(regent::Drain)
REGENT_MESSAGE(regent::Drained)
REGENT_MESSAGE(regent::ListSilences)
REGENT_MESSAGE(regent::Silences)
REGENT_MESSAGE(regent::Delivery)
REGENT_MESSAGE(regent::DescribeBroker)
REGENT_MESSAGE(regent::BrokerConfig)

namespace regent {

namespace store {

using Watcher = compat::Actor<void(WatchFired)>;
using SessionObserver = compat::Actor<void(SessionExpired)>;

/// Closes the session there is, and answers once a new one is connected, however long that takes.
struct OpenSession {
  SessionObserver observer;
};

/// A watcher hears once of a change, however often it has asked about that path.
struct WatchedRead {
  ReadBatch batch;
  Watcher watcher;
};

} // namespace store

/// One client of ZooKeeper or of its stand-in, with one session at a time. The session is closed
/// when the actor ends.
using StoreActor =
    compat::Actor<store::SessionOpened(store::OpenSession),
                  store::SessionClosed(store::CloseSession), store::ReadResults(store::ReadBatch),
                  store::ReadResults(store::WatchedRead), store::MultiResult(store::Multi)>;

/// The way to one broker, for one request at a time. It always answers: with a CAF error if the
/// broker was not reached or did not reply in time, and it connects afresh for the next request.
using BrokerLink = compat::Actor<ControlResponse(Delivery), BrokerConfig(DescribeBroker)>;

/// Called from any actor. The caller owns the link, and ends it.
using LinkFactory = std::function<BrokerLink(caf::actor_system&, const BrokerInfo&)>;

using ChannelManager = compat::Actor<void(Route), void(AddBroker), void(RemoveBroker),
                                     void(Dispatch), Drained(Drain), Silences(ListSilences)>;

/// The controller as listeners and channels see it.
using EventSink = compat::Actor<void(Event)>;

/// The controller as brokers and operators see it.
using CallHandler = compat::Actor<Reply(Call)>;

using ControllerActor =
    compat::Actor<void(Event), Reply(Call), void(store::SessionExpired), Stopped(Stop)>;

} // namespace regent
