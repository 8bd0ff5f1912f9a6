#include "testkit/network.hpp"

#include <algorithm>

namespace regent::testkit {

void Network::send(Packet packet) {
  packet.due = now_ + reach(packet.from).lag + reach(packet.to).lag;
  if (packet.message) {
    packet.message->time = now_;
    for (Rule& rule : rules_) {
      apply(rule, packet);
    }
    if (on_sent) {
      on_sent(*packet.message);
    }
  }
  packets_.push_back(std::make_unique<Packet>(std::move(packet)));
}

void Network::apply(Rule& rule, Packet& packet) {
  if (rule.count <= 0 || rule.effect == Rule::Effect::Trigger || !packet.message || packet.doomed ||
      !rule.filter.matches(*packet.message)) {
    return;
  }
  if (rule.effect == Rule::Effect::Hold) {
    packet.held = true;
    if (std::holds_alternative<Notification>(packet.message->body)) {
      packet.stream = Stream{};
    }
    return;
  }
  (rule.effect == Rule::Effect::Drop ? packet.doomed : packet.rejected) = true;
  --rule.count;
}

bool Network::can_arrive(std::size_t index) const {
  const Packet& packet = *packets_[index];
  if ((packet.held && !packet.doomed) || packet.due > now_) {
    return false;
  }
  if (!cuts_.empty() && cuts_.contains(std::minmax(packet.from, packet.to))) {
    return false;
  }
  if (!impaired_.empty()) {
    const Reachability receiver = reach(packet.to);
    if (receiver.frozen || receiver.cut_off || reach(packet.from).cut_off) {
      return false;
    }
  }
  return packet.stream == Stream{} ||
         std::none_of(packets_.begin(), packets_.begin() + static_cast<std::ptrdiff_t>(index),
                      [&](const auto& earlier) { return earlier->stream == packet.stream; });
}

bool Network::deliver(std::size_t start) {
  for (std::size_t tried = 0; tried < packets_.size(); ++tried) {
    const std::size_t index = (start + tried) % packets_.size();
    if (can_arrive(index)) {
      const std::unique_ptr<Packet> packet = std::move(packets_[index]);
      packets_.erase(packets_.begin() + static_cast<std::ptrdiff_t>(index));
      finish(*packet, packet->doomed);
      return true;
    }
  }
  return false;
}

void Network::lose_if(const std::function<bool(const Packet&)>& condition) {
  std::vector<std::unique_ptr<Packet>> lost;
  for (auto& packet : packets_) {
    if (condition(*packet)) {
      lost.push_back(std::move(packet));
    }
  }
  std::erase(packets_, nullptr);
  for (const auto& packet : lost) {
    finish(*packet, true);
  }
}

void Network::finish(Packet& packet, bool lost) {
  if (!lost) {
    packet.arrive(packet);
  } else if (packet.lose) {
    packet.lose();
  }
  if (!packet.message) {
    return;
  }
  Message& message = *packet.message;
  message.time = now_;
  message.lost = lost;
  if (keep_transcript_) {
    transcript_.push_back(message);
  }
  if (on_finished) {
    on_finished(message);
  }
  if (!lost) {
    fire_triggers(message);
  }
}

void Network::fire_triggers(const Message& message) {
  std::vector<std::function<void()>> due;
  for (Rule& rule : rules_) {
    if (rule.effect == Rule::Effect::Trigger && rule.count > 0 && rule.filter.matches(message)) {
      --rule.count;
      if (rule.count == 0) {
        due.push_back(std::move(rule.action));
      }
    }
  }
  std::erase_if(rules_, [](const Rule& rule) { return rule.count <= 0; });
  for (const auto& action : due) {
    action();
  }
}

Reachability Network::reach(Node node) const {
  const auto found = impaired_.find(node);
  return found == impaired_.end() ? Reachability{} : found->second;
}

void Network::set_reach(Node node, Reachability reach) {
  if (reach.frozen || reach.cut_off || reach.lag > Duration{0}) {
    impaired_[node] = reach;
  } else {
    impaired_.erase(node);
  }
}

void Network::set_cut(Node one, Node other, bool cut) {
  if (cut) {
    cuts_.insert(std::minmax(one, other));
  } else {
    cuts_.erase(std::minmax(one, other));
  }
}

void Network::add_rule(Rule rule) {
  for (const auto& packet : packets_) {
    apply(rule, *packet);
  }
  rules_.push_back(std::move(rule));
}

void Network::clear_rules() {
  rules_.clear();
  release_all();
}

void Network::release_all() {
  std::erase_if(rules_, [](const Rule& rule) { return rule.effect == Rule::Effect::Hold; });
  for (const auto& packet : packets_) {
    packet->held = false;
  }
}

bool Network::release_one(const Filter& filter) {
  const auto found = std::ranges::find_if(packets_, [&](const auto& packet) {
    return packet->held && packet->message && filter.matches(*packet->message);
  });
  if (found == packets_.end()) {
    return false;
  }
  (*found)->held = false;
  return true;
}

std::vector<Message> Network::held() const {
  std::vector<Message> messages;
  for (const auto& packet : packets_) {
    if (packet->held && packet->message) {
      messages.push_back(*packet->message);
    }
  }
  return messages;
}

Network::Timer Network::after(Duration delay, std::function<void()> action) {
  const Timer timer{now_ + delay, ++timers_set_};
  timers_.emplace(timer, std::move(action));
  return timer;
}

std::optional<Duration> Network::next_time() const {
  std::optional<Duration> next;
  if (!timers_.empty()) {
    next = timers_.begin()->first.first;
  }
  for (const auto& packet : packets_) {
    if (packet->due > now_ && (!next || packet->due < *next)) {
      next = packet->due;
    }
  }
  return next;
}

void Network::set_time(Duration time) {
  now_ = time;
  while (!timers_.empty() && timers_.begin()->first.first <= now_) {
    timers_.extract(timers_.begin()).mapped()();
  }
}

void Network::clear() {
  rules_.clear();
  // What a packet or a timer owns may send or cancel as it goes.
  while (!packets_.empty() || !timers_.empty()) {
    std::exchange(packets_, {});
    std::exchange(timers_, {});
  }
}

} // namespace regent::testkit
