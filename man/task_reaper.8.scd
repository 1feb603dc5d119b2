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
exited. The plugin logs who holds the output. It lets work finish, and ends the
wait for a daemon or an idle process after the graces of *cleanstep.conf*(5).
They live on, and *cleanstep-holders* discards their output. Slurm still gets
the script's own exit status and output.

With proctrack/lockedcgroup, it offers each step of a Docker user a relay to
dockerd, *cleanstep-relay*, so that the job's containers end with it.

If one of these programs is missing or dies, Slurm behaves as it does without the
plugin, and slurmd's log says so.

Slurm loads the plugin only if it was built for exactly the running release.
Otherwise slurmd does not start.

# SEE ALSO

*cleanstep*(8), *cleanstep.conf*(5), *proctrack_lockedcgroup*(8),
*slurm.conf*(5)

In /usr/share/doc/cleanstep/docs: scripts.md and leftovers.md.
