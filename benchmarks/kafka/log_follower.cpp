#include "benchmarks/kafka/log_follower.hpp"

namespace regent::versus {
namespace {

/// A lone controller elects itself once.
constexpr QuorumEpoch only_epoch{1};
/// The default of a real broker.
constexpr std::chrono::milliseconds longest_fetch{500};
constexpr BrokerId no_replica{-1};

Fetch::Fetched fetch_log(Connection& controller, BrokerId broker, LogOffset from,
                         std::chrono::milliseconds max_wait) {
  TopicId metadata_topic;
  metadata_topic.bytes.back() = 1;
  const Fetch::Position position{.current_epoch = only_epoch,
                                 .offset = from,
                                 .last_fetched_epoch =
                                     from == LogOffset(0) ? QuorumEpoch(0) : only_epoch};
  auto response = controller.ask(Fetch{broker, max_wait, {{metadata_topic, {position}}}});
  const ErrorCode code = response.error != ErrorCode::None
                             ? response.error
                             : response.topics.at(0).partitions.at(0).error;
  if (code != ErrorCode::None) {
    throw std::runtime_error("KRaft refuses a fetch: " + to_string(Error{.code = code}));
  }
  return std::move(response.topics.front().partitions.front());
}

/// The offset after the last whole batch, or `end` if there is none.
LogOffset end_of_batches(std::string_view batches, LogOffset end) {
  while (true) {
    wire::Reader reader(batches, Fetch::api, Fetch::api.versions.max);
    LogOffset first;
    std::uint32_t length = 0;
    reader(first, length);
    if (reader.error() || reader.rest().size() < length) {
      return end;
    }
    batches = reader.rest().substr(length);
    // The epoch, the format's version, a checksum and attributes come between.
    std::int32_t last_delta = 0;
    reader(QuorumEpoch(), std::int8_t{}, std::uint32_t{}, std::int16_t{}, last_delta);
    end = LogOffset(first.value() + last_delta).next();
  }
}

} // namespace

LogOffset committed_end(Connection& controller, LogOffset known) {
  return fetch_log(controller, no_replica, known, {}).high_watermark;
}

LogFollower::LogFollower(std::uint16_t port, BrokerId broker, LogOffset start)
    : connection_(port), progress_{start}, thread_([=, this] { follow(broker, start); }) {}

LogFollower::~LogFollower() {
  connection_.interrupt();
}

LogFollower::Progress LogFollower::progress() const {
  const std::scoped_lock lock(mutex_);
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  return progress_;
}

void LogFollower::follow(BrokerId broker, LogOffset next) {
  try {
    while (true) {
      const Fetch::Fetched fetched = fetch_log(connection_, broker, next, longest_fetch);
      next = end_of_batches(fetched.batches, next);
      const std::scoped_lock lock(mutex_);
      if (const LogOffset end = std::min(next, fetched.high_watermark); end > progress_.end) {
        progress_ = {end, Clock::now()};
      }
    }
  } catch (const std::exception&) {
    const std::scoped_lock lock(mutex_);
    failure_ = std::current_exception();
  }
}

} // namespace regent::versus
