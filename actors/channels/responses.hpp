// What a broker's response means for the controller, and for the log.
#pragma once

#include "messages/events.hpp"

#include <regent/control.hpp>

#include <string>
#include <vector>

namespace regent {

/// Empty for most responses: the controller hears only of those that call for action.
[[nodiscard]] std::vector<ControllerEvent> events_for(const BrokerInfo& broker,
                                                      const ControlRequest& request,
                                                      const ControlResponse& response);

struct Complaint {
  /// One line, however many partitions failed. Empty where there was no error.
  std::string text;
  /// The broker only knew already what it was told, as after every failover.
  bool routine = true;
};

[[nodiscard]] Complaint complaint_in(const ControlRequest& request,
                                     const ControlResponse& response);

} // namespace regent
