#!/usr/bin/env bats
# Conditions against returning to service that need a cluster of their own.

load lib/cluster
load lib/scenarios
load lib/recovery

# bats test_tags=slow
@test "a node stays drained while a job is completing" {
    write_script "$WORK/epilog" "until [ -e $WORK/go ]; do sleep 0.05; done"
    slurm_conf "Epilog=$WORK/epilog"
    hang_cluster
    job=$(hang_leftover)
    wait_until is_explained
    release
    wait_until timeline_has "its processes are gone"
    wait_until job_is "$job" COMPLETING
    holds_for 1 is_explained
    touch go
    comes_back
}

# bats test_tags=slow
@test "a node stays drained while its power state is changing" {
    slurm_conf SuspendProgram=/bin/true ResumeProgram=/bin/true SuspendTime=3600
    hang_cluster
    # Keeps the request pending.
    idle_job
    job=$(hang_leftover)
    wait_until is_explained
    wait_until job_has_ended "$job"
    scontrol update nodename=n1 state=power_down
    release
    waits_drained "its power state is changing"
    assert_contains "$(scontrol show node n1)" POWER_DOWN
}

# bats test_tags=slow
@test "a node stays drained while it has not registered" {
    hang_cluster
    hang_leftover
    wait_until is_explained
    wait_until prints_nothing squeue --noheader
    slurmd_stop
    # The controller may yet take in a last answer of slurmd's, which clears the mark.
    is_silent() { assert_contains "$(scontrol show node n1)" NOT_RESPONDING; }
    wait_until eval "scontrol update nodename=n1 state=noresp && holds_for $(scaled 3) is_silent"
    release
    wait_until -t 30 eval 'cleanstep sweep && reason_has "stays drained: it has not registered - cleanstep"'
    assert_contains "$(scontrol show node n1)" +DRAIN
    slurmd_start
    comes_back
}

# bats test_tags=slow
@test "a node stays out of service once it is marked as failed, even under our reason" {
    hang_cluster
    hang_leftover
    wait_until is_explained
    wait_until prints_nothing squeue --noheader
    wait_until prints_nothing step_daemons
    reason=$(listed %E)
    scontrol update nodename=n1 state=fail reason="$reason"
    release
    wait_until is_settled
    is_listed_as "fail $reason"
    assert_equal "$(counter resumes)" 0
}

@test "a node stays drained if AutoResume is turned off while ResumeCheck runs" {
    write_script "$WORK/check" "echo AutoResume=no >>/etc/slurm/cleanstep.conf"
    cleanstep_conf "ResumeCheck=$WORK/check"
    hang_cluster
    hang_leftover
    wait_until is_explained
    release
    stays_drained AutoResume=no
}
