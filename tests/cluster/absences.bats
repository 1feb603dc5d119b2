#!/usr/bin/env bats
# A node returns although slurmd was away, a step hung long before its job ended, or files are on the dead mount.
# bats file_tags=long

load lib/cluster
load lib/scenarios
load lib/recovery

# The hang ends while slurmd is away, for longer than SlurmdTimeout.
hang_and_fall_silent() {
    slurm_conf "SlurmdTimeout=$(scaled 6)"
    hang_cluster
    hang_leftover
    wait_until is_explained
    wait_until prints_nothing squeue --noheader
    wait_until prints_nothing step_daemons
    slurmd_kill
    wait_until eval "scontrol show node n1 | grep State=DOWN"
    release
    assert_no_job_processes
}

is_down_and_drained() { assert_contains "$(scontrol show node n1)" State=DOWN+DRAIN; }

@test "after a silence, a node returns under ReturnToService=1" {
    needs_slurm 23.02
    RETURN_TO_SERVICE=1 hang_and_fall_silent
    reason_has " - cleanstep : Not responding"
    slurmd_start
    wait_until is_settled
    wait_until node_is idle
}

# bats test_tags=slow
@test "after a silence, a node stays down under ReturnToService=0, as Slurm wants" {
    hang_and_fall_silent
    slurmd_start
    if slurm_at_least 23.02; then
        wait_until is_settled
        assert_equal "$(outcomes)" "undrained; it is down, and ReturnToService applies"
        # Slurm has a node register anew when its drain is lifted.
        wait_until node_is down
        holds_for 2 node_is down
    else
        waits_drained "it is down"
        is_down_and_drained
    fi
}

@test "after a reboot, a node returns under ReturnToService=2" {
    RETURN_TO_SERVICE=2 hang_and_fall_silent
    boot_anew
    comes_back
    timeline_has "the node has rebooted"
}

# bats test_tags=slow
@test "after a reboot, a node stays down under ReturnToService=0 and 1" {
    for value in 0 1; do
        RETURN_TO_SERVICE=$value hang_and_fall_silent
        boot_anew
        wait_until timeline_has "the node has rebooted"
        holds_for 3 is_down_and_drained
        cluster_stop
    done
}

@test "a node returns whose step was cancelled long before its job" {
    hang_cluster
    job=$(submit --wrap "srun cat $HANG/read.n1 & sleep infinity")
    hangfs_wait read.n1
    scancel "$job.0"
    sleep "${CLEANSTEP_STEP_LEAD:-$((3 * UNKILLABLE))}"
    scancel "$job"
    outlast_slurms_timer
    wait_until is_explained
    release
    comes_back
}

@test "a node is explained and returns although slurm.conf includes a file on the dead mount" {
    hangfs_mount "$HANG.conf"
    echo MinJobAge=200 >"$HANG.conf/more.conf"
    slurm_conf "Include $HANG.conf/more.conf"
    hang_cluster
    # For the test's own commands.
    grep -v ^Include /etc/slurm/slurm.conf >"$CLUSTER/slurm.conf"
    export SLURM_CONF=$CLUSTER/slurm.conf
    submit --wrap "$(leave_hung read.n1); until [ -e go ]; do sleep 0.05; done"
    hangfs_wait read.n1
    hangfs_play_dead "$HANG.conf"
    touch go
    wait_until is_explained
    release
    comes_back
}
