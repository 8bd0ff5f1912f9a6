// What `regent status` and `regent why` make of a server's response.
#pragma once

#include "runtime/monitor/http.hpp"

#include <string>

namespace regent::monitor {

enum class Subject : std::uint8_t { Status, Why };
enum class Form : std::uint8_t { Tables, Json };

struct Report {
  /// Fit for a terminal. There may be some beside an error.
  std::string output;
  /// NotController from a standby. Its message is as the server sent it.
  Error error;
};

/// Tables cut long lists, and say how much is left out. JSON is whole.
[[nodiscard]] Report report_on(const HttpResponse& response, Subject subject, Form form);

} // namespace regent::monitor
