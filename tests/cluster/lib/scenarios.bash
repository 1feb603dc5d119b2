# shellcheck shell=bash
# Awkward jobs that several tests and the demo share.

# pid_of NAME: waits for the NAME.pid that leave_behind or signal_logger writes.
pid_of() { wait_for_file "$WORK/$1.pid" && cat "$WORK/$1.pid"; }

parent_of() { awk '$1 == "PPid:" { print $2 }' "/proc/$1/status"; }

# is_asleep_in PROGRAM PID: it has been executed, and has come to rest.
is_asleep_in() { output_is "$1" cat "/proc/$2/comm" && is_in_state S "$2"; }

# reaper_of JOB.STEP: fails unless the step has one.
reaper_of() {
    local parent
    parent=$(parent_of "$(step_daemons "$1")") || return
    wait_until output_is "cleanstep-reaper step" ps -o args= "$parent" && echo "$parent"
}

# idle_job [SBATCH_ARGUMENT...]: prints the id of a batch job that is running, and will until it is cancelled.
idle_job() {
    local job
    # shellcheck disable=SC2016 # The job expands it.
    job=$(submit "$@" --wrap 'touch running.$SLURM_JOB_ID; exec sleep infinity')
    wait_for_file "$WORK/running.$job" && echo "$job"
}

# nest PID JOB STEP: moves the process two cgroups below the step's, as a container runtime would.
nest() {
    local folder
    folder=$(step_cgroup "$2" "$3") || return
    [[ $CLUSTER_CGROUP == v1 ]] || folder+=/user
    mkdir -p "$folder/runtime/container"
    echo "$1" >"$folder/runtime/container/cgroup.procs"
}

# recipients SIGNAL: prints the signal_loggers that caught it.
recipients() { [[ ! -e $WORK/got.$1 ]] || sort -u "$WORK/got.$1" | xargs; }

# recipients_are SIGNAL [NAME...]
recipients_are() { assert_equal "$1: $(recipients "$1")" "$1: $(printf '%s\n' "${@:2}" | sort | xargs)"; }

# leave_hung NAME: prints shell code that leaves a process behind, and returns once that hangs on the file NAME.
leave_hung() { echo "leave_behind $1 cat $HANG/$1; until [ -e $HANG.control/hung/$1 ]; do sleep 0.05; done"; }
