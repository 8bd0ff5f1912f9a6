#include <regent/insight.hpp>

#include <algorithm>

namespace regent {

std::optional<double> Metrics::find(std::string_view series) const {
  const auto found = std::ranges::find(values, series, &Sample::series);
  return found != values.end() ? std::optional(found->number) : std::nullopt;
}

} // namespace regent
