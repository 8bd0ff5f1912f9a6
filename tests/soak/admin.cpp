#include "tests/soak/admin.hpp"

#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/znodes/codecs.hpp"
#include "messages/znodes/paths.hpp"
#include "tests/soak/ledger.hpp"
#include "tests/support/controller_caller.hpp"

#include <algorithm>
#include <stdexcept>
#include <tuple>

namespace regent::soak {
namespace {

/// None, so that the work is still going on when the next fault comes.
constexpr std::chrono::milliseconds chore_timeout{0};
constexpr int small_partitions = 2;
constexpr int small_replicas = 2;
/// Deletions wait for a broker that is down, so this bounds those too.
constexpr std::size_t most_topics = 6;

} // namespace

template <class Request>
bool Admin::is_accepted(Request request) {
  const auto controller = regents_->in_charge();
  if (!controller) {
    return false;
  }
  const auto answer = test::ControllerCaller(regents_->port(*controller)).ask(std::move(request));
  if (!answer) {
    return false;
  }
  if constexpr (std::is_same_v<Request, AlterPartitionReassignments>) {
    return !answer->partitions.at(0).error;
  } else {
    // With no time to wait, that is the answer to work that has begun.
    return answer->topics.at(0).error.code == ErrorCode::RequestTimedOut;
  }
}

void Admin::create_ledger() {
  const NewTopic ledger{.name = ledger_topic,
                        .partitions = ledger_partitions,
                        .replication_factor = 3,
                        .configs = {{"min.insync.replicas", "2"}}};
  const auto exists = [&] {
    return znodes_->exists(paths::topic(ledger_topic)) ||
           is_accepted(CreateTopics{{ledger}, chore_timeout});
  };
  if (!test::eventually(exists)) {
    throw std::runtime_error("the topic for the load could not be created");
  }
}

bool Admin::move(const std::string& topic, int partitions, std::size_t replicas) {
  BrokerList target{BrokerId(1), BrokerId(2), BrokerId(3)};
  std::ranges::shuffle(target, random_);
  target.resize(replicas);
  const PartitionId partition(std::uniform_int_distribution(0, partitions - 1)(random_));
  return is_accepted(AlterPartitionReassignments{{{{topic, partition}, target}}});
}

std::optional<Chore> Admin::churn() {
  auto topics = znodes_->children(paths::topics);
  const bool has_room = topics.size() < most_topics;
  const auto deleting = znodes_->children(paths::deletion_markers);
  std::erase_if(topics, [&](const std::string& name) {
    return name == ledger_topic || std::ranges::binary_search(deleting, name);
  });
  std::ranges::shuffle(topics, random_);
  const auto if_accepted = [](bool accepted, Chore chore) {
    return accepted ? std::optional(chore) : std::nullopt;
  };

  if (topics.size() < 2 && has_room) {
    const NewTopic topic{fmt::format("churn-{}", ++topics_named_), small_partitions,
                         small_replicas};
    return if_accepted(is_accepted(CreateTopics{{topic}, chore_timeout}), Chore::Creation);
  }
  const int choice = std::uniform_int_distribution(0, 3)(random_);
  if (topics.empty() || choice == 0) {
    // The replicas stay, so this is not counted. The next balancing changes the leader.
    std::ignore = move(ledger_topic, ledger_partitions, 3);
    return std::nullopt;
  }
  if (choice == 1) {
    return if_accepted(is_accepted(DeleteTopics{{{topics.front()}}, chore_timeout}),
                       Chore::Deletion);
  }
  return if_accepted(move(topics.front(), small_partitions, small_replicas), Chore::Move);
}

std::string Admin::unrest(const std::string& topic) const {
  const auto stored = znodes::decode_topic(znodes_->get(paths::topic(topic)).value_or(""));
  if (!stored) {
    return fmt::format("topic {} cannot be read", topic);
  }
  for (const auto& [number, assignment] : stored->partitions) {
    const TopicPartition id{topic, number};
    const auto data = znodes_->get(paths::partition_state(id)).value_or("missing");
    const auto state = znodes::decode_state(data, {});
    if (assignment.moving() || !state || state->leader == no_leader ||
        !is_subset(assignment.replicas, state->isr)) {
      return fmt::format("{} has the replicas {}, and its state is {}", id, assignment.replicas,
                         data);
    }
  }
  return {};
}

std::string Admin::ledger_unrest() const {
  return unrest(ledger_topic);
}

std::string Admin::any_unrest() const {
  for (const char* parent : {paths::deletion_markers, paths::strays}) {
    if (const auto left = znodes_->children(parent); !left.empty()) {
      return fmt::format("{} still has {}", parent, left);
    }
  }
  for (const std::string& topic : znodes_->children(paths::topics)) {
    if (auto cause = unrest(topic); !cause.empty()) {
      return cause;
    }
  }
  return {};
}

} // namespace regent::soak
