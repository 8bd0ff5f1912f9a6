#include "runtime/monitor/table.hpp"

#include "messages/printable.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace regent::tools {

void Table::add(const Row& row) {
  Row& cells = rows_.emplace_back();
  widths_.resize(std::max(widths_.size(), row.size()));
  for (std::size_t column = 0; column < row.size(); ++column) {
    cells.push_back(printable(row[column]));
    widths_[column] = std::max(widths_[column], cells.back().size());
  }
}

std::string Table::text() const {
  std::string out;
  for (const Row& row : rows_) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      line += fmt::format("{:<{}}  ", row[column], widths_[column]);
    }
    line.erase(line.find_last_not_of(' ') + 1);
    out += line + '\n';
  }
  return out;
}

} // namespace regent::tools
