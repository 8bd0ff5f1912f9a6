#include "tools/cli/stop_signal.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <tuple>

namespace regent::cli {
namespace {

sigset_t stopping_signals() {
  sigset_t set{};
  sigemptyset(&set);
  sigaddset(&set, SIGTERM);
  sigaddset(&set, SIGINT);
  return set;
}

template <class Number>
Number or_throw(Number result) {
  if (result < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot wait for signals");
  }
  return result;
}

} // namespace

StopSignal::StopSignal() {
  const auto set = stopping_signals();
  ::pthread_sigmask(SIG_BLOCK, &set, nullptr);
  signals_ = or_throw(::signalfd(-1, &set, SFD_CLOEXEC));
  calls_ = or_throw(::eventfd(0, EFD_CLOEXEC));
}

StopSignal::~StopSignal() {
  ::close(signals_);
  ::close(calls_);
}

void StopSignal::call() const {
  // ThreadSanitizer sees the order that a write and its read give, but not eventfd_write or poll.
  const std::uint64_t one = 1;
  std::ignore = ::write(calls_, &one, sizeof one);
}

StopSignal::Cause StopSignal::wait() const {
  std::array<pollfd, 2> sources{
      {{.fd = signals_, .events = POLLIN}, {.fd = calls_, .events = POLLIN}}};
  or_throw(TEMP_FAILURE_RETRY(::poll(sources.data(), sources.size(), -1)));
  const bool signalled = sources[0].revents != 0;
  if (signalled) {
    signalfd_siginfo taken{};
    or_throw(::read(signals_, &taken, sizeof taken));
  } else {
    std::uint64_t calls = 0;
    or_throw(::read(calls_, &calls, sizeof calls));
  }
  const auto set = stopping_signals();
  ::pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
  return signalled ? Cause::Signal : Cause::Call;
}

} // namespace regent::cli
