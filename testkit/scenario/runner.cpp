#include "testkit/scenario/runner.hpp"

#include "messages/format.hpp"
#include "testkit/scenario/commands.hpp"
#include "testkit/scenario/report.hpp"
#include "testkit/world.hpp"

#include <array>

namespace regent::scenario {

namespace {

/// A command that has slipped into an expectation would never run, and a rewrite would remove it.
void check_expectation(const Step& step) {
  for (const std::string& line : step.expected.value_or(Lines{})) {
    // Only indented output can begin with a command's name, as a topic may have one.
    const std::string_view first = words_of(line).at(0);
    if (line.starts_with(first) && is_command(first)) {
      throw Mistake(step.line, fmt::format("the command \"{}\" stands in this one's expected "
                                           "output. Put an empty line before it",
                                           line));
    }
  }
}

class Stage {
public:
  explicit Stage(std::optional<std::uint64_t> seed) : seed_(seed) {}

  Lines perform(const Step& step) {
    Arguments arguments(step);
    Lines printed;
    if (arguments.name() == cluster_command) {
      if (cluster_) {
        arguments.refuse("cluster can only be the first command");
      }
      start(cluster_options(arguments));
    } else {
      if (!cluster_) {
        start({.log_level = spdlog::level::off});
        take_output(std::string(cluster_command));
      }
      printed = execute(*cluster_, arguments);
    }
    // Nobody would see it, and all that follows would go wrong for no plain reason.
    if (const Error refusal = refusal_among(cluster_->transcript()); refusal && !step.expected) {
      throw Mistake(step.line, fmt::format("the request was refused: {}\n  If that is meant, put "
                                           "---- under it, and expect the error",
                                           refusal));
    }
    Lines output = take_output(step.command);
    output.insert(output.end(), printed.begin(), printed.end());
    return output.empty() ? Lines{"ok"} : output;
  }

  [[nodiscard]] std::string diagram() const { return diagram_.text(); }

private:
  void start(testkit::Options options) {
    options.seed = options.seed ? options.seed : seed_;
    cluster_ = std::make_unique<testkit::Cluster>(std::move(options));
  }

  Lines take_output(const std::string& command) {
    Lines output = take_role_changes();
    std::ranges::move(digest(cluster_->transcript()), std::back_inserter(output));
    diagram_.add(command, cluster_->transcript());
    // The events stay, for the next command to look at.
    world_of(*cluster_).network().transcript().clear();
    return output;
  }

  Lines take_role_changes() {
    constexpr std::array roles{"is standby", "is active", "has stopped"};
    Lines lines;
    for (const auto& [node, machine] : world_of(*cluster_).machines()) {
      for (std::size_t& seen = roles_seen_[node]; seen < machine.role_changes.size(); ++seen) {
        const RoleChange& change = machine.role_changes[seen];
        lines.push_back(fmt::format(
            "{} {}{}{}", to_string(node), roles.at(static_cast<std::size_t>(change.role)),
            change.role == Role::Active ? fmt::format(" at epoch {}", change.epoch) : "",
            change.refusal ? ", refusing the cluster" : ""));
      }
    }
    return lines;
  }

  std::optional<std::uint64_t> seed_;
  std::unique_ptr<testkit::Cluster> cluster_;
  std::map<testkit::Node, std::size_t> roles_seen_;
  Diagram diagram_;
};

} // namespace

Performance perform(const std::vector<Step>& steps, std::optional<std::uint64_t> seed) {
  Stage stage(seed);
  Performance performance;
  for (const Step& step : steps) {
    try {
      performance.outputs.push_back(stage.perform(step));
    } catch (const testkit::Failure& failure) {
      throw Mistake(step.line, failure.what());
    }
    if (!step.accepts(performance.outputs.back())) {
      check_expectation(step);
    }
  }
  performance.diagram = stage.diagram();
  return performance;
}

} // namespace regent::scenario
