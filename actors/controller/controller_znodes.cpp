#include "actors/controller/controller_znodes.hpp"

#include "actors/controller/reads.hpp"
#include "messages/format.hpp"

#include <limits>

namespace regent {

Error check_controller_znodes(const ControllerZnodes& role) {
  const auto holder = decode(role.controller, znodes::decode_controller);
  if (holder && holder->kind == znodes::Controller::Kind::KRaft) {
    return failure(ErrorCode::InvalidConfig,
                   "KRaft controller {} holds /controller, so this cluster is being migrated to "
                   "KRaft. Use Regent only if the migration is rolled back",
                   holder->id);
  }
  if (!absent(role.migration)) {
    return {ErrorCode::InvalidConfig, "/migration exists, so a KRaft migration has begun. If it "
                                      "has been rolled back, remove that znode"};
  }
  return {};
}

Result<ControllerEpoch> next_epoch(const ControllerZnodes& role) {
  auto epoch = absent(role.epoch) ? Result(ControllerEpoch())
                                  : decode(role.epoch, znodes::decode_controller_epoch);
  if (epoch && epoch->value() == std::numeric_limits<ControllerEpoch::Value>::max()) {
    return Error{ErrorCode::UnknownServerError, "it can rise no further"};
  }
  return epoch ? Result(epoch->next()) : epoch;
}

} // namespace regent
