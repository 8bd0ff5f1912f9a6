#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace regent::versus {

inline constexpr const char* kafka_name = "Kafka";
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

struct Row {
  Figure figure;
  std::map<std::string, Samples> by_contestant;

  /// How many times better Regent's median is than Kafka's. Zero unless both were measured.
  [[nodiscard]] double advantage() const;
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

/// A line on standard error, after the time since the first.
void progress(const std::string& text);

[[nodiscard]] std::string draw_chart(const Section& section);

} // namespace regent::versus
