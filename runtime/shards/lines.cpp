#include "runtime/shards/lines.hpp"

#include "messages/format.hpp"

namespace regent::shard {

BrokerList Lines::follow(MembershipPtr members) {
  BrokerList ended;
  for (const BrokerInfo& known : members_->brokers) {
    if (const BrokerInfo* now = members->find(known.id);
        now == nullptr || now->epoch != known.epoch) {
      ended.push_back(known.id);
      peers_.erase(known.id);
    }
  }
  members_ = std::move(members);
  return ended;
}

Error Lines::send(BrokerId node, Letters letters) {
  constexpr std::chrono::milliseconds redial_pause{100};
  const BrokerInfo* broker = members_->find(node);
  if (broker == nullptr || !hosts_shards(*broker)) {
    return failure(ErrorCode::BrokerNotAvailable, "node {} {}", node,
                   broker == nullptr ? "is not registered" : "hosts no shards");
  }
  Peer& peer = peers_[node];
  if (!peer.line) {
    if (!peer.cause.empty() && self_->clock().now() < peer.broke + redial_pause) {
      return failure(ErrorCode::BrokerNotAvailable, "node {} is out of reach: {}", node,
                     peer.cause);
    }
    peer.number = ++dialled_;
    const auto tell = [node, line = peer.number, owner = self_->address()](Letters news,
                                                                           std::string cause) {
      if (const auto actor = caf::actor_cast<caf::actor>(owner)) {
        compat::post(actor, LineNews{node, line, std::move(news), std::move(cause)});
      }
    };
    peer.line = dial_(*broker, {[tell](Letters news) { tell(std::move(news), {}); },
                                [tell](std::string cause) { tell({}, std::move(cause)); }});
  }
  peer.line(std::move(letters));
  return {};
}

bool Lines::take(const LineNews& news) {
  const auto peer = peers_.find(news.node);
  if (peer == peers_.end() || peer->second.number != news.line) {
    return false;
  }
  if (!news.cause.empty()) {
    peer->second = {.cause = news.cause, .broke = self_->clock().now()};
  }
  return true;
}

} // namespace regent::shard
