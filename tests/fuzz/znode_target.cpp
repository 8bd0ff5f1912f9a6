// Everything that Regent reads from ZooKeeper. An input's first byte chooses the decoder.
#include "messages/broker_list.hpp"
#include "messages/znodes/codecs.hpp"
#include "messages/znodes/paths.hpp"
#include "tests/fuzz/targets.hpp"

#include <algorithm>

namespace regent::fuzz {
namespace {

template <class Value>
bool is_decoded(const Result<Value>& result) {
  if (!result) {
    const std::string& cause = result.error().message;
    require(result.error() && !cause.empty(), "a refusal has a cause");
    require(std::ranges::none_of(cause, [](unsigned char letter) { return letter < ' '; }),
            "a cause is one line of text");
  }
  return static_cast<bool>(result);
}

template <auto Decode, auto Encode>
bool round_trip(std::string_view data) {
  const auto value = Decode(data);
  if (!is_decoded(value)) {
    return false;
  }
  const std::string written = Encode(*value);
  const auto again = Decode(written);
  require(static_cast<bool>(again), "what is written can be read");
  require(Encode(*again) == written, "a round trip changes nothing");
  if constexpr (requires { *again == *value; }) {
    require(*again == *value, "a round trip loses nothing");
  }
  return true;
}

template <auto Decode>
bool only_read(std::string_view data) {
  return is_decoded(Decode(data));
}

Result<znodes::Topic> read_topic(std::string_view data) {
  auto topic = znodes::decode_topic(data);
  if (topic) {
    for (const auto& [number, lists] : topic->partitions) {
      require(number.value() >= 0 && !lists.target().empty() && !has_repeats(lists.replicas) &&
                  std::ranges::min(lists.replicas).value() >= 0,
              "a partition has a number, and distinct replicas that stay");
      require(is_subset(lists.adding, lists.replicas) && is_subset(lists.removing, lists.replicas),
              "a move lies within the replicas");
    }
  }
  return topic;
}

std::string write_topic(const znodes::Topic& topic) {
  return znodes::encode_topic(topic);
}

Result<Leadership> read_state(std::string_view data) {
  auto state = znodes::decode_state(data, store::Version(1));
  require(!state || (state->leader >= no_leader && !has_repeats(state->isr)),
          "a state has a leader or none, and an ISR without repeats");
  return state;
}

Result<BrokerInfo> read_broker(std::string_view data) {
  return znodes::decode_broker(BrokerId(1), BrokerEpoch(2), data);
}

std::string write_broker(const BrokerInfo& broker) {
  return znodes::encode_broker(broker, {});
}

std::string write_controller(const znodes::Controller& controller) {
  return znodes::encode_controller(controller, {});
}

bool read_path(std::string_view path) {
  const auto topic = paths::topic_of(path);
  const auto partition = paths::partition_of_state(path);
  const auto number = paths::number(path);
  require((!topic || paths::topic(*topic) == path) &&
              (!partition || paths::partition_state(*partition) == path) &&
              (!number || std::to_string(*number) == path),
          "nothing has two paths");
  return topic || partition || number;
}

struct Decoder {
  bool (*feed)(std::string_view data);
  Inputs seeds;
};

const std::vector<Decoder>& decoders() {
  using namespace znodes;
  static const auto table = [] {
    const BrokerList ids{BrokerId(1), BrokerId(2), BrokerId(3)};
    const TopicPartition id{"orders", PartitionId(7)};
    const std::vector<Endpoint> endpoints{{"OUT", "::1", 9093, "SSL"}, {"IN", "host", 9092}};
    const Topic topic{{{1, 2, 3}},
                      {{PartitionId(0), {ids}}, {PartitionId(1), {ids, {ids[0]}, {ids[2]}}}}};
    const Leadership state{ids[0], LeaderEpoch(4), ids, LeaderRecovery::Recovering};
    return std::vector<Decoder>{
        {round_trip<read_topic, write_topic>, {encode_topic(topic)}},
        {round_trip<read_state, encode_state>, {encode_state(state)}},
        {round_trip<read_broker, write_broker>,
         {write_broker({ids[0], {}, endpoints, "rack", "address"}),
          R"({"version":1,"host":"h","port":1})", R"({"endpoints":["ssl://h:1"]})"}},
        {round_trip<decode_controller, write_controller>,
         {write_controller({ids[0], Controller::Kind::Regent, endpoints, true}),
          write_controller({ids[0], Controller::Kind::KRaft})}},
        {round_trip<decode_controller_epoch, encode_controller_epoch>,
         {encode_controller_epoch(ControllerEpoch(12))}},
        {round_trip<decode_partition_list, encode_partition_list>, {encode_partition_list({id})}},
        {round_trip<decode_log_dir_notice, encode_log_dir_notice>, {encode_log_dir_notice(ids[0])}},
        {round_trip<decode_plan, encode_plan>, {encode_plan({{id, ids}})}},
        {round_trip<decode_config, encode_config>,
         {encode_config({{"retention.ms", "1"}, {"\"\n", "\xC3\xA9"}})}},
        {round_trip<decode_producer_id_block, encode_producer_id_block>,
         {encode_producer_id_block({ids[0], 1000, 1999})}},
        {only_read<decode_features>, {encode_empty_features(newest_protocol)}},
        {only_read<decode_token_end>, {R"({"expiryTimestamp":17,"maxTimestamp":"18"})"}},
        {read_path, {paths::topic(id.topic), paths::partition_state(id), "12"}},
        {round_trip<decode_journal_page, encode_journal_page>,
         {R"({"version":1,"fence":3,"topics":[{"name":"t","created":9,"version":0,)"
          R"("states":[[0,4,1,2,3,0,1,2]]}]})"}}};
  }();
  return table;
}

bool feed_znode(std::string_view input) {
  return !input.empty() &&
         decoders()[static_cast<unsigned char>(input.front()) % decoders().size()].feed(
             input.substr(1));
}

Inputs znode_seeds() {
  Inputs seeds;
  for (std::size_t index = 0; index < decoders().size(); ++index) {
    for (const std::string& data : decoders()[index].seeds) {
      seeds.push_back(static_cast<char>(index) + data);
    }
  }
  return seeds;
}

} // namespace

Target znode_target() {
  return {"znode", feed_znode, znode_seeds};
}

} // namespace regent::fuzz
