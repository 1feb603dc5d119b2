#pragma once

#include <future>

#include "common/sys/result.h"

namespace cleanstep::tracker {

// For the end of the tracker's wait, after which slurmstepd stops its kill timer. Up to 24.11 it unlocks the
// timer before it reads which thread to join. A SIGKILL that comes in between starts a new timer, and
// slurmstepd then waits for that one to fire and drain the node.
//
// A new timer needs Slurm's configuration lock, so another thread holds that until the caller next sleeps.
// Yields the end of that thread's work, if there is one.
Result<std::future<void>> hold_back_new_timer();

}  // namespace cleanstep::tracker
