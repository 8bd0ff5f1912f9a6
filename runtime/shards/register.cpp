#include "runtime/shards/register.hpp"

#include "messages/znodes/codecs.hpp"
#include "messages/znodes/paths.hpp"

namespace regent::shard {
namespace {

bool covers(std::string_view pattern, std::string_view topic) {
  return pattern.ends_with('*') ? topic.starts_with(pattern.substr(0, pattern.size() - 1))
                                : topic == pattern;
}

} // namespace

Register::~Register() {
  for (const ShardPtr& shard : all()) {
    shard->end_tenure();
    shard->actor = {};
  }
}

Register::Topic& Register::topic_named(const std::string& name) {
  Topic& topic = topics_[name];
  if (!topic.hosting) {
    const auto found = std::ranges::find_if(
        kinds_, [&name](const Shards& each) { return covers(each.kind->topics, name); });
    topic.hosting = std::make_shared<const Hosting>(
        found != kinds_.end() ? Hosting{found->kind, directory_->table(name)} : Hosting());
  }
  return topic;
}

ShardPtr Register::find(const TopicPartition& id) const {
  const auto topic = topics_.find(id.topic);
  if (topic == topics_.end()) {
    return nullptr;
  }
  const auto shard = topic->second.shards.find(id.partition);
  return shard != topic->second.shards.end() ? shard->second : nullptr;
}

const ShardPtr& Register::obtain(const TopicPartition& id) {
  Topic& topic = topic_named(id.topic);
  ShardPtr& shard = topic.shards[id.partition];
  if (!shard) {
    shard = std::make_shared<Shard>(Shard{id, topic.hosting});
  }
  return shard;
}

std::vector<ShardPtr> Register::all() const {
  std::vector<ShardPtr> found;
  for (const auto& [name, topic] : topics_) {
    for (const auto& [number, shard] : topic.shards) {
      found.push_back(shard);
    }
  }
  return found;
}

void Register::note_generation(const std::string& topic, std::int64_t generation) {
  std::int64_t& latest = topic_named(topic).latest;
  latest = std::max(latest, generation);
}

std::optional<Claim> Register::claim_of(const PartitionState& state) const {
  const auto topic = topics_.find(state.id.topic);
  if (topic == topics_.end() || state.topic_id.empty() || topic->second.id != state.topic_id) {
    return std::nullopt;
  }
  return Claim{topic->second.generation, state.leadership.leader_epoch};
}

bool Register::is_unreadable(const std::string& topic) const {
  const auto found = topics_.find(topic);
  return found != topics_.end() && found->second.unreadable;
}

void Register::doubt(const std::string& topic) {
  if (topics_.contains(topic)) {
    doubted_.insert(topic);
  }
}

void Register::doubt_all() {
  for (const auto& [name, topic] : topics_) {
    doubted_.insert(name);
  }
  must_look_ = true;
}

Register::Look Register::look_for(const ControlRequest& request) {
  std::set<std::string> unknown;
  std::visit(
      [&]<class Request>(const Request& order) {
        if constexpr (!std::same_as<Request, UpdateMetadata>) {
          for (const auto& entry : order.partitions) {
            if (!entry.partition->topic_id.empty() && !claim_of(*entry.partition)) {
              unknown.insert(entry.partition->id.topic);
            }
          }
        }
      },
      request);
  Look look{{.sync = true}};
  if (!std::exchange(must_look_, false) && unknown.empty()) {
    return look;
  }
  std::set<std::string> names = std::exchange(doubted_, {});
  names.insert(unknown.begin(), unknown.end());
  for (const std::string& name : names) {
    look.batch.reads.push_back(
        {unknown.contains(name) ? store::Read::Kind::Data : store::Read::Kind::Exists,
         paths::topic(name)});
    look.asked.emplace_back(name, topic_named(name).latest);
  }
  return look;
}

std::vector<ShardPtr> Register::conclude(const Look& look, const std::vector<store::Node>& nodes) {
  std::vector<ShardPtr> dismissed;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const auto& [name, heard_of] = look.asked[index];
    const store::Node& node = nodes[index];
    Topic& topic = topic_named(name);
    const bool absent = node.status == store::Status::NoNode;
    if (absent || node.stat.created.value() > topic.generation) {
      topic.id = {};
      const std::int64_t gone = absent ? heard_of : node.stat.created.value() - 1;
      std::erase_if(topic.shards, [&](const auto& entry) {
        Shard& shard = *entry.second;
        if (shard.claim.generation <= gone && shard.hosted) {
          shard.dismiss();
          dismissed.push_back(entry.second);
        }
        return shard.claim.generation <= gone && shard.is_idle() && shard.stored == 0;
      });
    }
    if (look.batch.reads[index].kind == store::Read::Kind::Data) {
      const auto stored = znodes::decode_topic(node.data);
      topic.id = stored ? stored->id : TopicId();
      topic.unreadable = !absent && topic.id.empty();
      topic.generation = node.stat.created.value();
      topic.latest = std::max(topic.latest, topic.generation);
    }
    if (absent && topic.shards.empty()) {
      topics_.erase(name);
    }
  }
  return dismissed;
}

} // namespace regent::shard
