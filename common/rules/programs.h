#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "common/rules/facts.h"

namespace cleanstep::rules {

// The Prolog or Epilog lines that count.
std::vector<Setting> job_scripts(const Facts& facts, std::string_view key);

// Looks at each program that cleanup depends on, from a process that can be abandoned.
std::vector<Program> examine_programs(const Facts& facts);

// Whether the sweep would take HealthCheckProgram's exit status for a verdict on the node.
bool health_check_gives_verdict(const Facts& facts);

// The path after "#!" in the first bytes of a script, as the kernel reads it.
std::optional<std::string_view> parse_interpreter(std::string_view start);

}  // namespace cleanstep::rules
