#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace regent::versus {

inline constexpr const char* kafka_name = "Kafka";
inline constexpr const char* kraft_name = "KRaft";
inline constexpr const char* regent_name = "Regent";
inline constexpr const char* floor_name = "ZooKeeper alone";

struct Figure {
  std::string name;
  std::string unit = "s";

  [[nodiscard]] bool is_rate() const { return unit.ends_with("/s"); }
};

/// One value for each run. Never empty.
struct Samples {
  std::vector<double> values;

  [[nodiscard]] double median() const;
  [[nodiscard]] double least() const;
  [[nodiscard]] double most() const;
  /// As in "1.20 s (1.10 to 1.35)".
  [[nodiscard]] std::string text(const std::string& unit) const;
};

/// Regent's median beside another contestant's.
struct Comparison {
  const char* other;
  const char* json_key;
  const char* heading;
  /// If so, it says how many times as long Regent takes, and else how many times as well it does.
  bool is_floor = false;
};

inline constexpr std::array<Comparison, 3> comparisons{{
    {kafka_name, "times_better", "Times as fast as Kafka"},
    {kraft_name, "times_better_than_kraft", "Times as fast as KRaft"},
    {floor_name, "times_floor", "Times the floor", true},
}};

struct Row {
  Figure figure;
  std::map<std::string, Samples> by_contestant;

  /// Absent unless both were measured.
  [[nodiscard]] std::optional<double> ratio(const Comparison& comparison) const;
};

struct Section {
  std::string name;
  std::string description;
  std::vector<Row> rows;
};

/// Prints each measurement and rewrites its files at once, so that a run can be ended at any time.
class Report {
public:
  Report(std::filesystem::path folder, std::string command);

  void begin_section(std::string name, std::string description);
  void add(const Figure& figure, const std::string& contestant, double value);
  void print_summary() const;

private:
  void save() const;

  std::filesystem::path folder_;
  std::string command_;
  std::vector<Section> sections_;
};

[[nodiscard]] std::string three_digits(double value);

/// A line on standard error, after the time since the first.
void progress(const std::string& text);

[[nodiscard]] std::string draw_chart(const Section& section);

} // namespace regent::versus
