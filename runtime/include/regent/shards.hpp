// One actor of yours for each shard. Regent spawns it, and tells it to lead, to follow or to stop.
//
//   auto node = cluster.start_node({.id = regent::BrokerId{1},
//                                   .shards = {regent::shards("jobs", spawn_my_shard)}});
//   regent::Error error = cluster.admin().ensure_topic(regent::without_data("jobs", 64));
//
// An actor gets its next notice when it has answered the last, and only the latest of those that
// fell due meanwhile. If it dies, another is spawned within a second and told its role anew, so
// keep a shard's data outside its actor.
#pragma once

#include <regent/requests.hpp>
#include <regent/router.hpp>

#include <chrono>
#include <compare>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace regent {

/// No two leaders of a shard ever get the same one, and a later leader gets a higher one. Send it
/// with what you do to the world outside, and have that refuse one below the highest it has seen.
struct Token {
  /// Rises when the topic is deleted and made again.
  std::int64_t generation = 0;
  LeaderEpoch epoch{-1};
  /// Rises when one node leads again in one epoch.
  std::int64_t serial = 0;

  friend auto operator<=>(const Token&, const Token&) = default;

  template <class Inspector>
  friend auto inspect(Inspector& inspector, Token& token) {
    std::int32_t number = token.epoch.value();
    auto outcome = compat::fields(inspector, token.generation, number, token.serial);
    if (number != token.epoch.value()) {
      token.epoch = LeaderEpoch(number);
    }
    return outcome;
  }
};

/// As in "4711.3.1".
[[nodiscard]] std::string to_string(const Token& token);

namespace shard {
class Isr;
} // namespace shard

/// A leader's view of the other replicas, for as long as it leads with one token.
class Followers {
public:
  /// Has none.
  Followers() = default;

  [[nodiscard]] BrokerList all() const;
  /// Those that Regent may elect. Acknowledge a write only when each of them has it.
  [[nodiscard]] BrokerList in_sync() const;

  /// It has all that has been acknowledged. It is in `in_sync` from this call on.
  void caught_up(BrokerId follower) const;
  /// It leaves `in_sync` once that is stored, which never happens for a deposed leader.
  void fell_behind(BrokerId follower) const;

  /// Asks the shard's actor on that node, once and in order. It is refused unless that actor
  /// follows this very leader. `on_answer(Result<Response>)` runs later, on `self`.
  template <class Self, Routed Request, class OnAnswer>
  void ask(Self* self, BrokerId follower, Request request, const OnAnswer& on_answer,
           std::chrono::milliseconds timeout = std::chrono::seconds(5)) const {
    detail::ask_courier<typename Request::Response>(
        self, courier_, address(follower, detail::pack(self->system(), request), timeout),
        on_answer);
  }

private:
  friend class shard::Isr;
  Followers(std::shared_ptr<shard::Isr> isr, detail::Courier courier)
      : isr_(std::move(isr)), courier_(std::move(courier)) {}

  [[nodiscard]] detail::Parcel address(BrokerId follower, detail::Packed request,
                                       std::chrono::milliseconds timeout) const;

  std::shared_ptr<shard::Isr> isr_;
  detail::Courier courier_;
};

/// Routed requests come from now on. It can come again, with a higher token.
struct Lead {
  Token token;
  Followers followers;
};

/// The leader's requests come from now on, and no others.
struct Follow {
  /// `no_leader` while there is none.
  BrokerId leader;
};

/// To a leader, about once a second: this follower is live and not in sync. Copy the shard to it.
struct CatchUp {
  BrokerId follower;
};

/// The actor is sent an exit message when it has answered.
struct StopShard {
  /// Delete the shard's data: it lives elsewhere now, or its topic is being deleted.
  bool drop = false;
};

/// Says that the actor no longer acts as a leader. In a planned change the next one waits for this,
/// so one that has work to finish delivers it later, by a promise. One that has not within the
/// handover timeout is killed.
struct Done {};

} // namespace regent

REGENT_MESSAGE(regent::Lead)
REGENT_MESSAGE(regent::Follow)
REGENT_MESSAGE(regent::CatchUp)
REGENT_MESSAGE(regent::StopShard)
REGENT_MESSAGE(regent::Done)

namespace regent {

/// The actor of a shard without data, and the requests that it takes: `OwnerActorWith<Submit>`.
template <Routed... Requests>
using OwnerActorWith =
    compat::Actor<void(Lead), Done(StopShard), typename Requests::Response(Requests)...>;

/// The same for a shard with data. Its requests are those of routers and those of its leader.
template <Routed... Requests>
using ShardActorWith = compat::Actor<void(Lead), Done(Follow), void(CatchUp), Done(StopShard),
                                     typename Requests::Response(Requests)...>;

struct ShardContext {
  BrokerId node;
  TopicPartition shard;
};

namespace detail {

/// Hands a serialised request to a shard's actor, and its answer back.
struct Intake {
  using OnAnswer = std::function<void(Result<std::string>)>;

  const std::string* type;
  void (*deliver)(caf::event_based_actor* self, const caf::actor& shard, std::string_view body,
                  std::chrono::milliseconds timeout, const OnAnswer& on_answer);
};

template <Routed Request>
void deliver(caf::event_based_actor* self, const caf::actor& shard, std::string_view body,
             std::chrono::milliseconds timeout, const Intake::OnAnswer& on_answer) {
  Request request{};
  if (!compat::deserialize(self->system(), body, request)) {
    on_answer(disagreement(name_of<Request>()));
    return;
  }
  compat::ask(
      self, timeout, as_taker_of<Request>(shard), std::move(request),
      [self, on_answer](typename Request::Response& response) {
        Result<std::string> bytes = to_bytes(self->system(), response);
        on_answer(bytes ? std::move(bytes) : spoilt(bytes.error()));
      },
      [self, on_answer](const caf::error& error) { on_answer(error_of(self->system(), error)); });
}

struct ShardKind {
  std::string topics;
  std::function<caf::actor(caf::actor_system&, const ShardContext&)> spawn;
  std::vector<Intake> intakes;
  bool follows = false;

  template <class... Signatures>
  void learn(std::type_identity<caf::typed_actor<Signatures...>> /*handle*/) {
    static_assert((std::same_as<typename compat::InputOf<Signatures>::Type, Lead> || ...),
                  "a shard's actor is a ShardActorWith or an OwnerActorWith");
    (learn_input<typename compat::InputOf<Signatures>::Type>(), ...);
  }

  template <class Input>
  void learn_input() {
    follows = follows || std::same_as<Input, Follow>;
    if constexpr (Routed<Input>) {
      intakes.push_back({&name_of<Input>(), deliver<Input>});
    }
  }
};

} // namespace detail

/// What a node runs for the shards of some topics. See shards().
struct Shards {
  std::shared_ptr<const detail::ShardKind> kind;
};

/// `topics` is a name, or the start of names followed by '*'. `factory(system, context)` spawns one
/// shard's actor and returns its typed handle. It runs on the node's actor, so it must not block.
template <class Factory>
[[nodiscard]] Shards shards(std::string topics, Factory factory) {
  detail::ShardKind kind{std::move(topics),
                         [factory](caf::actor_system& system, const ShardContext& context) {
                           return caf::actor_cast<caf::actor>(factory(system, context));
                         },
                         {}};
  kind.learn(
      std::type_identity<std::invoke_result_t<Factory, caf::actor_system&, const ShardContext&>>());
  return {std::make_shared<const detail::ShardKind>(std::move(kind))};
}

/// A topic for locks, jobs or singletons. Each shard has one owner and no followers, and starts on
/// any live node when its owner is lost or shuts down.
[[nodiscard]] NewTopic without_data(std::string name, std::int32_t shards);

/// How long a new leader waits for the old one to stop, unless the node's options say otherwise.
inline constexpr std::chrono::milliseconds default_handover_timeout{10'000};

} // namespace regent
