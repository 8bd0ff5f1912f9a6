#pragma once

#include <cstdint>

namespace regent::cli {

/// Lets the main thread sleep until SIGTERM, SIGINT or a call from another thread. Make it before
/// any other thread starts, so that all of them leave those signals to it.
class StopSignal {
public:
  enum class Cause : std::uint8_t { Signal, Call };

  StopSignal();
  StopSignal(const StopSignal&) = delete;
  StopSignal& operator=(const StopSignal&) = delete;
  ~StopSignal();

  /// From any thread. What it wrote before may be read once wait() has returned Call.
  void call() const;

  /// Once it has returned, a further signal ends the process at once.
  [[nodiscard]] Cause wait() const;

private:
  int signals_ = -1;
  int calls_ = -1;
};

} // namespace regent::cli
