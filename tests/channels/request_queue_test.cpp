#include "actors/channels/request_queue.hpp"

#include "tests/channels/requests.hpp"

#include <catch2/catch.hpp>

namespace regent::test {
namespace {

RequestQueue queue_of(std::vector<ControlRequest> requests) {
  RequestQueue queue;
  DispatchNumber number;
  for (auto& request : requests) {
    number = number.next();
    queue.push(std::move(request), number);
  }
  return queue;
}

} // namespace

TEST_CASE("neighbours merge into the latest states, and stay new") {
  const auto latest = state_of("t", 0, 1);
  auto queue = queue_of({role(state_of("t", 0), true), role(state_of("t", 1)), role(latest)});
  REQUIRE(queue.size() == 1);
  const auto item = queue.pop();
  const auto& entries = std::get<LeaderAndIsr>(item.request).partitions;
  REQUIRE(entries.size() == 2);
  CHECK(entries[0].partition == latest);
  CHECK(entries[0].is_new);
  CHECK_FALSE(entries[1].is_new);
  CHECK(item.oldest == DispatchNumber(1));
  CHECK(queue.weight() == 0);
}

TEST_CASE("partitions stay shared until a merge, which leaves the shared ones alone") {
  const auto shared = update({state_of("t", 0)});
  auto unmerged = queue_of({update({}), shared, update({})});
  CHECK(std::get<UpdateMetadata>(unmerged.pop().request).partitions == shared.partitions);

  auto merged = queue_of({shared, update({state_of("t", 1)})});
  CHECK(std::get<UpdateMetadata>(merged.pop().request).partitions->changed.size() == 2);
  CHECK(shared.partitions->changed.size() == 1);
}

TEST_CASE("nothing merges where a broker could tell the difference") {
  const auto old = state_of("t", 0);
  const auto deletion = update({}, members_of({1, 2}), {old});
  const auto apart = GENERATE_REF(values<std::vector<ControlRequest>>({
      {role(old), stop(old), role(state_of("t", 0, 1))},
      {stop(old), stop(old)},
      {update({old}), deletion, update({old})},
      {update({old}), update({state_of("t", 1, 0, 1, 2)})},
      {role(old), role(state_of("t", 0, 1, 1, 2))},
      {role(old), role(state_of("t", 1, 0, 1, 2))},
      {update({old}), update({old}, members_of({1}))},
      {role(old), role(old, false, members_of({1}))},
      {role(old), role(state_of("t", 0, 1, -1))},
      {role(state_of("t", 0, 1)), role(old)},
  }));
  CHECK(queue_of(apart).size() == apart.size());
}

TEST_CASE("a long run of small updates is merged in place") {
  const auto members = members_of({1});
  auto queue = queue_of({update({state_of("t", 0)}, members), update({state_of("t", 1)}, members)});
  const auto merged = std::get<UpdateMetadata>(queue.front().request).partitions;
  for (int i = 0; i < 20'000; ++i) {
    queue.push(update({state_of("t", i % 5000)}, members), DispatchNumber(2));
  }
  CHECK(queue.size() == 1);
  CHECK(std::get<UpdateMetadata>(queue.front().request).partitions == merged);
  CHECK(merged->changed.size() == 5000);
}

TEST_CASE("a burst that names each partition a few times is not compacted") {
  const auto members = members_of({1});
  RequestQueue queue;
  for (int i = 0; i < 5000; ++i) {
    const auto state = state_of("t", i);
    queue.push(role(state, true, members), DispatchNumber(i + 1));
    queue.push(update({state}, members), DispatchNumber(i + 1));
    queue.push(stop(state), DispatchNumber(i + 1));
  }
  CHECK(queue.compactions() == 0);
  CHECK(queue.size() == 15'000);
}

TEST_CASE("a stuck broker's queue stays flat, and still stands for its oldest dispatch") {
  constexpr std::size_t partitions = 50;
  RequestQueue queue;
  std::size_t heaviest = 0;
  for (int i = 0; i < 15'000; ++i) {
    const auto state = state_of("t", i % static_cast<int>(partitions), i, 1, 1 + (i / 500));
    const auto members = members_of({1, 2 + (i % 3)});
    queue.push(role(state, false, members), DispatchNumber(i + 1));
    queue.push(update({state}, members), DispatchNumber(i + 1));
    queue.push(stop(state, i % 7 == 0 ? StopReplica::Mode::DeleteReplica : StopReplica::Mode::Keep),
               DispatchNumber(i + 1));
    heaviest = std::max(heaviest, queue.weight());
  }
  CHECK(heaviest <=
        2 * (RequestQueue::default_slack + (RequestQueue::max_weight_per_partition * partitions)));
  CHECK(queue.front().oldest == DispatchNumber(1));
}

} // namespace regent::test
