#pragma once

#include "actors/channels/request_merger.hpp"
#include "messages/instruments.hpp"

#include <regent/control.hpp>

#include <cstddef>
#include <cstdint>
#include <deque>

namespace regent {

/// Counts one channel manager's dispatches, from one.
using DispatchNumber = Strong<struct DispatchTag, std::int64_t>;

/// The requests that one broker has not been sent yet. Its size follows the number of partitions
/// that they name, however long the broker takes: neighbours are merged, and a backlog that has
/// become mostly outdated is compacted.
class RequestQueue {
public:
  struct Item {
    ControlRequest request;
    /// No dispatch before this one waits for this request, or for any behind it.
    DispatchNumber oldest;
    /// When that dispatch came.
    Instant queued;
  };

  /// More than a compacted queue holds, and twice what one event adds.
  static constexpr std::size_t max_weight_per_partition = 8;
  static constexpr std::size_t default_slack = 4096;

  /// Compacts at a weight of `slack` beyond what its partitions account for.
  explicit RequestQueue(std::size_t slack = default_slack) : slack_(slack), next_review_(slack) {}

  /// Numbers never fall.
  void push(ControlRequest request, DispatchNumber number, Instant now = {});
  [[nodiscard]] Item pop();
  [[nodiscard]] const Item& front() const { return items_.front(); }

  [[nodiscard]] bool empty() const { return items_.empty(); }
  [[nodiscard]] std::size_t size() const { return items_.size(); }
  /// One for each request, and one for each of their entries.
  [[nodiscard]] std::size_t weight() const { return weight_; }
  [[nodiscard]] std::int64_t compactions() const { return compactions_; }

private:
  void review();
  [[nodiscard]] std::size_t count_partitions() const;

  std::size_t slack_;
  std::deque<Item> items_;
  /// For the last item.
  RequestMerger merger_;
  std::size_t weight_ = 0;
  /// A review reads the whole queue, so the next waits until the weight has doubled.
  std::size_t next_review_;
  std::int64_t compactions_ = 0;
};

} // namespace regent
