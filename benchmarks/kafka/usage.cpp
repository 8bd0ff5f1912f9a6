#include "benchmarks/kafka/usage.hpp"

#include "tests/support/temp_dir.hpp"

#include <fmt/format.h>

#include <ctime>
#include <stdexcept>
#include <thread>

namespace regent::versus {
namespace {

constexpr double idle_share = 0.1;

std::chrono::duration<double> cpu_time(pid_t process) {
  clockid_t clock{};
  timespec used{};
  if (::clock_getcpuclockid(process, &clock) != 0 || ::clock_gettime(clock, &used) != 0) {
    throw std::runtime_error("the controller's process has gone");
  }
  return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

} // namespace

double core_share(pid_t process, std::chrono::milliseconds window) {
  const auto before = cpu_time(process);
  std::this_thread::sleep_for(window);
  return (cpu_time(process) - before) / window;
}

bool stays_idle(pid_t process, std::chrono::milliseconds window) {
  return core_share(process, window) < idle_share;
}

double peak_resident_bytes(pid_t process) {
  constexpr std::string_view key = "VmHWM:";
  const auto status = test::read_file(fmt::format("/proc/{}/status", process));
  return std::stod(status.substr(status.find(key) + key.size())) * 1024;
}

} // namespace regent::versus
