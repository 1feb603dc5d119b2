#!/usr/bin/env bats
# slurmd as on a kernel with no pidfds, such as EL8's. Under Linux 5.10 cgroup.kill is missing as well.

load lib/cluster
load lib/scenarios

setup() {
    # shellcheck disable=SC2034 # slurmd_launch reads it.
    SLURMD_WRAPPER=(without_pidfds)
}

@test "without pidfds, signals reach the task, and a kill reaches daemons, nested cgroups and fork loops" {
    slurm_conf PrologFlags=Contain
    cluster_start
    job=$(idle_job)
    grep -q '^Seccomp:.2' "/proc/$(step_daemons "$job.batch")/status"
    as_user leave_behind outsider
    as_user leave_behind nested
    nest "$(pid_of nested)" "$job" extern
    as_user srun --jobid="$job" --overlap bash -c \
        "leave_behind daemon; flock runners pid_hopper 8 $(scaled 120); exec signal_logger task" &
    wait_for_file task.pid
    not flock --nonblock runners true

    scancel --signal=USR1 "$job"
    wait_until recipients_are USR1 task
    is_alive "$(pid_of daemon)"

    scancel --signal=KILL --full "$job"
    wait_until job_has_ended "$job"
    flock --nonblock runners true
    for name in task daemon nested; do not is_alive "$(pid_of $name)"; done
    kill "$(pid_of outsider)"
    assert_clean
}

@test "without pidfds, a job ends as soon as its hung leftover does" {
    cluster_start
    hangfs_mount
    job=$(submit --wrap "$(leave_hung read)")
    hangfs_wait read
    wait_until grep -q '^State:.D' "/proc/$(pid_of read)/status"
    holds_for 1 not job_has_ended "$job"
    hangfs_release
    assert_clean
}
