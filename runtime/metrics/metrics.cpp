// Kafka's metrics have the names that the JMX exporter's usual rules for Kafka give them.
#include "runtime/metrics/controller_stats.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <cmath>

namespace regent::monitor {

namespace {

using prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;

/// Kafka's number for a cluster whose metadata is in ZooKeeper.
constexpr int zk_migration_state = 4;

struct Quantile {
  const char* label;
  double fraction;
};

constexpr std::array<Quantile, 6> quantiles{{{"0.50", 0.5},
                                             {"0.75", 0.75},
                                             {"0.95", 0.95},
                                             {"0.98", 0.98},
                                             {"0.99", 0.99},
                                             {"0.999", 0.999}}};

struct TimedState {
  ControllerState state;
  const char* name;
  const char* subject;
};

constexpr std::array<TimedState, 16> timed_states{{
    {ControllerState::BrokerChange, "LeaderElection", "brokers that come or go"},
    {ControllerState::ControllerChange, "ControllerChange", "changes of controller"},
    {ControllerState::TopicChange, "TopicChange", "new topics and partitions"},
    {ControllerState::TopicDeletion, "TopicDeletion", "topic deletions"},
    {ControllerState::PartitionReassignment, "PartitionReassignment", "reassignments"},
    {ControllerState::ListPartitionReassignment, "ListPartitionReassignment",
     "listings of reassignments"},
    {ControllerState::AutoLeaderBalance, "AutoLeaderBalance", "checks of leader balance"},
    {ControllerState::ManualLeaderBalance, "ManualLeaderBalance", "requested elections"},
    {ControllerState::ControlledShutdown, "ControlledShutdown", "controlled shutdowns"},
    {ControllerState::IsrChange, "IsrChange", "ISR changes"},
    {ControllerState::LeaderAndIsrResponseReceived, "LeaderAndIsrResponseReceived",
     "LeaderAndIsr responses that name a failed disk"},
    {ControllerState::LogDirChange, "LogDirChange", "notices of failed disks"},
    {ControllerState::ControllerShutdown, "ControllerShutdown", "the controller's own shutdown"},
    {ControllerState::UncleanLeaderElectionEnable, "UncleanLeaderElectionEnable",
     "config changes after which the brokers' default allows an unclean election"},
    {ControllerState::TopicUncleanLeaderElectionEnable, "TopicUncleanLeaderElectionEnable",
     "other config changes, which may allow unclean elections"},
    {ControllerState::UpdateFeatures, "UpdateFeatures", "nothing: ZooKeeper mode has no features"},
}};

/// From the type and the name of an MBean under kafka.controller.
std::string exported(std::string_view type, std::string_view name) {
  return absl::AsciiStrToLower(fmt::format("kafka_controller_{}_{}", type, name));
}

double value_at(const std::vector<double>& sorted, double fraction) {
  const double rank = std::ceil(fraction * static_cast<double>(sorted.size()));
  return sorted.empty() ? 0 : sorted.at(static_cast<std::size_t>(rank) - 1);
}

/// Their values are all numbers, so none needs an escape.
std::string in_braces(const Labels& labels) {
  std::string text;
  for (const auto& [name, value] : labels) {
    text += fmt::format(R"({}{}="{}")", text.empty() ? '{' : ',', name, value);
  }
  return text.empty() ? text : text + '}';
}

/// Gathers series into their families, in the order of first mention.
class Exposition {
public:
  void gauge(const std::string& name, const std::string& help, auto value, Labels labels = {}) {
    add(name, help, MetricType::Gauge,
        {.label = std::move(labels), .gauge = {static_cast<double>(value)}});
  }

  void counter(const std::string& name, const std::string& help, std::int64_t value,
               Labels labels = {}) {
    add(name, help, MetricType::Counter,
        {.label = std::move(labels), .counter = {static_cast<double>(value)}});
  }

  /// As the exporter has it: a counter, and a gauge for each quantile.
  void timer(const std::string& name, const std::string& subject, const Timer& times, Instant now,
             const Labels& labels = {}) {
    counter(name + "_count", "How often this was timed: " + subject, times.count(), labels);
    const std::vector<double> recent = times.recent(now);
    for (const Quantile& quantile : quantiles) {
      Labels all = labels;
      all.push_back({"quantile", quantile.label});
      gauge(name, "Milliseconds " + subject, value_at(recent, quantile.fraction), std::move(all));
    }
  }

  void histogram(const std::string& name, const std::string& help,
                 const prometheus::Histogram& values) {
    add(name, help, MetricType::Histogram, values.Collect());
  }

  [[nodiscard]] Metrics metrics() const {
    Metrics all{.text = prometheus::TextSerializer().Serialize(families_)};
    for (const prometheus::MetricFamily& family : families_) {
      for (const prometheus::ClientMetric& series : family.metric) {
        if (family.type != MetricType::Histogram) {
          all.values.push_back(
              {family.name + in_braces(series.label),
               family.type == MetricType::Gauge ? series.gauge.value : series.counter.value});
        }
      }
    }
    return all;
  }

private:
  void add(const std::string& name, const std::string& help, MetricType type,
           prometheus::ClientMetric series) {
    auto family = std::ranges::find(families_, name, &prometheus::MetricFamily::name);
    if (family == families_.end()) {
      family = families_.insert(family, {name, help, type});
    }
    family->metric.push_back(std::move(series));
  }

  std::vector<prometheus::MetricFamily> families_;
};

void add_controller_gauges(Exposition& out, const Standing& standing) {
  const Statistics& now = standing.term.statistics;
  const auto gauge = [&out](const char* name, const char* help, auto value) {
    out.gauge(exported("KafkaController", name), help, value);
  };
  gauge("ActiveControllerCount", "1 on the active controller", standing.role == Role::Active);
  gauge("ControllerState", "Kafka's number for the kind of event in hand", standing.state);
  gauge("ZkMigrationState", "Always 4: ZooKeeper mode", zk_migration_state);
  gauge("ActiveBrokerCount", "Registered brokers", standing.term.brokers);
  gauge("FencedBrokerCount", "Always 0 in ZooKeeper mode", 0);
  gauge("GlobalTopicCount", "Topics", now.topics);
  gauge("GlobalPartitionCount", "Partitions", now.partitions);
  gauge("OfflinePartitionsCount", "Partitions without a leader", now.offline_partitions);
  gauge("PreferredReplicaImbalanceCount", "Partitions that their first replica does not lead",
        now.preferred_replica_imbalance);
  gauge("TopicsToDeleteCount", "Topics that are to be deleted", now.topics_to_delete);
  gauge("ReplicasToDeleteCount", "Replicas of those topics", now.replicas_to_delete);
  gauge("TopicsIneligibleToDeleteCount", "Deletions held up by a move, a broker or a disk",
        now.topics_ineligible_to_delete);
  gauge("ReplicasIneligibleToDeleteCount", "Replicas to delete on a dead broker or a failed disk",
        now.replicas_ineligible_to_delete);
}

void add_event_metrics(Exposition& out, const ControllerStats& stats, const Standing& standing) {
  const Instant now = stats.now();
  out.counter(exported("ControllerStats", "UncleanLeaderElections_total"),
              "Elections of a leader from outside the ISR",
              standing.totals.unclean_leader_elections);
  for (const TimedState& timed : timed_states) {
    out.timer(exported("ControllerStats", fmt::format("{}RateAndTimeMs", timed.name)),
              fmt::format("spent on {}", timed.subject), stats.turn_time(timed.state), now);
  }
  out.gauge(exported("ControllerEventManager", "EventQueueSize"), "Events that await their turn",
            standing.queued_events);
  out.timer(exported("ControllerEventManager", "EventQueueTimeMs"),
            "spent by an event in the queue", stats.queue_time(), now);
}

void add_channel_metrics(Exposition& out, const ControllerStats& stats) {
  constexpr std::string_view type = "ControllerChannelManager";
  const Instant now = stats.now();
  std::size_t total = 0;
  for (const auto& [broker, channel] : stats.channels()) {
    const Labels labels{{"broker_id", std::to_string(broker.value())}};
    // Kafka does not count the request in flight.
    const std::size_t queued = std::max<std::size_t>(channel.backlog.requests, 1) - 1;
    total += queued;
    out.gauge(exported(type, "QueueSize"), "Requests yet to be sent to a broker", queued, labels);
    out.timer(exported(type, "RequestRateAndQueueTimeMs"), "spent by a request in a broker's queue",
              channel.queue_time, now, labels);
    out.gauge("regent_channel_queued_partitions", "Partitions in the requests yet to be sent",
              channel.backlog.partitions, labels);
    out.gauge("regent_channel_failed_attempts", "Attempts in a row that did not reach a broker",
              channel.backlog.failures, labels);
    out.gauge("regent_channel_unanswered_seconds", "How long a broker has owed an answer",
              channel.unanswered.count(), labels);
    out.counter("regent_channel_error_responses_total",
                "Responses with an error that is not routine", channel.errors_total, labels);
    out.gauge("regent_channel_refused_partitions",
              "Partitions whose latest LeaderAndIsr a broker refused", channel.refused_partitions,
              labels);
  }
  out.gauge(exported(type, "TotalQueueSize"), "Requests yet to be sent to all brokers", total);
}

void add_own_metrics(Exposition& out, const ControllerStats& stats, const Standing& standing) {
  const TermGauges& term = standing.term;
  out.gauge("regent_ready", "1 while /readyz answers 200", standing.unready.empty());
  out.gauge("regent_controller_epoch", "The epoch of this node's term", term.epoch.value());
  out.gauge("regent_under_replicated_partitions", "Partitions whose ISR lacks a replica",
            term.statistics.under_replicated_partitions);
  out.gauge("regent_moving_partitions", "Partitions that are being reassigned",
            term.statistics.moving_partitions);
  out.gauge("regent_znodes_set_aside", "Znodes that cannot be used until they change",
            term.znodes_set_aside);
  out.counter("regent_terms_total", "Times that this node has been elected", standing.totals.terms);
  out.counter("regent_leader_elections_total", "Changes of leader, first leaders apart",
              standing.totals.leader_elections);
  out.counter("regent_refused_transitions_total", "Anything but 0 is a fault in Regent",
              standing.totals.refused_transitions);
  out.counter("regent_module_faults_total",
              "Exceptions, bad answers and refused proposals of modules",
              standing.totals.module_faults);
  out.histogram("regent_store_read_duration_seconds", "From sending a batch of reads to its answer",
                stats.reads().seconds);
  out.histogram("regent_store_read_batch_size", "Reads in a batch", stats.reads().sizes);
  out.histogram("regent_store_write_duration_seconds", "From sending a multi to its answer",
                stats.writes().seconds);
  out.histogram("regent_store_write_batch_size", "Operations in a multi, checks included",
                stats.writes().sizes);
}

} // namespace

Metrics ControllerStats::metrics() const {
  const Standing now = standing();
  Exposition out;
  add_controller_gauges(out, now);
  add_event_metrics(out, *this, now);
  add_channel_metrics(out, *this);
  add_own_metrics(out, *this, now);
  return out.metrics();
}

} // namespace regent::monitor
