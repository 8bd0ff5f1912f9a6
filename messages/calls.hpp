// Every request that the controller answers, as one type, and every answer as another.
#pragma once

#include <regent/explain.hpp>
#include <regent/module_request.hpp>
#include <regent/observe.hpp>
#include <regent/requests.hpp>

#include <chrono>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

namespace regent {

/// The feed behind subscriptions. The reader keeps the cursor, so a slow one costs the controller
/// nothing: one that has fallen out of the history, or is of another term, gets a snapshot.
struct FetchChanges {
  struct Response {
    std::optional<ClusterState> snapshot;
    /// Empty beside a snapshot, and when the wait ran out.
    std::vector<Change> changes;
    Cursor next;
  };

  Cursor after;
  std::chrono::milliseconds max_wait{0};
};

template <class... Requests>
struct CallSet {
  using Request = std::variant<Requests...>;
  using Response = std::variant<Error, typename Requests::Response...>;
};

using Calls =
    CallSet<AlterPartition, AllocateProducerIds, ControlledShutdown, CreateTopics, CreatePartitions,
            DeleteTopics, ElectLeaders, AlterPartitionReassignments, ListPartitionReassignments,
            DescribeCluster, FetchChanges, ExplainTopic, ModuleCall>;

struct Call {
  Calls::Request request;
};

/// The request's own Response, or an Error: NotController, whatever the request, when inactive.
struct Reply {
  Calls::Response response;

  template <class Request>
  [[nodiscard]] Result<typename Request::Response> to() && {
    if (auto* error = std::get_if<Error>(&response)) {
      return std::move(*error);
    }
    return std::get<typename Request::Response>(std::move(response));
  }
};

} // namespace regent
