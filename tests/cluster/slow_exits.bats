#!/usr/bin/env bats
# Processes that take their time to die, but do so within UnkillableStepTimeout.

load lib/cluster
load lib/scenarios

# hang_a_leftover_for SECONDS
hang_a_leftover_for() {
    hangfs_mount
    job=$(submit --no-requeue --wrap "$(leave_hung read)")
    wait_until grep -q '^State:.D' "/proc/$(pid_of read)/status"
    sleep "$1"
    not job_has_ended "$job"
    hangfs_release
    wait_until job_has_ended "$job"
}

@test "a leftover that hangs for a while drains nothing" {
    cluster_start
    hang_a_leftover_for 3
    job_is "$job" COMPLETED
    assert_clean
    not grep -i drain "$LOGS/slurmctld.log"
}

# Stock looks 1, 3, 7, 15 and 31 s after the kill, so it is asleep from the end of this hang until the timeout.
# bats test_tags=slow
@test "stock: a leftover that hangs for most of the timeout drains a clean node, and with ours it does not" {
    slurm_conf UnkillableStepTimeout=29
    cluster_start stock
    hang_a_leftover_for 17
    assert_contains "$(node_reason)" "Kill task failed"
    assert_no_job_processes

    cluster_stop
    slurm_conf UnkillableStepTimeout=29
    cluster_start ours
    hang_a_leftover_for 17
    assert_clean
}

@test "a hung leftover does not keep the others alive" {
    cluster_start
    hangfs_mount
    job=$(submit --wrap "leave_behind before; $(leave_hung read); leave_behind after")
    for name in before after; do wait_until not is_alive "$(pid_of $name)"; done
    is_alive "$(pid_of read)"
    hangfs_release
    assert_clean
}

# Writes the script "crash", whose core dump hangs on hangfs until it is released.
prepare_slow_core_dump() {
    [[ $(</proc/sys/kernel/core_pattern) == core* ]] || skip "needs a kernel that dumps core in the working folder"
    [[ $(ulimit -H -c) == unlimited ]] || skip "needs leave to dump core"
    ulimit -S -c unlimited
    hangfs_mount
    write_script "$WORK/crash" "cd $HANG" 'kill -ABRT $$'
}

core_name() { compgen -G "$HANG.control/hung/core*" | xargs basename; }

assert_core_is_whole() {
    local core offset size
    core=$HANG/$(core_name)
    output_has CORE readelf --file-header "$core" || cannot_tell "$core is no core file" || return
    read -r offset size < <(readelf --program-headers --wide "$core" | awk '$1 == "LOAD" { print $2, $5 }' | tail -n 1) ||
        fail "$core ends before its list of segments does" || return
    assert_equal "$(stat --format=%s "$core")" $((offset + size))
}

cancel_during_core_dump() {
    job=$(submit --wrap "./crash & trap 'exit 0' TERM; wait")
    wait_until core_name
    scancel "$job"
    wait_until log_has 'Deferr?ing sending signal'
    # By now slurmstepd waits for the step, which is where stock kills the dump.
    holds_for 1 job_is "$job" COMPLETING
    hangfs_release
}

@test "a job cancelled during a slow core dump leaves a whole core file and ends cleanly" {
    prepare_slow_core_dump
    cluster_start
    cancel_during_core_dump
    assert_clean
    assert_core_is_whole
}

@test "a core dump outlasts the task that started it, and a thousand other leftovers do not" {
    prepare_slow_core_dump
    cluster_start
    submit --wrap "./crash & litter processes 1000; touch littered; until [ -e go ]; do sleep 0.05; done"
    wait_until core_name
    wait_for_file littered
    touch go
    wait_until not pgrep --exact --full 'sleep 600'
    holds_for 1 pgrep --exact crash
    hangfs_release
    assert_clean
    assert_core_is_whole
    log_has 'killed 100[01] leftover processes holding .*: sleep \(1000\)'
}

# bats test_tags=slow
@test "stock: a job cancelled during a slow core dump cuts the core file short" {
    prepare_slow_core_dump
    cluster_start stock
    cancel_during_core_dump
    wait_until job_has_ended "$job"
    not assert_core_is_whole
}
