#include "actors/controller/term/unclean.hpp"

#include "actors/controller/reads.hpp"
#include "actors/controller/rules/partition_rules.hpp"
#include "messages/znodes/paths.hpp"

#include <absl/strings/ascii.h>

#include <optional>
#include <set>

namespace regent {

namespace {

constexpr std::string_view unclean_key = "unclean.leader.election.enable";

/// What one config znode says: absent if nothing, and no if it cannot be understood.
std::optional<bool> unclean_setting(Term& term, const std::string& path, const store::Node& node) {
  if (absent(node)) {
    return std::nullopt;
  }
  const auto config = decode(node, znodes::decode_config);
  if (!config) {
    term.set_aside_until_changed(path, node, config.error().message);
    return false;
  }
  const auto found = config->find(unclean_key);
  if (found == config->end()) {
    return std::nullopt;
  }
  if (const Error error = check_setting(unclean_key, found->second)) {
    term.set_aside_until_changed(path, node, error.message);
    return false;
  }
  return absl::AsciiStrToLower(absl::StripAsciiWhitespace(found->second)) == "true";
}

store::Op unchanged(std::string path, const store::Node& node) {
  return absent(node) ? store::Op::check_absent(std::move(path))
                      : store::Op::check(std::move(path), node.stat.version);
}

} // namespace

Task<UncleanPermits> read_unclean_permits(Term& term, const PartitionKeys& keys) {
  const ControllerContext& context = term.context;
  UncleanPermits permits;
  std::set<TopicKey> topics;
  for (const PartitionKey key : keys) {
    if (rules::needs_unclean_election(context, key, *context.at(key).state)) {
      topics.insert(key.topic);
    }
  }
  if (topics.empty()) {
    co_return permits;
  }

  Reads reads;
  reads.data(paths::default_broker_config);
  for (const TopicKey topic : topics) {
    reads.data(paths::topic_config(context.at(topic).name));
  }
  const auto nodes = co_await reads.from(term.host);

  const bool by_default = unclean_setting(term, paths::default_broker_config, nodes.front())
                              .value_or(context.settings.unclean_leader_election_enable);
  auto node = nodes.begin();
  for (const TopicKey topic : topics) {
    const std::string path = paths::topic_config(context.at(topic).name);
    const std::optional<bool> own = unclean_setting(term, path, *++node);
    if (own.value_or(by_default)) {
      permits[topic].push_back(unchanged(path, *node));
      if (!own) {
        permits[topic].push_back(unchanged(paths::default_broker_config, nodes.front()));
        if (term.setup.instruments) {
          term.setup.instruments->unclean_by_default();
        }
      }
    }
  }
  co_return permits;
}

} // namespace regent
