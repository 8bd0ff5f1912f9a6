#include "actors/controller/term/later_epoch.hpp"

#include "messages/broker_list.hpp"
#include "messages/znodes/paths.hpp"

namespace regent {

Task<std::size_t> enact_on_request(Term& term, PartitionKeys keys, Rule rule, std::string cause,
                                   const Proposer* proposer) {
  ControllerContext& context = term.context;
  PartitionKeys released;
  for (const PartitionKey key : keys) {
    const Partition* partition = term.set_aside.size() > 0 ? context.find(key) : nullptr;
    if (partition != nullptr && has_later_epoch(context, *partition->state)) {
      context.at(key).set_aside = false;
      released.push_back(key);
    }
  }
  auto enacting = enact(term, std::move(keys), std::move(rule), std::move(cause), proposer);
  const std::size_t written = co_await enacting;
  for (const PartitionKey key : released) {
    const Partition* partition = context.find(key);
    if (partition == nullptr || partition->set_aside) {
      continue;
    }
    if (has_later_epoch(context, *partition->state)) {
      context.at(key).set_aside = true;
    } else {
      term.set_aside.remove(paths::partition_state(partition->state->id));
      context.backlog.insert(key);
    }
  }
  co_return written;
}

Task<> tell_of_later_epochs(Term& term, const BrokerList& started) {
  const ControllerContext& context = term.context;
  if (term.set_aside.size() == 0) {
    co_return;
  }
  for (const BrokerId broker : started) {
    for (const PartitionKey key : context.hosted_by(broker)) {
      const PartitionState& state = *context.at(key).state;
      if (has_later_epoch(context, state) && contains(state.assignment.replicas, broker) &&
          !context.at(key.topic).being_deleted()) {
        Orders orders;
        orders.give(broker, Order::Kind::Serve);
        term.outbox.note(key, std::move(orders), false);
      }
    }
  }
}

} // namespace regent
