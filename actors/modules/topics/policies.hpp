// Putting a request's topics to the placement and admission policies.
#pragma once

#include "actors/controller/term/term.hpp"
#include "actors/modules/topics/topic_requests.hpp"

namespace regent {

/// For one request: the loads that a policy sees include what it has placed since.
[[nodiscard]] PlacementFacts placement_facts(const Term& term);

[[nodiscard]] Error check_admission(const Term& term, const std::string& name,
                                    const znodes::Topic& topic, const ConfigMap& config,
                                    std::size_t existing_partitions);

} // namespace regent
