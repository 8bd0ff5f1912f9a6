#include "tools/cli/command.hpp"

#include "messages/overloaded.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <concepts>
#include <cstdio>
#include <exception>
#include <limits>
#include <map>

namespace regent::cli {
namespace {

/// CLI11 alone would take "010" as octal, "" as zero, and clamp a number that is too large.
template <std::integral Number>
CLI::Option* add_number(CLI::App& app, const Flags::Flag& flag, Number* target) {
  const auto parse = [target, name = flag.name](const std::string& text) {
    const auto* last = std::to_address(text.end());
    const auto [end, failure] = std::from_chars(text.data(), last, *target);
    if (failure != std::errc{} || end != last) {
      throw CLI::ValidationError(name, fmt::format("\"{}\" is not a whole number from {} to {}",
                                                   text, std::numeric_limits<Number>::min(),
                                                   std::numeric_limits<Number>::max()));
    }
  };
  return app.add_option_function<std::string>(flag.name, parse, flag.help)
      ->type_name("N")
      ->default_str(flag.required ? "" : std::to_string(*target));
}

/// An empty value is most often a shell variable that is not set, and must not pass for no flag.
std::string refuse_empty(const std::string& value) {
  return value.empty() ? "the value is empty" : "";
}

void add_flag(CLI::App& app, const Flags::Flag& flag) {
  auto* option = std::visit(
      Overloaded{
          [&](bool* target) { return app.add_flag(flag.name, *target, flag.help); },
          [&](std::string* target) {
            return app.add_option(flag.name, *target, flag.help)
                ->capture_default_str()
                ->check(refuse_empty);
          },
          [&](std::vector<std::string>* target) {
            auto* repeated = app.add_option(flag.name, *target, flag.help);
            return repeated->allow_extra_args(repeated->get_positional())->check(refuse_empty);
          },
          [&](auto* target) { return add_number(app, flag, target); },
      },
      flag.target);
  option->required(flag.required);
  if (!flag.placeholder.empty()) {
    option->type_name(flag.placeholder);
  }
  if (!flag.choices.empty()) {
    option->check(CLI::IsMember(flag.choices));
  }
}

int dispatch(int argc, char** argv) {
  CLI::App app("Regent: Kafka's ZooKeeper-mode controller, as a process of its own.", "regent");
  app.set_version_flag("--version", "regent " REGENT_VERSION);
  app.require_subcommand(0, 1);
  app.footer("`regent SUBCOMMAND --help` shows a command's flags and an example.");

  std::map<std::string, Action> actions;
  for (const auto& command : Command::all()) {
    auto* parser = app.add_subcommand(command.name, command.summary);
    parser->footer(fmt::format("Example:\n  {}", command.example));
    Flags flags;
    actions[command.name] = command.declare(flags);
    for (const auto& flag : flags.all()) {
      add_flag(*parser, flag);
    }
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_ok : exit_bad_usage;
  }
  if (app.get_subcommands().empty()) {
    fmt::print(stderr, "{}", app.help());
    return exit_bad_usage;
  }
  return actions.at(app.get_subcommands().front()->get_name())();
}

} // namespace
} // namespace regent::cli

int main(int argc, char** argv) {
  try {
    const int status = regent::cli::dispatch(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      std::fputs("regent: cannot write to standard output\n", stderr);
      return std::max(status, regent::cli::exit_failed);
    }
    return status;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "regent: %s\n", error.what());
    return regent::cli::exit_failed;
  }
}
