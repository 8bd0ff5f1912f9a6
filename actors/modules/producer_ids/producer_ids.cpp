#include "actors/controller/reads.hpp"
#include "actors/modules/modules.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <limits>

namespace regent {

namespace {

constexpr std::int32_t ids_per_block = 1000;

Error check_allocator(const ControllerContext& context, const AllocateProducerIds& request) {
  const BrokerInfo* broker = context.members->find(request.broker);
  if (broker == nullptr) {
    return failure(ErrorCode::BrokerIdNotRegistered, "broker {} is not registered", request.broker);
  }
  if (broker->epoch != request.broker_epoch) {
    return failure(ErrorCode::StaleBrokerEpoch, "broker {} is registered at epoch {}, not {}",
                   request.broker, broker->epoch, request.broker_epoch);
  }
  return {};
}

Result<znodes::ProducerIdBlock> block_after(const store::Node& node, BrokerId broker) {
  // An absent znode is an error too: to start again from zero would hand ids out twice.
  auto last = decode(node, znodes::decode_producer_id_block);
  if (!last) {
    return last;
  }
  if (last->last > std::numeric_limits<std::int64_t>::max() - ids_per_block) {
    return Error{ErrorCode::UnknownServerError, "all producer ids are used up"};
  }
  return znodes::ProducerIdBlock{broker, last->last + 1, last->last + ids_per_block};
}

Task<> allocate_producer_ids(Term& term, AllocateProducerIds request, Caller caller) {
  if (check_allocator(term.context, request)) {
    co_await term.reread_brokers();
  }
  if (Error error = check_allocator(term.context, request)) {
    caller.answer(std::move(error));
    co_return;
  }
  // Never cached: below protocol 3.0, brokers take their blocks from the znode themselves.
  for (Rounds rounds;; rounds.next()) {
    const store::Node node = co_await read_node(term.host, paths::producer_id_block);
    const auto block = block_after(node, request.broker);
    std::string trouble = block ? "an ACL forbids writing it" : block.error().message;
    if (block) {
      WriteGroup take{store::Op::set(paths::producer_id_block,
                                     znodes::encode_producer_id_block(*block), node.stat.version)};
      const WriteOutcome result = co_await term.commit_one(std::move(take));
      if (result == WriteOutcome::Conflict) {
        continue;
      }
      if (result == WriteOutcome::Landed) {
        term.log.info("broker {} has the producer ids from {}", request.broker, block->first);
        caller.answer(AllocateProducerIds::Response{block->first, ids_per_block});
        co_return;
      }
    }
    term.set_aside_until_changed(paths::producer_id_block, node, trouble);
    caller.answer(
        failure(ErrorCode::UnknownServerError, "{}: {}", paths::producer_id_block, trouble));
    co_return;
  }
}

} // namespace

void declare_producer_ids(Term& term) {
  term.on.request<AllocateProducerIds>(ControllerState::Idle, allocate_producer_ids);
}

} // namespace regent
