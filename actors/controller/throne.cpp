#include "actors/controller/throne.hpp"

#include "actors/controller/reads.hpp"
#include "messages/format.hpp"

#include <limits>

namespace regent {

Error check_throne(const Throne& throne) {
  const auto holder = decode(throne.controller, znodes::decode_controller);
  if (holder && holder->kind == znodes::Controller::Kind::KRaft) {
    return failure(ErrorCode::InvalidConfig,
                   "KRaft controller {} holds /controller, so this cluster is being migrated to "
                   "KRaft. Use Regent only if the migration is rolled back",
                   holder->id);
  }
  if (!absent(throne.migration)) {
    return {ErrorCode::InvalidConfig, "/migration exists, so a KRaft migration has begun. If it "
                                      "has been rolled back, remove that znode"};
  }
  return {};
}

Result<ControllerEpoch> next_epoch(const Throne& throne) {
  auto epoch = absent(throne.epoch) ? Result(ControllerEpoch())
                                    : decode(throne.epoch, znodes::decode_controller_epoch);
  if (epoch && epoch->value() == std::numeric_limits<ControllerEpoch::Value>::max()) {
    return Error{ErrorCode::UnknownServerError, "it can rise no further"};
  }
  return epoch ? Result(epoch->next()) : epoch;
}

} // namespace regent
