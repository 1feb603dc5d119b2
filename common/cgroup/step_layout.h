#pragma once

#include "common/cgroup/location.h"
#include "common/sys/clock.h"

// Where Slurm's cgroup layer puts a step:
//
//   v1   MOUNT/slurm/uid_U/job_J/          slurmstepd, and what it runs itself
//                               step_S/    the tasks
//   v2   SCOPE/JOB/step_S/slurm/           slurmstepd, and what it runs itself
//                         user/task_N/     the tasks
namespace cleanstep::cgroup {

// For a slurmstepd that Slurm has just moved into place. `step_name` is "0", "batch" and so on.
Result<Location> locate_own_step(const Hierarchy& hierarchy, std::string_view step_name);

Location tasks_of(const Location& step);

// On v1 all the steps of a job share it.
Location manager_home_of(const Location& step);

// On v1 task/cgroup and jobacct_gather/cgroup keep the same path in hierarchies of their own.
Location in_hierarchy_of(std::string_view controller, const Location& step);

// Removes a step whose tasks are gone, and each parent that it was the last in, under the flock that
// Slurm takes for those. Never call it around Slurm's cgroup layer, which would wait for that flock.
//
// What remains in the manager's home was left by a script. The job's user's processes are killed. Those
// of root are a site's daemons, and are moved out, as is the caller.
Result<> remove_step(const Location& step, uid_t job_user, sys::Deadline deadline);

}  // namespace cleanstep::cgroup
