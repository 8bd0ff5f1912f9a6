// The store as an outside tool uses it.
#pragma once

#include "runtime/store/memory_ensemble.hpp"

#include <regent/cluster.hpp>

#include <string>

namespace regent::testkit {

/// These throw Failure if the store refuses.
void write_znode(MemoryEnsemble& ensemble, const std::string& path, const std::string& data);
void append_znode(MemoryEnsemble& ensemble, const std::string& prefix, const std::string& data);
void remove_tree(MemoryEnsemble& ensemble, const std::string& path);

/// Throws Failure if there is no such partition, or its znodes are malformed.
[[nodiscard]] PartitionState read_partition(const MemoryEnsemble& ensemble,
                                            const TopicPartition& id);

} // namespace regent::testkit
