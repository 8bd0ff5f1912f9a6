// A partition's log on one model broker.
#pragma once

#include <regent/ids.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace regent::testkit {

struct Record {
  LeaderEpoch epoch;
  /// Unique in the cluster.
  std::int64_t value = 0;

  friend bool operator==(const Record&, const Record&) = default;
};

struct ModelLog {
  TopicId topic_id;
  std::vector<Record> records;
  std::size_t high_watermark = 0;

  [[nodiscard]] std::size_t end() const { return records.size(); }

  /// The offset after the last record of `epoch` or an earlier one.
  [[nodiscard]] std::size_t end_of(LeaderEpoch epoch) const {
    const auto after = std::ranges::upper_bound(records, epoch, {}, &Record::epoch);
    return static_cast<std::size_t>(after - records.begin());
  }

  /// Drops what `leader` does not have. Like a real follower, it goes by epochs and offsets only.
  void truncate_to_match(const ModelLog& leader) {
    while (!records.empty()) {
      const std::size_t leader_end = leader.end_of(records.back().epoch);
      const std::size_t shared =
          leader_end == 0 ? 0 : std::min(leader_end, end_of(leader.records[leader_end - 1].epoch));
      if (shared == end()) {
        break;
      }
      records.resize(shared);
    }
    high_watermark = std::min(high_watermark, end());
  }
};

} // namespace regent::testkit
