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

Location manager_home_of(const Location& step);
// By all the steps of a job, as on v1.
bool is_manager_home_shared(const Location& location);

// The names that Slurm may have given a job's cgroup, for a slurmstepd that has yet to enter it.
Result<std::vector<Location>> guess_job_cgroups(const Hierarchy& hierarchy, std::string_view node, uid_t user,
                                                uint32_t job, std::string_view sluid);

// Whether the membership lies in any step of Slurm's, and in one of this node's.
bool is_in_a_step(std::string_view membership);
bool is_in_step_of(const std::string& node, const std::string& membership);

// What task/cgroup and jobacct_gather/cgroup have made on v1. One that holds a site's daemon stays.
void remove_from_other_hierarchies(const Location& step);

// Removes a step whose tasks are gone, and each parent that it was the last in, under the flock that
// Slurm takes for those. Never call it around Slurm's cgroup layer, which would wait for that flock.
//
// What remains in the manager's home was left by a script. The job's user's processes are killed. Those
// of root are a site's daemons, and are moved out, as is the caller.
Result<> remove_step(const Location& step, uid_t job_user, sys::Deadline deadline);

// What the job of this step is charged for in tmpfs, /dev/shm and System V segments. 0 if the job has no
// memory cgroup, or if the amount is within the kernel's error.
uint64_t measure_shared_kib(const Location& step);

}  // namespace cleanstep::cgroup
