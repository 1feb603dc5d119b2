#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031 # A helper runs in the shell of the test that calls it.
# Where a step cannot be tracked it does not run, and the log says why.

load lib/cluster
load lib/scenarios

# The guard would refuse first; the tracker must not depend on it.
setup() { plugstack_conf; }

users_freezer=/sys/fs/cgroup/freezer/slurm_n1/uid_$(id -u jobuser)

teardown() {
    ! mountpoint --quiet "$users_freezer" || umount "$users_freezer"
    cluster_teardown
}

# log_has_once REGEX
log_has_once() { assert_equal "$(grep -cE "$1" "$LOGS/n1.log")" 1; }

@test "slurmd does not start with no usable hierarchy" {
    mkdir "$WORK/no-cgroups"
    cgroup_conf "CgroupMountpoint=$WORK/no-cgroups"
    cluster_start ours --no-slurmd
    slurmd_refuses_to_start
    # Slurm's own cgroup layer may be the first to object.
    log_has "(error|fatal):.*($WORK/no-cgroups|'freezer' not mounted)"
}

@test "slurmd does not start with CgroupPlugin=disabled, and says once which line to remove" {
    needs_slurm 24.05
    cgroup_conf CgroupPlugin=disabled
    cluster_start ours --no-slurmd
    slurmd_refuses_to_start
    log_has_once 'remove CgroupPlugin=disabled from cgroup.conf'
}

assert_step_is_refused() {
    : >"$LOGS/n1.log"
    run as_user srun touch ran
    assert_contains "$output" "launch failed"
    # Slurm tries five times to add a task, but only once to create a step.
    wait_until log_has 'error: cleanstep: cannot (create|move) .* so it will not run'
    log_has 'cannot move' || log_has_once 'error: cleanstep'
    [[ ! -e ran ]]
}

resume_if_drained() {
    wait_until prints_nothing squeue --noheader
    wait_until prints_nothing step_daemons
    assert_not_drained || scontrol update nodename=n1 state=resume
}

assert_node_works_again() {
    resume_if_drained
    as_user srun leave_behind daemon
    assert_clean
}

@test "a step whose cgroup cannot be made on a read-only freezer does not run" {
    needs_cgroup v1
    cluster_start ours
    mkdir -p "$users_freezer"
    mount --bind -o ro "$users_freezer" "$users_freezer"
    assert_step_is_refused
    assert_no_job_processes
    assert_no_job_cgroups
    umount "$users_freezer"
    assert_node_works_again
}

@test "a step that meets cgroup.max.descendants at any depth does not run, and leaves no half-built tree" {
    needs_cgroup v2
    cluster_start ours
    as_user srun true
    assert_clean
    scope=/sys/fs/cgroup/system.slice/n1_slurmstepd.scope
    present=$(find "$scope" -mindepth 1 -type d | wc -l)
    # A step needs five: the job's, its own, user, slurm and, when its task is added, task_special.
    for room in 0 1 2 3 4; do
        echo $((present + room)) >"$scope/cgroup.max.descendants"
        assert_step_is_refused
        resume_if_drained
        assert_no_job_cgroups
    done
    echo max >"$scope/cgroup.max.descendants"
    assert_node_works_again
}
