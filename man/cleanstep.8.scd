cleanstep(8)

# NAME

cleanstep - check, explain and repair job cleanup on a Slurm node

# SYNOPSIS

*cleanstep check* [*--strict*] [*--no-local*] [_option_...]++
*cleanstep nodes* [_option_...]++
*cleanstep status* [_option_...]++
*cleanstep incidents* [_job_] [_option_...]++
*cleanstep history* [_job_] [*-u* _user_] [*-S* _time_] [*--summary*] [_option_...]++
*cleanstep sweep* [*--dry-run*] [_option_...]++
*cleanstep metrics* [*-o* _file_] [_option_...]

# DESCRIPTION

*check* and *nodes* run on any host, as any user. The other subcommands read the
records of a compute node, and need root.

A _job_ is named as for Slurm's tools: 812, 5\_1, 7+1 or 1.batch. The id of an
array or a heterogeneous job stands for all its parts.

*check*
	Lists the Slurm settings that break job cleanup or put it at risk, each
	with the line to write instead. It needs no running Slurm.

*nodes*
	Groups the cluster's drained and long-completing nodes by cause, and says
	which need a human. It runs on any host that can reach the controller.

*status*
	Shows the node's steps, what is slow or stuck, and the settings in force. It
	also shows held scripts, which have exited while a background process keeps
	their output open, and whether the warden runs: the thread in slurmd that
	watches for stuck steps.

*incidents* [_job_]
	Lists the times that a step or script would not end. With a job id, reports
	what that job's processes were stuck on, or are waiting for.

*history* [_job_]
	Lists what was done to jobs and what they left behind, and sums it by user.

*sweep*
	Cleans up after stuck steps and dead slurmstepds, and drains or returns the
	node to match. slurmd starts it whenever it is needed.

*metrics*
	Prints the node's counters in the Prometheus text format.

# OPTIONS

*-f*, *--file* _file_
	The slurm.conf to read, instead of the one that Slurm would find.

*-N*, *--node* _name_
	The NodeName, instead of *SLURMD_NODENAME* or this host's. Not for *check*
	or *nodes*.

*--state-dir* _folder_
	The node's state folder, instead of the one that slurm.conf implies. Not
	for *check* or *nodes*.

*--json*
	Prints JSON. Not for *metrics*.

*--strict*
	Makes *check* exit with 1 on warnings too.

*--no-local*
	Makes *check* judge the files only, as on a host that is not a compute node.

*-u*, *--user* _name_
	Limits *history* to one user's jobs.

*-S*, *--since* _time_
	Limits *history* to what happened from then on. The time is as for sacct,
	such as 2027-01-31, 2027-01-31T08:00 or today, or an age such as 12h or 7d.

*--summary*
	Makes *history* print only the summary by user.

*--dry-run*
	Makes *sweep* say what it would do, and change nothing.

*-o*, *--output* _file_
	Makes *metrics* replace this file atomically instead of printing.

*-h*, *--help*
	Prints the subcommands, or after one of them, its options.

*-V*, *--version*
	Prints the version.

# EXIT STATUS

*0*
	Success.

*1*
	*check* refused a setting, *status* found a stuck step or script or no
	warden, or *sweep* reported an error.

*2*
	The command could not run.

# ENVIRONMENT

*SLURM_CONF*
	The slurm.conf to read when *--file* is not given.

# FILES

_SlurmdSpoolDir_/cleanstep/_NodeName_/
	The node's state folder.

# SEE ALSO

*cleanstep.conf*(5), *proctrack_lockedcgroup*(8), *spank_x11guard*(8),
*task_reaper*(8)

In /usr/share/doc/cleanstep/docs: drained.md and completing.md for what to do,
command.md for the output, rules.md for the findings of *check*.
