// A group of bars for each figure, each group to its own scale, with a whisker for the range.
#include "benchmarks/kafka/report.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace regent::versus {
namespace {

constexpr int chart_width = 900;
constexpr int margin = 16;
constexpr int bars_left = 330;
constexpr double longest_bar = 330;
constexpr int line_height = 18;

const char* colour_of(const std::string& contestant) {
  if (contestant == regent_name) {
    return "#0072b2";
  }
  if (contestant == kraft_name) {
    return "#009e73";
  }
  return contestant == kafka_name ? "#e69f00" : "#999999";
}

std::string label(double x, int y, const std::string& text, const char* weight = "normal") {
  return fmt::format("<text x='{:.1f}' y='{}' font-weight='{}'>{}</text>\n", x, y + 12, weight,
                     text);
}

std::string draw_row(const Row& row, int top) {
  double largest = 0;
  for (const auto& [contestant, samples] : row.by_contestant) {
    largest = std::max(largest, samples.most());
  }
  const double scale = largest > 0 ? longest_bar / largest : 0;
  std::string svg = label(margin, top, row.figure.name, "bold");
  int below = top;
  for (const Comparison& comparison : comparisons) {
    if (const auto ratio = row.ratio(comparison)) {
      below += line_height;
      svg += label(margin, below, fmt::format("{}: {}", comparison.heading, three_digits(*ratio)));
    }
  }
  for (const auto& [contestant, samples] : row.by_contestant) {
    svg += fmt::format("<rect x='{}' y='{}' width='{:.1f}' height='14' fill='{}'/>\n", bars_left,
                       top, samples.median() * scale, colour_of(contestant));
    svg += fmt::format("<path d='M{:.1f} {}H{:.1f}' stroke='#222'/>\n",
                       bars_left + (samples.least() * scale), top + 7,
                       bars_left + (samples.most() * scale));
    svg += label(bars_left + (samples.most() * scale) + 6, top,
                 fmt::format("{}: {}", contestant, samples.text(row.figure.unit)));
    top += line_height;
  }
  return svg;
}

} // namespace

std::string draw_chart(const Section& section) {
  std::string body = label(margin, margin, section.description, "bold");
  int top = margin + (2 * line_height);
  for (const Row& row : section.rows) {
    body += draw_row(row, top);
    top += (line_height * static_cast<int>(row.by_contestant.size())) + margin;
  }
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "font-family='sans-serif' font-size='12' fill='#222'>\n"
      "<rect width='100%' height='100%' fill='#fff'/>\n{2}</svg>\n",
      chart_width, top, body);
}

} // namespace regent::versus
