#pragma once

#include "tools/cleanstep/sweep/pass.h"

namespace cleanstep::sweep {

// An abandoned step must be gone within 10 s of its job's end, of which nothing on the node tells.
inline constexpr Duration job_poll = std::chrono::seconds(8);

// When the tasks of a running step are due for SIGKILL, if its slurmstepd does not answer slurmd and the job
// has ended.
std::optional<sys::Deadline> time_to_kill_unanswered(Pass& pass, const state::Lease& lease);

// For a slurmstepd that is late or silent, and that the kernel does not hold. Explains it, and continues or
// ends it where that can harm no work. `incident` is the step's, if it has one.
Result<> tend_slurmstepd(Pass& pass, const state::Lease& lease, state::Incident* incident);

// Gives Slurm's drain an incident, for a step that was gone before it could be examined.
void record_late_end(Pass& pass, const state::Lease& lease, state::Incident* slow);

}  // namespace cleanstep::sweep
