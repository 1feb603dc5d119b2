#!/usr/bin/env bats
# The test cluster itself: other tests prove nothing unless its checks can fail and its hangs are real.

load lib/cluster
load lib/recovery
load lib/scenarios
load lib/verdicts

# answers STATUS COMMAND...: it does not rest on the helpers that it tests.
answers() {
    local status=0
    "${@:2}" || status=$?
    ((status == $1)) || { echo "status $status, not $1, from: ${*:2}" && false; }
}

@test "not takes only a no, and never a command that could not tell" {
    answers 0 not false
    answers 1 not true
    answers 2 not grep x "$WORK/missing"
    answers 2 not no_such_command
    answers 2 not sh -c 'kill -KILL $$'
    answers 2 not is_alive ''
    answers 2 not is_alive $'1\n2'
    answers 2 not log_has anything
    answers 2 not prints_nothing false
    answers 2 not output_has x false
    answers 2 not is_settled
    answers 2 prints_nothing timelines
    answers 2 prints_nothing step_daemons '('
    answers 2 assert_contains text ''
    answers 1 fails_saying "Is a directory" cat "$WORK/missing"
    answers 1 fails_saying x echo x
}

@test "a question about a job or node has no answer without the controller's" {
    cluster_start stock --no-slurmd
    answers 2 not job_has_ended 99
    answers 2 not job_is 99 RUNNING
    answers 2 not reason_has anything n7
    answers 2 not is_explained n7
}

@test "holds_for tries once more when its time is over, however slow a try is" {
    slow_try() { [[ ! -e $WORK/tried ]] && touch "$WORK/tried" && sleep 1.1; }
    answers 1 holds_for 1 slow_try
}

@test "stop_processes returns only once they have stopped, and a process lives as long as any of its threads" {
    hangfs_mount
    get_stuck thread "$HANG/read" &>/dev/null 3>&- &
    stuck=$!
    hangfs_wait read
    # The thread that hangs cannot stop.
    { stop_processes "$stuck" && touch "$WORK/stopped"; } 3>&- &
    wait_until output_has T thread_states "$stuck"
    holds_for 1 test ! -e "$WORK/stopped"
    kill "$!"

    kill -KILL "$stuck"
    wait_until grep -q '^State:.Z' "/proc/$stuck/status"
    is_alive "$stuck"
    hangfs_release
    wait_until not is_alive "$stuck"

    sleep 300 3>&- &
    stop_processes $!
    grep -q '^State:.T' "/proc/$!/status"
}

@test "records are not read in the middle of a sweep" {
    mkdir -p "$(state_folder)"
    cd "$(state_folder)"
    echo '{"drains": 0}' >counters.json
    flock . sh -c 'touch locked; sleep 1; echo {\"drains\": 1} >counters.json' 3>&- &
    wait_for_file locked
    assert_equal "$(counter drains)" 1
}

@test "the verdicts hide no finding, and a slurmd that never ran has not refused" {
    slurm_conf TaskPlugin=task/none UnkillableStepTimeout=600
    cluster_start ours --no-slurmd
    slurmd_starts_with half-rollout
    answers 2 findings warn --file absent.conf
    rm "$LOGS"/n1.*
    # shellcheck disable=SC2034 # slurmd_launch reads it.
    SLURMD_WRAPPER=(no_such_wrapper)
    answers 2 slurmd_refuses_to_start
}

@test "a cluster's end takes a process with it that is deadlocked on its own FUSE mount" {
    [[ -c /dev/fuse ]] || skip_outside_ci "needs /dev/fuse"
    mkdir "$WORK/mine"
    own_fuse "$WORK/mine" read &>/dev/null 3>&- &
    wait_for_file "$WORK/mine.ready"
    reader=$(pgrep --parent $!)
    cluster_stop
    not is_alive "$reader"
}

@test "jobs run unprivileged on each node, and the checks see them" {
    cluster_start stock --nodes 2
    # shellcheck disable=SC2016 # The tasks expand it.
    assert_equal "$(as_user srun --nodes=2 sh -c 'echo "$(id -un)@$(hostname)"' | sort | xargs)" "jobuser@n1 jobuser@n2"
    assert_clean

    job=$(submit --wrap 'touch started; sleep 300')
    wait_for_file started
    [[ -n $(job_processes) && -n $(job_cgroups) && -n $(step_daemons) ]]
    [[ -d $(step_cgroup "$job" batch) ]]
    scontrol update nodename=n2 state=drain reason=test
    not assert_not_drained
}

@test "a cluster starts afresh, and its daemons can be restarted" {
    slurm_conf KillWait=7 KillOnBadExit=1
    slurm_conf KillWait=9
    cluster_start stock --foreground
    assert_clean
    assert_equal "$(grep -i ^Kill /etc/slurm/slurm.conf | sort | xargs)" "KillOnBadExit=1 KillWait=9"
    slurmd_restart
    slurmctld_restart
    as_user srun true

    slurmd_kill
    slurm_conf TaskPlugin=task/missing
    slurmd_refuses_to_start
    log_has task/missing
}

@test "a caller of hangfs outlives SIGKILL in each kind of call, until it is released" {
    declare -A callers=([read]=cat [open]=cat [flush]=cat [write]="cp /etc/hosts" [getattr]=stat [lookup]=stat)
    hangfs_mount
    for call in read open flush write getattr lookup; do
        # shellcheck disable=SC2086 # The caller is a command with its arguments.
        ${callers[$call]} "$HANG/$call" >/dev/null &
        hangfs_wait "$call"
        kill -KILL $!
        wait_until grep -q '^State:.D' "/proc/$!/status"
        hangfs_release "$call"
        wait_until not is_alive $!
    done
}
