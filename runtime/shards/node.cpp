// Turns the controller's requests into each shard's duty. A request is answered when all data that
// is to go has gone, and while no shard's actor hangs: so that shows as a broker that does not
// answer.
#include "runtime/shards/node.hpp"

#include "messages/format.hpp"
#include "messages/names.hpp"
#include "messages/without_data.hpp"
#include "runtime/embed/actor_support.hpp"
#include "runtime/shards/crew.hpp"
#include "runtime/shards/peers.hpp"

namespace regent::shard {
struct NodeTick {};
struct LeaveNow {};
} // namespace regent::shard

REGENT_MESSAGE(regent::shard::NodeTick)
REGENT_MESSAGE(regent::shard::LeaveNow)

namespace regent::shard {
namespace {

constexpr std::chrono::milliseconds node_tick{500};

class ShardNode {
public:
  ShardNode(caf::event_based_actor* self, NodeSetup setup, BrokerContext context)
      : self_(self), setup_(std::move(setup)), context_(std::move(context)),
        courier_(spawn_courier(self->system(), setup_.dial, {})),
        keeper_(spawn_isr_keeper(self->system(), context_.host)), shards_(setup_),
        crew_(self, context_.id, setup_, std::bind_front(&ShardNode::on_crew, this)),
        peers_(self, context_.id, setup_, shards_, std::bind_front(&ShardNode::review, this)) {
    constexpr RouterOptions replication{.max_pending = 20'000,
                                        .max_pending_bytes = std::size_t{256} << 20U};
    services_ = std::make_shared<const LeaderServices>(
        LeaderServices{*courier_, *keeper_, std::make_shared<Sender>(Sender{replication})});
  }

  caf::behavior behavior() {
    return {[this](LeaderAndIsr& request) { return enqueue(std::move(request)); },
            [this](UpdateMetadata& request) { return enqueue(std::move(request)); },
            [this](StopReplica& request) { return enqueue(std::move(request)); },
            [this](const RegistrationChange& change) { on_registration(change.state); },
            [this](Mail& mail) {
              peers_.on_mail(mail);
              proceed();
            },
            [this](const LineNews& news) {
              peers_.on_news(news);
              proceed();
            },
            [this](const NoticeEnded& notice) { crew_.on_ended(notice); },
            [this](NodeTick) { tick(); },
            [this](Leave) { leave(); },
            [this](LeaveNow) { self_->quit(); }};
  }

private:
  struct Incoming {
    ControlRequest request;
    embed::Answer<ControlResponse> answer;
    /// Which registration's it is.
    std::int64_t life = 0;
    ControlResponse response;
  };

  caf::typed_response_promise<ControlResponse> enqueue(ControlRequest request) {
    const embed::Answer<ControlResponse> answer(self_);
    auto later = answer.later();
    // No later controller tells of a deletion that this node has missed.
    const std::pair source(
        std::visit([](auto& any) { return any.header.controller_epoch; }, request), life_);
    if (std::exchange(source_, source) != source) {
      shards_.doubt_all();
    }
    incoming_.push_back({std::move(request), answer, life_});
    take_requests();
    return later;
  }

  void take_requests() {
    while (!incoming_.empty() && !looking_) {
      Register::Look look = shards_.look_for(incoming_.front().request);
      if (look.asked.empty()) {
        obey_first();
        continue;
      }
      looking_ = true;
      compat::ask(
          self_, setup_.store, look.batch,
          [this, look](const store::ReadResults& results) { on_look(look, results); },
          [this](const caf::error& error) { self_->quit(error); });
    }
    proceed();
  }

  void on_look(const Register::Look& look, const store::ReadResults& results) {
    looking_ = false;
    if (results.status == store::Status::Ok) {
      std::ranges::for_each(shards_.conclude(look, results.nodes),
                            std::bind_front(&ShardNode::review, this));
      obey_first();
    } else {
      // The registration has ended with the session, and the next is told everything.
      incoming_.pop_front();
    }
    take_requests();
  }

  void obey_first() {
    Incoming incoming = std::move(incoming_.front());
    incoming_.pop_front();
    if (incoming.life == life_) {
      std::visit([&](const auto& request) { obey(request, incoming.response); }, incoming.request);
      obeyed_.push_back(std::move(incoming));
    }
  }

  void obey(const LeaderAndIsr& request, ControlResponse& response) {
    meet(request.members);
    std::string_view refused_topic;
    for (const auto& entry : request.partitions) {
      const TopicPartition& id = entry.partition->id;
      const auto claim = shards_.claim_of(*entry.partition);
      if (leaving_ || (!claim && !shards_.is_unreadable(id.topic))) {
        continue;
      }
      const ShardPtr& shard = shards_.obtain(id);
      if (const std::string_view cause = obstacle_to(*shard, *entry.partition); !cause.empty()) {
        // So the controller takes this replica offline, and tries another.
        response.failures.push_back({id, ErrorCode::KafkaStorageError});
        if (std::exchange(refused_topic, id.topic) != id.topic) {
          setup_.log->error("Node {} cannot host topic {}: {}", context_.id, id.topic, cause);
        }
      } else if (claim && *claim >= shard->ordered) {
        take_role(shard, entry.partition, *claim);
      }
    }
  }

  [[nodiscard]] std::string_view obstacle_to(const Shard& shard,
                                             const PartitionState& state) const {
    if (!shard.hosting->kind) {
      return "none of its `shards` names that topic";
    }
    if (!shard.hosting->kind->follows && !has_no_data(state.topic_id)) {
      return "its actor is an owner, and the topic was not made by without_data()";
    }
    if (!shards_.claim_of(state) || !is_plausible(state.id.partition)) {
      return "its znode cannot be used";
    }
    return {};
  }

  void take_role(const ShardPtr& shard, const PartitionPtr& state, Claim claim) {
    // Nobody else can have led in between.
    const bool goes_on = shard->tenure && shard->tenure->awaited.empty() &&
                         claim == Claim{shard->claim.generation, shard->claim.epoch.next()};
    shard->hear_of(claim, state->leadership.leader);
    shard->ordered = claim;
    shard->hosted = claim.generation == shard->claim.generation;
    shard->has_data = !has_no_data(state->topic_id);
    shard->to_drop = shard->to_drop || (shard->stored != 0 && shard->stored < claim.generation);
    if (shard->tenure) {
      shard->tenure->isr->learn(state->leadership);
    } else if (claim == shard->claim && state->leadership.leader == context_.id) {
      shard->tenure =
          std::make_unique<Tenure>(Tenure{std::make_shared<Isr>(state, claim, services_)});
      if (!goes_on) {
        peers_.begin_handover(*shard);
      }
    }
    review(shard);
  }

  /// It may be all that a deposed leader hears after a failover. It never makes one.
  void obey(const UpdateMetadata& request, ControlResponse& /*response*/) {
    meet(request.members);
    for (const PartitionPtr& state : request.partitions->changed) {
      const auto claim = shards_.claim_of(*state);
      const ShardPtr shard = claim ? shards_.find(state->id) : nullptr;
      if (shard && claim && state->leadership.leader != context_.id) {
        shard->hear_of(*claim, state->leadership.leader);
        review(shard);
      } else if (shard && shard->tenure && shard->claim == claim) {
        shard->tenure->isr->learn(state->leadership);
      }
    }
    for (const PartitionPtr& state : request.partitions->deleted) {
      shards_.doubt(state->id.topic);
    }
  }

  void obey(const StopReplica& request, ControlResponse& /*response*/) {
    constexpr LeaderEpoch last_epoch{std::numeric_limits<LeaderEpoch::Value>::max()};
    for (const auto& [state, mode] : request.partitions) {
      const bool for_good = mode == StopReplica::Mode::DeleteTopic;
      const auto claim = shards_.claim_of(*state);
      const ShardPtr& shard = shards_.obtain(state->id);
      // Without a claim its topic has gone, and a role that the shard has is in a later one.
      if (claim ? !for_good && *claim < shard->ordered
                : !for_good || (shard->hosted && !state->topic_id.empty())) {
        continue;
      }
      if (claim) {
        shard->ordered = {claim->generation, for_good ? last_epoch : claim->epoch};
      }
      shard->dismiss();
      const bool may_have_data =
          shard->hosting->kind && shard->hosting->kind->follows && !has_no_data(state->topic_id);
      shard->to_drop = shard->to_drop || (mode != StopReplica::Mode::Keep && may_have_data);
      shard->stored = may_have_data ? shard->stored : 0;
      if (shard->to_drop) {
        dropping_.insert(shard.get());
      }
      review(shard);
    }
  }

  void meet(const MembershipPtr& members) {
    if (peers_.follow(members, unsettled_)) {
      compat::send(self_, *courier_, NewMembers{members});
      compat::send(self_, *keeper_, NewMembers{members});
    }
  }

  void on_registration(RegistrationChange::State state) {
    const bool lost = state == RegistrationChange::State::Lost;
    life_ += lost ? 1 : 0;
    crew_.in_doubt = state != RegistrationChange::State::Held;
    review_all(lost);
  }

  void review_all(bool dismiss) {
    for (const ShardPtr& shard : shards_.all()) {
      if (dismiss) {
        shard->dismiss();
      }
      review(shard);
    }
    proceed();
  }

  void leave() {
    const auto stop_all = [this] {
      leaving_ = true;
      compat::send_after(self_, setup_.handover_timeout, caf::actor_cast<caf::actor>(self_),
                         LeaveNow{});
      review_all(true);
    };
    compat::ask(
        self_, context_.host, PrepareShutdown{setup_.handover_timeout},
        [stop_all](const Result<PrepareShutdown::Response>&) { stop_all(); },
        [stop_all](const caf::error&) { stop_all(); });
  }

  void review(const ShardPtr& shard) {
    peers_.attend(*shard);
    crew_.review(shard);
    if (!shard->to_drop && !dropping_.empty()) {
      dropping_.erase(shard.get());
    }
    const bool waits = shard->resting || !shard->waiting.empty() ||
                       (shard->tenure && !shard->tenure->awaited.empty());
    if (waits && !std::exchange(shard->listed, true)) {
      unsettled_.push_back(shard);
    }
  }

  void on_crew(const ShardPtr& shard) {
    if (shard) {
      review(shard);
    }
    proceed();
  }

  /// Ends the handling of every message.
  void proceed() {
    if (std::exchange(proceeding_, true)) {
      return;
    }
    crew_.work();
    peers_.flush();
    proceeding_ = false;
    if (!crew_.has_overdue() && dropping_.empty()) {
      for (Incoming& done : std::exchange(obeyed_, {})) {
        done.answer(std::move(done.response));
      }
    }
    if (leaving_ && crew_.is_empty()) {
      self_->quit();
    } else if ((!unsettled_.empty() || crew_.awaits_answers()) && !std::exchange(tick_due_, true)) {
      compat::send_after(self_, node_tick, caf::actor_cast<caf::actor>(self_), NodeTick{});
    }
  }

  void tick() {
    tick_due_ = false;
    for (const ShardPtr& shard : std::exchange(unsettled_, {})) {
      shard->listed = shard->resting = false;
      review(shard);
    }
    peers_.ask_again(unsettled_);
    crew_.check_overdue();
    proceed();
  }

  caf::event_based_actor* self_;
  NodeSetup setup_;
  BrokerContext context_;
  Owned<caf::actor> courier_;
  Owned<caf::actor> keeper_;
  std::shared_ptr<const LeaderServices> services_;
  Register shards_;
  Crew crew_;
  Peers peers_;

  std::deque<Incoming> incoming_;
  std::vector<Incoming> obeyed_;
  std::int64_t life_ = 0;
  std::pair<ControllerEpoch, std::int64_t> source_;
  /// The controller takes an answer to mean that their data has gone.
  std::set<const Shard*> dropping_;
  /// Those that wait for time to pass.
  std::vector<ShardPtr> unsettled_;
  bool looking_ = false;
  bool proceeding_ = false;
  bool tick_due_ = false;
  bool leaving_ = false;
};

} // namespace

Error check(const NodeSetup& setup) {
  if (setup.handover_timeout.count() <= 0 || setup.handover_timeout > std::chrono::days{1}) {
    return failure(ErrorCode::InvalidConfig,
                   "the handover timeout is {} ms; it must be above zero and at most a day",
                   setup.handover_timeout.count());
  }
  if (setup.shards.empty() ||
      !std::ranges::all_of(setup.shards, [](const Shards& each) { return each.kind != nullptr; })) {
    return {ErrorCode::InvalidConfig, "a node needs `shards`, each made by regent::shards()"};
  }
  for (const auto& [kind] : setup.shards) {
    std::string name = kind->topics;
    if (name.ends_with('*')) {
      name.back() = 'x';
    }
    if (Error error = check_topic_name(name)) {
      return error;
    }
    for (std::set<std::string_view> seen; const detail::Intake& intake : kind->intakes) {
      if (!seen.insert(*intake.type).second) {
        return failure(ErrorCode::InvalidConfig, "the shards of {} take two requests named {}",
                       kind->topics, *intake.type);
      }
    }
  }
  return {};
}

BrokerActor spawn_node(caf::actor_system& system, NodeSetup setup, BrokerContext context) {
  return caf::actor_cast<BrokerActor>(
      embed::spawn_untyped<ShardNode>(system, std::move(setup), std::move(context)));
}

} // namespace regent::shard

namespace regent {

std::string to_string(const Token& token) {
  return fmt::format("{}.{}.{}", token.generation, token.epoch, token.serial);
}

NewTopic without_data(std::string name, std::int32_t shards) {
  return {std::move(name), shards, 1, {}, {{std::string(without_data_key), "true"}}};
}

} // namespace regent
