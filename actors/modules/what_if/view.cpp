#include "actors/modules/what_if/view.hpp"

#include "actors/controller/reads.hpp"
#include "actors/controller/rules/oddities.hpp"
#include "actors/modules/what_if/reading_host.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>
#include <span>

namespace regent::survey {
namespace {

/// Bounds the memory that replies take.
constexpr std::size_t nodes_per_batch = 10'000;

class ViewReader {
public:
  explicit ViewReader(const Sources& sources) : sources_(sources), host_(sources) {}

  Result<ClusterView> read(std::optional<BrokerId> candidate) {
    view_.role = ReadingHost::result_of(read_controller_znodes(host_));
    const store::Node registry = stat(paths::brokers);
    if (absent(registry)) {
      return failure(ErrorCode::InvalidConfig,
                     "{} does not exist, so there is no cluster in ZooKeeper mode here; is the "
                     "chroot that of the brokers' zookeeper.connect?",
                     paths::brokers);
    }
    read_brokers();
    read_topics();
    view_.modules = children(paths::modules);
    std::erase_if(view_.modules,
                  [](const std::string& name) { return name.starts_with("regent."); });
    if (candidate && !view_.brokers.contains(*candidate)) {
      view_.id_obstacle = ReadingHost::result_of(check_id_holds_no_replica(host_, *candidate));
    }
    view_.brokers_changed =
        stat(paths::brokers).stat.children_modified != registry.stat.children_modified;
    return std::move(view_);
  }

private:
  store::Node stat(const std::string& path) {
    return ReadingHost::result_of(Reads().synced().exists(path).from(host_)).front();
  }

  std::vector<std::string> children(const std::string& path) {
    return ReadingHost::result_of(read_children(host_, path));
  }

  /// Gives `take` each item whose znode is there, with the znode. An Error from it is recorded.
  template <class Items, class PathOf, class Take>
  void read_each(const Items& items, PathOf path_of, Take take) {
    for (std::size_t first = 0; first < items.size(); first += nodes_per_batch) {
      const auto batch =
          std::span(items).subspan(first, std::min(nodes_per_batch, items.size() - first));
      Reads reads;
      for (const auto& item : batch) {
        reads.data(path_of(item));
      }
      const auto nodes = ReadingHost::result_of(reads.from(host_));
      for (std::size_t index = 0; index < batch.size(); ++index) {
        if (const Error error = absent(nodes[index]) ? Error() : take(batch[index], nodes[index])) {
          view_.unreadable[path_of(batch[index])] = error.message;
        }
      }
    }
  }

  using ConfigPlace = std::pair<std::string, ConfigMap*>;

  void read_configs(const std::vector<ConfigPlace>& places) {
    read_each(
        places, [](const ConfigPlace& place) { return place.first; },
        [](const ConfigPlace& place, const store::Node& node) {
          auto config = decode(node, znodes::decode_config);
          if (!config) {
            return config.error();
          }
          *place.second = *std::move(config);
          return Error();
        });
  }

  void read_brokers() {
    std::vector<BrokerInfo> registered;
    read_each(
        children(paths::brokers),
        [](const std::string& name) { return paths::child(paths::brokers, name); },
        [&](const std::string& name, const store::Node& node) {
          const auto id = paths::number(name);
          if (!id) {
            return Error{ErrorCode::InvalidRequest, "its name is not a broker id"};
          }
          auto broker = decode(node, [&](std::string_view data) {
            return znodes::decode_broker(BrokerId(*id), BrokerEpoch(node.stat.created.value()),
                                         data);
          });
          if (!broker) {
            return broker.error();
          }
          registered.push_back(*std::move(broker));
          return Error();
        });

    auto told = sources_.ask(registered);
    std::vector<ConfigPlace> places{{paths::default_broker_config, &view_.default_config}};
    for (std::size_t index = 0; index < registered.size(); ++index) {
      const BrokerId id = registered[index].id;
      BrokerView& broker = view_.brokers[id] = {registered[index], std::move(told.at(index))};
      places.emplace_back(paths::broker_config(id), &broker.dynamic_config);
    }
    read_configs(places);
  }

  void read_topics() {
    std::vector<ConfigPlace> places;
    std::vector<PartitionState*> partitions;
    std::map<std::string, znodes::OddPartitions> odd;
    read_each(children(paths::topics), paths::topic,
              [&](const std::string& name, const store::Node& node) {
                const auto stored = decode(node, znodes::decode_topic);
                if (!stored) {
                  return stored.error();
                }
                TopicView& topic = view_.topics[name];
                odd[name] = stored->odd;
                for (const auto& [number, assignment] : stored->partitions) {
                  topic.partitions.push_back({{name, number}, stored->id, assignment});
                }
                for (PartitionState& partition : topic.partitions) {
                  partitions.push_back(&partition);
                }
                places.emplace_back(paths::topic_config(name), &topic.config);
                return Error();
              });
    read_configs(places);
    read_states(partitions);

    const auto markers = children(paths::deletion_markers);
    for (auto& [name, topic] : view_.topics) {
      topic.marked_for_deletion = std::ranges::binary_search(markers, name);
      note_oddities(name, odd[name], topic);
      std::erase_if(topic.partitions, [&](const PartitionState& partition) {
        return view_.unreadable.contains(paths::partition_state(partition.id));
      });
    }
  }

  void note_oddities(const std::string& name, const znodes::OddPartitions& odd,
                     TopicView& topic) const {
    const auto epoch = decode(view_.role.epoch, znodes::decode_controller_epoch);
    std::vector<const PartitionState*> states;
    states.reserve(topic.partitions.size());
    for (const PartitionState& partition : topic.partitions) {
      states.push_back(&partition);
    }
    for (const Oddity& one : find_oddities(name, odd, states, epoch ? *epoch : ControllerEpoch())) {
      topic.oddities.push_back(fmt::format("{} is odd: {}", one.path, one.text()));
    }
  }

  void read_states(const std::vector<PartitionState*>& partitions) {
    read_each(
        partitions,
        [](const PartitionState* partition) { return paths::partition_state(partition->id); },
        [](PartitionState* partition, const store::Node& node) {
          auto leadership = decode_state(node);
          if (!leadership) {
            return leadership.error();
          }
          partition->leadership = *std::move(leadership);
          return Error();
        });
  }

  const Sources& sources_;
  ReadingHost host_;
  ClusterView view_;
};

} // namespace

std::vector<ConfigMap> ClusterView::static_configs() const {
  std::vector<ConfigMap> configs;
  for (const auto& [id, broker] : brokers) {
    if (broker.static_config) {
      configs.push_back(*broker.static_config);
    }
  }
  return configs;
}

std::vector<std::string> ClusterView::silences() const {
  std::vector<std::string> sentences;
  for (const auto& [id, broker] : brokers) {
    if (!broker.static_config) {
      sentences.push_back(fmt::format("broker {} has not told its config: {}", id,
                                      broker.static_config.error().message));
    }
  }
  return sentences;
}

Result<ClusterView> read_view(const Sources& sources, std::optional<BrokerId> candidate) {
  try {
    return ViewReader(sources).read(candidate);
  } catch (const std::runtime_error& interruption) {
    return Error{ErrorCode::NetworkException, interruption.what()};
  }
}

} // namespace regent::survey
