#!/usr/bin/env bats
# A node stays out for as long as the kernel keeps any process of any step.
# shellcheck disable=SC2016 # Jobs expand their own variables.

load lib/cluster
load lib/scenarios
load lib/recovery

has_lost_first_thread() { grep -q '^State:.Z' "/proc/$1/status"; }
stays_explained() { cleanstep sweep --node "$1" && is_explained_somehow "$1" && assert_contains "$(listed %T "$1")" drain; }
is_explained_somehow() { reason_has "fuse mount blocks get_stuck, job " "$1" && not reason_has cleared "$1"; }

@test "a task or a leftover that hangs inside exit, with its first thread gone, keeps the node out" {
    hang_cluster --nodes 2
    submit --nodelist=n1 --wrap "echo \$\$ >task.pid; exec get_stuck last $HANG/flush.task"
    submit --nodelist=n2 --wrap "leave_behind left get_stuck last $HANG/flush.left; sleep infinity"
    for name in task left; do wait_until has_lost_first_thread "$(pid_of $name)"; done
    scancel --partition=all

    for node in n1 n2; do wait_until is_explained_somehow "$node"; done
    for node in n1 n2; do holds_for 2 stays_explained "$node"; done
    for name in task left; do [[ -e /proc/$(pid_of $name) ]]; done
    hangfs_release all
    for node in n1 n2; do comes_back "$node"; done
    assert_clean
}

@test "a stuck job from before the rollout keeps the node out, though the newer one comes free" {
    slurm_conf "UnkillableStepTimeout=$UNKILLABLE" JobRequeue=0
    cluster_start stock
    hangfs_mount
    old=$(submit --wrap "exec cat $HANG/read.old")
    hangfs_wait read.old
    use_plugins ours
    slurmctld_restart
    slurmd_restart
    hang_leftover
    wait_until is_explained
    wait_until prints_nothing step_daemons "$((old + 1))"
    scancel "$old"
    outlast_slurms_timer

    release
    wait_until timeline_has "its processes are gone"
    wait_until reason_has "cleared, but stays drained: "
    holds_for 2 eval 'cleanstep sweep && assert_contains "$(listed %T)" drain'
}

@test "a stuck process without a lease keeps the node out until it ends" {
    hang_cluster
    other=$(submit --wrap "exec cat $HANG/read.other")
    hangfs_wait read.other
    hang_leftover
    wait_until is_explained
    wait_until prints_nothing step_daemons "$((other + 1))"
    cleanstep sweep
    rm "$(state_folder)"/{leases,hooks}/"$other".*
    stuck=$(pgrep --full "^cat $HANG/read.other")
    kill -KILL "$(step_daemons "$other")" "$stuck"
    scancel "$other"

    release
    waits_drained "cat, process $stuck, has not ended either"
    hangfs_release all
    comes_back
}
