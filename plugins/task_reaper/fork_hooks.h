#pragma once

#include "common/sys/result.h"

// Slurm calls no task plugin before a prolog or epilog, but it must fork to run one.
namespace cleanstep::reaper {

// For init().
Result<> watch_forks_of_slurmd();

Result<> watch_forks_of_extern_step();

}  // namespace cleanstep::reaper
