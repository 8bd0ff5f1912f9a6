// Taking a plan in, page by page, and ending one.
#pragma once

#include "actors/modules/balance/stored.hpp"

namespace regent::upkeep {

/// `state` is null if there is no such partition.
[[nodiscard]] Error check_move(const PlannedMove& move, const PartitionPtr& state,
                               const Membership& members, const BrokerList& closed);

/// Checks the page against the cluster, and gives its record. The last page also puts the plan in
/// `stored`. Its limits are all given.
[[nodiscard]] Result<RecordEdits> take_page(const ContextView& view, Stored& stored,
                                            const SubmitPlan& page, bool automatic);

/// Removes the pages of every plan but these.
[[nodiscard]] RecordEdits dropping_pages(const Records& records, const std::vector<PlanId>& kept);

} // namespace regent::upkeep
