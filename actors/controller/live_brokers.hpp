#pragma once

#include "actors/controller/host.hpp"
#include "actors/controller/set_aside.hpp"
#include "actors/controller/setup.hpp"

#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace regent {

/// The registered brokers and what each has said of its config. It is kept up while standing by, so
/// that an election need not wait for the brokers to be asked.
class LiveBrokers {
public:
  LiveBrokers(const ControllerSetup& setup, Host& host);

  /// Starts the watch on the registrations, for a new session.
  void attach();
  void detach();

  /// Reads the registrations, and starts asking the new brokers.
  Task<> refresh();
  /// The same, but at the cost of one read if the same ids are registered as before.
  Task<> catch_up();
  void record(event::BrokerProbed probed);

  /// The pointer changes exactly when the members do.
  [[nodiscard]] const MembershipPtr& members() const { return members_; }
  /// They change only when a broker answers, so the death of a cautious broker is still handled
  /// under its settings.
  [[nodiscard]] const Settings& settings() const { return settings_; }
  /// Whether the brokers have had their say in the settings, if only by silence when they were
  /// reached.
  [[nodiscard]] bool consulted() const { return consulted_; }
  /// Whether brokers ask who calls them, and none of them has let this controller in yet.
  [[nodiscard]] bool shut_out() const;
  /// As obstacle(), for what is borne with only once the controller has begun to serve.
  [[nodiscard]] Error obstacle_to_starting() const;
  /// Whether each broker has answered, or has had its time to.
  [[nodiscard]] bool all_heard() const;
  /// The first reason why this controller cannot serve these brokers, if there is one.
  [[nodiscard]] Error obstacle() const;
  /// Its static config. Null until it has told that.
  [[nodiscard]] const ConfigMap* config_of(BrokerId broker) const;
  [[nodiscard]] const SetAsideList& set_aside() const { return set_aside_; }

private:
  struct Entry {
    BrokerInfo broker;
    Error obstacle;
    std::optional<ConfigMap> config;
    bool heard = false;
    std::unique_ptr<Child> probe;
  };

  Task<> read_registrations(std::vector<std::string> names);
  [[nodiscard]] Entry admit(BrokerInfo broker);
  void publish_members();
  void derive_settings();

  const ControllerSetup* setup_;
  Host* host_;
  std::unique_ptr<NodeWatcher> modifications_;
  /// The children of /brokers/ids as last read.
  std::vector<std::string> names_;
  std::map<BrokerId, Entry> entries_;
  MembershipPtr members_ = std::make_shared<Membership>();
  Settings settings_;
  bool consulted_ = false;
  /// The given settings that were last warned of.
  std::vector<std::string_view> bolder_keys_;
  SetAsideList set_aside_;
};

} // namespace regent
