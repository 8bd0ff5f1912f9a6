#include <regent/error.hpp>

namespace regent {

std::string to_string(ErrorCode code) {
  switch (code) {
  case ErrorCode::UnknownServerError: return "UNKNOWN_SERVER_ERROR";
  case ErrorCode::None: return "NONE";
  case ErrorCode::UnknownTopicOrPartition: return "UNKNOWN_TOPIC_OR_PARTITION";
  case ErrorCode::LeaderNotAvailable: return "LEADER_NOT_AVAILABLE";
  case ErrorCode::NotLeaderOrFollower: return "NOT_LEADER_OR_FOLLOWER";
  case ErrorCode::RequestTimedOut: return "REQUEST_TIMED_OUT";
  case ErrorCode::BrokerNotAvailable: return "BROKER_NOT_AVAILABLE";
  case ErrorCode::StaleControllerEpoch: return "STALE_CONTROLLER_EPOCH";
  case ErrorCode::NetworkException: return "NETWORK_EXCEPTION";
  case ErrorCode::InvalidTopic: return "INVALID_TOPIC_EXCEPTION";
  case ErrorCode::TopicAuthorizationFailed: return "TOPIC_AUTHORIZATION_FAILED";
  case ErrorCode::GroupAuthorizationFailed: return "GROUP_AUTHORIZATION_FAILED";
  case ErrorCode::ClusterAuthorizationFailed: return "CLUSTER_AUTHORIZATION_FAILED";
  case ErrorCode::UnsupportedSaslMechanism: return "UNSUPPORTED_SASL_MECHANISM";
  case ErrorCode::IllegalSaslState: return "ILLEGAL_SASL_STATE";
  case ErrorCode::UnsupportedVersion: return "UNSUPPORTED_VERSION";
  case ErrorCode::TopicAlreadyExists: return "TOPIC_ALREADY_EXISTS";
  case ErrorCode::InvalidPartitions: return "INVALID_PARTITIONS";
  case ErrorCode::InvalidReplicationFactor: return "INVALID_REPLICATION_FACTOR";
  case ErrorCode::InvalidReplicaAssignment: return "INVALID_REPLICA_ASSIGNMENT";
  case ErrorCode::InvalidConfig: return "INVALID_CONFIG";
  case ErrorCode::NotController: return "NOT_CONTROLLER";
  case ErrorCode::InvalidRequest: return "INVALID_REQUEST";
  case ErrorCode::PolicyViolation: return "POLICY_VIOLATION";
  case ErrorCode::TransactionalIdAuthorizationFailed:
    return "TRANSACTIONAL_ID_AUTHORIZATION_FAILED";
  case ErrorCode::OperationNotAttempted: return "OPERATION_NOT_ATTEMPTED";
  case ErrorCode::KafkaStorageError: return "KAFKA_STORAGE_ERROR";
  case ErrorCode::SaslAuthenticationFailed: return "SASL_AUTHENTICATION_FAILED";
  case ErrorCode::ReassignmentInProgress: return "REASSIGNMENT_IN_PROGRESS";
  case ErrorCode::TopicDeletionDisabled: return "TOPIC_DELETION_DISABLED";
  case ErrorCode::FencedLeaderEpoch: return "FENCED_LEADER_EPOCH";
  case ErrorCode::StaleBrokerEpoch: return "STALE_BROKER_EPOCH";
  case ErrorCode::PreferredLeaderNotAvailable: return "PREFERRED_LEADER_NOT_AVAILABLE";
  case ErrorCode::EligibleLeadersNotAvailable: return "ELIGIBLE_LEADERS_NOT_AVAILABLE";
  case ErrorCode::ElectionNotNeeded: return "ELECTION_NOT_NEEDED";
  case ErrorCode::NoReassignmentInProgress: return "NO_REASSIGNMENT_IN_PROGRESS";
  case ErrorCode::ResourceNotFound: return "RESOURCE_NOT_FOUND";
  case ErrorCode::DuplicateResource: return "DUPLICATE_RESOURCE";
  case ErrorCode::UnacceptableCredential: return "UNACCEPTABLE_CREDENTIAL";
  case ErrorCode::InvalidUpdateVersion: return "INVALID_UPDATE_VERSION";
  case ErrorCode::UnknownTopicId: return "UNKNOWN_TOPIC_ID";
  case ErrorCode::BrokerIdNotRegistered: return "BROKER_ID_NOT_REGISTERED";
  case ErrorCode::InconsistentTopicId: return "INCONSISTENT_TOPIC_ID";
  case ErrorCode::IneligibleReplica: return "INELIGIBLE_REPLICA";
  }
  return "ERROR_" + std::to_string(static_cast<int>(code));
}

std::string to_string(const Error& error) {
  return error.message.empty() ? to_string(error.code)
                               : to_string(error.code) + ": " + error.message;
}

} // namespace regent
