// The same seeded ACLs and requests, put first to a real broker that is the controller and then to
// Regent. No request changes anything: each only validates, or names something that is not there.
#include "messages/format.hpp"
#include "messages/wire/calls.hpp"
#include "messages/wire/schemas/cluster.hpp"
#include "messages/wire/schemas/configs.hpp"
#include "messages/wire/schemas/discovery.hpp"
#include "messages/wire/schemas/node.hpp"
#include "messages/wire/schemas/rights.hpp"
#include "messages/wire/schemas/topics.hpp"
#include "tests/kafka/governed_cluster.hpp"
#include "tests/support/authority.hpp"
#include "tests/support/secure_caller.hpp"

#include <catch2/catch.hpp>

#include <random>

namespace regent::test {
namespace {

using Names = std::vector<std::string>;
using Acl = wire::BasicAcl<std::string>;

const Names users{"ann", "bob", "cy", "admin"};
const Names existing_topics{"a", "ab", "abc", "b", "ba"};
/// No broker makes one with an invalid name, though it first asks whether it may.
const Names missing_topics{"a!", "ab!", "c!"};
const Names new_topics{"ac", "abd", "c", "a"};

constexpr int acl_sets = 40;
constexpr int requests_per_set = 130;

std::string word_for(ErrorCode code) {
  return to_string(code).ends_with("AUTHORIZATION_FAILED") ? to_string(code) : "allowed";
}

/// Draws a request, asks it, and puts what the answer shows of the caller's rights into words.
class Examiner {
public:
  Examiner(std::uint16_t port, std::map<std::string, TopicId> ids) : ids_(std::move(ids)) {
    for (const std::string& user : joined(users, {"probe"})) {
      callers_.try_emplace(user, port, "SASL_PLAINTEXT", logging_in("PLAIN", user, "hush"));
    }
  }

  /// Returns once the node that is asked has them all.
  void replace_acls() {
    caller_ = &callers_.at("admin");
    const wire::AclFilter any{1, {}, 1, {}, {}, 1, 1};
    REQUIRE(caller_->exchange(wire::delete_acls_api, 1,
                              *wire::encode(wire::DeleteAclsRequest{{any}}, 1)));
    std::vector<Acl> acls(below(40));
    std::ranges::generate(acls, [this] { return draw_acl(); });
    create(acls);
    // The last set ended with the probe shut out, so these two changes show in turn.
    const auto is_shut_out = [this] {
      const auto seen = callers_.at("probe").ask<wire::FindCoordinatorResponse>(
          wire::FindCoordinatorRequest{"mark"}, 0);
      return seen ? std::optional(seen->only.error == ErrorCode::GroupAuthorizationFailed)
                  : std::nullopt;
    };
    for (const bool denies : {false, true}) {
      create({{3, "mark", 3, "User:probe", "*", 8, static_cast<std::int8_t>(denies ? 2 : 3)}});
      REQUIRE(eventually([&] { return is_shut_out() == denies; }));
    }
  }

  [[nodiscard]] std::string next() {
    static constexpr std::array questions{
        &Examiner::metadata,        &Examiner::metadata,         &Examiner::describe_cluster,
        &Examiner::coordinators,    &Examiner::describe_configs, &Examiner::alter_configs,
        &Examiner::create_topics,   &Examiner::grow_topics,      &Examiner::delete_topics,
        &Examiner::call_controller, &Examiner::ask_node,         &Examiner::manage_rights};
    const std::string& user = one_of(users);
    caller_ = &callers_.at(user);
    rows_.clear();
    (this->*one_of(questions))();
    return fmt::format("{}, {}: {}", user, asked_, fmt::join(rows_, "; "));
  }

private:
  std::size_t below(std::size_t count) { return random_() % count; }
  bool coin() { return below(2) == 0; }
  template <class Range>
  const typename Range::value_type& one_of(const Range& range) {
    return range.at(below(range.size()));
  }
  std::set<std::string> some_of(const Names& one, const Names& other = {}) {
    std::set<std::string> drawn;
    for (std::size_t left = 1 + below(3); left > 0; --left) {
      drawn.insert(one_of(other.empty() || coin() ? one : other));
    }
    return drawn;
  }

  Acl draw_acl() {
    static const Names names{"*", "a", "ab", "abc", "b", "c", "a!", "ac"};
    static const Names principals{"User:ann", "User:bob", "User:cy",
                                  "User:*",   "User:an",  "Group:ann"};
    static const Names hosts{"*", "*", "127.0.0.1", "127.0.0.2"};
    constexpr std::array<std::int8_t, 7> kinds{2, 2, 2, 4, 4, 3, 5};
    Acl acl{one_of(kinds),
            one_of(names),
            3,
            one_of(principals),
            one_of(hosts),
            static_cast<std::int8_t>(2 + below(11)),
            static_cast<std::int8_t>(below(4) == 0 ? 2 : 3)};
    acl.name = acl.resource_kind == 4 ? "kafka-cluster" : acl.name;
    // The probe is to be let in by its own entry.
    const bool hits_probe = acl.resource_kind == 3 && acl.name == "*" && acl.principal == "User:*";
    acl.permission = hits_probe ? std::int8_t{3} : acl.permission;
    acl.pattern_kind = coin() ? 3 : 4;
    return acl;
  }

  void create(const std::vector<Acl>& acls) {
    using Response = wire::RowsResponse<wire::create_acls_api, wire::CreateAclsRequest::Outcome>;
    const auto response = caller_->ask<Response>(wire::CreateAclsRequest{acls});
    for (const auto& row : response->rows) {
      REQUIRE(row.error == ErrorCode::None);
    }
  }

  template <class Message>
  wire::Version draw_version(wire::Version least = 0) {
    const auto version = least + below(Message::api.versions.max - least + 1);
    asked_ = fmt::format("{} v{}", Message::api.name, version);
    return static_cast<wire::Version>(version);
  }

  template <class Response, class Message>
  Response ask(const Message& message, wire::Version least = 0) {
    auto response = caller_->ask<Response>(message, draw_version<Message>(least));
    INFO(asked_ << ": " << (response ? "" : response.error().message));
    REQUIRE(response);
    return *std::move(response);
  }

  void note(std::string_view name, ErrorCode code, const std::string& more = {}) {
    rows_.insert(fmt::format("{} {}{}", name, word_for(code), more));
  }

  void metadata() {
    wire::MetadataRequest request{{}, coin(), coin(), coin()};
    wire::Version least = 1;
    if (const std::size_t way = below(4); way == 0) {
      least = 12;
      for (request.topics.emplace(); const auto& name : some_of(existing_topics, missing_topics)) {
        request.topics->push_back({ids_.contains(name) ? ids_.at(name) : TopicId{{1}}, ""});
      }
    } else if (way > 1) {
      least = 0;
      for (request.topics.emplace(); const auto& name : some_of(existing_topics, missing_topics)) {
        request.topics->push_back({.name = name});
      }
    }
    const auto response = ask<wire::MetadataResponse>(request, least);
    rows_.insert(fmt::format("cluster {}", response.operations));
    for (const auto& row : response.topics) {
      note(row.name.value_or("(withheld)"), row.error,
           fmt::format(" {} {} {} {}", row.error, row.id, row.partitions.size(), row.operations));
    }
  }

  void describe_cluster() {
    const auto response = ask<wire::DescribeClusterResponse>(wire::DescribeClusterRequest{coin()});
    note("cluster", response.opening.error, fmt::format(" {}", response.operations));
  }

  void coordinators() {
    using Request = wire::FindCoordinatorRequest;
    const auto keys = some_of(existing_topics, new_topics);
    const auto response = ask<wire::FindCoordinatorResponse>(
        Request{*keys.begin(), coin() ? Request::Kind::Group : Request::Kind::Transaction,
                Names(keys.begin(), keys.end())});
    note("only", response.only.error);
    for (const auto& row : response.coordinators) {
      note(row.key, row.error);
    }
  }

  template <class Request, class Response>
  void ask_about_configs(Request request) {
    for (const std::string& name : some_of(existing_topics, new_topics)) {
      request.resources.push_back({wire::ResourceType::Topic, name});
    }
    if (coin()) {
      request.resources.push_back({wire::ResourceType::Broker, ""});
    }
    for (const auto& row : ask<Response>(request).resources) {
      note(row.name, row.error);
    }
  }

  void describe_configs() {
    ask_about_configs<wire::DescribeConfigsRequest, wire::DescribeConfigsResponse>({});
  }

  void alter_configs() {
    if (coin()) {
      ask_about_configs<wire::AlterConfigsRequest, wire::AlterConfigsResponse>({{}, true});
    } else {
      ask_about_configs<wire::IncrementalAlterConfigsRequest,
                        wire::IncrementalAlterConfigsResponse>({{}, true});
    }
  }

  void create_topics() {
    wire::CreateTopicsRequest request{.validate_only = true};
    for (const std::string& name : some_of(new_topics)) {
      request.topics.push_back({name, 1, 1});
    }
    const wire::Version version = draw_version<wire::CreateTopicsRequest>(1);
    const auto body =
        caller_->exchange(wire::create_topics_api, version, *wire::encode(request, version));
    const auto response = wire::decode<wire::CreateTopicsResponse>(*body, version);
    for (const auto& row : response->topics) {
      const bool shows_configs = row.configs && !row.configs->empty();
      note(row.name, row.error, fmt::format(" {} {} {}", row.error, row.partitions, shows_configs));
    }
    // The tagged field that says why they are not shown.
    if (response->topics.size() == 1 && response->topics[0].error == ErrorCode::None) {
      rows_.insert(fmt::format("{}", body->ends_with(std::string_view("\1\0\2\0\35\0", 6))));
    }
  }

  void grow_topics() {
    wire::CreatePartitionsRequest request{.validate_only = true};
    for (const std::string& name : some_of(existing_topics, new_topics)) {
      request.topics.push_back({name, 2});
    }
    for (const auto& row : ask<wire::CreatePartitionsResponse>(request).topics) {
      note(row.name, row.error, fmt::format(" {}", row.error));
    }
  }

  void delete_topics() {
    wire::DeleteTopicsRequest request{{{std::nullopt, TopicId{{1}}}}};
    for (const std::string& name : some_of({"ac", "abd", "c", "bb"})) {
      request.names.push_back(name);
      request.topics.push_back({name});
    }
    for (const auto& row : ask<wire::DeleteTopicsResponse>(request).topics) {
      note(row.name.value_or("(withheld)"), row.error, fmt::format(" {}", row.error));
    }
  }

  void call_controller() {
    const BrokerId nobody(77);
    const std::vector<TopicPartition> nowhere{{"nowhere", PartitionId(0)}};
    const Call call = one_of(std::vector<Call>{{AlterPartition{nobody}},
                                               {ControlledShutdown{nobody, BrokerEpoch(1)}},
                                               {AllocateProducerIds{nobody}},
                                               {ElectLeaders{.partitions = nowhere}},
                                               {AlterPartitionReassignments{{{nowhere[0]}}}},
                                               {ListPartitionReassignments{}}});
    const wire::Api& api = *wire::api_of(call);
    const wire::Version version = api.versions.max;
    asked_ = api.name;
    const auto body = caller_->exchange(api, version, *wire::encode_call(call, version));
    const Reply reply = *wire::decode_reply(call, version, *body);
    const auto* error = std::get_if<Error>(&reply.response);
    note("cluster", error != nullptr ? error->code : ErrorCode::None);
  }

  void ask_node() {
    using namespace wire;
    switch (below(4)) {
    case 0: note("cluster", ask<UpdateFeaturesResponse>(UpdateFeaturesRequest{}).error); break;
    case 1: {
      const auto response = ask<DescribeLogDirsResponse>(DescribeLogDirsRequest{});
      note(response.directories.empty() ? "no folders" : "folders", response.error);
      break;
    }
    case 2: {
      const AlterReplicaLogDirsRequest request{{{"/nowhere", {{"nowhere", {PartitionId(0)}}}}}};
      note("cluster",
           ask<AlterReplicaLogDirsResponse>(request).topics.at(0).partitions.at(0).error);
      break;
    }
    default: {
      const AlterUserScramCredentialsRequest request{{{"nobody", 1}}};
      const ErrorCode code = ask<AlterUserScramCredentialsResponse>(request).results.at(0).error;
      note("cluster", code, fmt::format(" {}", code));
    }
    }
  }

  /// Each of these responses has its first error at a place of its own.
  template <class Message>
  void ask_whole(const Message& message, bool in_first_row) {
    const wire::Version version = draw_version<Message>();
    const auto body = caller_->exchange(Message::api, version, *wire::encode(message, version));
    const std::size_t count_bytes = Message::api.flexible.contains(version) ? 1 : 4;
    const auto code = static_cast<ErrorCode>(body->at(5 + (in_first_row ? count_bytes : 0)));
    note("cluster", code);
  }

  void manage_rights() {
    const wire::AclFilter nothing{2, "nowhere", 3, {}, {}, 1, 1};
    switch (below(6)) {
    case 0: ask_whole(wire::DescribeAclsRequest{nothing}, false); break;
    case 1: ask_whole(wire::CreateAclsRequest{{{2, "", 3, "User:x", "*", 3, 3}}}, true); break;
    case 2: ask_whole(wire::DeleteAclsRequest{{nothing}}, true); break;
    case 3: ask_whole(wire::DescribeClientQuotasRequest{}, false); break;
    case 4: ask_whole(wire::AlterClientQuotasRequest{{{{{"user", "x"}}}}, true}, true); break;
    // Kafka never answers a request for all users that it denies.
    default: ask_whole(wire::DescribeUserScramCredentialsRequest{{{{"x"}}}}, false);
    }
  }

  std::map<std::string, TopicId> ids_;
  std::mt19937 random_{Catch::rngSeed()};
  std::map<std::string, SecureCaller> callers_;
  const SecureCaller* caller_ = nullptr;
  std::string asked_;
  std::multiset<std::string> rows_;
};

Names examine(std::uint16_t port, const std::map<std::string, TopicId>& ids) {
  Examiner examiner(port, ids);
  Names verdicts;
  for (int set = 0; set < acl_sets; ++set) {
    examiner.replace_acls();
    std::generate_n(std::back_inserter(verdicts), requests_per_set,
                    [&] { return examiner.next(); });
  }
  return verdicts;
}

void compare_verdicts(const ConfigMap& more) {
  if (!kafka_available()) {
    return;
  }
  std::string passwords = R"(user_probe="hush")";
  for (const std::string& user : users) {
    passwords += fmt::format(R"( user_{}="hush")", user);
  }
  const std::string jaas = login_module("PLAIN", "admin", "hush", passwords);
  const ConfigMap settings = merged(
      more, {{"listener.security.protocol.map", "INTERNAL:SASL_PLAINTEXT,EXTERNAL:SASL_PLAINTEXT"},
             {"sasl.enabled.mechanisms", "PLAIN"},
             {"sasl.mechanism.inter.broker.protocol", "PLAIN"},
             {"listener.name.internal.plain.sasl.jaas.config", jaas},
             {"listener.name.external.plain.sasl.jaas.config", jaas},
             {"authorizer.class.name", acl_authorizer},
             {"super.users", "User:admin"},
             {"offsets.topic.num.partitions", "1"},
             {"transaction.state.log.num.partitions", "1"}});
  const KcatSettings kcat_as_admin({{"security.protocol", "SASL_PLAINTEXT"},
                                    {"sasl.mechanism", "PLAIN"},
                                    {"sasl.username", "admin"},
                                    {"sasl.password", "hush"}});
  GovernedCluster cluster({.brokers = 1, .overrides = {settings.begin(), settings.end()}});

  const SecureCaller admin(cluster.ports(1).external, "SASL_PLAINTEXT",
                           logging_in("PLAIN", "admin", "hush"));
  wire::CreateTopicsRequest creation{.timeout = patience};
  // These two would otherwise be made by the first search for a coordinator.
  for (const auto& name : joined(existing_topics, {"__consumer_offsets", "__transaction_state"})) {
    creation.topics.push_back({name, 1, 1});
  }
  std::map<std::string, TopicId> ids;
  for (const auto created = admin.ask<wire::CreateTopicsResponse>(creation);
       const auto& topic : created->topics) {
    REQUIRE(topic.error == ErrorCode::None);
    ids[topic.name] = topic.id;
  }

  const Names kafkas = examine(cluster.ports(1).external, ids);
  cluster.take_over({"--config", cluster.config_file(1)});
  const Names regents = examine(cluster.regent_ports().external, ids);

  CAPTURE(Catch::rngSeed());
  int differences = 0;
  // By request: whether it has been seen allowed, and denied.
  std::map<std::string, std::set<bool>> sides;
  for (std::size_t index = 0; index < kafkas.size(); ++index) {
    const std::string& verdict = kafkas[index];
    if (verdict != regents[index] && ++differences <= 10) {
      FAIL_CHECK("request " << index << "\nKafka:  " << verdict << "\nRegent: " << regents[index]);
    }
    const auto start = verdict.find(' ') + 1;
    sides[verdict.substr(start, verdict.find_first_of(" :", start) - start)].insert(
        verdict.find("AUTHORIZATION_FAILED") != std::string::npos);
  }
  CHECK(kafkas.size() >= 5000);
  CHECK(differences == 0);
  CHECK(sides.size() == 25);
  for (const auto& [request, seen] : sides) {
    CAPTURE(request);
    CHECK(seen.size() == (request == "DescribeCluster" ? 1 : 2));
  }
}

} // namespace

TEST_CASE("5,000 verdicts equal Kafka's, for served and relayed requests alike") {
  compare_verdicts({});
}

TEST_CASE("they do so too where no ACL means everybody, and no topic is made unasked", "[.slow]") {
  compare_verdicts(
      {{"allow.everyone.if.no.acl.found", "true"}, {"auto.create.topics.enable", "false"}});
}

} // namespace regent::test
