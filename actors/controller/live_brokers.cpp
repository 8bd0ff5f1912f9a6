#include "actors/controller/live_brokers.hpp"

#include "actors/controller/reads.hpp"
#include "actors/controller/rules/preflight.hpp"
#include "messages/format.hpp"
#include "messages/security/keys.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent {

namespace {

/// With the protocol known, a silent broker can be served, so little time is spent on it.
constexpr std::chrono::milliseconds short_patience{1000};
constexpr std::chrono::milliseconds long_patience{10'000};

Result<BrokerInfo> decode_registration(const std::string& name, const store::Node& node) {
  const auto id = paths::number(name);
  if (!id) {
    return Error{ErrorCode::InvalidRequest, "its name is not a broker id"};
  }
  return decode(node, [&](std::string_view data) {
    return znodes::decode_broker(BrokerId{*id}, BrokerEpoch{node.stat.created.value()}, data);
  });
}

/// Those in which `ours` risks data that `theirs` would keep, or says what brokers may not follow.
std::vector<std::string_view> bolder_keys(const Settings& ours, const Settings& theirs) {
  std::vector<std::string_view> keys;
  if (ours.unclean_leader_election_enable && !theirs.unclean_leader_election_enable) {
    keys.emplace_back("unclean.leader.election.enable");
  }
  if (ours.delete_topic_enable && !theirs.delete_topic_enable) {
    keys.emplace_back("delete.topic.enable");
  }
  if (theirs.protocol && ours.protocol > theirs.protocol) {
    keys.emplace_back("inter.broker.protocol.version");
  }
  return keys;
}

} // namespace

LiveBrokers::LiveBrokers(const ControllerSetup& setup, Host& host)
    : setup_(&setup), host_(&host), settings_(resolve_settings(setup.settings, {})),
      set_aside_(setup.log) {
  publish_members();
}

void LiveBrokers::attach() {
  modifications_ = host_->start(NodeListenerSpec{"BrokerModificationsListener", store::Watch::Yes,
                                                 [](const std::vector<std::string>&) {
                                                   return event::BrokerModifications{};
                                                 }},
                                any_term);
}

void LiveBrokers::detach() {
  modifications_.reset();
  // A probe that died is started again with its entry.
  std::erase_if(entries_, [](const auto& entry) { return !entry.second.config; });
}

Task<> LiveBrokers::refresh() {
  auto names = co_await read_children(*host_, paths::brokers);
  co_await read_registrations(std::move(names));
}

Task<> LiveBrokers::catch_up() {
  auto names = co_await read_children(*host_, paths::brokers);
  if (names != names_) {
    co_await read_registrations(std::move(names));
  }
}

Task<> LiveBrokers::read_registrations(std::vector<std::string> names) {
  Reads reads;
  for (const std::string& name : names) {
    reads.data(paths::child(paths::brokers, name));
  }
  const auto nodes = co_await reads.from(*host_);

  for (const std::string& name : names_) {
    if (!std::ranges::binary_search(names, name)) {
      set_aside_.remove(paths::child(paths::brokers, name));
    }
  }
  std::map<BrokerId, Entry> current;
  std::vector<SeenZnode> seen;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const store::Node& node = nodes[index];
    const std::string path = paths::child(paths::brokers, names[index]);
    if (absent(node)) {
      continue;
    }
    seen.push_back(SeenZnode::of(path, node));
    auto broker = decode_registration(names[index], node);
    if (broker) {
      set_aside_.remove(path);
      const BrokerId id = broker->id;
      current.emplace(id, admit(*std::move(broker)));
      continue;
    }
    set_aside_.add(path, broker.error().message);
    // A broker whose registration has been spoilt is still running where it was.
    const auto known = entries_.find(BrokerId{paths::number(names[index]).value_or(-1)});
    if (known != entries_.end() &&
        known->second.broker.epoch.value() == node.stat.created.value()) {
      current.insert(entries_.extract(known));
    }
  }
  entries_ = std::move(current);
  names_ = std::move(names);
  modifications_->watch(std::move(seen));
  publish_members();
}

LiveBrokers::Entry LiveBrokers::admit(BrokerInfo broker) {
  Entry entry;
  if (const auto known = entries_.find(broker.id);
      known != entries_.end() && known->second.broker.epoch == broker.epoch) {
    entry = std::move(known->second);
  }
  if (entry.broker == broker) {
    return entry;
  }
  entry.broker = std::move(broker);
  entry.obstacle = check_newcomer(*setup_, entry.broker);
  if (const Error lack = check_registration(*setup_, entry.broker); lack && !entry.obstacle) {
    setup_->log->warn("{}. Until then, clients on the others cannot reach the controller",
                      lack.message);
  }
  entry.probe.reset();
  if (!entry.obstacle && !entry.config) {
    entry.probe = host_->start(ProbeSpec{entry.broker, settings_.control_listener,
                                         settings_.protocol ? short_patience : long_patience});
  }
  return entry;
}

void LiveBrokers::record(event::BrokerProbed probed) {
  const auto found = entries_.find(probed.broker);
  if (found == entries_.end() || found->second.broker.epoch != probed.epoch) {
    return;
  }
  Entry& entry = found->second;
  entry.heard = true;
  if (probed.config) {
    consulted_ = true;
    entry.config = std::move(probed.config);
    entry.probe.reset();
    derive_settings();
  } else if (shut_out()) {
    setup_->log->warn("broker {} has not told its config. On a secured cluster, Regent stands for "
                      "election only once a broker has let it in",
                      probed.broker);
  } else if (probed.unreachable && settings_.protocol) {
    setup_->log->debug("broker {} takes no connection yet", probed.broker);
  } else if (settings_.protocol) {
    consulted_ = true;
    setup_->log->warn("broker {} has not told its config; it is served at protocol {}, and is not "
                      "known to be free of an authorizer or a policy",
                      probed.broker, to_string(*settings_.protocol));
  } else {
    setup_->log->warn("broker {} has not told its config. Brokers are served once one has, or when "
                      "inter.broker.protocol.version is given",
                      probed.broker);
  }
}

const ConfigMap* LiveBrokers::config_of(BrokerId broker) const {
  const auto entry = entries_.find(broker);
  if (entry == entries_.end()) {
    return nullptr;
  }
  const std::optional<ConfigMap>& told = entry->second.config;
  return told ? &*told : nullptr;
}

bool LiveBrokers::all_heard() const {
  return std::ranges::all_of(entries_, [](const auto& entry) { return entry.second.heard; });
}

Error LiveBrokers::obstacle() const {
  for (const auto& [id, entry] : entries_) {
    if (entry.obstacle) {
      return entry.obstacle;
    }
    if (Error error =
            entry.config ? check_broker_config(*setup_, entry.broker, *entry.config) : Error{}) {
      return error;
    }
  }
  return {};
}

Error LiveBrokers::obstacle_to_starting() const {
  for (const auto& [id, entry] : entries_) {
    if (Error error = check_registration(*setup_, entry.broker)) {
      return error;
    }
  }
  return obstacle();
}

bool LiveBrokers::shut_out() const {
  return security::is_guarded(setup_->settings, setup_->endpoints) && !entries_.empty() &&
         std::ranges::none_of(entries_,
                              [](const auto& entry) { return entry.second.config.has_value(); });
}

void LiveBrokers::publish_members() {
  Membership members{.controller = BrokerInfo{.id = setup_->id, .endpoints = setup_->endpoints}};
  for (const auto& [id, entry] : entries_) {
    members.brokers.push_back(entry.broker);
  }
  // Brokers fail to auto-create topics unless all the nodes that they know have a rack, or none.
  if (!members.brokers.empty() && members.brokers.front().rack) {
    members.controller->rack =
        settings_.rack.empty() ? members.brokers.front().rack : settings_.rack;
  }
  if (members != *members_) {
    members_ = std::make_shared<const Membership>(std::move(members));
    if (setup_->on_members) {
      setup_->on_members(members_);
    }
  }
}

void LiveBrokers::derive_settings() {
  std::vector<ConfigMap> configs;
  for (const auto& [id, entry] : entries_) {
    if (entry.config && !check_broker_config(*setup_, entry.broker, *entry.config)) {
      configs.push_back(*entry.config);
    }
  }
  if (configs.empty()) {
    return;
  }
  settings_ = resolve_settings(setup_->settings, configs);
  if (setup_->on_broker_config) {
    setup_->on_broker_config(settings_.broker_config);
  }
  const auto bolder = bolder_keys(settings_, resolve_settings({}, configs));
  if (bolder != std::exchange(bolder_keys_, bolder) && !bolder.empty()) {
    setup_->log->warn("the given {} overrules a broker's more cautious value",
                      fmt::join(bolder, ", "));
  }
}

} // namespace regent
