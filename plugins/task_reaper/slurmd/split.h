#pragma once

namespace cleanstep::reaper {

// For a fork handler, in the process that is about to become slurmstepd. It returns in a new child, and the
// caller becomes the reaper. If there can be no child, it returns in the caller. Having Slurm execute the
// reaper instead would lose the job whenever that fails.
void put_reaper_above();

}  // namespace cleanstep::reaper
