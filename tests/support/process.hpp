// Child processes of a test. What cannot be done throws, which fails the test.
#pragma once

#include "tests/support/descriptor.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/loopback.hpp"
#include "tests/support/temp_dir.hpp"

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace regent::test {

/// A program, as a path or a name on the PATH, and then its arguments.
using CommandLine = std::vector<std::string>;

[[nodiscard]] CommandLine joined(CommandLine first, const CommandLine& second);

/// `java` with options for a small heap and a quick start, and then `arguments`.
[[nodiscard]] CommandLine java(const CommandLine& arguments);

/// Killed when this object goes, and when the thread that started it ends, even by a crash.
class Process {
public:
  /// Its output is appended to `log`, and so are its errors unless they have a file of their own.
  Process(const CommandLine& command, std::filesystem::path log,
          const std::filesystem::path& error_log = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] bool running();
  [[nodiscard]] std::string log() const { return read_file(log_); }
  [[nodiscard]] bool logged(std::string_view text) const;

  /// To its standard input. False if it has closed that.
  bool write(std::string_view text);
  void close_input();

  /// Does nothing once it has ended.
  void signal(int number);
  /// Returns once it stands still.
  void freeze();
  void resume();
  /// SIGKILL, and waits for its end.
  void kill();
  /// SIGTERM, and then as wait().
  int terminate();
  /// Its exit status, or 128 plus the signal that ended it.
  int wait(std::chrono::milliseconds limit = patience);

private:
  /// Takes note if it has ended.
  void collect(int wait_options);

  std::string name_;
  std::filesystem::path log_;
  Descriptor input_;
  pid_t pid_ = -1;
  std::optional<int> status_;
};

struct Outcome {
  int status = 0;
  std::string output;
  std::string errors;
};

/// Runs a command to its end.
[[nodiscard]] Outcome run(const CommandLine& command, std::string_view input = {},
                          std::chrono::milliseconds limit = patience);

/// The output of a command that must succeed.
std::string output_of(const CommandLine& command, std::string_view input = {},
                      std::chrono::milliseconds limit = patience);

} // namespace regent::test
