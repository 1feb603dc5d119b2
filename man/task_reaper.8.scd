task_reaper(8)

# NAME

task_reaper - Slurm task plugin that reaps orphans and watches prologs

# SYNOPSIS

In slurm.conf, ahead of any other task plugins:

	TaskPlugin=task/reaper,task/cgroup,task/affinity

# DESCRIPTION

The plugin puts a small process, *cleanstep-reaper*, above each slurmstepd. It
adopts and reaps the processes that the step orphans, under any tracker.

It also watches prologs and epilogs. Slurm waits for a script's output to be
closed, so a background process can hold up a job long after the script has
exited. The plugin lets such a process finish its work. It ends the wait for a
daemon after *DaemonGrace*, and for an idle process after *ScriptIdleGrace*: see
*cleanstep.conf*(5). They live on, and *cleanstep-holders* discards their output.

With proctrack/lockedcgroup, a step whose user can reach dockerd gets a
*DOCKER_HOST* that names *cleanstep-relay*. That records the job's containers,
so that they end with it.

Slurm loads the plugin only if it was built for exactly the running release.
Otherwise slurmd does not start.

# SEE ALSO

*cleanstep*(8), *cleanstep.conf*(5), *proctrack_lockedcgroup*(8),
*slurm.conf*(5)

In /usr/share/doc/cleanstep/docs: scripts.md and leftovers.md.
