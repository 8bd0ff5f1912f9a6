#pragma once

#include <spdlog/logger.h>

#include <cstddef>
#include <memory>
#include <string>

namespace regent::store {

/// Takes one handle's lines from the C client to a logger, at debug level: it reports every failed
/// attempt to connect as an error. This must outlive the handle.
class ClientLog {
public:
  using Callback = void (*)(const char*);

  explicit ClientLog(std::shared_ptr<spdlog::logger> logger);
  ClientLog(const ClientLog&) = delete;
  ClientLog& operator=(const ClientLog&) = delete;
  ~ClientLog();

  [[nodiscard]] Callback callback() const;
  /// Empty if there has been none.
  [[nodiscard]] std::string last_error() const;

private:
  std::size_t slot_;
};

} // namespace regent::store
