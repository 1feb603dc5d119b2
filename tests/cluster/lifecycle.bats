#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031 # A helper runs in the shell of the test that calls it.
# What an admin does to a running job or its node.

load lib/cluster
load lib/scenarios

# Starts a job with three processes that each keep growing a file: a task, a daemon and one in a nested cgroup.
start_ticking_job() {
    # shellcheck disable=SC2016 # The script expands it.
    write_script tick "trap '' TSTP" 'while :; do echo >>"$1.ticks"; sleep 0.1; done'
    job=$(submit --wrap 'leave_behind daemon ./tick daemon; leave_behind nested ./tick nested; srun tick task')
    wait_for_file {task,daemon,nested}.ticks
    nest "$(pid_of nested)" "$job" batch
}

ticks() { stat --format=%s "${1:-task}.ticks"; }
ticks_exceed() { (($(ticks "$1") > $2)); }
all_ticks_are() { assert_equal "$(cat ./*.ticks | wc -c)" "$1"; }
nothing_ticks() { holds_for 1 all_ticks_are "$(cat ./*.ticks | wc -c)"; }

assert_all_tick() {
    local name
    for name in task daemon nested; do wait_until ticks_exceed $name "$(ticks $name)" || return; done
}

is_frozen() { grep -sqxE 'FROZEN|frozen 1' "$(cgroup_of "$1")"/{freezer.state,cgroup.events}; }

suspend_job() {
    scontrol suspend "$job"
    for name in daemon nested; do wait_until is_frozen "$(pid_of $name)"; done
    wait_until is_frozen "$(pgrep --oldest --full 'bash .*tick task')"
}

@test "suspend stops every process of a job, and resume continues them" {
    cluster_start
    start_ticking_job
    suspend_job
    nothing_ticks
    scontrol resume "$job"
    assert_all_tick
    scancel "$job"
    assert_clean
}

@test "a job cancelled while suspended ends cleanly" {
    cluster_start
    start_ticking_job
    suspend_job
    scancel "$job"
    assert_clean
}

@test "a job cancelled in its prolog ends cleanly" {
    write_script "$WORK/prolog" "touch $WORK/in-prolog" "until [[ -e $WORK/go-on ]]; do sleep 0.1; done"
    slurm_conf "Prolog=$WORK/prolog" PrologFlags=Contain
    cluster_start
    job=$(submit --wrap 'leave_behind daemon; sleep infinity')
    wait_for_file in-prolog
    scancel "$job"
    touch go-on
    assert_clean
    job_is "$job" CANCELLED
}

@test "a requeued job runs again with nothing left from its first run" {
    # A requeued job waits until its old credential has expired.
    slurm_conf PrologFlags=Contain "AuthInfo=cred_expire=$(scaled 5)"
    cluster_start
    # shellcheck disable=SC2016 # The job expands it.
    job=$(submit --requeue --wrap 'leave_behind run${SLURM_RESTART_COUNT:-0}; exec sleep infinity')
    nest "$(pid_of run0)" "$job" batch
    scontrol requeue "$job"
    wait_for_file run1.pid
    not is_alive "$(pid_of run0)"
    is_alive "$(pid_of run1)"
    scancel "$job"
    assert_clean
}

# job_survives COMMAND...: and is still tracked afterwards.
job_survives() {
    start_ticking_job
    "$@"
    slurmd_wait
    as_user srun --jobid="$job" --overlap leave_behind later
    assert_all_tick
    job_is "$job" RUNNING
    scancel "$job"
    assert_clean
}

crash_slurmd() { slurmd_kill && slurmd_start; }

reconfigure() {
    scontrol reconfigure
    wait_until log_has 'Reconfig|reconfig|child started|Relinquishing'
}

for_each_upset() { slurmd_restart && crash_slurmd && reconfigure; }

@test "a job survives a restart, a crash and a reconfigure of a daemonised slurmd" {
    slurm_conf PrologFlags=Contain SlurmdDebug=debug
    cluster_start
    job_survives for_each_upset
}

@test "a job survives a restart, a crash and a reconfigure of slurmd -D" {
    slurm_conf PrologFlags=Contain SlurmdDebug=debug
    cluster_start --foreground
    job_survives for_each_upset
}

@test "listpids and pidinfo know a task, its daemon and a process in a nested cgroup, and no outsider" {
    cluster_start
    as_user leave_behind outsider
    job=$(submit --wrap 'leave_behind daemon; leave_behind nested; exec signal_logger task')
    wait_for_file task.pid
    nest "$(pid_of nested)" "$job" batch

    # Stock lists slurmstepd too on cgroup v2.
    listed_pids() { scontrol listpids "$job" | awk 'NR > 1 { print $1 }' | grep -vx "$(step_daemons "$job")" | sort -n; }
    wait_until output_is "$(sort -n {task,daemon,nested}.pid)" listed_pids
    export SLURMD_NODENAME=n1
    for name in task daemon nested; do assert_contains "$(scontrol pidinfo "$(pid_of $name)")" "ends at"; done
    run scontrol pidinfo "$(pid_of outsider)"
    assert_contains "$output" "Failed to locate job"
}
