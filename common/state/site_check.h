#pragma once

#include <string>
#include <vector>

#include "common/sys/clock.h"
#include "common/sys/result.h"

// The program whose exit status says whether a node may return to service.
namespace cleanstep::state {

// The program and its arguments, split as a shell would. Nothing is run.
Result<std::vector<std::string>> split_command(const std::string& command);

// Slurm ignores a HealthCheckProgram's status, so most may exit with 0 on a sick node. LBNL NHC does not,
// unless it is wrapped or detached. False if the program or NHC's settings cannot be read in time.
bool status_is_verdict(const std::string& health_check, sys::Clock::duration patience);

}  // namespace cleanstep::state
