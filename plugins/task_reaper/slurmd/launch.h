#pragma once

#include "common/sys/result.h"

namespace cleanstep::reaper {

// From now on each slurmstepd gets a reaper above it, and prologs and epilogs go through our prep plugin.
Result<> start_in_slurmd();

// The first move of a process between cgroups waits some 10 ms for the kernel (an RCU grace period), and
// those that follow it closely do not. This gets that wait under way while slurmstepd is still being loaded.
Result<> prepare_for_launch();

}  // namespace cleanstep::reaper
