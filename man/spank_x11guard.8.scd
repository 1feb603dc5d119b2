spank_x11guard(8)

# NAME

spank_x11guard - Slurm plugin that refuses settings which break job cleanup

# SYNOPSIS

In plugstack.conf:

	required spank_x11guard.so

# DESCRIPTION

When slurmd starts, the guard applies the rules of *cleanstep check* to the
node's configuration. It logs every finding with the line to write instead. If a
setting is sure to break cleanup, such as PrologFlags=X11 with a tracker that
uses no cgroups, slurmd does not start. *IgnoreRules* in *cleanstep.conf*(5)
turns a rule off.

Slurm ignores the refusal of a plugin that is listed as *optional*.

*srun*, *sbatch* and *salloc* fail if a required plugin is missing or was built
for another Slurm series. So install the guard on every host that reads
plugstack.conf before you add the line. In those commands it only undoes the
*DOCKER_HOST* that *task_reaper*(8) has set.

# SEE ALSO

*cleanstep*(8), *cleanstep.conf*(5), *spank*(8)

In /usr/share/doc/cleanstep/docs on a compute node: rules.md and rollout.md.
