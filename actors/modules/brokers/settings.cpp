#include "actors/controller/reads.hpp"
#include "actors/controller/term/load.hpp"
#include "actors/modules/modules.hpp"
#include "messages/znodes/paths.hpp"

namespace regent {

namespace {

Task<> give_missing_topic_ids(Term& term) {
  TopicQueries queries;
  for (const auto& [name, topic] : term.context.topics()) {
    if (topic.id.empty() && term.context.protocol().has_topic_ids()) {
      queries.try_emplace(queries.end(), name);
    }
  }
  return load_topics(term, std::move(queries));
}

} // namespace

void set_route(Term& term) {
  term.channels->set_route({term.context.protocol(), term.context.settings.control_listener});
}

Task<> follow_settings(Term& term, Settings before) {
  const Settings& now = term.context.settings;
  if (now.protocol != before.protocol) {
    term.log.info("speaking inter-broker protocol {}", to_string(term.context.protocol()));
    co_await keep_feature_znode(term);
    co_await give_missing_topic_ids(term);
  }
  if (now.unclean_leader_election_enable && !before.unclean_leader_election_enable) {
    term.post(event::ConfigChange{});
  }
  if (now.delete_topic_enable != before.delete_topic_enable) {
    term.post(event::TopicDeletion{});
  }
  if (now.leader_imbalance_check_interval != before.leader_imbalance_check_interval) {
    restart_leader_balancing(term);
  }
  if (now.delegation_token_expiry_check_interval != before.delegation_token_expiry_check_interval) {
    restart_token_expiry(term);
  }
}

Task<> keep_feature_znode(Term& term) {
  if (!term.context.settings.protocol) {
    co_return;
  }
  const std::string wanted = znodes::encode_empty_features(term.context.protocol());
  for (Rounds rounds;; rounds.next()) {
    const store::Node node = co_await read_node(term.host, paths::feature);
    WriteGroup write{store::Op::create(paths::feature, wanted)};
    if (!absent(node)) {
      const auto features = decode(node, znodes::decode_features);
      if (!features) {
        term.set_aside_until_changed(paths::feature, node, features.error().message);
        co_return;
      }
      // A broker exits on a finalized feature that it lacks, so those are never touched.
      if (!features->empty || features->enabled == znodes::decode_features(wanted)->enabled) {
        co_return;
      }
      write.front() = store::Op::set(paths::feature, wanted, node.stat.version);
    }
    const WriteOutcome result = co_await term.commit_one(std::move(write));
    if (result != WriteOutcome::Conflict) {
      co_return;
    }
  }
}

} // namespace regent
