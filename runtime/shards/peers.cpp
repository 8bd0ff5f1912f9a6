#include "runtime/shards/peers.hpp"

#include "messages/broker_list.hpp"
#include "messages/counted.hpp"
#include "messages/format.hpp"

namespace regent::shard {
namespace {

/// CAF 0.17 searches an actor's open requests one by one.
constexpr std::size_t most_requests_in_hand = 20'000;
/// A leader's first request may overtake the controller's order to follow it.
constexpr std::chrono::seconds follower_patience{1};

Letter yielded(const Shard& shard, const Letter& asked) {
  Letter answer = asked.reply(Letter::Kind::Yielded);
  answer.claim = shard.claim;
  answer.leader = shard.leader;
  // The later claim may be the asker's own by now, and this is no answer to that one.
  answer.error = shard.may_lead ? ErrorCode::FencedLeaderEpoch : ErrorCode::None;
  return answer;
}

} // namespace

bool Peers::follow(const MembershipPtr& members, const std::vector<ShardPtr>& unsettled) {
  if (members->brokers == lines_.members().brokers) {
    return false;
  }
  const BrokerList ended = lines_.follow(members);
  for (const ShardPtr& shard : std::vector(unsettled)) {
    if (shard->tenure && !ended.empty()) {
      shard->tenure->awaited = without(shard->tenure->awaited, ended);
      on_change_(shard);
    }
  }
  return true;
}

void Peers::begin_handover(Shard& shard) {
  shard.tenure->deadline = self_->clock().now() + handover_timeout_;
  for (const BrokerInfo& peer : lines_.members().brokers) {
    if (peer.id != node_ && hosts_shards(peer)) {
      shard.tenure->awaited.push_back(peer.id);
      ask_to_yield(shard, peer.id);
    }
  }
}

void Peers::ask_to_yield(const Shard& shard, BrokerId peer) {
  to_send_[peer].push_back({.kind = Letter::Kind::Yield,
                            .shard = shard.id,
                            .claim = shard.claim,
                            .leader = node_,
                            .timeout = handover_timeout_});
}

void Peers::ask_again(const std::vector<ShardPtr>& shards) {
  for (const BrokerId peer : std::exchange(out_of_reach_, {})) {
    for (const ShardPtr& shard : shards) {
      if (shard->tenure && contains(shard->tenure->awaited, peer)) {
        ask_to_yield(*shard, peer);
      }
    }
  }
}

void Peers::flush() {
  for (auto& [peer, letters] : std::exchange(to_send_, {})) {
    if (lines_.send(peer, std::move(letters))) {
      out_of_reach_.insert(peer);
    }
  }
  if (overdue_ > 0) {
    log_->warn("Node {} leads {} without word that the last leader has stopped, after {} ms", node_,
               counted(std::exchange(overdue_, 0), "shard"), handover_timeout_.count());
  }
}

void Peers::on_news(const LineNews& news) {
  if (!lines_.take(news)) {
    return;
  }
  if (!news.cause.empty()) {
    out_of_reach_.insert(news.node);
  }
  for (const Letter& letter : news.letters) {
    const ShardPtr shard = shards_.find(letter.shard);
    if (shard && letter.kind == Letter::Kind::Yielded) {
      shard->hear_of(letter.claim, letter.leader);
      if (shard->tenure && letter.claim == shard->claim && letter.error == ErrorCode::None) {
        std::erase(shard->tenure->awaited, news.node);
      }
      on_change_(shard);
    }
  }
}

void Peers::on_mail(Mail& mail) {
  Letters answers;
  for (Letter& letter : mail.letters) {
    take(letter, mail.reply, answers);
  }
  if (!answers.empty()) {
    mail.reply(std::move(answers));
  }
}

void Peers::take(Letter& letter, const Line& reply, Letters& answers) {
  using Kind = Letter::Kind;
  const auto refuse = [&](std::string_view cause) {
    answers.push_back(
        letter.reply(letter.kind == Kind::Replicate ? Kind::Answer : Kind::Bounce,
                     failure(ErrorCode::NotLeaderOrFollower, "node {} {}", node_, cause)));
  };
  if (!is_plausible(letter.shard.partition) || letter.kind > Kind::Yield) {
    refuse("does not understand the letter");
  } else if (letter.kind == Kind::Request || letter.kind == Kind::Probe) {
    const ShardPtr shard = shards_.find(letter.shard);
    if (!shard || !shard->gate_is_open) {
      refuse(shard && shard->tenure ? "is not ready to lead" : "does not lead it");
    } else if (letter.kind == Kind::Probe) {
      answers.push_back(letter.reply(Kind::Open));
    } else {
      hand_on(*shard, letter, reply);
    }
  } else {
    const ShardPtr shard = shards_.obtain(letter.shard);
    shards_.note_generation(letter.shard.topic, letter.claim.generation);
    shard->hear_of(letter.claim, letter.leader);
    if (letter.kind == Kind::Yield && !shard->may_lead) {
      answers.push_back(yielded(*shard, letter));
    } else {
      const auto until =
          self_->clock().now() + (letter.kind == Kind::Yield ? letter.timeout : follower_patience);
      shard->waiting.push_back({std::move(letter), reply, until});
    }
    on_change_(shard);
  }
}

void Peers::attend(Shard& shard) {
  if (shard.tenure && !shard.tenure->awaited.empty() &&
      self_->clock().now() >= shard.tenure->deadline) {
    shard.tenure->awaited.clear();
    ++overdue_;
  }
  std::erase_if(shard.waiting, [&](const Waiting& waiting) { return settle(shard, waiting); });
}

bool Peers::settle(Shard& shard, const Waiting& waiting) {
  const auto& [letter, reply, until] = waiting;
  const bool overtaken = letter.claim < shard.claim;
  if (letter.kind == Letter::Kind::Yield) {
    if (!overtaken && shard.may_lead) {
      return self_->clock().now() >= until;
    }
    reply(just(yielded(shard, letter)));
    return true;
  }
  const std::pair place(letter.claim, letter.id);
  // On the leader's word alone it could catch up, and then get an earlier order to drop its data.
  const bool follows = shard.hosted && shard.ordered == letter.claim &&
                       shard.told == Duty{Duty::Kind::Follow, letter.claim} && !shard.telling &&
                       !shard.to_drop;
  if (follows && !overtaken && place > shard.replicated) {
    shard.replicated = place;
    hand_on(shard, letter, reply);
  } else if (follows || overtaken || self_->clock().now() >= until) {
    reply(just(letter.reply(
        Letter::Kind::Answer,
        failure(overtaken ? ErrorCode::FencedLeaderEpoch : ErrorCode::NotLeaderOrFollower,
                "node {} does not follow {} in epoch {}", node_, letter.leader,
                letter.claim.epoch))));
  } else {
    return false;
  }
  return true;
}

void Peers::hand_on(const Shard& shard, const Letter& letter, const Line& reply) {
  const auto answer = [this, reply,
                       blank = letter.reply(Letter::Kind::Answer)](Result<std::string> body) {
    --requests_in_hand_;
    reply(just(blank.reply(Letter::Kind::Answer, std::move(body))));
  };
  if (++requests_in_hand_ > most_requests_in_hand) {
    answer(failure(ErrorCode::OperationNotAttempted, "node {} has {} requests in hand already",
                   node_, most_requests_in_hand));
  } else {
    deliver(self_, *shard.hosting->kind, *shard.actor, letter.type, letter.body, letter.timeout,
            answer);
  }
}

} // namespace regent::shard
