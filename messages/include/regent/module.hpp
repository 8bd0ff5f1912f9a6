// Your own code inside the controller. A module is a class that declares its events, listeners,
// timers, requests and policies:
//
//   struct Quarantine {
//     void declare(regent::Declarations<Quarantine>& on) {
//       on.event<regent::event::BrokersFailed>(&Quarantine::count);
//       on.children("/maintenance", &Quarantine::follow);
//     }
//     regent::Proposal count(const regent::ContextView&, const regent::event::BrokersFailed&);
//     void follow(const regent::ContextView&, const regent::Znode&);
//   };
//   cluster.start_controller({.id = id, .modules =
//   {regent::make_module<Quarantine>("quarantine")}});
//
// It is made when a term begins and dropped when it ends; only its records outlive that. Its
// handlers run on the controller's actor, in the order of the one queue, and must not block.
#pragma once

#include <regent/events.hpp>
#include <regent/explain.hpp>
#include <regent/module_request.hpp>
#include <regent/observe.hpp>
#include <regent/policy.hpp>
#include <regent/requests.hpp>

#include <spdlog/logger.h>

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace regent {

/// Those in force, under Kafka's names.
struct ClusterSettings {
  bool delete_topic_enable = true;
  bool unclean_leader_election_enable = false;
  bool auto_leader_rebalance_enable = true;
  std::chrono::seconds leader_imbalance_check_interval{300};
  std::int32_t leader_imbalance_per_broker_percentage = 10;
};

/// What the controller knows of the cluster, all of it committed. It holds only during the call
/// that is given it. A topic that is no longer served, as its deletion has begun, has no partitions
/// here.
class ContextView {
public:
  [[nodiscard]] ControllerEpoch epoch() const;
  /// The time of day, which the test kit controls.
  [[nodiscard]] std::chrono::sys_time<std::chrono::milliseconds> now() const;
  [[nodiscard]] ClusterSettings settings() const;
  [[nodiscard]] const Statistics& statistics() const;
  [[nodiscard]] spdlog::logger& log() const;

  [[nodiscard]] const Membership& members() const;
  [[nodiscard]] bool is_shutting_down(BrokerId broker) const;
  /// Those that any module has closed, by rising id.
  [[nodiscard]] BrokerList closed_brokers() const;
  /// Of each broker that has any, registered or not.
  [[nodiscard]] std::map<BrokerId, std::int64_t> replica_counts() const;

  /// Sorted.
  [[nodiscard]] std::vector<std::string> topics() const;
  /// The znode of a topic that is missing here, as it cannot be read, if there is any.
  [[nodiscard]] std::optional<std::string> unread_topic() const;
  [[nodiscard]] bool is_marked_for_deletion(std::string_view topic) const;
  [[nodiscard]] std::vector<PartitionPtr> partitions(std::string_view topic) const;
  /// Null if there is none.
  [[nodiscard]] PartitionPtr partition(const TopicPartition& id) const;
  /// The partitions of which the broker has a replica.
  [[nodiscard]] std::vector<PartitionPtr> hosted_by(BrokerId broker) const;

  /// This module's. They have the edits of its earlier proposals that are to share a commit with
  /// this handler's; if one of those is refused, so is what a handler that has called this
  /// proposes.
  [[nodiscard]] const Records& records() const;

  struct Impl;
  explicit ContextView(const Impl& impl) : impl_(&impl) {}

private:
  const Impl* impl_;
};

/// How a proposal has fared.
struct ProposalOutcome {
  /// Set if it was refused as a whole. Then no record is written, and no event is posted.
  Error error;
  /// The action's rows, as the same admin request would get them. No error means that the work is
  /// stored and has begun.
  std::vector<TopicOutcome> topics;
  std::vector<PartitionOutcome> partitions;
};

/// Nothing as the value removes the record. A key is spelt as a topic's name is.
using RecordEdits = std::map<std::string, std::optional<std::string>>;

/// Kafka's replication throttle, as dynamic configs hold it. An empty value is one that is not set.
struct Throttles {
  struct Sides {
    std::string leader;
    std::string follower;
  };

  /// The throttled replicas, as in "0:1,0:2", or "*".
  std::map<std::string, Sides> topics;
  /// The rates, in bytes a second.
  std::map<BrokerId, Sides> brokers;
};

/// An action that changes the throttle of these topics and brokers, and tells the brokers.
struct EditThrottles {
  std::vector<std::string> topics;
  BrokerList brokers;
  /// Gets them as they are stored, without the topics that do not exist, and may be called again
  /// after a conflict. The records that it gives land in the same multi as its changes.
  std::function<RecordEdits(Throttles&)> edit;
};

/// What a handler wants done. All of it is optional.
///
/// The records land together, in the same multi as the action's writes. They are written unless
/// every item of the action is refused; an election that changes nothing is no refusal. If all that
/// is too much for one multi, the records land first, and stay whatever becomes of the action.
struct Proposal {
  /// Later releases may add alternatives.
  using Action = std::variant<std::monostate, CreateTopics, CreatePartitions, DeleteTopics,
                              AlterPartitionReassignments, ElectLeaders, EditThrottles>;

  struct Post {
    ControllerEvent event;
    std::chrono::milliseconds delay{0};
  };

  /// Limits on a module's records, and on its posts that are yet to be handled.
  static constexpr std::size_t max_record_bytes = std::size_t{64} << 10U;
  static constexpr std::size_t max_bytes_written = std::size_t{512} << 10U;
  static constexpr std::size_t max_bytes_held = std::size_t{16} << 20U;
  static constexpr std::size_t max_records = 10'000;
  static constexpr std::size_t max_posts = 10'000;
  static constexpr std::size_t max_jobs = 4;

  /// Checked as the same admin request is. Its timeout is not used. A topic that it creates
  /// enters the view with a later TopicChange.
  Action action{};
  RecordEdits records{};
  /// Events for this module, which must handle them. They are queued after the commit.
  std::vector<Post> posts{};
  /// What `why` is to give as the cause of an election or a move. The default names the module.
  std::string cause{};
  /// Called before the next event, unless the term ends first. Change members here that must agree
  /// with the records.
  std::function<void(const ContextView&, const ProposalOutcome&)> then{};
  /// Long work, which runs on another thread after the commit, and so must own all that it uses.
  /// The event that it gives is queued for this module.
  std::function<ControllerEvent()> job{};
};

/// What a request's handler gives. The caller hears once the proposal is committed, and gets the
/// error instead if that is refused as a whole.
template <class Request>
struct Answered {
  Result<typename Request::Response> response;
  Proposal proposal{};
};

/// What a listener's path holds, when the turn of its event has come.
struct Znode {
  std::string path;
  bool exists = false;
  /// Whichever the listener is for. The children are sorted.
  std::string data;
  std::vector<std::string> children;
};

struct Schedule {
  std::chrono::milliseconds first{0};
  std::chrono::milliseconds interval{0};
};

namespace detail {

/// One term's instance of a module, with its types erased.
struct ModuleParts {
  template <class Input, class Output = Proposal>
  using Handler = std::function<Output(const ContextView&, const Input&)>;

  struct Listener {
    std::string path;
    bool children = false;
    Handler<Znode> handle;
  };
  struct Timer {
    std::function<Schedule(const ClusterSettings&)> schedule;
    ControllerEvent event;
  };

  std::shared_ptr<void> object;
  std::vector<std::pair<const ControllerEvent::Kind*, Handler<ControllerEvent>>> events;
  std::vector<Listener> listeners;
  std::vector<Timer> timers;
  std::vector<std::pair<std::string, Handler<ModuleCall, Answered<ModuleCall>>>> requests;
  /// Each gives the policy with a snapshot of the module.
  std::vector<std::function<LeaderPolicy()>> leader_policies;
  std::vector<PlacementPolicy> placement_policies;
  std::vector<AdmissionPolicy> admission_policies;
  std::vector<ShutdownPolicy> shutdown_policies;
  std::vector<std::function<BrokerList(const ContextView&)>> closures;
  std::vector<Handler<std::string, std::vector<Explanation::Wait>>> explainers;
};

} // namespace detail

/// A handler is a member function of `Self`, or anything else that can be called so. It takes a
/// ContextView and what it handles, and gives a Proposal or nothing.
template <class Self>
class Declarations {
public:
  Declarations(Self& self, detail::ModuleParts& parts) : self_(&self), parts_(&parts) {}

  /// One of your own, or one of <regent/events.hpp> once the controller has handled it. Those that
  /// begin or end a term, and those for another module, do not come.
  template <class Event, class Handler>
  void event(Handler handler) {
    parts_->events.emplace_back(&ControllerEvent::kind_of<Event>(),
                                [call = proposing<Event>(std::move(handler))](
                                    const ContextView& view, const ControllerEvent& event) mutable {
                                  return call(view, *event.get_if<Event>());
                                });
  }

  /// A listener. Its handler gets a Znode at the term's start, and after each change or several.
  template <class Handler>
  void data(std::string path, Handler handler) {
    parts_->listeners.push_back({std::move(path), false, proposing<Znode>(std::move(handler))});
  }
  template <class Handler>
  void children(std::string path, Handler handler) {
    parts_->listeners.push_back({std::move(path), true, proposing<Znode>(std::move(handler))});
  }

  /// A timer, which queues an event that the module handles.
  template <class Event>
  void every(std::chrono::milliseconds interval, Event event) {
    every([=](const ClusterSettings&) { return Schedule{interval, interval}; }, event);
  }
  /// This one starts again when a change of settings changes its interval.
  template <class Event>
  void every(std::function<Schedule(const ClusterSettings&)> schedule, Event event) {
    static_assert(std::is_nothrow_copy_constructible_v<Event>,
                  "the controller copies it each time");
    parts_->timers.push_back({std::move(schedule), event});
  }

  /// The handler gives an Answered<Request>.
  template <ModuleRequest Request, class Handler>
  void request(Handler handler) {
    parts_->requests.emplace_back(
        unqualified_name(typeid(Request)),
        [call = bound(std::move(handler))](
            const ContextView& view, const ModuleCall& asked) mutable -> Answered<ModuleCall> {
          const auto request = ModuleCall::decode<Request>(asked.body);
          if (!request) {
            return {request.error()};
          }
          Answered<Request> answered = call(view, *request);
          if (!answered.response) {
            return {answered.response.error(), std::move(answered.proposal)};
          }
          return {ModuleCall::Response{ModuleCall::encode(*answered.response)},
                  std::move(answered.proposal)};
        });
  }

  /// One module of a controller may choose leaders. As it does so on another actor, a const member
  /// function is called on a copy of the module, made after each of its handlers. Anything else
  /// must not refer to the module.
  template <class Policy>
  void leader_policy(Policy policy) {
    parts_->leader_policies.emplace_back([self = self_, policy]() -> LeaderPolicy {
      if constexpr (std::is_member_function_pointer_v<Policy>) {
        return std::bind_front(policy, std::make_shared<const Self>(*self));
      } else {
        return policy;
      }
    });
  }
  /// One module of a controller may place replicas.
  template <class Policy>
  void placement_policy(Policy policy) {
    parts_->placement_policies.emplace_back(bound(std::move(policy)));
  }
  /// A topic must pass those of all modules.
  template <class Policy>
  void admission_policy(Policy policy) {
    parts_->admission_policies.emplace_back(bound(std::move(policy)));
  }

  /// A controlled shutdown waits for those of all modules.
  template <class Policy>
  void shutdown_policy(Policy policy) {
    parts_->shutdown_policies.emplace_back(bound(std::move(policy)));
  }

  /// It takes a ContextView, and gives the brokers on which the controller is to put no replica. It
  /// is asked once the records are loaded, and after each of the module's handlers.
  template <class Policy>
  void closed_brokers(Policy policy) {
    parts_->closures.emplace_back(bound(std::move(policy)));
  }

  /// The handler takes a topic's name, and gives the Explanation::Waits that `why` is to add.
  template <class Handler>
  void explain(Handler handler) {
    parts_->explainers.emplace_back(bound(std::move(handler)));
  }

private:
  template <class Function>
  auto bound(Function function) {
    if constexpr (std::is_member_function_pointer_v<Function>) {
      return std::bind_front(function, self_);
    } else {
      return function;
    }
  }

  template <class Input, class Handler>
  auto proposing(Handler handler) {
    return [call = bound(std::move(handler))](const ContextView& view,
                                              const Input& input) mutable -> Proposal {
      if constexpr (std::is_void_v<decltype(call(view, input))>) {
        call(view, input);
        return {};
      } else {
        return call(view, input);
      }
    };
  }

  Self* self_;
  detail::ModuleParts* parts_;
};

/// A module as a controller is given it. Give all controllers of a cluster the same: one that
/// lacks a module leaves its records alone, and refuses its requests.
struct Module {
  /// Spelt as a topic's name is. Its records are below /regent/modules/NAME. "regent", and names
  /// that start with "regent.", are Regent's.
  std::string name;
  std::function<detail::ModuleParts()> make;
};

/// Each term makes a `Self` from copies of the arguments.
template <class Self, class... Arguments>
[[nodiscard]] Module make_module(std::string name, Arguments... arguments) {
  static_assert(std::is_nothrow_destructible_v<Self>);
  return {std::move(name), [... arguments = std::move(arguments)] {
            const auto self = std::make_shared<Self>(arguments...);
            detail::ModuleParts parts{self};
            Declarations<Self> declarations(*self, parts);
            self->declare(declarations);
            return parts;
          }};
}

// Modules that are a policy and nothing more.

[[nodiscard]] Module leader_policy(std::string name, LeaderPolicy policy);
[[nodiscard]] Module placement_policy(std::string name, PlacementPolicy policy);
[[nodiscard]] Module admission_policy(std::string name, AdmissionPolicy policy);

} // namespace regent
