// A walker of the field lists that looks for what is well-formed and yet has no meaning: a number
// that names no enumerator, or a broker that is listed twice. Error codes are an open set.
#pragma once

#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/wire/codec.hpp"
#include "messages/wire/rows.hpp"
#include "messages/wire/schemas/regent.hpp"

namespace regent::wire {

template <class Row>
[[nodiscard]] Error vet_brokers(const std::vector<Row>& rows) {
  return has_repeats(convert_all(rows, &Row::id))
             ? Error{ErrorCode::InvalidRequest, "a broker is listed twice"}
             : Error{};
}

class Vetter {
public:
  void operator()(const auto&... fields) { (vet(fields), ...); }

  [[nodiscard]] const Error& error() const { return error_; }

private:
  void vet(LeaderRecovery value) {
    limit(value, LeaderRecovery::Recovering, "leader recovery state");
  }
  void vet(Explanation::Wait::Kind value) {
    limit(value, Explanation::Wait::Kind::SetAside, "kind of wait");
  }

  void vet(const Membership& members) { error_ = error_ ? error_ : vet_brokers(members.brokers); }

  template <class T>
  void vet(const T& value) {
    if constexpr (Structure<T, Vetter>) {
      fields_of(value, *this);
    }
  }

  template <class T>
  void vet(const std::vector<T>& values) {
    for (const T& value : values) {
      vet(value);
    }
  }

  template <class T>
  void vet(const std::optional<T>& value) {
    if (value) {
      vet(*value);
    }
  }

  template <class T>
  void vet(const std::shared_ptr<const T>& value) {
    if (value) {
      vet(*value);
    }
  }

  template <class T>
  void vet(const Versioned<T>& field) {
    vet(field.value);
  }

  template <Enum T>
  void limit(T value, T highest, std::string_view name) {
    if (value > highest && !error_) {
      error_ = failure(ErrorCode::InvalidRequest, "{} is not a {}", static_cast<int>(value), name);
    }
  }

  Error error_;
};

template <class Message>
[[nodiscard]] Error vet(const Message& message) {
  Vetter vetter;
  vetter(message);
  return vetter.error();
}

template <class Message>
[[nodiscard]] Result<Message> decode_vetted(std::string_view body, Version version) {
  auto message = decode<Message>(body, version);
  if (Error error = message ? vet(*message) : Error{}) {
    return error;
  }
  return message;
}

} // namespace regent::wire
