cleanstep.conf(5)

# NAME

cleanstep.conf - optional settings of the cleanstep plugins for Slurm

# SYNOPSIS

/etc/slurm/cleanstep.conf

# DESCRIPTION

Without this file, every setting has its default. It is read from Slurm's system
configuration folder on each node, wherever slurm.conf comes from: configless
Slurm does not deliver it. Only root may own it or be able to write it.

As in slurm.conf, a line holds one or more _Key_=_Value_ pairs, keys are in any
letter case, and *#* begins a comment. The file may have up to 64 KiB.

A change needs no restart. *cleanstep check* reports mistakes, and *cleanstep
status* shows the values in force. While the file has a mistake,
*spank_x11guard*(8) keeps slurmd from starting. A running slurmd then neither
returns nor reboots its node, and takes *ScriptIdleGrace* as 0 and *Containers*
as no unless the file sets them.

# SETTINGS

*ScriptIdleGrace*=_seconds_
	How long a finished prolog or epilog may hold up its job through background
	processes that do no work. They live on. 0 waits for ever. The
	default is 300.

*DaemonGrace*=_seconds_
	How long a finished prolog or epilog may hold up its job through a daemon
	that it started. The daemon lives on. 0 waits for ever. The default is 10.

*AutoResume*=*yes*|*no*
	Whether a node that cleanstep drained returns to service once the stuck
	processes are gone. The default is yes.

*MaxResumesPerDay*=_count_
	How often a node may return by itself in 24 hours. The default is 3.

*ResumeCheck*=_program_ [_argument_...]
	A program, by its absolute path, that must exit with 0 before the node
	returns. It is tried again until it does. Words are split as in a shell; put
	the whole value in double quotes if it has a *=*. The default is Slurm's
	*HealthCheckProgram* if that is LBNL Node Health Check. With any other
	*HealthCheckProgram*, the node stays drained until this is set.

*RebootAfter*=_seconds_
	How long something may stay stuck in the kernel before Slurm is asked to
	reboot the node, once its other jobs have ended. That is never done for a
	network file system, or over someone else's drain. It needs *RebootProgram*
	in slurm.conf. The default is 0, for never.

*Containers*=*yes*|*no*
	Whether the Docker containers that a job starts end with it. Steps of a user
	who can reach dockerd then get a *DOCKER_HOST* that names a relay, which
	records the containers that they start. The default is yes.

*TellUser*=*yes*|*no*
	Whether a step's standard error gets a line about the processes, shared
	memory and dead mounts that it left behind. Containers end too late for that.
	The default is no, since some workflows take any such output for a failure.

*IgnoreRules*=_id_[,_id_...]
	The rules that *spank_x11guard*(8) and *cleanstep check* skip. Several such
	lines add up. The default is none.

# EXAMPLE

```
# Our epilog flushes a cache in the background, however long it takes.
ScriptIdleGrace=0
MaxResumesPerDay=1
```

# SEE ALSO

*cleanstep*(8), *slurm.conf*(5), *task_reaper*(8)
