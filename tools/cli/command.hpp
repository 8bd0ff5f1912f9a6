// The program's commands. Each lives in a file of its own, and registers itself there:
//
//   namespace {
//   const Command hello_command({
//       .name = "hello",
//       .summary = "Greet someone",
//       .example = "regent hello --name Ada",
//       .declare = [](Flags& flags) -> Action {
//         auto name = std::make_shared<std::string>("world");
//         flags.option("--name", *name, "Whom to greet");
//         return [name] { ...; return exit_ok; };
//       }});
//   }
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace regent::cli {

inline constexpr int exit_ok = 0;
inline constexpr int exit_failed = 1;
inline constexpr int exit_bad_usage = 2;

/// A command's flags, as data. Only main.cpp includes the parser, which is slow to compile.
class Flags {
public:
  struct Flag {
    using Target = std::variant<bool*, std::int32_t*, std::int64_t*, std::uint64_t*, std::string*,
                                std::vector<std::string>*>;

    /// Without dashes, a positional argument.
    std::string name;
    Target target;
    std::string help;
    /// Stands for the value in the help.
    std::string placeholder;
    bool required = false;
    /// If not empty, the only values allowed.
    std::vector<std::string> choices;
  };

  /// The value that `target` has now is the default. A bool takes no value, and a vector takes one
  /// each time its flag is given.
  template <class T>
  void option(const std::string& name, T& target, const std::string& help,
              const std::string& placeholder = {}) {
    add({name, &target, help, placeholder});
  }
  template <class T>
  void required(const std::string& name, T& target, const std::string& help,
                const std::string& placeholder = {}) {
    add({name, &target, help, placeholder, true});
  }
  void add(Flag flag) { flags_.push_back(std::move(flag)); }

  [[nodiscard]] const std::vector<Flag>& all() const { return flags_; }

private:
  std::vector<Flag> flags_;
};

/// Runs once the flags are parsed, and returns the exit status. It keeps their targets alive.
using Action = std::function<int()>;

class Command {
public:
  struct Definition {
    const char* name;
    const char* summary;
    const char* example;
    Action (*declare)(Flags&);
  };

  explicit Command(Definition definition) { registry().push_back(definition); }

  [[nodiscard]] static const std::vector<Definition>& all() { return registry(); }

private:
  static std::vector<Definition>& registry() {
    static std::vector<Definition> definitions;
    return definitions;
  }
};

} // namespace regent::cli
