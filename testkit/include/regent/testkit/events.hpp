// The events of a test cluster's controllers, and how to pick some of them out.
#pragma once

#include <regent/events.hpp>
#include <regent/module_request.hpp>
#include <regent/testkit/messages.hpp>

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace regent::testkit {

/// An event that a controller has handled, or that is held on its way to one.
struct SeenEvent {
  Node controller;
  /// Of its class. A request is an event too, and a module's has its own name here.
  std::string name;
  /// The one module that it is for, if any.
  std::string module;
  ControllerEvent event;
  /// When its turn came; while it is held, when it arrived.
  Duration time{0};
  /// Those that its turn has committed. Where requests share a turn, they stand under the last.
  std::vector<PartitionTransition> partition_transitions{};
  std::vector<ReplicaTransition> replica_transitions{};

  /// Its value, if it is of that class.
  template <class T>
  [[nodiscard]] std::optional<T> as() const {
    if constexpr (ModuleRequest<T>) {
      const auto* call = event.get_if<ModuleCall>();
      if (call == nullptr || name != unqualified_name(typeid(T))) {
        return std::nullopt;
      }
      const auto request = ModuleCall::decode<T>(call->body);
      return request && module == request->module ? std::optional(*request) : std::nullopt;
    } else {
      const T* value = event.get_if<T>();
      return value != nullptr ? std::optional(*value) : std::nullopt;
    }
  }
};

/// "orders-0 OnlinePartition -> OfflinePartition"
[[nodiscard]] std::string to_string(const PartitionTransition& transition);
/// "orders-0 on 1 OnlineReplica -> OfflineReplica"
[[nodiscard]] std::string to_string(const ReplicaTransition& transition);
/// "CONTROLLER [MODULE: ]NAME DETAILS", and then an indented line for each transition.
[[nodiscard]] std::string to_string(const SeenEvent& seen);

/// Picks events out. As constructed it takes all; each field that is set narrows it.
struct EventFilter {
  std::string name{};
  std::optional<Node> controller{};
  std::string module{};
  /// Each must occur in the event as printed, after the controller's id.
  std::vector<std::string> texts{};
  std::function<bool(const SeenEvent&)> condition{};

  [[nodiscard]] bool matches(const SeenEvent& seen) const;
};

[[nodiscard]] std::string to_string(const EventFilter& filter);

/// An EventFilter for one class of event or request:
/// `EventMatch<event::BrokerChange>().to(100).containing("orders-0 on 1")`.
template <class T>
class EventMatch {
public:
  [[nodiscard]] EventMatch to(Node controller) const {
    EventMatch narrowed = *this;
    narrowed.filter_.controller = controller;
    return narrowed;
  }
  [[nodiscard]] EventMatch for_module(std::string name) const {
    EventMatch narrowed = *this;
    narrowed.filter_.module = std::move(name);
    return narrowed;
  }
  [[nodiscard]] EventMatch containing(std::string text) const {
    EventMatch narrowed = *this;
    narrowed.filter_.texts.push_back(std::move(text));
    return narrowed;
  }
  [[nodiscard]] EventMatch where(std::function<bool(const T&)> condition) const {
    EventMatch narrowed = *this;
    narrowed.filter_.condition = [earlier = filter_.condition,
                                  condition = std::move(condition)](const SeenEvent& seen) {
      return earlier(seen) && condition(seen.as<T>().value());
    };
    return narrowed;
  }

  operator const EventFilter&() const { return filter_; }

private:
  EventFilter filter_{.name = unqualified_name(typeid(T)),
                      .condition = [](const SeenEvent& seen) { return seen.as<T>().has_value(); }};
};

} // namespace regent::testkit
