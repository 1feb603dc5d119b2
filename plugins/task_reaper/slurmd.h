#pragma once

#include "common/sys/result.h"

namespace cleanstep::reaper {

// From now on each slurmstepd gets a reaper above it, and prologs and epilogs go through our prep plugin.
Result<> start_in_slurmd();

}  // namespace cleanstep::reaper
