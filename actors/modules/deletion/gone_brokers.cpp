// Brokers that an operator has said are gone for good. Each has a record, which any controller
// heeds, and which goes when a broker registers with that id.
#include "actors/controller/reads.hpp"
#include "actors/modules/deletion/deletion.hpp"
#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent {

namespace {

std::string gone_record(BrokerId broker) {
  return paths::child(paths::gone_brokers, std::to_string(broker.value()));
}

Task<BrokerList> read_gone_brokers(Term& term) {
  const auto names = co_await term.list(paths::gone_brokers);
  BrokerList brokers;
  for (const std::string& name : names) {
    if (const auto id = paths::number(name)) {
      brokers.emplace_back(*id);
    }
  }
  co_return brokers;
}

/// A move that involves the broker may never end.
void stop_waiting_for_moves(Term& term, BrokerId broker) {
  ControllerContext& context = term.context;
  for (const PartitionKey key : context.moving()) {
    Topic& topic = context.at(key.topic);
    if (topic.deletion && !topic.being_deleted() &&
        contains(context.at(key).state->assignment.replicas, broker)) {
      queue_deletion(term, topic);
    }
  }
}

} // namespace

Task<Result<ForgetBroker::Response>> forget_broker(Term& term, ForgetBroker request) {
  const BrokerId broker = request.broker;
  if (broker.value() < 0) {
    co_return failure(ErrorCode::InvalidRequest, "{} is no broker's id", broker);
  }
  co_await term.reread_brokers();
  for (Rounds rounds;; rounds.next()) {
    Reads reads;
    reads.exists(paths::broker(broker)).exists(paths::gone_brokers).exists(gone_record(broker));
    const auto nodes = co_await reads.from(term.host);
    if (!absent(nodes[0])) {
      co_return failure(ErrorCode::InvalidRequest, "broker {} is registered, so it is not gone",
                        broker);
    }
    if (!absent(nodes[2])) {
      break;
    }
    WriteGroup record;
    if (absent(nodes[1])) {
      record.push_back(store::Op::create(paths::gone_brokers));
    }
    record.push_back(store::Op::create(gone_record(broker)));
    const WriteOutcome outcome = co_await term.commit_one(std::move(record), rounds);
    if (outcome == WriteOutcome::Impossible) {
      co_return failure(ErrorCode::UnknownServerError, "an ACL forbids {}", gone_record(broker));
    }
    if (outcome == WriteOutcome::Landed) {
      break;
    }
  }
  co_await pass_over_gone_brokers(term);
  co_return ForgetBroker::Response();
}

Task<> pass_over_gone_brokers(Term& term) {
  if (term.context.statistics.topics_ineligible_to_delete == 0) {
    co_return;
  }
  const BrokerList gone = co_await read_gone_brokers(term);
  for (const BrokerId broker : gone) {
    if (!term.context.is_registered(broker) &&
        term.live_brokers.members()->find(broker) == nullptr) {
      stop_waiting_for_moves(term, broker);
      co_await give_up_deletions_on(term, broker);
    }
  }
}

Task<> remember_brokers(Term& term, const BrokerList& started) {
  const BrokerList gone = co_await read_gone_brokers(term);
  std::vector<std::string> records;
  for (const BrokerId broker : gone) {
    if (contains(started, broker)) {
      term.log.warn(
          "broker {} was said to be gone for good; unless its disk is new, it has logs of "
          "topics that were deleted without it",
          broker);
      records.push_back(gone_record(broker));
    }
  }
  co_await term.remove_all(std::move(records));
}

} // namespace regent
