// A module that keeps leaders off brokers that fail again and again, or are under maintenance.
#pragma once

#include <regent/module.hpp>

#include <algorithm>

namespace quarantine {

using regent::BrokerId;
using regent::ContextView;
using regent::Proposal;

struct Review {};
struct Forgive {};

/// Wipes a broker's slate clean, and answers with how often it had failed.
struct Release {
  static constexpr auto module = "quarantine";
  using Response = int;

  BrokerId broker;
  static auto fields(auto& self) { return std::tie(self.broker); }
};

class Quarantine {
public:
  static void declare(regent::Declarations<Quarantine>& on) {
    on.event<regent::event::BrokersFailed>(count);
    on.event<Review>(&Quarantine::review);
    on.event<Forgive>(forgive);
    on.children("/maintenance", &Quarantine::follow);
    on.every(std::chrono::hours(1), Forgive{});
    on.request<Release>(release);
    on.leader_policy(&Quarantine::choose);
  }

private:
  static std::string key(BrokerId broker) { return std::to_string(broker.value()); }
  /// A broker's record has a mark for each failure.
  static std::string marks(const regent::Records& records, BrokerId broker) {
    return records.contains(key(broker)) ? records.at(key(broker)) : "";
  }
  [[nodiscard]] bool shuns(const regent::Records& records, BrokerId broker) const {
    return marks(records, broker).size() >= 2 || std::ranges::count(maintenance_, key(broker)) > 0;
  }

  static Proposal count(const ContextView& view, const regent::event::BrokersFailed& failed) {
    Proposal proposal;
    for (const BrokerId broker : failed.brokers) {
      proposal.records[key(broker)] = marks(view.records(), broker) + "x";
    }
    return proposal;
  }

  Proposal follow(const ContextView& /*view*/, const regent::Znode& maintenance) {
    maintenance_ = maintenance.children;
    return {.posts = {{Review{}}}};
  }

  /// A preferred election puts the question to `choose`.
  [[nodiscard]] Proposal review(const ContextView& view, Review /*event*/) const {
    std::vector<regent::TopicPartition> led;
    for (const regent::BrokerInfo& broker : view.members().brokers) {
      for (const regent::PartitionPtr& partition : view.hosted_by(broker.id)) {
        if (partition->leadership.leader == broker.id && shuns(view.records(), broker.id)) {
          led.push_back(partition->id);
        }
      }
    }
    return {.action = regent::ElectLeaders{.partitions = led}, .cause = "its leader was shunned"};
  }

  static Proposal forgive(const ContextView& view, Forgive /*event*/) {
    Proposal proposal;
    for (const auto& [broker, failures] : view.records()) {
      proposal.records[broker] = std::nullopt;
    }
    return proposal;
  }

  static regent::Answered<Release> release(const ContextView& view, const Release& request) {
    return {static_cast<int>(marks(view.records(), request.broker).size()),
            {.records = {{key(request.broker), std::nullopt}}}};
  }

  [[nodiscard]] BrokerId choose(const regent::LeaderQuestion& question) const {
    const auto sound = [&](BrokerId broker) { return !shuns(question.records, broker); };
    const auto other = std::ranges::find_if(question.candidates, sound);
    return sound(question.by_default) || other == question.candidates.end() ? question.by_default
                                                                            : *other;
  }

  std::vector<std::string> maintenance_;
};

} // namespace quarantine
