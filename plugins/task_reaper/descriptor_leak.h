#pragma once

#include "common/sys/result.h"

namespace cleanstep::reaper {

// slurmd sets close-on-exec for a new slurmstepd only on descriptors below 256. The rest reach the job's
// tasks, and among them are the pipes of other jobs' scripts. For init(): sets it on the rest too.
Result<> stop_descriptor_leak();

}  // namespace cleanstep::reaper
