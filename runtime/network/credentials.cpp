// AlterUserScramCredentials. Its rows are checked and turned into the stored form here, so that no
// salted password goes any further, and the controller writes them.
#include "messages/security/requests.hpp"
#include "messages/wire/schemas/cluster.hpp"
#include "runtime/network/session.hpp"

#include <algorithm>

namespace regent::network {
namespace {

using security::StoreCredentials;
using CredentialsRequest = wire::AlterUserScramCredentialsRequest;

constexpr std::int32_t most_stored_iterations = 16'384;

/// Empty for a number that names none.
std::string mechanism_numbered(std::int8_t number) {
  if (number == 1) {
    return "SCRAM-SHA-256";
  }
  return number == 2 ? "SCRAM-SHA-512" : "";
}

struct UsersChanges {
  std::vector<StoreCredentials::Change> changes;
  Error fault;

  void add(const std::string& user, StoreCredentials::Change change, std::int32_t iterations) {
    if (user.empty()) {
      fault = {ErrorCode::UnacceptableCredential, "Username must not be empty"};
    } else if (change.mechanism.empty()) {
      fault = {ErrorCode::UnsupportedSaslMechanism, "Unknown SCRAM mechanism"};
    } else if (iterations < security::least_iterations || iterations > most_stored_iterations) {
      fault = {ErrorCode::UnacceptableCredential, "The iterations must be from 4096 to 16384"};
    } else if (std::ranges::count(changes, change.mechanism,
                                  &StoreCredentials::Change::mechanism) == 0) {
      changes.push_back(std::move(change));
    } else if (!fault) {
      fault = {ErrorCode::DuplicateResource, "A credential cannot be altered twice in one request"};
    }
  }
};

std::map<std::string, UsersChanges> changes_by_user(const CredentialsRequest& request) {
  std::map<std::string, UsersChanges> users;
  for (const auto& row : request.deletions) {
    users[row.user].add(row.user, {mechanism_numbered(row.mechanism)}, security::least_iterations);
  }
  for (const auto& row : request.upsertions) {
    const std::string mechanism = mechanism_numbered(row.mechanism);
    users[row.user].add(row.user,
                        {mechanism, encode_credential(security::scram_credential(
                                        mechanism, row.salt, row.salted_password, row.iterations))},
                        row.iterations);
  }
  return users;
}

} // namespace

Result<wire::Payload> refuse_credentials(const Request& request, ErrorCode code) {
  const auto message = decode_request<CredentialsRequest>(request);
  if (!message) {
    return message.error();
  }
  std::set<std::string> users;
  for (const auto& row : message->deletions) {
    users.insert(row.user);
  }
  for (const auto& row : message->upsertions) {
    users.insert(row.user);
  }
  wire::AlterUserScramCredentialsResponse response;
  for (const std::string& user : users) {
    response.results.push_back({user, code});
  }
  return encode_response(request.header, response);
}

void alter_credentials(Session& session, const Request& request, const Respond& respond) {
  const auto message = decode_request<CredentialsRequest>(request);
  if (!message || !session.node->active) {
    respond(refuse_credentials(request, ErrorCode::NotController));
    return;
  }
  // Each row costs hashes on this thread, and a write on the controller's.
  if (request.payload->size() > ModuleCall::max_bytes / 4) {
    respond(refuse_credentials(request, ErrorCode::PolicyViolation));
    return;
  }
  wire::AlterUserScramCredentialsResponse response;
  StoreCredentials question;
  for (auto& [name, user] : changes_by_user(*message)) {
    if (user.fault) {
      response.results.push_back({name, user.fault.code, user.fault.message});
    } else {
      question.users.push_back({name, std::move(user.changes)});
    }
  }
  if (question.users.empty()) {
    respond(encode_response(request.header, response));
    return;
  }
  session.ask(question, [=, header = request.header](const auto& outcomes) mutable {
    for (std::size_t index = 0; index < question.users.size(); ++index) {
      response.results.push_back(
          {question.users[index].name, outcomes ? outcomes->at(index) : outcomes.error().code});
    }
    respond(encode_response(header, response));
  });
}

} // namespace regent::network
