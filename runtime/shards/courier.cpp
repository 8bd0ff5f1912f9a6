// A request goes only to a node that has said that it leads the shard. So those that must wait do
// so here, in order, and none is sent after a leader that has gone.
#include "runtime/shards/courier.hpp"

#include "messages/format.hpp"
#include "messages/printable.hpp"
#include "runtime/embed/actor_support.hpp"
#include "runtime/shards/atlas.hpp"
#include "runtime/shards/lines.hpp"

#include <set>

namespace regent::shard {
struct Sweep {};
struct FetchAgain {};
struct Rested {
  TopicPartition shard;
};
} // namespace regent::shard

REGENT_MESSAGE(regent::shard::Sweep)
REGENT_MESSAGE(regent::shard::FetchAgain)
REGENT_MESSAGE(regent::shard::Rested)

namespace regent::shard {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds sweep_interval{200};
constexpr milliseconds first_rest{5};
constexpr milliseconds longest_rest{500};

class Courier {
public:
  Courier(caf::event_based_actor* self, Dialer dial, AdminActor admin)
      : self_(self), lines_(self, std::move(dial)), admin_(std::move(admin)) {
    if (admin_) {
      embed::end_with(self_, admin_);
      fetch();
    }
  }

  caf::behavior behavior() {
    return {[this](detail::Parcel& parcel) { return accept(std::move(*parcel.order)); },
            [this](LineNews& news) { on_news(news); },
            [this](const Watch& watch) { atlas_.watch(watch.topic, watch.table); },
            [this](const NewMembers& news) { follow(news.members); },
            [this](const Rested& timer) {
              lanes_.at(timer.shard).resting = false;
              pump(timer.shard);
            },
            [this](Sweep) { sweep(); },
            [this](FetchAgain) { fetch(); }};
  }

private:
  using Id = std::uint64_t;

  struct Pending {
    Order order;
    embed::Answer<detail::Receipt> answer;
    caf::actor_clock::time_point deadline;
    /// The node that has it now.
    BrokerId at = no_leader;
  };

  /// The way to one shard.
  struct Lane {
    std::set<Id> held;
    BrokerId open_to = no_leader;
    BrokerId probing = no_leader;
    bool resting = false;
    milliseconds rest = first_rest;
    std::string obstacle;
  };

  caf::typed_response_promise<detail::Receipt> accept(Order order) {
    const embed::Answer<detail::Receipt> answer(self_);
    auto later = answer.later();
    Sender& sender = *order.sender;
    const std::size_t bytes = order.letter.body.size();
    if (!order.fault && (sender.requests >= sender.options.max_pending ||
                         sender.bytes + bytes > sender.options.max_pending_bytes)) {
      order.fault =
          failure(ErrorCode::OperationNotAttempted,
                  "the buffer is full, with {} requests of {} bytes; its limits are {} and {}",
                  sender.requests, sender.bytes, sender.options.max_pending,
                  sender.options.max_pending_bytes);
    }
    if (order.fault) {
      answer({order.fault});
      return later;
    }
    ++sender.requests;
    sender.bytes += bytes;
    const Id id = order.letter.id = ++last_id_;
    const auto deadline = self_->clock().now() + order.letter.timeout;
    Pending& pending =
        pending_.emplace(id, Pending{std::move(order), answer, deadline}).first->second;
    schedule_sweep();
    if (pending.order.letter.kind == Letter::Kind::Replicate) {
      pending.at = pending.order.follower;
      if (Error error = lines_.send(pending.at, just(pending.order.letter))) {
        finish(id, std::move(error));
      }
    } else if (!place(id, pending)) {
      unplaced_.insert(id);
    }
    return later;
  }

  /// False while its shard is not known.
  bool place(Id id, Pending& pending) {
    Order& order = pending.order;
    Table& table = *order.sender->table;
    if (order.key) {
      const std::int32_t shards = table.shards();
      const PartitionId shard = shards > 0 ? order.key->among(shards) : PartitionId(-1);
      if (shard.value() < 0 || shard.value() >= shards) {
        return false;
      }
      order.letter.shard.partition = shard;
      order.key.reset();
    }
    hold(id, pending);
    pump(TopicPartition(order.letter.shard));
    return true;
  }

  void hold(Id id, Pending& pending) {
    Order& order = pending.order;
    pending.at = no_leader;
    order.detour = raise(order.sender->table->at(order.letter.shard.partition).detours);
    lanes_[order.letter.shard].held.insert(id);
  }

  void pump(const TopicPartition& shard) {
    Lane& lane = lanes_.at(shard);
    while (!lane.held.empty() && !lane.resting) {
      const Id id = *lane.held.begin();
      Table& table = *pending_.at(id).order.sender->table;
      Slot& slot = table.at(shard.partition);
      const BrokerId leader =
          shard.partition.value() < table.shards() ? slot.leader.load() : no_leader;
      if (leader == no_leader) {
        lane.obstacle = "it has none";
        return;
      }
      if (deliver_here(id, slot)) {
        continue;
      }
      if (lane.open_to != leader) {
        probe(shard, lane, leader);
        return;
      }
      send(id, lane);
    }
  }

  Pending& release(Id id, BrokerId node) {
    Pending& pending = pending_.at(id);
    lanes_.at(pending.order.letter.shard).held.erase(id);
    pending.at = node;
    return pending;
  }

  bool deliver_here(Id id, Slot& slot) {
    const std::scoped_lock lock(slot.mutex);
    if (!slot.leads_here()) {
      return false;
    }
    Order& order = release(id, slot.gate.node).order;
    const Detour until_it_is_sent = std::move(order.detour);
    // A copy, as the answer may come at once.
    const Letter letter = order.letter;
    deliver(self_, *slot.gate.kind, slot.gate.actor, letter.type, letter.body, letter.timeout,
            [this, id, node = slot.gate.node](Result<std::string> body) {
              on_answer(id, node, std::move(body));
            });
    return true;
  }

  void probe(const TopicPartition& shard, Lane& lane, BrokerId leader) {
    if (std::exchange(lane.probing, leader) == leader) {
      return;
    }
    if (lane.obstacle.empty() || lane.rest == first_rest) {
      lane.obstacle = fmt::format("node {} does not answer", leader);
    }
    if (const Error error =
            lines_.send(leader, just({.kind = Letter::Kind::Probe, .shard = shard}))) {
      close(shard, leader, error.message);
    }
  }

  void send(Id id, Lane& lane) {
    const Letter& letter = pending_.at(id).order.letter;
    if (const Error error = lines_.send(lane.open_to, just(letter))) {
      close(letter.shard, lane.open_to, error.message);
    } else {
      release(id, lane.open_to).order.detour.reset();
    }
  }

  /// The node does not serve the shard for now.
  void close(const TopicPartition& shard, BrokerId node, const std::string& cause) {
    Lane& lane = lanes_.at(shard);
    lane.obstacle = cause;
    for (BrokerId* known : {&lane.open_to, &lane.probing}) {
      *known = *known == node ? no_leader : *known;
    }
    if (!lane.held.empty() && !std::exchange(lane.resting, true)) {
      compat::send_after(self_, lane.rest, caf::actor_cast<caf::actor>(self_), Rested{shard});
      lane.rest = std::min(2 * lane.rest, longest_rest);
    }
  }

  void on_news(LineNews& news) {
    if (!lines_.take(news)) {
      return;
    }
    for (Letter& letter : news.letters) {
      if (letter.kind == Letter::Kind::Answer && letter.error == ErrorCode::None) {
        on_answer(letter.id, news.node, std::move(letter.body));
      } else if (letter.kind == Letter::Kind::Answer) {
        on_answer(letter.id, news.node, Error{letter.error, std::move(letter.body)});
      } else if (const auto lane = lanes_.find(letter.shard); lane == lanes_.end()) {
        continue;
      } else if (letter.kind == Letter::Kind::Bounce) {
        if (Pending* pending = find(letter.id, news.node)) {
          hold(letter.id, *pending);
        }
        close(letter.shard, news.node, letter.body);
      } else if (lane->second.probing == news.node) {
        lane->second.open_to = std::exchange(lane->second.probing, no_leader);
        pump(letter.shard);
      }
    }
    if (!news.cause.empty()) {
      lose(news.node, news.cause);
    }
  }

  Pending* find(Id id, BrokerId at) {
    const auto found = pending_.find(id);
    return found != pending_.end() && found->second.at == at ? &found->second : nullptr;
  }

  void on_answer(Id id, BrokerId node, Result<std::string> body) {
    Pending* pending = find(id, node);
    if (pending == nullptr) {
      return;
    }
    const Order& order = pending->order;
    if (!body && order.repeatable && detail::bears_repeating(body.error())) {
      hold(id, *pending);
      close(order.letter.shard, node, body.error().message);
      return;
    }
    if (order.sender->table) {
      lanes_.at(order.letter.shard).rest = first_rest;
    }
    finish(id, std::move(body));
  }

  void lose(BrokerId node, const std::string& cause) {
    const Error error = failure(ErrorCode::NetworkException, "node {} was lost: {}", node, cause);
    for (auto next = pending_.begin(); next != pending_.end();) {
      on_answer((next++)->first, node, error);
    }
    for (const auto& [shard, lane] : lanes_) {
      if (lane.open_to == node || lane.probing == node) {
        close(shard, node, error.message);
      }
    }
  }

  void finish(Id id, Result<std::string> body) {
    const auto entry = pending_.extract(id);
    const Order& order = entry.mapped().order;
    --order.sender->requests;
    order.sender->bytes -= order.letter.body.size();
    entry.mapped().answer({std::move(body)});
  }

  void schedule_sweep() {
    if (!pending_.empty() && !std::exchange(sweep_due_, true)) {
      compat::send_after(self_, sweep_interval, caf::actor_cast<caf::actor>(self_), Sweep{});
    }
  }

  void sweep() {
    sweep_due_ = false;
    const auto now = self_->clock().now();
    for (auto next = pending_.begin(); next != pending_.end();) {
      const auto& [id, pending] = *next++;
      if (now >= pending.deadline) {
        finish(id, give_up(id, pending));
      }
    }
    schedule_sweep();
  }

  Error give_up(Id id, const Pending& pending) {
    const Letter& letter = pending.order.letter;
    const auto waited = letter.timeout.count();
    if (unplaced_.erase(id) > 0) {
      return failure(ErrorCode::UnknownTopicOrPartition,
                     "no such shard of topic {} after {} ms: {}", printable(letter.shard.topic),
                     waited, outage_);
    }
    if (pending.at != no_leader) {
      return failure(ErrorCode::RequestTimedOut, "{} on node {} did not answer within {} ms",
                     letter.shard, pending.at, waited);
    }
    Lane& lane = lanes_.at(letter.shard);
    lane.held.erase(id);
    return failure(ErrorCode::LeaderNotAvailable,
                   "no leader of {} took the request within {} ms: {}", letter.shard, waited,
                   lane.obstacle);
  }

  void follow(MembershipPtr members) {
    for (const BrokerId node : lines_.follow(std::move(members))) {
      lose(node, "its registration has ended");
    }
  }

  void fetch() {
    const AwaitUpdate request{cursor_,
                              atlas_.is_partial() ? milliseconds(0) : AwaitUpdate().max_wait};
    compat::ask(
        self_, admin_, request, [this](const Result<ClusterUpdate>& update) { on_update(update); },
        [this](const caf::error& error) { self_->quit(error); });
  }

  void on_update(const Result<ClusterUpdate>& update) {
    if (!update) {
      outage_ = update.error().message;
      compat::send_after(self_, longest_rest, caf::actor_cast<caf::actor>(self_), FetchAgain{});
      return;
    }
    outage_ = "the controller knows of none";
    cursor_ = update->next;
    if (MembershipPtr members = atlas_.apply(*update)) {
      follow(std::move(members));
    }
    std::set<TopicPartition> waiting;
    for (const auto& [id, pending] : pending_) {
      if (pending.at == no_leader && !pending.order.key) {
        waiting.insert(pending.order.letter.shard);
      }
    }
    std::ranges::for_each(waiting, std::bind_front(&Courier::pump, this));
    std::erase_if(unplaced_, [this](Id id) { return place(id, pending_.at(id)); });
    fetch();
  }

  caf::event_based_actor* self_;
  Lines lines_;
  AdminActor admin_;
  Atlas atlas_;
  Cursor cursor_;
  /// Why a topic may be unknown.
  std::string outage_ = "no controller has answered";

  std::map<Id, Pending> pending_;
  std::set<Id> unplaced_;
  std::map<TopicPartition, Lane> lanes_;
  Id last_id_ = 0;
  bool sweep_due_ = false;
};

} // namespace

caf::actor spawn_courier(caf::actor_system& system, Dialer dial, AdminActor admin) {
  return embed::spawn_untyped<Courier>(system, std::move(dial), std::move(admin));
}

} // namespace regent::shard
