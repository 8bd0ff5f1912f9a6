#include "runtime/shards/crew.hpp"

#include "messages/format.hpp"
#include "messages/thrown_by.hpp"
#include "runtime/embed/actor_support.hpp"

namespace regent::shard {
namespace {

/// CAF 0.17 searches an actor's open requests one by one. So the node has few notices open itself,
/// and one that cannot wait for its turn has an actor of its own.
constexpr std::size_t most_notices_open = 512;

template <class Notice>
void await_done(caf::event_based_actor* self, const caf::actor& node, const caf::actor& actor,
                Notice notice, const ShardPtr& shard) {
  const auto report = [=](bool answered) {
    compat::send(self, node, NoticeEnded{shard, actor.id(), answered});
    self->quit();
  };
  embed::end_with(self, actor);
  compat::ask(
      self, actor, notice, [report](Done) { report(true); },
      [report](const caf::error&) { report(false); });
}

} // namespace

Crew::~Crew() {
  for (const auto& [id, shard] : living_) {
    close_gate(*shard);
  }
}

void Crew::close_gate(Shard& shard) const {
  if (std::exchange(shard.gate_is_open, false)) {
    shard.hosting->table->close(shard.id.partition, node_);
  }
}

void Crew::review(const ShardPtr& shard) {
  const std::optional<Duty> duty = shard->duty(in_doubt);
  if (!duty || duty->kind != Duty::Kind::Lead) {
    close_gate(*shard);
    if (shard->tenure) {
      shard->tenure->isr->attach({});
    }
  }
  if (const auto next = next_duty(*shard);
      next && shard->may_lead && next->kind != Duty::Kind::Lead) {
    deposed_.push_back(shard);
  } else if (next && !std::exchange(shard->queued, true)) {
    due_.push_back(shard);
  }
}

std::optional<Duty> Crew::next_duty(const Shard& shard) const {
  const std::optional<Duty> duty = shard.duty(in_doubt);
  const bool is_news =
      duty && (*duty != shard.told || (duty->kind == Duty::Kind::Lead && !shard.gate_is_open));
  return is_news && !shard.telling && !shard.resting ? duty : std::nullopt;
}

void Crew::work() {
  for (const ShardPtr& shard : std::exchange(deposed_, {})) {
    if (const auto duty = next_duty(*shard)) {
      tell(shard, *duty);
    }
  }
  while (!due_.empty() && telling_ < most_notices_open) {
    const ShardPtr shard = std::move(due_.front());
    due_.pop_front();
    shard->queued = false;
    if (const auto duty = next_duty(*shard)) {
      tell(shard, *duty);
    }
  }
}

void Crew::check_overdue() {
  for (const auto now = self_->clock().now(); !told_.empty(); told_.pop_front()) {
    const auto& [shard, limit] = told_.front();
    if (shard->telling == limit && now < limit) {
      return;
    }
    if (shard->telling == limit && !std::exchange(shard->overdue, true)) {
      ++overdue_;
      log_->warn("The actor of {} on node {} has not answered a notice in {} ms", shard->id, node_,
                 patience_.count());
      // Loading and dropping data may take as long as they need.
      if (shard->may_lead && shard->told.kind != Duty::Kind::Lead &&
          shard->told.kind != Duty::Kind::Drop) {
        caf::anon_send_exit(*shard->actor, caf::exit_reason::kill);
      }
    }
  }
}

void Crew::tell(const ShardPtr& shard, Duty duty) {
  if (!shard->actor && (duty.kind == Duty::Kind::None || !spawn(shard))) {
    return;
  }
  shard->told = duty;
  switch (duty.kind) {
  case Duty::Kind::None: notify(shard, StopShard{false}); break;
  case Duty::Kind::Drop: notify(shard, StopShard{true}); break;
  case Duty::Kind::Follow:
    shard->stored = duty.claim.generation;
    notify(shard, Follow{shard->leader == node_ ? no_leader : shard->leader});
    break;
  case Duty::Kind::Lead:
    shard->stored = duty.claim.generation;
    shard->may_lead = shard->gate_is_open = true;
    notify(shard, Lead{{duty.claim.generation, duty.claim.epoch, ++leads_},
                       shard->tenure->isr->followers()});
    shard->tenure->isr->attach(*shard->actor);
    shard->hosting->table->open(shard->id.partition, {node_, *shard->actor, shard->hosting->kind});
  }
}

bool Crew::spawn(const ShardPtr& shard) {
  caf::actor actor;
  const auto thrown =
      thrown_by([&] { actor = shard->hosting->kind->spawn(self_->system(), {node_, shard->id}); });
  if (!actor || !living_.try_emplace(actor.id(), shard).second) {
    log_->error("The factory of {} on node {} {}", shard->id, node_,
                thrown ? "threw: " + *thrown : "gave no new actor");
    shard->resting = true;
    on_change_(shard);
    return false;
  }
  compat::monitor(self_, actor, [this](const caf::down_msg& down) { on_down(down); });
  shard->actor = Owned(std::move(actor));
  return true;
}

template <class Notice>
void Crew::notify(const ShardPtr& shard, Notice notice) {
  told_.emplace_back(shard, shard->telling.emplace(self_->clock().now() + patience_));
  ++telling_;
  const caf::actor& actor = *shard->actor;
  const auto end = [this, shard, id = actor.id()](bool answered) {
    on_ended({shard, id, answered});
  };
  const auto failed = [end](const caf::error&) { end(false); };
  if constexpr (std::same_as<Notice, Lead>) {
    compat::ask(self_, actor, std::move(notice), [end] { end(true); }, failed);
  } else if (shard->may_lead) {
    self_->system().spawn(await_done<Notice>, caf::actor_cast<caf::actor>(self_), actor, notice,
                          shard);
  } else {
    compat::ask(self_, actor, notice, [end](Done) { end(true); }, failed);
  }
}

void Crew::end_notice(Shard& shard) {
  telling_ -= std::exchange(shard.telling, std::nullopt) ? 1 : 0;
  overdue_ -= std::exchange(shard.overdue, false) ? 1 : 0;
}

void Crew::on_ended(const NoticeEnded& notice) {
  const ShardPtr& shard = notice.shard;
  if (!shard->actor || (*shard->actor).id() != notice.actor) {
    return;
  }
  if (!notice.answered) {
    // What it now does is not known, so it counts as having stopped only when it has ended.
    caf::anon_send_exit(*shard->actor, caf::exit_reason::kill);
    return;
  }
  end_notice(*shard);
  const Duty::Kind kind = shard->told.kind;
  shard->may_lead = kind == Duty::Kind::Lead;
  if (kind == Duty::Kind::Drop) {
    shard->to_drop = false;
    shard->stored = 0;
  }
  if (kind == Duty::Kind::Drop || kind == Duty::Kind::None) {
    shard->actor = {};
    shard->told = {};
  }
  on_change_(shard);
}

void Crew::on_down(const caf::down_msg& down) {
  const auto entry = living_.extract(down.source.id());
  ShardPtr shard = entry ? entry.mapped() : nullptr;
  if (!shard || !shard->actor || (*shard->actor).id() != down.source.id()) {
    on_change_(nullptr);
    return;
  }
  log_->error("The actor of {} on node {} has died: {}", shard->id, node_,
              printable(compat::describe(self_->system(), down.reason)));
  close_gate(*shard);
  end_notice(*shard);
  shard->actor = {};
  shard->told = {};
  shard->may_lead = false;
  shard->resting = true;
  on_change_(shard);
}

} // namespace regent::shard
