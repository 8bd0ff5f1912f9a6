// What operators and brokers ask for in a simulated run, by request and by znode.
#include "messages/broker_list.hpp"
#include "messages/znodes/paths.hpp"
#include "testkit/seams.hpp"
#include "testkit/simulation/scene.hpp"

namespace regent::testkit {

namespace {

constexpr std::string_view own_prefix = "sim";
constexpr std::size_t most_topics = 3;
constexpr int most_partitions = 4;
constexpr int most_replicas = 3;
constexpr Duration admin_timeout{2000};

class Operator {
public:
  explicit Operator(Scene& scene) : scene_(scene), random_(scene.random) {}

  bool create_by_request() {
    const auto name = free_name();
    if (!name) {
      return false;
    }
    NewTopic topic{*name, random_.between(1, 3), random_.between(1, most_replicas)};
    if (random_.percent(30)) {
      topic = {*name};
      for (const auto& [number, assignment] : some_topic(all_brokers()).partitions) {
        topic.placements.push_back({number, assignment.replicas});
      }
    }
    if (scene_.shape.unclean_by_operators && random_.percent(30)) {
      topic.configs = {{unclean_election_key, "true"}};
    }
    creating_.insert(*name);
    call(CreateTopics{{topic}, admin_timeout},
         [this, name](const Message::Body&) { creating_.erase(*name); });
    return true;
  }

  bool create_by_znode() { return write_topic(all_brokers()); }
  bool create_oddly() { return scene_.shape.odd_znodes && write_topic(all_brokers(), true); }

  bool mend() {
    const auto name = own_topic();
    if (!name || scene_.history.find(*name)->odd.empty()) {
      return false;
    }
    const TopicPartition id{*name, scene_.history.find(*name)->odd.begin()->first};
    return ask_to_move({{id, some_replicas(all_brokers())}});
  }

  /// A broker spreads replicas over every node that it has been told of, the controller included.
  bool auto_create() {
    const ModelBroker* broker = scene_.world.models().find(random_.pick(scene_.shape.brokers));
    if (broker == nullptr || !broker->members() || !broker->members()->controller) {
      return false;
    }
    BrokerList nodes{broker->members()->controller->id};
    std::ranges::transform(broker->members()->brokers, std::back_inserter(nodes), &BrokerInfo::id);
    return write_topic(nodes);
  }

  bool remove() {
    const auto name = own_topic();
    if (!name) {
      return false;
    }
    const TopicId id = scene_.history.find(*name)->id;
    if (random_.percent(50)) {
      return create_znode(paths::deletion_marker(*name), "");
    }
    const bool by_id = !id.empty() && random_.percent(30);
    call(DeleteTopics{{by_id ? DeleteTopics::Target{{}, id} : DeleteTopics::Target{name}},
                      admin_timeout});
    return true;
  }

  bool grow() {
    const auto name = own_topic();
    if (!name) {
      return false;
    }
    auto topic = *znodes::decode_topic(scene_.cluster.read(paths::topic(*name)).value());
    const int last_odd = topic.odd.empty() ? 0 : topic.odd.rbegin()->first.value();
    const int count = std::max(topic.partitions.rbegin()->first.value(), last_odd) + 1;
    if (count >= most_partitions) {
      return false;
    }
    if (random_.percent(50)) {
      call(CreatePartitions{{{*name, count + 1}}, admin_timeout});
    } else {
      topic.partitions[PartitionId(count)] = {some_replicas(all_brokers())};
      write(paths::topic(*name), znodes::encode_topic(topic));
    }
    return true;
  }

  bool move() {
    znodes::ReassignmentPlan plan;
    for (const TopicPartition& id : some_partitions()) {
      if (const BrokerList peers = peers_for(id); !peers.empty()) {
        plan[id] = some_replicas(peers);
      }
    }
    return !plan.empty() && ask_to_move(plan);
  }

  bool cancel_or_supersede() {
    std::vector<TopicPartition> moving = scene_.history.partitions();
    std::erase_if(moving,
                  [&](const auto& id) { return !scene_.history.find(id)->assignment.moving(); });
    if (moving.empty()) {
      return false;
    }
    const TopicPartition id = random_.pick(moving);
    const BrokerList peers = peers_for(id);
    scene_.moves_asked.insert(id);
    const bool cancel = peers.empty() || random_.percent(50);
    call(AlterPartitionReassignments{
        {{id, cancel ? std::nullopt : std::optional(some_replicas(peers))}}});
    return true;
  }

  bool elect_preferred() {
    const std::vector<TopicPartition> partitions = some_partitions();
    if (partitions.empty()) {
      return false;
    }
    if (random_.percent(50)) {
      return create_znode(paths::preferred_election, znodes::encode_partition_list(partitions));
    }
    call(ElectLeaders{ElectLeaders::Kind::Preferred,
                      random_.percent(30) ? std::nullopt : std::optional(partitions),
                      admin_timeout});
    return true;
  }

  bool elect_unclean() {
    const std::vector<TopicPartition> partitions = some_partitions();
    if (!scene_.shape.unclean_by_operators || partitions.empty()) {
      return false;
    }
    auto& asked = scene_.unclean_requests;
    asked.insert(partitions.begin(), partitions.end());
    call(ElectLeaders{ElectLeaders::Kind::Unclean, partitions, admin_timeout},
         [&asked, partitions](const Message::Body& answer) {
           // Without a response, its commit may still be under way.
           if (std::holds_alternative<ElectLeaders::Response>(answer)) {
             for (const TopicPartition& id : partitions) {
               asked.erase(asked.find(id));
             }
           }
         });
    return true;
  }

  bool configure_unclean() {
    const auto name = own_topic();
    if (!scene_.shape.unclean_by_operators || !name) {
      return false;
    }
    const std::string entity = random_.percent(70) ? "topics/" + *name : "brokers/<default>";
    ConfigMap config;
    if (random_.percent(75)) {
      config[unclean_election_key] = random_.percent(60) ? "true" : "false";
    }
    write("/config/" + entity, znodes::encode_config(config));
    scene_.cluster.append(paths::config_notice_prefix, znodes::encode_config_notice(entity));
    return true;
  }

private:
  void call(Message::Body request, std::function<void(const Message::Body&)> on_answer = {}) {
    const Node any = random_.pick(scene_.shape.controllers);
    const Node to = random_.percent(90) ? scene_.world.active_controller().value_or(any) : any;
    call_controller(
        scene_.world, {scene_.world.machine(the_client).life, to, Stream{}, std::move(request)},
        on_answer ? std::move(on_answer) : [](const Message::Body&) {});
  }

  void write(const std::string& path, const std::string& data) {
    scene_.note("write {} {}", path, data);
    scene_.cluster.write(path, data);
  }

  bool create_znode(const std::string& path, const std::string& data) {
    const bool absent = !scene_.cluster.version(path);
    if (absent) {
      write(path, data);
    }
    return absent;
  }

  bool ask_to_move(const znodes::ReassignmentPlan& plan) {
    AlterPartitionReassignments request;
    for (const auto& [id, target] : plan) {
      scene_.moves_asked.insert(id);
      request.moves.push_back({id, target});
    }
    if (!random_.percent(40)) {
      call(std::move(request));
      return true;
    }
    std::string data = znodes::encode_plan(plan);
    if (scene_.shape.odd_znodes && random_.percent(50)) {
      const std::size_t first = data.find('[') + 1;
      data.insert(first, data.substr(first, data.find('}', first) + 1 - first) + ",");
    }
    return create_znode(paths::reassignment_plan, data);
  }

  znodes::OddLists some_odd_lists(const BrokerList& nodes) {
    const BrokerList two = random_.sample(nodes, 2);
    const auto list = [&two](fmt::format_string<BrokerId, BrokerId> form) {
      return fmt::format(form, BrokerId(two[0]), BrokerId(two[1]));
    };
    const std::string both = list("[{},{}]");
    const std::vector<znodes::OddLists> kinds{{{list("[{0},{1},{0}]")}},
                                              {{list("[{1},{1}]")}},
                                              {{list("[-1,{},{}]")}},
                                              {{"[]"}},
                                              {{"[-1]"}},
                                              {{list(R"(["{}",{}])")}},
                                              {{both, "[71]"}},
                                              {{both, "", both}},
                                              {{both, list("[{0},71]"), list("[{1},{1}]")}}};
    return random_.pick(kinds);
  }

  bool write_topic(const BrokerList& nodes, bool odd = false) {
    const auto name = free_name();
    if (!name) {
      return false;
    }
    znodes::Topic topic = some_topic(nodes);
    if (odd) {
      const int gap = random_.percent(25) ? 1 : 0;
      topic.odd[PartitionId(static_cast<int>(topic.partitions.size()) + gap)] =
          some_odd_lists(nodes);
    }
    if (scene_.shape.protocol.has_topic_ids() && random_.percent(70)) {
      std::ranges::generate(topic.id.bytes,
                            [&] { return static_cast<std::uint8_t>(random_.bits()); });
    }
    write(paths::topic_config(*name), znodes::encode_config({}));
    write(paths::topic(*name), znodes::encode_topic(topic));
    return true;
  }

  [[nodiscard]] std::vector<std::string> own_topics() const {
    std::vector<std::string> names;
    for (const auto& [name, topic] : scene_.history.topics()) {
      if (topic.exists && name.starts_with(own_prefix)) {
        names.push_back(name);
      }
    }
    return names;
  }

  std::optional<std::string> own_topic() {
    const std::vector<std::string> names = own_topics();
    return names.empty() ? std::nullopt : std::optional(random_.pick(names));
  }

  /// Names are used again as soon as they are free.
  [[nodiscard]] std::optional<std::string> free_name() const {
    if (own_topics().size() >= most_topics) {
      return std::nullopt;
    }
    for (int number = 0;; ++number) {
      std::string name = fmt::format("{}{}", own_prefix, number);
      const TopicRecord* topic = scene_.history.find(name);
      if (!creating_.contains(name) && (topic == nullptr || !topic->exists)) {
        return name;
      }
    }
  }

  [[nodiscard]] BrokerList all_brokers() const {
    BrokerList brokers;
    std::ranges::transform(scene_.shape.brokers, std::back_inserter(brokers), &Node::id);
    return brokers;
  }

  /// The brokers that can copy from this partition's replicas: a model cannot from a user's actor.
  [[nodiscard]] BrokerList peers_for(const TopicPartition& id) const {
    const BrokerList& replicas = scene_.history.find(id)->assignment.replicas;
    if (!scene_.application.beside_models) {
      return all_brokers();
    }
    const auto is_model = [&](BrokerId one) { return scene_.world.models().find(one) != nullptr; };
    const BrokerList peers = only(
        all_brokers(), [&](BrokerId one) { return is_model(one) == is_model(replicas.front()); });
    // A name of the simulator's may be another topic's by the time that the move is taken up.
    return is_subset(replicas, peers) && !id.topic.starts_with(own_prefix) ? peers : BrokerList{};
  }

  BrokerList some_replicas(const BrokerList& nodes) {
    const int count = random_.percent(15) ? 1 : random_.between(2, most_replicas);
    return random_.sample(nodes, static_cast<std::size_t>(count));
  }

  znodes::Topic some_topic(const BrokerList& nodes) {
    znodes::Topic topic;
    const std::size_t width = some_replicas(nodes).size();
    for (int number = random_.between(0, 2); number >= 0; --number) {
      topic.partitions[PartitionId(number)] = {random_.sample(nodes, width)};
    }
    return topic;
  }

  std::vector<TopicPartition> some_partitions() {
    const auto count = static_cast<std::size_t>(random_.between(1, 3));
    return random_.sample(scene_.history.partitions(), count);
  }

  Scene& scene_;
  Random& random_;
  /// Names for which a request is under way.
  std::set<std::string> creating_;
};

} // namespace

std::vector<Operation> admin_operations(Scene& scene) {
  using enum Operation::Family;
  const auto admin = std::make_shared<Operator>(scene);
  const auto by = [&](bool (Operator::*action)()) { return std::bind_front(action, admin); };
  return {{Always, 25, by(&Operator::create_by_request)},
          {Always, 20, by(&Operator::create_by_znode)},
          {Always, 20, by(&Operator::auto_create)},
          {Always, 60, by(&Operator::create_oddly)},
          {Always, 8, by(&Operator::grow)},
          {Deletions, 18, by(&Operator::remove)},
          {Moves, 30, by(&Operator::move)},
          {Moves, 10, by(&Operator::mend)},
          {Moves, 25, by(&Operator::cancel_or_supersede)},
          {Elections, 15, by(&Operator::elect_preferred)},
          {Elections, 12, by(&Operator::elect_unclean)},
          {Elections, 12, by(&Operator::configure_unclean)}};
}

} // namespace regent::testkit
