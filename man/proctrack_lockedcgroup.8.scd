proctrack_lockedcgroup(8)

# NAME

proctrack_lockedcgroup - Slurm process tracker that ends all a step started

# SYNOPSIS

In slurm.conf:

	ProctrackType=proctrack/lockedcgroup

# DESCRIPTION

This plugin takes the place of proctrack/cgroup, on cgroup v1 or v2. It uses the
same cgroups and the same *cgroup.conf*(5), so limits and accounting work as
before. A step is its whole cgroup subtree. When the step ends, every process in
that subtree is killed and the cgroups are removed.

A process in an uninterruptible wait cannot be killed. If one outlasts
*UnkillableStepTimeout*, the node is drained with a reason that names the cause
and ends in "- cleanstep". The node returns to service when the process is gone,
unless it was drained for another reason too, a prolog or epilog has failed, or
the health check does not pass.

From Slurm 25.05, *srun --wait-for-children* accepts only trackers whose name
contains "proctrack/cgroup". For that, the plugin has the second name
proctrack/cgroup_locked.

Slurm loads the plugin only if it was built for exactly the running release.
Otherwise slurmd does not start.

# SEE ALSO

*cleanstep*(8), *cleanstep.conf*(5), *slurm.conf*(5), *task_reaper*(8)

In /usr/share/doc/cleanstep/docs: rollout.md, drained.md and tracker.md.
