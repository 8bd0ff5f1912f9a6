#include "testkit/scenario/runner.hpp"
#include "tools/cli/command.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <system_error>

namespace regent::cli {
namespace {

constexpr std::size_t largest_scenario_bytes = 16U << 20U;

struct ScenarioOptions {
  std::vector<std::string> files;
  bool rewrite = false;
  bool diagram = false;
};

struct CloseFile {
  void operator()(std::FILE* file) const { (void)std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

std::string read_scenario(const std::string& path) {
  const OpenFile file(std::fopen(path.c_str(), "rb"));
  std::string text;
  std::array<char, 4096> buffer{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    text.append(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), file.get()));
    if (text.size() > largest_scenario_bytes) {
      throw std::runtime_error("it is over 16 MiB, which is too large for a scenario");
    }
  }
  if (!file || std::ferror(file.get()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot read it");
  }
  return text;
}

/// The file has either its old content or its new, whatever fails.
void replace_scenario(const std::string& name, const std::string& text) {
  const std::string path = std::filesystem::canonical(name);
  struct stat old{};
  if (::stat(path.c_str(), &old) != 0 || ::access(path.c_str(), W_OK) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot rewrite it");
  }
  if (!S_ISREG(old.st_mode)) {
    throw std::runtime_error("cannot rewrite it: it is not a regular file");
  }
  std::string draft = path + ".XXXXXX";
  const int descriptor = ::mkstemp(draft.data());
  const OpenFile file(descriptor < 0 ? nullptr : ::fdopen(descriptor, "wb"));
  if (!file || std::fwrite(text.data(), 1, text.size(), file.get()) != text.size() ||
      std::fflush(file.get()) != 0 || ::fchmod(descriptor, old.st_mode) != 0 ||
      ::fsync(descriptor) != 0 || std::rename(draft.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    if (descriptor >= 0) {
      ::unlink(draft.c_str());
    }
    throw std::system_error(cause, std::generic_category(), "cannot rewrite it");
  }
}

bool play_scenario(const std::string& path, const ScenarioOptions& options) {
  const std::string text = read_scenario(path);
  const auto steps = scenario::parse(text);
  const auto [outputs, diagram] = scenario::perform(steps);
  std::FILE* verdicts = options.diagram ? stderr : stdout;
  if (options.diagram) {
    fmt::print("{}", diagram);
  }

  std::size_t checked = 0;
  std::size_t differing = 0;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const scenario::Step& step = steps[index];
    checked += step.expected ? 1 : 0;
    if (!step.expected || step.accepts(outputs[index])) {
      continue;
    }
    // Later differences mostly follow from the first.
    if (++differing == 1 && !options.rewrite) {
      fmt::print(stderr, "{}:{}: the output of \"{}\" differs (- expected, + printed):\n{}", path,
                 step.line, step.command, scenario::diff(*step.expected, outputs[index]));
    }
  }
  if (differing == 0) {
    fmt::print(verdicts, "{}: ok, {} of {} commands checked\n", path, checked, steps.size());
  } else if (options.rewrite) {
    replace_scenario(path, scenario::rewritten(text, outputs));
    fmt::print(verdicts, "{}: rewrote {} of {} expectations\n", path, differing, checked);
  } else {
    fmt::print(stderr, "{}: {} of {} expectations failed; --rewrite accepts the output\n", path,
               differing, checked);
  }
  return differing == 0 || options.rewrite;
}

int play_scenarios(const ScenarioOptions& options) {
  std::size_t passed = 0;
  for (const std::string& path : options.files) {
    try {
      passed += play_scenario(path, options) ? 1 : 0;
    } catch (const scenario::Mistake& mistake) {
      fmt::print(stderr, "{}:{}: {}\n", path, mistake.line(), mistake.what());
    } catch (const std::runtime_error& error) {
      fmt::print(stderr, "{}: {}\n", path, error.what());
    }
  }
  return passed == options.files.size() ? exit_ok : exit_failed;
}

const Command scenario_command(
    {.name = "scenario",
     .summary = "Run scenario files on a test cluster, and compare the messages",
     .example = "regent scenario tests/scenarios/broker_failure.txt",
     .declare = [](Flags& flags) -> Action {
       auto options = std::make_shared<ScenarioOptions>();
       flags.required("files", options->files,
                      "Commands, each with a line of ---- and its expected output", "FILE");
       flags.option("--rewrite", options->rewrite, "Replace what is expected by what is printed");
       flags.option("--diagram", options->diagram, "Print a Mermaid sequence diagram");
       return [options] { return play_scenarios(*options); };
     }});

} // namespace
} // namespace regent::cli
