#pragma once

#include <string>
#include <vector>

namespace regent::tools {

/// Rows for people to read, in aligned columns under a heading.
class Table {
public:
  using Row = std::vector<std::string>;

  explicit Table(const Row& heading) { add(heading); }

  /// Cells may hold names from outside: they are made printable.
  void add(const Row& row);

  [[nodiscard]] bool empty() const { return rows_.size() == 1; }
  /// Each line ends in a newline.
  [[nodiscard]] std::string text() const;

private:
  std::vector<Row> rows_;
  std::vector<std::size_t> widths_;
};

} // namespace regent::tools
