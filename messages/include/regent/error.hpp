// Errors as values: Kafka's code for programs, and the cause in words for people.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>

namespace regent {

/// Numbered as on Kafka's wire. A broker may answer with a code that is not listed here.
enum class ErrorCode : std::int16_t {
  UnknownServerError = -1,
  None = 0,
  UnknownTopicOrPartition = 3,
  LeaderNotAvailable = 5,
  NotLeaderOrFollower = 6,
  RequestTimedOut = 7,
  BrokerNotAvailable = 8,
  StaleControllerEpoch = 11,
  NetworkException = 13,
  InvalidTopic = 17,
  TopicAuthorizationFailed = 29,
  GroupAuthorizationFailed = 30,
  ClusterAuthorizationFailed = 31,
  UnsupportedSaslMechanism = 33,
  IllegalSaslState = 34,
  UnsupportedVersion = 35,
  TopicAlreadyExists = 36,
  InvalidPartitions = 37,
  InvalidReplicationFactor = 38,
  InvalidReplicaAssignment = 39,
  InvalidConfig = 40,
  NotController = 41,
  InvalidRequest = 42,
  PolicyViolation = 44,
  TransactionalIdAuthorizationFailed = 53,
  OperationNotAttempted = 55,
  KafkaStorageError = 56,
  SaslAuthenticationFailed = 58,
  ReassignmentInProgress = 60,
  TopicDeletionDisabled = 73,
  FencedLeaderEpoch = 74,
  StaleBrokerEpoch = 77,
  PreferredLeaderNotAvailable = 80,
  EligibleLeadersNotAvailable = 83,
  ElectionNotNeeded = 84,
  NoReassignmentInProgress = 85,
  ResourceNotFound = 91,
  DuplicateResource = 92,
  UnacceptableCredential = 93,
  InvalidUpdateVersion = 95,
  UnknownTopicId = 100,
  BrokerIdNotRegistered = 102,
  InconsistentTopicId = 103,
  IneligibleReplica = 107,
};

/// Kafka's name for the code, as in "NOT_CONTROLLER".
[[nodiscard]] std::string to_string(ErrorCode code);

/// A default-constructed Error means success, and converts to false.
struct Error {
  ErrorCode code = ErrorCode::None;
  std::string message;

  explicit operator bool() const { return code != ErrorCode::None; }
  friend bool operator==(const Error&, const Error&) = default;
};

[[nodiscard]] std::string to_string(const Error& error);

/// A value, or the reason that there is none. Asking for the absent side throws.
template <class T>
class Result {
public:
  Result() = default;
  Result(T value) : outcome_(std::move(value)) {}
  Result(Error error) : outcome_(std::move(error)) {}

  explicit operator bool() const { return std::holds_alternative<T>(outcome_); }

  T& operator*() & { return std::get<T>(outcome_); }
  const T& operator*() const& { return std::get<T>(outcome_); }
  T operator*() && { return std::get<T>(std::move(outcome_)); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }

  [[nodiscard]] const Error& error() const { return std::get<Error>(outcome_); }

private:
  std::variant<T, Error> outcome_;
};

} // namespace regent
