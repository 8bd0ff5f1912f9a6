// Between the transcript's Message::Body and the variants in which production code has its values.
#pragma once

#include <regent/events.hpp>
#include <regent/testkit/messages.hpp>

#include <type_traits>

namespace regent::testkit {

/// What type_name() gives, in the order of Message::Body.
[[nodiscard]] const std::vector<std::string>& type_names();

/// Absent unless the event is a request that the transcript shows.
[[nodiscard]] std::optional<Message::Body> as_request(const ControllerEvent& event);

/// Calls `action` with the std::type_identity of each alternative.
template <class Variant>
void for_each_alternative(const auto& action) {
  [&]<class... Ts>(std::type_identity<std::variant<Ts...>>) {
    (action(std::type_identity<Ts>{}), ...);
  }(std::type_identity<Variant>{});
}

/// The same value in another variant, if that can hold it.
template <class To, class From>
std::optional<To> recast(From&& from) {
  return std::visit(
      []<class T>(T&& value) -> std::optional<To> {
        if constexpr (std::is_constructible_v<To, std::in_place_type_t<std::decay_t<T>>, T>) {
          return To(std::in_place_type<std::decay_t<T>>, std::forward<T>(value));
        } else {
          return std::nullopt;
        }
      },
      std::forward<From>(from));
}

} // namespace regent::testkit
