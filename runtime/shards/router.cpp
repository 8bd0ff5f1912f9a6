#include <regent/router.hpp>

#include "messages/format.hpp"
#include "runtime/embed/actor_support.hpp"
#include "runtime/shards/courier.hpp"

#include <algorithm>
#include <cstring>

namespace regent {
namespace {

/// MurmurHash2, with the seed of Kafka's clients.
std::uint32_t murmur2(std::string_view key) {
  constexpr std::uint32_t factor = 0x5bd1e995;
  std::uint32_t hash = 0x9747b28c ^ static_cast<std::uint32_t>(key.size());
  for (; key.size() >= 4; key.remove_prefix(4)) {
    std::uint32_t mixed = 0;
    std::memcpy(&mixed, key.data(), sizeof mixed);
    mixed *= factor;
    hash = (hash * factor) ^ ((mixed ^ (mixed >> 24U)) * factor);
  }
  if (!key.empty()) {
    for (std::size_t index = 0; index < key.size(); ++index) {
      hash ^= std::uint32_t{static_cast<std::uint8_t>(key[index])} << (8 * index);
    }
    hash *= factor;
  }
  hash = (hash ^ (hash >> 13U)) * factor;
  return hash ^ (hash >> 15U);
}

} // namespace

ShardKey::ShardKey(std::string_view key)
    : number_(static_cast<std::int32_t>(murmur2(key) & 0x7fffffffU)) {}

PartitionId shard_of(std::string_view key, std::int32_t shards) {
  return ShardKey(key).among(std::max(shards, 1));
}

caf::error refusal(const Error& error) {
  const ErrorCode code = error ? error.code : ErrorCode::UnknownServerError;
  return caf::make_error(caf::sec::runtime_error, static_cast<std::int32_t>(code), error.message);
}

Error detail::error_of(caf::actor_system& system, const caf::error& error) {
  if (error && error.context().match_elements<std::int32_t, std::string>()) {
    return {static_cast<ErrorCode>(error.context().get_as<std::int32_t>(0)),
            error.context().get_as<std::string>(1)};
  }
  if (error == caf::sec::request_timeout) {
    return {ErrorCode::RequestTimedOut, "the shard's actor did not answer in time"};
  }
  return failure(ErrorCode::NetworkException, "an actor on the request's way has ended: {}",
                 compat::describe(system, error));
}

bool detail::bears_repeating(const Error& error) {
  return error.code == ErrorCode::NetworkException || error.code == ErrorCode::NotLeaderOrFollower;
}

Result<std::string> detail::checked(const std::string& type, bool done, std::string bytes) {
  if (!done) {
    return failure(ErrorCode::InvalidRequest, "CAF could not serialise a {}", type);
  }
  if (bytes.size() > max_routed_bytes) {
    return failure(ErrorCode::InvalidRequest, "a {} of {} bytes is too large: the limit is {}",
                   type, bytes.size(), max_routed_bytes);
  }
  return bytes;
}

Error detail::disagreement(const std::string& type) {
  return failure(ErrorCode::InvalidRequest, "the two ends do not agree on the fields of {}", type);
}

Error detail::spoilt(const Error& cause) {
  return {ErrorCode::UnknownServerError, "the request was handled, but " + cause.message};
}

Router shard::Sender::router(const caf::actor& courier, Directory& directory, std::string topic,
                             RouterOptions options, std::shared_ptr<void> cluster) {
  options.timeout = std::max(embed::bounded(options.timeout), std::chrono::milliseconds(1));
  auto table = directory.table(topic);
  compat::post(courier, Watch{topic, table});
  return {std::make_shared<Sender>(Sender{options, std::move(topic), std::move(table)}),
          caf::actor_cast<detail::Courier>(courier), options.timeout, std::move(cluster)};
}

detail::Parcel shard::Order::of(std::shared_ptr<Sender> sender, Letter letter,
                                detail::Packed request) {
  auto order = std::make_shared<Order>(Order{std::move(sender), std::move(letter)});
  order->letter.type = *request.type;
  if (request.body) {
    order->letter.body = *std::move(request.body);
  } else {
    order->fault = request.body.error();
  }
  return {std::move(order)};
}

std::optional<ShardLocation> Router::locate(ShardKey key) const {
  shard::Table& table = *sender_->table;
  const std::int32_t shards = table.shards();
  const PartitionId shard = shards > 0 ? key.among(shards) : PartitionId(-1);
  if (shard.value() < 0 || shard.value() >= shards) {
    return std::nullopt;
  }
  return ShardLocation{shard, table.at(shard).leader};
}

detail::Door Router::enter(ShardKey key, const std::string& type) const {
  const auto location = sender_->table->unplaced == 0 ? locate(key) : std::nullopt;
  if (!location) {
    return {};
  }
  shard::Slot& slot = sender_->table->at(location->shard);
  std::unique_lock lock(slot.mutex);
  if (slot.detours > 0 || !slot.leads_here() ||
      std::ranges::count(slot.gate.kind->intakes, &type, &detail::Intake::type) == 0) {
    return {};
  }
  return {std::move(lock), &slot.gate.actor};
}

detail::Parcel Router::address(ShardKey key, detail::Packed request) const {
  const bool repeatable = request.repeatable;
  detail::Parcel parcel = shard::Order::of(
      sender_, {.shard = {sender_->topic, {}}, .timeout = timeout_}, std::move(request));
  shard::Order& order = *parcel.order;
  order.repeatable = repeatable;
  if (const auto location = sender_->table->unplaced == 0 ? locate(key) : std::nullopt) {
    order.letter.shard.partition = location->shard;
    order.detour = shard::raise(sender_->table->at(location->shard).detours);
  } else {
    order.key = key;
    order.detour = shard::raise(sender_->table->unplaced);
  }
  return parcel;
}

Result<std::string> Router::wait_for(detail::Parcel parcel) const {
  Result<std::string> body;
  const caf::scoped_actor self(courier_->home_system(), true);
  compat::request(self, caf::infinite, courier_, std::move(parcel))
      .receive([&](detail::Receipt& receipt) { body = std::move(receipt.body); },
               [&](const caf::error& error) { body = detail::error_of(self->system(), error); });
  return body;
}

} // namespace regent
