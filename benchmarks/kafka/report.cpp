#include "benchmarks/kafka/report.hpp"

#include "tests/support/temp_dir.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <thread>

namespace regent::versus {
namespace {

using Json = nlohmann::ordered_json;

/// The value of the first "KEY: VALUE" line of a file under /proc.
std::string system_fact(const char* file, std::string_view key) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(key)) {
      return line.substr(line.find_first_not_of(": \t", key.size()));
    }
  }
  return "unknown";
}

Json row_json(const Row& row) {
  Json json{{"name", row.figure.name}, {"unit", row.figure.unit}};
  for (const auto& [contestant, samples] : row.by_contestant) {
    json[contestant] = {{"median", samples.median()},
                        {"min", samples.least()},
                        {"max", samples.most()},
                        {"runs", samples.values}};
  }
  for (const Comparison& comparison : comparisons) {
    if (const auto ratio = row.ratio(comparison)) {
      json[comparison.json_key] = *ratio;
    }
  }
  return json;
}

/// In Markdown, without the columns that would be empty.
std::string table_of(const Section& section) {
  std::vector<std::string> lines{"| |", "|---|"};
  for (const Row& row : section.rows) {
    lines.push_back(fmt::format("| {} |", row.figure.name));
  }
  const auto add_column = [&](const std::string& heading, const auto& cell_of) {
    std::vector<std::string> cells;
    std::ranges::transform(section.rows, std::back_inserter(cells), cell_of);
    if (!std::ranges::all_of(cells, &std::string::empty)) {
      lines[0] += fmt::format(" {} |", heading);
      lines[1] += "---|";
      for (std::size_t row = 0; row < cells.size(); ++row) {
        lines[row + 2] += fmt::format(" {} |", cells[row]);
      }
    }
  };
  for (const char* contestant : {kafka_name, kraft_name, regent_name, floor_name}) {
    add_column(contestant, [&](const Row& row) {
      const auto found = row.by_contestant.find(contestant);
      return found != row.by_contestant.end() ? found->second.text(row.figure.unit) : "";
    });
  }
  for (const Comparison& comparison : comparisons) {
    add_column(comparison.heading, [&](const Row& row) {
      const auto ratio = row.ratio(comparison);
      return ratio ? three_digits(*ratio) : "";
    });
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

} // namespace

double Samples::median() const {
  auto sorted = values;
  std::ranges::sort(sorted);
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

double Samples::least() const {
  return std::ranges::min(values);
}

double Samples::most() const {
  return std::ranges::max(values);
}

std::string Samples::text(const std::string& unit) const {
  const auto middle = fmt::format("{} {}", three_digits(median()), unit);
  return values.size() == 1
             ? middle
             : fmt::format("{} ({} to {})", middle, three_digits(least()), three_digits(most()));
}

std::optional<double> Row::ratio(const Comparison& comparison) const {
  if (!by_contestant.contains(comparison.other) || !by_contestant.contains(regent_name)) {
    return std::nullopt;
  }
  const double quotient =
      by_contestant.at(comparison.other).median() / by_contestant.at(regent_name).median();
  return figure.is_rate() == comparison.is_floor ? quotient : 1 / quotient;
}

std::string three_digits(double value) {
  return value >= 100 ? fmt::format("{:.0f}", value) : fmt::format("{:#.3g}", value);
}

void progress(const std::string& text) {
  static const auto start = std::chrono::steady_clock::now();
  const auto seconds = (std::chrono::steady_clock::now() - start) / std::chrono::seconds(1);
  fmt::print(stderr, "[{:3}:{:02}] {}\n", seconds / 60, seconds % 60, text);
}

Report::Report(std::filesystem::path folder, std::string command)
    : folder_(std::move(folder)), command_(std::move(command)) {
  std::filesystem::create_directories(folder_);
}

void Report::begin_section(std::string name, std::string description) {
  progress(fmt::format("{}: {}", name, description));
  sections_.push_back({std::move(name), std::move(description)});
}

void Report::add(const Figure& figure, const std::string& contestant, double value) {
  progress(
      fmt::format("    {}, {}: {} {}", contestant, figure.name, three_digits(value), figure.unit));
  auto& rows = sections_.back().rows;
  auto row =
      std::ranges::find_if(rows, [&](const Row& each) { return each.figure.name == figure.name; });
  if (row == rows.end()) {
    row = rows.insert(rows.end(), {figure});
  }
  row->by_contestant[contestant].values.push_back(value);
  save();
}

void Report::save() const {
  Json json{{"command", command_},
            {"processor", system_fact("/proc/cpuinfo", "model name")},
            {"cores", std::thread::hardware_concurrency()},
            {"memory", system_fact("/proc/meminfo", "MemTotal")}};
  for (const Section& section : sections_) {
    Json& entry = json["cases"][section.name];
    entry["description"] = section.description;
    for (const Row& row : section.rows) {
      entry["figures"].push_back(row_json(row));
    }
  }
  test::write_file(folder_ / "results.json", json.dump(2) + '\n');
  test::write_file(folder_ / (sections_.back().name + ".svg"), draw_chart(sections_.back()));
}

void Report::print_summary() const {
  for (const Section& section : sections_) {
    fmt::print("\n{}\n\n{}\n", section.description, table_of(section));
  }
  fmt::print("\nThe figures and their charts are in {}\n", folder_.native());
}

} // namespace regent::versus
