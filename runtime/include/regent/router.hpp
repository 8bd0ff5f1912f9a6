// Requests to the leader of a key's shard, wherever that is now.
//
//   struct Greet {
//     using Response = std::string;
//     std::string name;
//     friend auto inspect(auto& f, Greet& x) { return regent::compat::fields(f, x.name); }
//   };
//   REGENT_ROUTED_MESSAGE(Greet)
//
//   regent::Result<std::string> answer = cluster.router("users").call("ada", Greet{"Ada"});
//
// A request and its Response are types that CAF can serialise. The struct's name and its fields are
// the contract between builds: to change them, add another request.
#pragma once

#include <regent/caf_compat.hpp>
#include <regent/events.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

namespace regent {

/// A request is handled at most once, unless it has `static constexpr bool repeatable = true`.
template <class T>
concept Routed =
    requires { typename T::Response; } && !caf::allowed_unsafe_message_type<T>::value &&
    !caf::allowed_unsafe_message_type<typename T::Response>::value;

/// Of a request or a response, once it is serialised.
inline constexpr std::size_t max_routed_bytes = std::size_t{16} << 20U;

/// What a shard's actor returns or delivers, for the sender to get this Error. After
/// NotLeaderOrFollower a repeatable request is sent again.
[[nodiscard]] caf::error refusal(const Error& error);

/// The shard that Kafka's default partitioner gives a key, among `shards` above zero.
[[nodiscard]] PartitionId shard_of(std::string_view key, std::int32_t shards);

/// A key, or one shard by its number.
class ShardKey {
public:
  ShardKey(std::string_view key);
  ShardKey(const std::string& key) : ShardKey(std::string_view(key)) {}
  ShardKey(const char* key) : ShardKey(std::string_view(key)) {}
  ShardKey(PartitionId shard) : number_(shard.value()), is_hash_(false) {}

  [[nodiscard]] PartitionId among(std::int32_t shards) const {
    return PartitionId(is_hash_ ? number_ % shards : number_);
  }

private:
  std::int32_t number_;
  bool is_hash_ = true;
};

struct RouterOptions {
  /// For an answer, with the wait for a leader.
  std::chrono::milliseconds timeout{30'000};
  /// Of the requests that wait for a leader, or for an answer from another process.
  std::size_t max_pending = 10'000;
  std::size_t max_pending_bytes = std::size_t{64} << 20U;
};

struct ShardLocation {
  PartitionId shard;
  /// `no_leader` while it has none.
  BrokerId leader;
};

namespace shard {
struct Order;
struct Sender;
} // namespace shard

// Not for use outside Regent's headers.
namespace detail {

/// A serialised request on its way to a courier.
struct Parcel {
  std::shared_ptr<shard::Order> order;
};
struct Receipt {
  Result<std::string> body;
};

} // namespace detail
} // namespace regent

REGENT_MESSAGE(regent::detail::Parcel)
REGENT_MESSAGE(regent::detail::Receipt)

namespace regent {
namespace detail {

using Courier = compat::Actor<Receipt(Parcel)>;

struct Packed {
  const std::string* type;
  Result<std::string> body;
  bool repeatable = false;
};

template <class T>
[[nodiscard]] const std::string& name_of() {
  static const std::string name = unqualified_name(typeid(T));
  return name;
}

template <class T>
inline constexpr bool is_repeatable = requires { requires T::repeatable; };

[[nodiscard]] Error error_of(caf::actor_system& system, const caf::error& error);
[[nodiscard]] bool bears_repeating(const Error& error);
[[nodiscard]] Result<std::string> checked(const std::string& type, bool done, std::string bytes);
[[nodiscard]] Error disagreement(const std::string& type);
/// For a request that was handled, and whose response cannot be passed on.
[[nodiscard]] Error spoilt(const Error& cause);

template <class T>
[[nodiscard]] Result<std::string> to_bytes(caf::actor_system& system, T& value) {
  std::string bytes;
  const bool done = compat::serialize(system, value, bytes);
  return checked(name_of<T>(), done, std::move(bytes));
}

template <class T>
[[nodiscard]] Result<T> from_bytes(caf::actor_system& system, const Result<std::string>& bytes) {
  T value{};
  if (!bytes || !compat::deserialize(system, *bytes, value)) {
    return bytes ? spoilt(disagreement(name_of<T>())) : bytes.error();
  }
  return value;
}

template <class Request>
[[nodiscard]] Packed pack(caf::actor_system& system, Request& request) {
  return {&name_of<Request>(), to_bytes(system, request), is_repeatable<Request>};
}

template <class Response, class Self, class OnAnswer>
void ask_courier(Self* self, const Courier& courier, Parcel parcel, const OnAnswer& on_answer) {
  compat::ask(
      self, courier, std::move(parcel),
      [self, on_answer](Receipt& receipt) {
        on_answer(from_bytes<Response>(self->system(), receipt.body));
      },
      [self, on_answer](const caf::error& error) {
        on_answer(Result<Response>(error_of(self->system(), error)));
      });
}

template <class Request>
[[nodiscard]] auto as_taker_of(const caf::actor& shard) {
  return caf::actor_cast<compat::Actor<typename Request::Response(Request)>>(shard);
}

/// A leader in this process. It is told of no other role while the lock is held.
struct Door {
  std::unique_lock<std::mutex> lock;
  const caf::actor* shard = nullptr;
};

} // namespace detail

/// The way to one topic's shards, from EmbeddedCluster::router(). Any thread may use it, and copies
/// share the limits.
///
/// Every request gets one answer. Those of one sender reach a shard in order while its leader
/// stays, but one that is repeated may be overtaken.
///
/// After RequestTimedOut, NetworkException or UnknownServerError a request may have been handled.
/// After any other error of Regent's it has not, unless it is repeatable.
class Router {
public:
  /// As far as this process has heard. Absent until it has heard of the topic.
  [[nodiscard]] std::optional<ShardLocation> locate(ShardKey key) const;

  /// For an actor, on which `on_answer(Result<Response>)` runs later.
  template <class Self, Routed Request, class OnAnswer>
  void ask(Self* self, ShardKey key, Request request, const OnAnswer& on_answer) const {
    using Response = typename Request::Response;
    const detail::Door door = enter(key, detail::name_of<Request>());
    if (door.shard == nullptr) {
      ask_courier(self, key, request, on_answer);
      return;
    }
    auto on_error = fallback(self, key, request, on_answer);
    compat::ask(
        self, timeout_, detail::as_taker_of<Request>(*door.shard), std::move(request),
        [on_answer](Response& response) { on_answer(Result<Response>(std::move(response))); },
        std::move(on_error));
  }

  /// For a plain thread. Blocks.
  template <Routed Request>
  [[nodiscard]] Result<typename Request::Response> call(ShardKey key, Request request) const {
    caf::actor_system& system = courier_->home_system();
    return detail::from_bytes<typename Request::Response>(
        system, wait_for(address(key, detail::pack(system, request))));
  }

private:
  friend struct shard::Sender;
  Router(std::shared_ptr<shard::Sender> sender, detail::Courier courier,
         std::chrono::milliseconds timeout, std::shared_ptr<void> cluster)
      : sender_(std::move(sender)), courier_(std::move(courier)), timeout_(timeout),
        cluster_(std::move(cluster)) {}

  [[nodiscard]] detail::Door enter(ShardKey key, const std::string& type) const;
  [[nodiscard]] detail::Parcel address(ShardKey key, detail::Packed request) const;
  [[nodiscard]] Result<std::string> wait_for(detail::Parcel parcel) const;

  template <class Self, class Request, class OnAnswer>
  void ask_courier(Self* self, ShardKey key, Request& request, const OnAnswer& on_answer) const {
    detail::ask_courier<typename Request::Response>(
        self, courier_, address(key, detail::pack(self->system(), request)), on_answer);
  }

  template <class Self, class Request, class OnAnswer>
  auto fallback(Self* self, ShardKey key, const Request& request, const OnAnswer& on_answer) const {
    using Answer = Result<typename Request::Response>;
    if constexpr (detail::is_repeatable<Request>) {
      return
          [self, key, again = request, on_answer, router = *this](const caf::error& cause) mutable {
            Error error = detail::error_of(self->system(), cause);
            detail::bears_repeating(error) ? router.ask_courier(self, key, again, on_answer)
                                           : static_cast<void>(on_answer(Answer(std::move(error))));
          };
    } else {
      return [self, on_answer](const caf::error& cause) {
        on_answer(Answer(detail::error_of(self->system(), cause)));
      };
    }
  }

  std::shared_ptr<shard::Sender> sender_;
  detail::Courier courier_;
  std::chrono::milliseconds timeout_;
  std::shared_ptr<void> cluster_;
};

} // namespace regent
