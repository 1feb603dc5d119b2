#pragma once

#include "common/cgroup/tree.h"
#include "common/slurm/private_api.h"

// Slurm's own cgroup layer makes and removes a step's directories. That keeps the limits of task/cgroup
// in force on v2, and the paths that other tools know.
namespace cleanstep::tracker {

struct StepCgroups {
    cgroup::Tree whole;
    cgroup::Tree tasks;
    cgroup::Tree manager_home;
};

// In slurmd it fails, with the remedy, on a node where no step could be tracked.
Result<> initialize_cgroups();

// Call both under the user's lock. A failed creation leaves nothing behind.
Result<StepCgroups> create_cgroups(cs_step* record, const cs_step_facts& step);
Result<> remove_cgroups(const StepCgroups& cgroups, uid_t job_user);

}  // namespace cleanstep::tracker
