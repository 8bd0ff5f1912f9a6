#include "actors/controller/reads.hpp"
#include "actors/modules/modules.hpp"
#include "messages/printable.hpp"
#include "messages/security/requests.hpp"
#include "messages/security/znodes.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent {

namespace {

using security::NameDoomedTopics;
using security::StoreCredentials;

Task<ErrorCode> store_credentials_of(Term& term, StoreCredentials::User user) {
  const std::string name = security::user_node(user.name);
  const std::string path = paths::child(security::users_path, name);
  for (Rounds rounds; !rounds.last(); rounds.next()) {
    const store::Node node = co_await read_node(term.host, path);
    // The znode holds the user's quotas too.
    auto config = absent(node) ? Result(ConfigMap()) : decode(node, znodes::decode_config);
    if (!config) {
      term.log.error("{} cannot be read, so its credentials are left as they are", path);
      co_return ErrorCode::UnknownServerError;
    }
    for (const auto& [mechanism, credential] : user.changes) {
      if (credential) {
        (*config)[mechanism] = *credential;
      } else if (config->erase(mechanism) == 0) {
        co_return ErrorCode::ResourceNotFound;
      }
    }
    const std::string data = znodes::encode_config(*config);
    WriteGroup group;
    group.push_back(store::Op::create_sequential(paths::config_notice_prefix,
                                                 security::encode_user_notice(name)));
    group.push_back(absent(node) ? store::Op::create(path, data)
                                 : store::Op::set(path, data, node.stat.version));
    const WriteOutcome outcome = co_await term.commit_one(std::move(group));
    if (outcome == WriteOutcome::Landed) {
      term.log.info("changed the SCRAM credentials of {}", printable(user.name));
      co_return ErrorCode::None;
    }
    if (outcome == WriteOutcome::Impossible) {
      break;
    }
  }
  term.log.error("{} cannot be written", path);
  co_return ErrorCode::UnknownServerError;
}

Task<Result<StoreCredentials::Response>> store_credentials(Term& term, StoreCredentials request) {
  // Whoever may alter the cluster can send this, and has no right to the quotas in those znodes.
  const auto is_odd = [](const StoreCredentials::Change& change) {
    return change.mechanism != "SCRAM-SHA-256" && change.mechanism != "SCRAM-SHA-512";
  };
  if (std::ranges::any_of(request.users, [&](const StoreCredentials::User& user) {
        return user.name.empty() || std::ranges::any_of(user.changes, is_odd);
      })) {
    co_return Error{ErrorCode::InvalidRequest, "it takes a user's name, and SCRAM credentials"};
  }
  StoreCredentials::Response outcomes;
  for (StoreCredentials::User& user : request.users) {
    const ErrorCode outcome = co_await store_credentials_of(term, std::move(user));
    outcomes.push_back(outcome);
  }
  co_return outcomes;
}

Task<Result<NameDoomedTopics::Response>> name_doomed_topics(Term& term, NameDoomedTopics request) {
  NameDoomedTopics::Response response{term.context.settings.delete_topic_enable};
  for (const TopicId& id : request.ids) {
    const Topic* topic = term.context.find(id);
    response.names.push_back(topic != nullptr ? topic->name : "");
  }
  co_return response;
}

} // namespace

void declare_security(Term& term) {
  term.on.request<StoreCredentials>(store_credentials);
  term.on.request<NameDoomedTopics>(name_doomed_topics);
}

} // namespace regent
