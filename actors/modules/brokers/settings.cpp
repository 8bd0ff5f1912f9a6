#include "actors/modules/brokers/settings.hpp"

#include "actors/controller/reads.hpp"
#include "actors/controller/term/load.hpp"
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

Task<> follow_protocol(Term& term, const Settings& before) {
  if (term.context.settings.protocol != before.protocol) {
    term.log.info("speaking inter-broker protocol {}", to_string(term.context.protocol()));
    co_await keep_feature_znode(term);
    co_await give_missing_topic_ids(term);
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
