# shellcheck shell=bash
# Jobs and nodes, as Slurm and the kernel see them. NODE is n1 unless given.

# submit SBATCH_ARGUMENT...: as the job user; prints the job's id. Its output goes to $WORK/ID.out.
submit() { as_user sbatch --parsable --chdir="$WORK" --output="$WORK/%j.out" "$@"; }

# job_field JOB FIELD: a field of `squeue --Format`, such as State, Reason or exit_code.
job_field() { squeue --noheader --states=all --jobs="$1" --Format="$2:"; }
job_state() { job_field "$1" State; }

# job_is JOB STATE, such as RUNNING, COMPLETING or COMPLETED
job_is() { output_is "$2" job_state "$1"; }

# job_has_ended JOB: in whatever state, and no longer completing.
job_has_ended() {
    local state
    state=$(job_state "$1") && [[ -n $state ]] || cannot_tell "the controller does not show job '$1'" || return
    [[ $state =~ ^(COMPLETED|CANCELLED|FAILED|TIMEOUT|OUT_OF_MEMORY|NODE_FAIL)$ ]] || fail "job $1 is $state"
}

cancel_all_jobs() {
    scancel --quiet --partition=all && wait_until prints_nothing squeue --noheader
}

# listed FORMAT [NODE]: asks about all nodes. The answer about one has stale counts of busy CPUs, so that an idle node can
# show as mixed or draining, and it would count as a message of the sweep's.
listed() {
    sinfo --noheader --Node --format="%N $1" | sed -n "s/^${2:-n1} //p" | grep --text '' ||
        cannot_tell "the controller does not show ${2:-n1}"
}

node_state() { listed %T "${1-}"; }
node_reason() { listed %E "${1-}"; }

# node_is STATE [NODE], such as idle, mixed, draining or drained
node_is() { output_is "$1" node_state "${2-}"; }

# Prints every process of the two job users, zombies and their own srun included.
job_processes() { ps --no-headers -o pid,user,stat,args -U jobuser,otheruser || true; }

# step_daemons [JOB[.STEP]]: prints the pid of each slurmstepd that serves a step.
# shellcheck disable=SC2120 # Tests pass the argument.
step_daemons() { pids_matching --full "^slurmstepd: \[${1:-[0-9]+}[].]"; }

# Prints the cgroup of every job, in every hierarchy. Slurm 26.05 names them by SLUID on cgroup v2.
job_cgroups() {
    find /sys/fs/cgroup -type d -regextype posix-extended \
        -regex '.*/(job_[0-9]+|[^/]*slurmstepd\.scope/s[0-9A-Z]{13})' -prune -print 2>/dev/null || true
}

# cgroup_of PID: prints its folder in the hierarchy that tracks processes.
cgroup_of() {
    if [[ $CLUSTER_CGROUP == v2 ]]; then
        sed -n 's|^0::|/sys/fs/cgroup|p' "/proc/$1/cgroup"
    else
        sed -nE 's|^[0-9]+:([^:]*,)?freezer(,[^:]*)?:|/sys/fs/cgroup/freezer|p' "/proc/$1/cgroup"
    fi
}

# step_cgroup JOB STEP: prints the folder of a running step, such as 0, batch or extern, on the first node that has it.
step_cgroup() {
    local own
    own=$(cgroup_of "$(step_daemons "$1.$2" | head -n 1)")
    [[ -d ${own%/step_*}/step_$2 ]] && echo "${own%/step_*}/step_$2"
}
