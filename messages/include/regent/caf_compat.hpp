// The one place that knows how CAF's versions differ. Regent's actors use these forms only.
#pragma once

#include <caf/all.hpp>

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// CAF_VERSION is no guide: 1.1.0 defines it as an octal number, below that of 0.17.
#if CAF_MAJOR_VERSION == 0

/// Declares a type that actors exchange within one process. Use it outside any namespace.
#define REGENT_MESSAGE(type) CAF_ALLOW_UNSAFE_MESSAGE_TYPE(type)
/// The same for a request or a response that a router carries, which has an `inspect` function.
#define REGENT_ROUTED_MESSAGE(type)

#else

#include <caf/anon_mail.hpp>
#include <caf/init_global_meta_objects.hpp>

#include <map>
#include <mutex>
#include <stdexcept>
#include <typeindex>

// CAF 1 wants a number for each message type, from blocks that an application lays out when it is
// compiled. Regent claims no block: a type takes the highest free number when it is first used.
// CAF has an application register its blocks before it uses CAF, so by then they are all known.
namespace regent::compat::type_ids {

/// CAF's table cannot grow under running actors, so it gets its full size before main().
inline const bool table_is_ready = [] {
  caf::core::init_global_meta_objects();
  if (caf::detail::global_meta_objects().size() < caf::invalid_type_id) {
    caf::detail::resize_global_meta_objects(caf::invalid_type_id);
  }
  return true;
}();

/// Visible, so that a program and its shared libraries agree on the numbers.
[[gnu::visibility("default")]] inline caf::type_id_t assign(std::type_index type,
                                                            const caf::detail::meta_object& meta) {
  static std::mutex mutex;
  static std::map<std::type_index, caf::type_id_t> assigned;
  const std::scoped_lock lock(mutex);
  if (const auto known = assigned.find(type); known != assigned.end()) {
    return known->second;
  }
  for (caf::type_id_t id = caf::invalid_type_id - 1; id >= caf::first_custom_type_id; --id) {
    if (caf::detail::global_meta_object_or_null(id) == nullptr) {
      caf::detail::set_global_meta_objects(id, caf::make_span(&meta, 1));
      return assigned[type] = id;
    }
  }
  throw std::length_error("CAF has no type id left for " + std::string(meta.type_name));
}

/// Stands where CAF expects a constant.
template <class T>
struct Id {
  operator caf::type_id_t() const {
    static const caf::type_id_t id =
        assign(typeid(T), caf::detail::make_meta_object<T>(caf::type_name_v<T>));
    return id;
  }
};

/// Stands where CAF expects an array of constants: a count, and then the ids.
template <class... Ts>
struct IdList {
  operator const caf::type_id_t*() const {
    static const caf::type_id_t ids[] = {sizeof...(Ts), caf::type_id_v<Ts>...};
    return ids;
  }
};

template <class T>
concept Assigned = std::is_same_v<decltype(caf::type_id<T>::value), const Id<T>>;

} // namespace regent::compat::type_ids

template <class... Ts>
  requires(regent::compat::type_ids::Assigned<Ts> || ...)
struct caf::make_type_id_list_helper<Ts...> {
  static constexpr regent::compat::type_ids::IdList<Ts...> data{};
};

/// Declares a type that actors exchange within one process. Use it outside any namespace.
#define REGENT_MESSAGE(type) CAF_ALLOW_UNSAFE_MESSAGE_TYPE(type) REGENT_ROUTED_MESSAGE(type)
/// The same for a request or a response that a router carries, which has an `inspect` function.
#define REGENT_ROUTED_MESSAGE(type)                                                                \
  template <>                                                                                      \
  struct caf::type_name<type> {                                                                    \
    static constexpr std::string_view value = #type;                                               \
  };                                                                                               \
  template <>                                                                                      \
  struct caf::type_id<type> {                                                                      \
    static constexpr regent::compat::type_ids::Id<type> value{};                                   \
  };                                                                                               \
  template <>                                                                                      \
  inline constexpr regent::compat::type_ids::Id<type> caf::type_id_v<type>{};

#endif

namespace regent::compat {

template <class Signature>
struct Handler;

/// The message that one of a typed handle's signatures takes.
template <class Signature>
struct InputOf {
  using Type = void;
};

#if CAF_MAJOR_VERSION == 0

template <class Out, class In>
struct Handler<Out(In)> {
  using Type = typename caf::replies_to<In>::template with<Out>;
};

template <class In>
struct Handler<void(In)> {
  using Type = caf::reacts_to<In>;
};

template <class In, class Out>
struct InputOf<caf::typed_mpi<caf::detail::type_list<In>, Out>> {
  using Type = In;
};

#else

template <class Out, class In>
struct Handler<Out(In)> {
  using Type = caf::result<Out>(In);
};

template <class Out, class In>
struct InputOf<Out(In)> {
  using Type = In;
};

#endif

/// A typed actor handle, from signatures of the form `Response(Request)` or `void(Message)`.
template <class... Signatures>
using Actor = caf::typed_actor<typename Handler<Signatures>::Type...>;

/// The state of a stateful actor.
template <class Self>
[[nodiscard]] auto& state(Self* self) {
#if CAF_MAJOR_VERSION == 0
  return self->state;
#else
  return self->state();
#endif
}

template <class Self, class Handle, class Message>
void send(Self* self, const Handle& receiver, Message&& message) {
#if CAF_MAJOR_VERSION == 0
  self->send(receiver, std::forward<Message>(message));
#else
  self->mail(std::forward<Message>(message)).send(receiver);
#endif
}

/// Sends from outside any actor.
template <class Handle, class Message>
void post(const Handle& receiver, Message&& message) {
#if CAF_MAJOR_VERSION == 0
  caf::anon_send(receiver, std::forward<Message>(message));
#else
  caf::anon_mail(std::forward<Message>(message)).send(receiver);
#endif
}

template <class Self, class Handle, class Message>
void send_after(Self* self, std::chrono::milliseconds delay, const Handle& receiver,
                Message&& message) {
#if CAF_MAJOR_VERSION == 0
  self->delayed_send(receiver, delay, std::forward<Message>(message));
#else
  self->mail(std::forward<Message>(message)).delay(delay).send(receiver);
#endif
}

/// Sends a request, and gives CAF's handle for the response: a scoped actor calls its `receive`.
/// `limit` is a duration or caf::infinite.
template <class SelfPointer, class Limit, class Handle, class Message>
[[nodiscard]] auto request(const SelfPointer& self, Limit limit, const Handle& receiver,
                           Message&& message) {
#if CAF_MAJOR_VERSION == 0
  return self->request(receiver, limit, std::forward<Message>(message));
#else
  return self->mail(std::forward<Message>(message)).request(receiver, limit);
#endif
}

/// Sends a request. Exactly one of the two handlers runs, while `self` lives.
template <class Self, class Handle, class Message, class OnReply, class OnError>
void ask(Self* self, const Handle& receiver, Message&& message, OnReply on_reply,
         OnError on_error) {
  compat::request(self, caf::infinite, receiver, std::forward<Message>(message))
      .then(std::move(on_reply), std::move(on_error));
}

/// The same, with a time limit.
template <class Self, class Handle, class Message, class OnReply, class OnError>
void ask(Self* self, std::chrono::milliseconds limit, const Handle& receiver, Message&& message,
         OnReply on_reply, OnError on_error) {
  compat::request(self, limit, receiver, std::forward<Message>(message))
      .then(std::move(on_reply), std::move(on_error));
}

/// Has `self` call `on_down(const caf::down_msg&)` when `other` ends. CAF 0.17 keeps one handler
/// for each actor, so give the same one in every call, and tell the others apart by `source`.
template <class Self, class Handle, class OnDown>
void monitor(Self* self, const Handle& other, OnDown on_down) {
#if CAF_MAJOR_VERSION == 0
  self->set_down_handler([on_down](const caf::down_msg& down) { on_down(down); });
  self->monitor(other);
#else
  self->monitor(other, [on_down, source = other.address()](const caf::error& reason) {
    on_down(caf::down_msg{source, reason});
  });
#endif
}

/// The error's own words if it has any, and else CAF's name for it.
[[nodiscard]] inline std::string describe([[maybe_unused]] caf::actor_system& system,
                                          const caf::error& error) {
  if (error && error.context().match_elements<std::string>()) {
    return error.context().get_as<std::string>(0);
  }
#if CAF_MAJOR_VERSION == 0
  return system.render(error);
#else
  return to_string(error);
#endif
}

/// The body of a type's `inspect` function, for CAF's binary serialisation.
template <class Inspector, class... Fields>
auto fields(Inspector& inspector, Fields&... members) {
#if CAF_MAJOR_VERSION == 0
  return inspector(members...);
#else
  return (inspector.apply(members) && ...);
#endif
}

/// False if CAF cannot serialise the value.
template <class T>
[[nodiscard]] bool serialize(caf::actor_system& system, T& value, std::string& bytes) {
#if CAF_MAJOR_VERSION == 0
  std::vector<char> buffer;
  const bool done = !caf::binary_serializer(system, buffer)(value);
#else
  caf::byte_buffer buffer;
  const bool done = caf::binary_serializer(system, buffer).apply(value);
#endif
  bytes.assign(reinterpret_cast<const char*>(buffer.data()), buffer.size()); // NOLINT(*-cast*)
  return done;
}

/// False unless the bytes are exactly one value.
template <class T>
[[nodiscard]] bool deserialize(caf::actor_system& system, std::string_view bytes, T& value) {
  caf::binary_deserializer source(system, bytes.data(), bytes.size());
#if CAF_MAJOR_VERSION == 0
  return !source(value) && source.remaining() == 0;
#else
  return source.apply(value) && source.remaining() == 0;
#endif
}

/// "stealing", "sharing" or "testing".
inline void set_scheduler_policy(caf::actor_system_config& config, std::string_view policy) {
#if CAF_MAJOR_VERSION == 0
  config.set("scheduler.policy", caf::atom_from_string({policy.data(), policy.size()}));
#else
  config.set("caf.scheduler.policy", std::string(policy));
#endif
}

/// "max-threads" or "max-throughput".
inline void set_scheduler_limit(caf::actor_system_config& config, const std::string& name,
                                std::size_t value) {
  config.set((CAF_MAJOR_VERSION == 0 ? "scheduler." : "caf.scheduler.") + name, value);
}

} // namespace regent::compat
