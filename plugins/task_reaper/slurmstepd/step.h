#pragma once

#include "common/slurm/private_api.h"
#include "common/sys/result.h"

namespace cleanstep::reaper {

// Once slurmstepd is in its cgroup, and before it runs anything.
Result<> begin_step(cs_step* step);

Result<> end_step();

}  // namespace cleanstep::reaper
