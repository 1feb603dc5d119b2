#!/usr/bin/env bats
# srun --wait-for-children, which Slurm allows only to trackers whose name contains proctrack/cgroup.
# shellcheck disable=SC2016 # Jobs expand their own commands.

load lib/cluster
load lib/scenarios

setup() {
    needs_slurm 25.05
    needs_cgroup v2
}

# start_step SRUN_ARGUMENT...: its exit status goes to the file status.
start_step() {
    rm -f status release.* ./*.pid
    {
        local status=0
        as_user srun --jobid="$job" --overlap --wait-for-children "$@" || status=$?
        echo $status >status.new && mv status.new status
    } 3>&- &
}

step_ends_with() { wait_for_file status && assert_equal "$(<status)" "$1"; }
step_goes_on() { holds_for "$(scaled 1)" test ! -e status; }

# Sets job and adopter, the name of the process that became the parent of a task's child.
check_waiting() {
    job=$(idle_job --ntasks=2)
    # task STATUS: exits at once, leaving a child that fails when it is released.
    write_script task 'echo $$ >task$SLURM_PROCID.pid' \
        'leave_behind child$SLURM_PROCID sh -c "until [ -e release.$SLURM_PROCID ]; do sleep 0.3; done; exit 9"' 'exit $1'

    start_step --ntasks=2 ./task 0
    wait_for_file child0.pid child1.pid
    adopter=$(<"/proc/$(parent_of "$(pid_of child1)")/comm")
    touch release.0
    wait_until not is_alive "$(pid_of child0)"
    step_goes_on
    touch release.1
    step_ends_with 0

    start_step --ntasks=1 --kill-on-bad-exit=0 ./task 3
    wait_for_file child0.pid
    step_goes_on
    touch release.0
    step_ends_with 3

    start_step --ntasks=1 --kill-on-bad-exit=1 ./task 3
    step_ends_with 3
    wait_until not is_alive "$(pid_of child0)"

    start_step --ntasks=1 ./task 0
    wait_for_file child0.pid
    scancel "$job"
    wait_for_file status
    assert_clean
}

@test "a step waits for its orphaned children, and ends with its tasks' own status" {
    needs_controllers memory cpu
    slurm_conf ProctrackType=proctrack/cgroup_locked JobAcctGatherType=jobacct_gather/cgroup
    cluster_start
    check_waiting
}

@test "stock: a step waits for its children in the same way" {
    needs_controllers memory cpu
    slurm_conf JobAcctGatherType=jobacct_gather/cgroup
    cluster_start stock
    check_waiting
}

@test "a step waits for its children where no plugin gives each task a cgroup" {
    slurm_conf ProctrackType=proctrack/cgroup_locked
    cluster_start
    check_waiting
    assert_equal "$adopter" cleanstep-reape
}
