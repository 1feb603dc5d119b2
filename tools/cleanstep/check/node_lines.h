#pragma once

#include <functional>
#include <optional>
#include <string>

#include "common/rules/facts.h"

namespace cleanstep::rules {

// The index among the settings of the first NodeName line whose list of hosts is wanted.
std::optional<size_t> find_node_line(const Config& config,
                                     const std::function<bool(const std::string& hosts)>& is_wanted);

// What that line states, over the NodeName=DEFAULT lines above it.
Topology stated_topology(const Config& config, size_t node_line);

}  // namespace cleanstep::rules
