#pragma once

#include "tools/survey/fitness.hpp"
#include "tools/survey/visit.hpp"

namespace regent::survey {

/// Finds the writes of a controller that ZooKeeper would deny. Each is sent in a multi that cannot
/// succeed, so nothing changes. Of the topics it tries a sample. Blocks.
void try_acls(Fitness& fitness, const Visit& visit, const ClusterView& view);

} // namespace regent::survey
