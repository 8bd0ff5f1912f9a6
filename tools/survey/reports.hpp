// Findings as tables for people, with the verdict last, and as JSON, in which no list is cut short.
#pragma once

#include "actors/modules/what_if/forecast.hpp"
#include "tools/survey/fitness.hpp"

#include <string>

namespace regent::survey {

[[nodiscard]] std::string as_text(const Fitness& fitness);
[[nodiscard]] std::string as_json(const Fitness& fitness);

[[nodiscard]] std::string as_text(const Forecast& forecast);
[[nodiscard]] std::string as_json(const Forecast& forecast);

} // namespace regent::survey
