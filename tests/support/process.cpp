#include "tests/support/process.hpp"

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <tuple>

namespace regent::test {
namespace {

constexpr int cannot_execute = 127;
constexpr int signalled = 128;

std::string find_program(const std::string& name) {
  std::vector<std::string> candidates;
  if (name.find('/') != std::string::npos) {
    candidates.push_back(name);
  } else if (const char* path = std::getenv("PATH")) {
    const std::vector<std::string> folders = absl::StrSplit(path, ':');
    for (const auto& folder : folders) {
      candidates.push_back(std::filesystem::path(folder) / name);
    }
  }
  for (const auto& candidate : candidates) {
    if (::access(candidate.c_str(), X_OK) == 0) {
      return candidate;
    }
  }
  throw std::runtime_error(name + " is not installed; ./dev test installs what the tests need");
}

Descriptor open_log(const std::filesystem::path& path) {
  return {::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR),
          "cannot open " + path.native()};
}

/// Unlike a pipe, it can be written to without a SIGPIPE if the other end has gone.
std::pair<Descriptor, Descriptor> socket_pair() {
  std::array<int, 2> ends{-1, -1};
  ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  const std::string what = "cannot create a socket pair";
  return {Descriptor(ends[0], what), Descriptor(ends[1], what)};
}

/// Runs between fork and exec, where only async-signal-safe calls are allowed.
[[noreturn]] void become(const char* program, char* const* arguments, pid_t parent,
                         const std::array<int, 3>& streams) {
  for (int number = 1; number < NSIG; ++number) {
    ::signal(number, SIG_DFL);
  }
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() == parent) {
    ::dup2(streams[0], STDIN_FILENO);
    ::dup2(streams[1], STDOUT_FILENO);
    ::dup2(streams[2], STDERR_FILENO);
    // Or the child would keep the test's own sockets open.
    ::closefrom(STDERR_FILENO + 1);
    ::execv(program, arguments);
  }
  ::_exit(cannot_execute);
}

} // namespace

CommandLine joined(CommandLine first, const CommandLine& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

CommandLine java(const CommandLine& arguments) {
  return joined({"java", "-Xmx400m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xshare:auto",
                 "-XX:-UsePerfData"},
                arguments);
}

Process::Process(const CommandLine& command, std::filesystem::path log,
                 const std::filesystem::path& error_log)
    : name_(fmt::format("`{}`", fmt::join(command, " "))), log_(std::move(log)) {
  const auto program = find_program(command.at(0));
  auto words = command;
  std::vector<char*> arguments;
  for (auto& word : words) {
    arguments.push_back(word.data());
  }
  arguments.push_back(nullptr);

  Descriptor input;
  std::tie(input_, input) = socket_pair();
  auto [ready, not_ready] = socket_pair();
  const auto output = open_log(log_);
  const auto errors = open_log(error_log.empty() ? log_ : error_log);

  const auto parent = ::getpid();
  pid_ = ::fork();
  if (pid_ < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start " + name_);
  }
  if (pid_ == 0) {
    become(program.c_str(), arguments.data(), parent, {input.get(), output.get(), errors.get()});
  }
  // Until the child closes its copy of this end, a signal would run the test's handlers in it.
  not_ready = {};
  char nothing = 0;
  TEMP_FAILURE_RETRY(::recv(ready.get(), &nothing, 1, 0));
}

Process::~Process() {
  kill();
}

bool Process::running() {
  collect(WNOHANG);
  return !status_;
}

bool Process::logged(std::string_view text) const {
  return log().find(text) != std::string::npos;
}

bool Process::write(std::string_view text) {
  return send_all(input_, text);
}

void Process::close_input() {
  input_ = {};
}

void Process::signal(int number) {
  if (running()) {
    ::kill(pid_, number);
  }
}

void Process::freeze() {
  signal(SIGSTOP);
  collect(WUNTRACED);
}

void Process::resume() {
  signal(SIGCONT);
}

void Process::kill() {
  signal(SIGKILL);
  collect(0);
}

int Process::terminate() {
  signal(SIGTERM);
  return wait();
}

int Process::wait(std::chrono::milliseconds limit) {
  if (!eventually([this] { return !running(); }, limit) || !status_) {
    throw std::runtime_error(fmt::format("{} did not end; see {}", name_, log_.native()));
  }
  return *status_;
}

void Process::collect(int wait_options) {
  if (status_) {
    return;
  }
  int status = 0;
  if (TEMP_FAILURE_RETRY(::waitpid(pid_, &status, wait_options)) != pid_) {
    return;
  }
  if (WIFEXITED(status)) {
    status_ = WEXITSTATUS(status);
  } else if (WIFSIGNALED(status)) {
    status_ = signalled + WTERMSIG(status);
  }
}

Outcome run(const CommandLine& command, std::string_view input, std::chrono::milliseconds limit) {
  const TempDir folder("run");
  Process process(command, folder / "output", folder / "errors");
  process.write(input);
  process.close_input();
  const int status = process.wait(limit);
  return {.status = status, .output = process.log(), .errors = read_file(folder / "errors")};
}

std::string output_of(const CommandLine& command, std::string_view input,
                      std::chrono::milliseconds limit) {
  auto outcome = run(command, input, limit);
  if (outcome.status != 0) {
    throw std::runtime_error(fmt::format("`{}` exited with {}:\n{}{}", fmt::join(command, " "),
                                         outcome.status, outcome.output, outcome.errors));
  }
  return std::move(outcome.output);
}

} // namespace regent::test
