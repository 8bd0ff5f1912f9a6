#include "runtime/security/security.hpp"

#include "messages/config_values.hpp"
#include "messages/format.hpp"
#include "messages/printable.hpp"
#include "messages/security/obstacles.hpp"
#include "runtime/security/stores.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>

namespace regent::security {
namespace {

constexpr std::chrono::minutes complaint_period{5};
constexpr std::size_t complaints_per_period = 100;

Error misconfigured(const Endpoint& endpoint, std::string_view fault) {
  return failure(ErrorCode::InvalidConfig, "listener {} uses {}, {}", printable(endpoint.listener),
                 endpoint.security_protocol, fault);
}

/// `prefix` is "ssl." or "zookeeper.ssl.".
TlsSettings tls_settings(const ListenerSettings& settings, const std::string& prefix) {
  const auto text = [&](const char* key) {
    return std::string(settings.find(prefix + key).value_or(""));
  };
  TlsSettings made{.keys = {prefix + "keystore.location",
                            text("keystore.location"),
                            {},
                            text("keystore.password")},
                   .trust = {prefix + "truststore.location",
                             text("truststore.location"),
                             {},
                             text("truststore.password")},
                   .protocols = text("enabled.protocols"),
                   .ciphers = text("cipher.suites"),
                   .checks_host =
                       settings.find(prefix + "endpoint.identification.algorithm") != ""};
  if (!text("keystore.key").empty()) {
    made.keys = {prefix + "keystore.key with its certificate.chain",
                 {},
                 text("keystore.key") + text("keystore.certificate.chain")};
  }
  if (made.keys.password.empty()) {
    made.keys.password = text("key.password");
  }
  if (!text("truststore.certificates").empty()) {
    made.trust = {prefix + "truststore.certificates", {}, text("truststore.certificates")};
  }
  return made;
}

std::shared_ptr<const Account> account_in(const ConfigMap& options, std::string_view mechanism) {
  const auto user = options.find("username");
  const auto password = options.find("password");
  return user == options.end() || password == options.end()
             ? nullptr
             : std::make_shared<Account>(std::string(mechanism), user->second, password->second);
}

} // namespace

Result<std::string> Door::principal_of(const std::optional<std::string>& subject) const {
  const auto name = subject ? rules.name_for(*subject) : "ANONYMOUS";
  if (!name) {
    return failure(ErrorCode::PolicyViolation, "no ssl.principal.mapping.rules apply to {}",
                   printable(subject.value_or("")));
  }
  return "User:" + *name;
}

Security::Security(ConfigMap config, std::shared_ptr<spdlog::logger> log, std::string fallback)
    : config_(std::move(config)), log_(std::move(log)), fallback_(std::move(fallback)),
      rights_(std::make_shared<Rights>(config_)) {}

Result<std::shared_ptr<Security>>
Security::load(ConfigMap config, std::shared_ptr<spdlog::logger> log, std::string fallback) {
  if (const auto obstacles = unserved("Regent", config, {}); !obstacles.empty()) {
    return obstacles.front();
  }
  auto made = std::make_shared<Security>(std::move(config), std::move(log), std::move(fallback));
  Error error = made->read_jaas_file();
  error = error ? error : made->prepare_zookeeper();
  return error ? Result<std::shared_ptr<Security>>(error) : made;
}

Error Security::read_jaas_file() {
  const std::string path(config::value_of(config_, jaas_file_key));
  if (path.empty()) {
    return {};
  }
  const auto text = read_small_file(path);
  auto file = text ? parse_jaas_file(*text) : text.error();
  if (!file) {
    return failure(ErrorCode::InvalidConfig, "{}={} cannot be read: {}", jaas_file_key,
                   printable(path), file.error().message);
  }
  jaas_ = *std::move(file);
  return {};
}

Error Security::prepare_zookeeper() {
  Passport& passport = zookeeper_.passport;
  if (is_on(config_, "zookeeper.ssl.client.enable")) {
    auto tls = Tls::load(tls_settings({config_, ""}, "zookeeper.ssl."), log_);
    if (!tls) {
      return tls.error();
    }
    passport.tls = *tls;
  }
  if (const auto entry = jaas_.find("Client"); entry != jaas_.end() && !entry->second.empty()) {
    const LoginModule& first = entry->second.front();
    if (first.name.ends_with("Krb5LoginModule")) {
      return {ErrorCode::InvalidConfig, "the JAAS entry Client logs in to ZooKeeper by Kerberos, "
                                        "and Regent does so only by DIGEST-MD5"};
    }
    passport.account = account_in(first.options, "DIGEST-MD5");
    if (!passport.account) {
      return {ErrorCode::InvalidConfig, "the JAAS entry Client lacks a username or a password"};
    }
  }
  zookeeper_.sets_acls = is_on(config_, "zookeeper.set.acl");
  if (zookeeper_.sets_acls && !passport.account &&
      (!passport.tls || passport.tls->own_subject().empty())) {
    return failure(
        ErrorCode::InvalidConfig,
        "zookeeper.set.acl=true needs the brokers' identity in ZooKeeper: give {} a file "
        "with their Client entry, or give zookeeper.ssl.keystore.location",
        jaas_file_key);
  }
  return {};
}

std::vector<Endpoint> Security::with_protocols(std::vector<Endpoint> listeners) const {
  for (Endpoint& each : listeners) {
    each.security_protocol = protocol_of(config_, each.listener)
                                 .value_or(fallback_.empty() ? each.security_protocol : fallback_);
  }
  return listeners;
}

bool Security::needs_rights(const std::vector<Endpoint>& listeners) const {
  return has_authorizer(config_) || std::ranges::any_of(listeners, [this](const Endpoint& each) {
           return std::ranges::any_of(mechanisms(config_, each),
                                      [](const std::string& name) { return name != "PLAIN"; });
         });
}

Result<TlsPtr> Security::tls_of(const Endpoint& endpoint, ClientAuth client_auth) const {
  const std::scoped_lock lock(mutex_);
  TlsPtr& known = tls_[{endpoint.listener, client_auth}];
  if (known) {
    return known;
  }
  TlsSettings settings = tls_settings({config_, endpoint.listener}, "ssl.");
  settings.client_auth = client_auth;
  if (client_auth != ClientAuth::None && !settings.trust.is_given()) {
    return misconfigured(endpoint, "and asks for certificates, so it needs ssl.truststore.location "
                                   "to say whose");
  }
  auto tls = Tls::load(std::move(settings), log_);
  known = tls ? *tls : nullptr;
  return tls;
}

ConfigMap Security::jaas_options(const Endpoint& endpoint, std::string_view mechanism,
                                 bool for_dialling) const {
  constexpr std::string_view key = "sasl.jaas.config";
  const ListenerSettings settings(config_, endpoint.listener);
  auto entry = jaas_.find(absl::AsciiStrToLower(endpoint.listener) + ".KafkaServer");
  entry = entry == jaas_.end() ? jaas_.find("KafkaServer") : entry;
  auto text = settings.own(mechanism, key);
  // Brokers ignore the plain key, which is a client's.
  if (!text && entry == jaas_.end() && for_dialling) {
    text = settings.find(key);
  }
  LoginModules modules = entry == jaas_.end() ? LoginModules() : entry->second;
  if (text) {
    const auto parsed = parse_login_modules(*text);
    modules = parsed ? *parsed : LoginModules();
  }
  const auto found = std::ranges::find_if(modules, [&](const LoginModule& each) {
    return each.name.ends_with(mechanism == "PLAIN" ? ".PlainLoginModule" : ".ScramLoginModule");
  });
  return found == modules.end() ? ConfigMap() : found->options;
}

Result<DoorPtr> Security::make_door(const Endpoint& own, ClientAuth client_auth) const {
  const ListenerSettings settings(config_, own.listener);
  Door door{.rights = rights_};
  if (!uses_tls(own)) {
    return std::make_shared<const Door>(std::move(door));
  }
  const auto tls = tls_of(own, client_auth);
  if (!tls || !tls_settings(settings, "ssl.").keys.is_given()) {
    return tls ? misconfigured(own, "so it needs ssl.keystore.location") : tls.error();
  }
  auto rules =
      MappingRules::parse(settings.find("ssl.principal.mapping.rules").value_or("DEFAULT"));
  if (!rules) {
    return misconfigured(own, "and in ssl.principal.mapping.rules " + rules.error().message);
  }
  door.tls = *tls;
  door.rules = *std::move(rules);
  return std::make_shared<const Door>(std::move(door));
}

Result<DoorPtr> Security::door(const Endpoint& own) const {
  if (const auto obstacles = unserved("Regent", config_, {own}); !obstacles.empty()) {
    return obstacles.front();
  }
  auto outer = make_door(own, client_auth(config_, own));
  if (!outer || !uses_sasl(own)) {
    return outer;
  }
  const ListenerSettings settings(config_, own.listener);
  LoginPolicy policy{.accounts = {.rights = rights_}};
  for (const std::string& name : mechanisms(config_, own)) {
    constexpr std::string_view key = "connections.max.reauth.ms";
    const auto lifetime = settings.own(name, key).value_or(settings.find(key).value_or(""));
    policy.mechanisms[name] = std::min<std::chrono::milliseconds>(
        std::chrono::milliseconds(config::parse_integer(lifetime).value_or(0)),
        std::chrono::years(100));
  }
  for (const auto& [key, value] : jaas_options(own, "PLAIN", false)) {
    if (constexpr std::string_view prefix = "user_"; key.starts_with(prefix)) {
      policy.accounts.passwords.emplace(key.substr(prefix.size()), value);
    }
  }
  if (policy.mechanisms.empty()) {
    return misconfigured(own, "and its sasl.enabled.mechanisms is empty");
  }
  if (policy.mechanisms.contains("PLAIN") && policy.accounts.passwords.empty()) {
    return misconfigured(
        own, fmt::format("and PLAIN has no user: give a PlainLoginModule with user_NAME options in "
                         "listener.name.{}.plain.sasl.jaas.config, or in the file of {}",
                         absl::AsciiStrToLower(own.listener), jaas_file_key));
  }
  Door door = **outer;
  door.login = std::move(policy);
  return std::make_shared<const Door>(std::move(door));
}

Result<DoorPtr> Security::door_for_shards(const Endpoint& own) const {
  if (uses_sasl(own) && !uses_tls(own)) {
    return misconfigured(own, "and shards know no SASL; give a node's first listener TLS");
  }
  return make_door(own, ClientAuth::Required);
}

/// Whoever may write a registration must not be able to turn TLS or the login off.
Error Security::check_protocol(const Endpoint& peer) const {
  const std::string own = with_protocols({peer}).front().security_protocol;
  return own == peer.security_protocol
             ? Error{}
             : misconfigured(peer, fmt::format("and the settings here have it as {}", own));
}

Result<TlsPtr> Security::passport_for_shards(const Endpoint& peer) const {
  if (Error error = check_protocol(peer)) {
    return error;
  }
  return uses_tls(peer) ? tls_of(peer, ClientAuth::None) : TlsPtr();
}

Result<Passport> Security::passport(const Endpoint& peer) const {
  const auto tls = passport_for_shards(peer);
  if (!tls || !uses_sasl(peer)) {
    return tls ? Result(Passport{*tls}) : tls.error();
  }
  constexpr std::string_view key = "sasl.mechanism.inter.broker.protocol";
  const std::string_view mechanism =
      config::value_of(config_, config_.contains(key) ? key : "sasl.mechanism");
  if (!is_served_mechanism(mechanism)) {
    return misconfigured(peer, fmt::format("so {} must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512, "
                                           "and not {}",
                                           key, mechanism.empty() ? "GSSAPI" : mechanism));
  }
  const std::scoped_lock lock(mutex_);
  auto& account = accounts_[peer.listener];
  account = account ? account : account_in(jaas_options(peer, mechanism, true), mechanism);
  if (!account) {
    return misconfigured(
        peer, fmt::format("and there is no username and password for {}: give them in "
                          "listener.name.{}.sasl.jaas.config, or in the file of {}",
                          mechanism,
                          absl::AsciiStrToLower(fmt::format("{}.{}", peer.listener, mechanism)),
                          jaas_file_key));
  }
  return Passport{*tls, account};
}

Error Security::check_membership(const Endpoint& own) const {
  const auto entrance = door(own);
  const auto shown = entrance ? passport(own) : entrance.error();
  if (!shown) {
    return shown.error();
  }
  if (Error error = shown->tls ? shown->tls->check_own_certificate(own.host) : Error{}) {
    return error;
  }
  const bool shows_certificate = client_auth(config_, own) != ClientAuth::None;
  const auto principal =
      shown->account
          ? "User:" + shown->account->user
          : (*entrance)->principal_of(shows_certificate ? std::optional(shown->tls->own_subject())
                                                        : std::nullopt);
  if (!principal || rights_->is_super_user(*principal)) {
    return principal ? Error{} : misconfigured(own, "and " + principal.error().message);
  }
  return misconfigured(own, fmt::format("on which Regent is {}, and super.users does not list "
                                        "that; add it there, on the brokers too",
                                        printable(*principal)));
}

void Security::complain(const std::string& line) const {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto now = std::chrono::steady_clock::now(); now >= complaints_expire_) {
      complaints_expire_ = now + complaint_period;
      complaints_.clear();
    }
    if (complaints_.size() >= complaints_per_period || !complaints_.insert(line).second) {
      return;
    }
  }
  log_->warn(printable(line));
}

} // namespace regent::security
