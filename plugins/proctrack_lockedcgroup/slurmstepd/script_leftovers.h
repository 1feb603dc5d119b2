#pragma once

#include <vector>

#include "common/cgroup/tree.h"

namespace cleanstep::tracker {

// TaskEpilog and RunInJob scripts run in slurmstepd's own cgroup, `home`, and leave their background
// processes there. Kills those, and returns them. Spares what slurmstepd's other threads are running,
// such as UnkillableStepProgram.
Result<std::vector<pid_t>> kill_script_leftovers(const cgroup::Tree& home, uid_t job_user);

}  // namespace cleanstep::tracker
