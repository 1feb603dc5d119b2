#!/usr/bin/env bats
# Steps whose slurmstepd has died.

load lib/cluster
load lib/scenarios
load lib/recovery

# abandon NAME [SBATCH_ARGUMENT...]: starts a job with a process of that name, kills its slurmstepd, prints its id.
abandon() {
    local job
    job=$(submit "${@:2}" --wrap "leave_behind $1 sleep 300; sleep 300")
    pid_of "$1" >/dev/null && kill -KILL "$(step_daemons "$job.batch")" && echo "$job"
}

@test "what a dead slurmstepd left is killed when the job has ended, and not before" {
    task=()
    ! has_controller memory || { cgroup_conf ConstrainRAMSpace=yes && task=(--task task/cgroup); }
    hang_cluster "${task[@]}"
    job=$(abandon left --mem=200)
    wait_until timeline_has "its job is still running"
    cleanstep sweep
    is_alive "$(pid_of left)"

    slurmd_stop
    wait_until not pgrep --exact cleanstep
    scancel "$job"
    assert_contains "$(cleanstep sweep --dry-run --json | jq '.notices[].text')" "would kill 3 processes"
    is_alive "$(pid_of left)"
    slurmd_start
    wait_until is_settled
    assert_equal "$(outcomes) $(counter abandoned_steps) $(counter drains)" "cleaned up 1 0"
    assert_clean
}

@test "with the controller down nothing is killed, and the user's other job always lives" {
    slurm_conf "MessageTimeout=$(scaled 3)"
    hang_cluster
    other=$(submit --wrap "leave_behind other sleep 300; sleep 300")
    job=$(submit --wrap "leave_behind left sleep 300; sleep 300")
    left=$(pid_of left)
    pid_of other
    slurmctld_stop
    kill -KILL "$(step_daemons "$job.batch")"
    wait_until log_has "the controller did not show the job"
    is_alive "$left"

    slurmctld_start
    scancel "$job"
    wait_until not is_alive "$left"
    wait_until timeline_has "its cgroups are removed"
    is_alive "$(pid_of other)"
    job_is "$other" RUNNING
    assert_not_drained
}

# bats test_tags=slow
@test "an abandoned process that outlives SIGKILL drains the node, which then returns" {
    hang_cluster
    job=$(submit --wrap "exec cat $HANG/read.n1")
    hangfs_wait read.n1
    kill -KILL "$(step_daemons "$job.batch")"
    scancel "$job"
    wait_until is_explained
    release
    comes_back
    assert_clean
}

@test "a cgroup that has no lease is left alone, and the command says that it needs root" {
    hang_cluster
    job=$(submit --wrap "leave_behind old sleep 300; sleep 300")
    old=$(pid_of old)
    rm "$(state_folder)"/leases/*
    slurmstepd=$(step_daemons "$job.batch")
    kill -KILL "$slurmstepd"
    wait_until not is_alive "$slurmstepd"
    scancel "$job"
    assert_equal "$(cleanstep sweep)" "next: none"
    is_alive "$old"

    run as_user cleanstep sweep
    assert_equal "$status" 2
    assert_contains "$output" "run this as root"
}
