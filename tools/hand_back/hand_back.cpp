#include "tools/hand_back/hand_back.hpp"

#include "actors/controller/commit.hpp"
#include "actors/controller/reads.hpp"
#include "messages/counted.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent::tools {

namespace {

using store::Op;
using Kind = store::Read::Kind;

/// Within a znode's size at the longest topic name.
constexpr std::size_t moves_per_plan = 2500;

template <class Id>
std::set<Id> numbers_among(const std::vector<std::string>& names) {
  std::set<Id> numbers;
  for (const std::string& name : names) {
    if (const auto number = paths::number(name)) {
      numbers.emplace(*number);
    }
  }
  return numbers;
}

Error unreadable(const std::string& path, const Error& cause) {
  return failure(ErrorCode::UnknownServerError, "{} must be mended first: {}", path, cause.message);
}

} // namespace

Result<HandBack::Progress> HandBack::step() {
  const int good_looks_before = std::exchange(good_looks_, 0);
  const auto nodes = cluster_.read({{Kind::Data, paths::controller_epoch},
                                    {Kind::Data, paths::controller},
                                    {Kind::Children, paths::brokers}});
  const Role role{nodes[0], nodes[1]};
  if (!nodes[2].exists()) {
    return failure(ErrorCode::InvalidConfig, "there is no Kafka cluster here: {}: {}",
                   paths::brokers, to_string(nodes[2].status));
  }
  const auto holder = decode(role.controller, znodes::decode_controller);
  if (!holder && !absent(role.controller)) {
    return unreadable(paths::controller, holder.error());
  }
  using enum znodes::Controller::Kind;
  if (holder && holder->kind == KRaft) {
    return failure(ErrorCode::InvalidConfig, "KRaft controller {} has the role", holder->id);
  }
  const bool regent_holds = holder && holder->kind == Regent;
  // At every look, for a Regent that has been started since the last.
  if (Error error = tell_regents()) {
    return error;
  }
  looks_with_regent_ = regent_holds ? looks_with_regent_ + 1 : 0;
  if (looks_with_regent_ > looks_for_a_regent) {
    say_(fmt::format("Regent {} has not stood down, and is deposed", holder->id));
    if (Error error = depose(role)) {
      return error;
    }
  }
  if (regent_holds) {
    return Progress{.waits_for = fmt::format("Regent {} to stand down", holder->id)};
  }
  if (!holder) {
    return Progress{.waits_for = nodes[2].children.empty() ? "a broker to start"
                                                           : "a broker to take the role"};
  }

  if (role.controller.stat.owner == store::SessionId() ||
      !numbers_among<BrokerId>(nodes[2].children).contains(holder->id)) {
    return Progress{.waits_for = fmt::format("{} to be freed: it names {}, and is no live broker's",
                                             paths::controller, holder->id)};
  }

  const store::Zxid elected = role.controller.stat.created;
  const bool same_term = std::exchange(elected_, elected) == elected;
  auto progress = mend(role, holder->id);
  if (progress && progress->controller) {
    good_looks_ = same_term ? good_looks_before + 1 : 1;
    if (good_looks_ < looks_to_be_sure || !regents_told_) {
      return Progress{.waits_for = fmt::format("broker {} to keep the role", holder->id)};
    }
  }
  return progress;
}

Error HandBack::tell_regents() {
  store::Multi multi;
  if (absent(read(Kind::Exists, paths::regent_root))) {
    multi.ops.push_back(Op::create(paths::regent_root));
  }
  multi.ops.push_back(absent(read(Kind::Exists, paths::hand_back))
                          ? Op::create(paths::hand_back)
                          : Op::set(paths::hand_back, {}, store::any_version));
  const auto landed = write(std::move(multi));
  if (!landed) {
    return landed.error();
  }
  if (*landed && !std::exchange(regents_told_, true)) {
    say_("All Regents have been told to stand down");
  }
  return {};
}

Error HandBack::depose(const Role& role, std::vector<Op> more) {
  const auto epoch = decode(role.epoch, znodes::decode_controller_epoch);
  if (!epoch) {
    return unreadable(paths::controller_epoch, epoch.error());
  }
  // The value stays, for the next controller to raise. The new version is what fences the old one.
  more.push_back(Op::set(paths::controller_epoch, znodes::encode_controller_epoch(*epoch),
                         role.epoch.stat.version));
  more.push_back(Op::remove(paths::controller, role.controller.stat.version));
  const auto landed = write({std::move(more)});
  return landed ? Error() : landed.error();
}

Result<MendingFacts> HandBack::read_facts() {
  const auto regents = list(paths::regent_ids);
  if (!regents) {
    return regents.error();
  }
  MendingFacts facts{.regent_ids = numbers_among<BrokerId>(*regents)};
  for (const BrokerId id : numbers_among<BrokerId>(read(Kind::Children, paths::brokers).children)) {
    const store::Node node = read(Kind::Data, paths::broker(id));
    auto broker = decode(node, [id](std::string_view data) {
      return znodes::decode_broker(id, unknown_broker_epoch, data);
    });
    if (broker) {
      facts.regent_ids.erase(id);
      facts.brokers.push_back(*std::move(broker));
    } else if (!absent(node)) {
      return unreadable(paths::broker(id), broker.error());
    }
  }
  return facts;
}

Result<HandBack::Work> HandBack::survey(MendingFacts& facts) {
  const auto names = list(paths::topics);
  if (!names) {
    return names.error();
  }
  std::vector<store::Read> reads;
  reads.reserve(names->size());
  for (const std::string& name : *names) {
    reads.push_back({Kind::Data, paths::topic(name)});
  }
  const auto nodes = cluster_.read(std::move(reads));

  Work work;
  std::map<std::size_t, znodes::Topic> to_mend;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    auto topic = decode(nodes[index], znodes::decode_topic);
    if (topic) {
      note_down_brokers(*topic, facts);
    } else if (!absent(nodes[index])) {
      work.obstacle =
          fmt::format("{} to be mended: {}", paths::topic((*names)[index]), topic.error().message);
    }
    if (topic && names_a_regent(facts, *topic)) {
      to_mend.emplace(index, *std::move(topic));
    }
  }
  for (auto& [index, topic] : to_mend) {
    plan_topic(facts, (*names)[index], std::move(topic), nodes[index].stat.version, work);
  }
  return work;
}

void HandBack::plan_topic(const MendingFacts& facts, const std::string& name, znodes::Topic topic,
                          store::Version version, Work& work) {
  const bool is_deleted = read(Kind::Exists, paths::deletion_marker(name)).exists();
  const auto with_state =
      numbers_among<PartitionId>(read(Kind::Children, paths::partitions(name)).children);
  TopicMending mending = plan_mending(facts, name, topic, with_state, is_deleted);
  for (const PartitionId id : mending.misplaced) {
    work.misplaced.push_back({name, id});
  }
  if (!mending.postponed.empty()) {
    work.obstacle = fmt::format("brokers to start ({}): {} has too few without them",
                                fmt::join(facts.down, ", "), name);
  }
  if (!mending.shrunk.empty()) {
    say_once(fmt::format("Giving {} of {} fewer replicas: the cluster has only {}",
                         counted(mending.shrunk.size(), "partition"), name,
                         counted(facts.brokers.size(), "broker")));
  }
  work.moves.merge(mending.moves);
  if (mending.edits.empty()) {
    return;
  }
  for (auto& [id, replicas] : mending.edits) {
    topic.partitions.at(id) = {std::move(replicas)};
  }
  Op edit = Op::set(paths::topic(name), znodes::encode_topic(topic), version);
  if (work.edits.empty() || bytes_of(work.edits) + edit.bytes() < max_group_bytes / 2) {
    work.edits.push_back(std::move(edit));
  }
}

std::string HandBack::awaited_listing(const MendingFacts& facts) {
  const auto listings = cluster_.ask(facts.brokers);
  for (std::size_t index = 0; index < listings.size(); ++index) {
    const BrokerId broker = facts.brokers[index].id;
    if (!listings[index]) {
      say_once(fmt::format("Broker {} cannot be asked whether it still lists a Regent ({}). If it "
                           "auto-creates topics, run this again once its controller has settled",
                           broker, listings[index].error().message));
    } else if (std::ranges::any_of(*listings[index],
                                   [&](BrokerId id) { return facts.regent_ids.contains(id); })) {
      return fmt::format("broker {} to hear that the Regent has gone", broker);
    }
  }
  return {};
}

Result<HandBack::Progress> HandBack::mend(const Role& role, BrokerId controller) {
  auto facts = read_facts();
  if (!facts) {
    return facts.error();
  }
  // First, so that the survey finds whatever a broker has placed on a Regent until now.
  std::string waits_for = awaited_listing(*facts);
  auto work = survey(*facts);
  if (!work) {
    return work.error();
  }
  Error error;
  if (!work->edits.empty()) {
    // Kafka's controller reads an assignment that it has not written only when it is elected.
    say_(fmt::format("Mending the znodes of {}, and having the brokers elect again",
                     counted(work->edits.size(), "topic")));
    error = depose(role, std::move(work->edits));
  } else if (!work->moves.empty()) {
    error = start_moves(std::move(work->moves));
  }
  if (error) {
    return error;
  }
  if (!work->obstacle.empty()) {
    waits_for = work->obstacle;
  } else if (!work->misplaced.empty()) {
    waits_for = fmt::format("{} to lose a Regent's id, the first being {}",
                            counted(work->misplaced.size(), "partition"), work->misplaced.front());
  }
  return waits_for.empty() ? Progress{controller} : Progress{.waits_for = std::move(waits_for)};
}

Error HandBack::start_moves(znodes::ReassignmentPlan moves) {
  if (moves.size() > moves_per_plan) {
    moves.erase(std::next(moves.begin(), moves_per_plan), moves.end());
  }
  // It fails while an earlier plan is under way, the operator's too, and so waits for that.
  const auto landed = write({{Op::create(paths::reassignment_plan, znodes::encode_plan(moves))}});
  if (landed && *landed) {
    say_(fmt::format("Moving {} off a Regent's id", counted(moves.size(), "partition")));
  }
  return landed ? Error() : landed.error();
}

store::Node HandBack::read(Kind kind, std::string path) const {
  return cluster_.read({{kind, std::move(path)}}).front();
}

Result<std::vector<std::string>> HandBack::list(const std::string& path) const {
  store::Node node = read(Kind::Children, path);
  if (!node.exists() && !absent(node)) {
    return unreadable(path, {ErrorCode::UnknownServerError, to_string(node.status)});
  }
  return std::move(node.children);
}

Result<bool> HandBack::write(store::Multi multi) const {
  const std::string path = multi.ops.back().path;
  const store::Status status = cluster_.write(std::move(multi));
  if (status == store::Status::Rejected || status == store::Status::TooLarge) {
    return failure(ErrorCode::UnknownServerError, "{} cannot be written: {}", path,
                   to_string(status));
  }
  return status == store::Status::Ok;
}

void HandBack::say_once(const std::string& text) {
  if (said_.insert(text).second) {
    say_(text);
  }
}

} // namespace regent::tools
