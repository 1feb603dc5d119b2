#!/usr/bin/env bats
# When a step ends, everything it started is gone. Tests named "stock:" show that stock Slurm lacks the behaviour.

load lib/cluster
load lib/scenarios

@test "a daemon that a task leaves behind is gone when its step is" {
    cluster_start
    job=$(idle_job)
    as_user srun --jobid="$job" --overlap leave_behind daemon
    wait_until prints_nothing step_daemons "$job.0"
    not is_alive "$(pid_of daemon)"
    job_is "$job" RUNNING
    scancel "$job"
    assert_clean
}

@test "the end of a step spares the user's other steps, jobs and processes" {
    cluster_start
    as_user leave_behind outsider
    job=$(submit --wrap 'leave_behind batch; sleep infinity')
    as_user srun --overlap bash -c 'leave_behind neighbour; sleep infinity' &
    wait_for_file batch.pid neighbour.pid
    as_user srun --jobid="$job" --overlap leave_behind daemon
    wait_until prints_nothing step_daemons "$job.0"
    for name in outsider batch neighbour; do is_alive "$(pid_of $name)"; done

    scancel "$job"
    wait_until job_has_ended "$job"
    not is_alive "$(pid_of batch)"
    for name in outsider neighbour; do is_alive "$(pid_of $name)"; done
}

# end_job_with_nested_process STEP
end_job_with_nested_process() {
    job=$(idle_job)
    as_user leave_behind nested
    nest "$(pid_of nested)" "$job" "$1"
    scancel "$job"
    wait_until job_has_ended "$job"
}

@test "a process in a cgroup below the extern step dies with the job" {
    slurm_conf PrologFlags=Contain
    cluster_start
    end_job_with_nested_process extern
    not is_alive "$(pid_of nested)"
    assert_clean
}

@test "a process in a cgroup below the batch step dies with the job" {
    cluster_start
    end_job_with_nested_process batch
    not is_alive "$(pid_of nested)"
    assert_clean
}

# bats test_tags=slow
@test "stock: a cgroup below the extern step outlives the job" {
    slurm_conf PrologFlags=Contain
    cluster_start stock
    end_job_with_nested_process extern
    wait_until prints_nothing step_daemons
    [[ -n $(job_cgroups) ]]
    # From 25.05 cgroup.kill reaches the process, though not its folder.
    { [[ $CLUSTER_CGROUP == v2 ]] && slurm_at_least 25.05; } || is_alive "$(pid_of nested)"
}

@test "a process in a nested cgroup that the job froze dies too" {
    cluster_start
    job=$(idle_job)
    as_user leave_behind nested
    nest "$(pid_of nested)" "$job" batch
    folder=$(cgroup_of "$(pid_of nested)")
    if [[ $CLUSTER_CGROUP == v1 ]]; then echo FROZEN >"$folder/freezer.state"; else echo 1 >"$folder/cgroup.freeze"; fi
    scancel "$job"
    assert_clean
}

@test "processes that fork and exit in a loop cannot outrun a kill" {
    cluster_start
    hangfs_mount
    job=$(idle_job)
    # The hung task keeps slurmstepd from its final kill and wait. The lock is held while any runner lives.
    as_user srun --jobid="$job" --overlap bash -c \
        "exec 9>runners; flock 9; pid_hopper 64 $(scaled 120); exec cat $HANG/read 9>&-" &
    hangfs_wait read
    not flock --nonblock runners true
    # srun would send a second kill.
    mapfile -t srun < <(pgrep --exact srun)
    stop_processes "${srun[@]}"
    scancel --signal=KILL "$job.0"
    wait_until -t 45 flock --nonblock runners true
    kill -CONT "${srun[@]}"
    hangfs_release
    scancel "$job"
    assert_clean
}

# start_and_end_jobs COUNT: 16 at a time, each with an extern step, two numbered steps and leftovers.
start_and_end_jobs() {
    slurm_conf PrologFlags=Contain
    cluster_start
    write_script two_steps "srun --overlap leave_behind \$SLURM_JOB_ID.a &" \
        "srun --overlap leave_behind \$SLURM_JOB_ID.b && wait \$!"
    seq "$1" | xargs --max-procs=16 -I{} as_user salloc --quiet ./two_steps
    assert_equal "$(find . -name '*.pid' | wc -l)" $(($1 * 2))
    assert_clean
}

@test "32 jobs of one user start and end at once with no failure or leak" {
    start_and_end_jobs 32
}

# bats test_tags=slow
@test "300 jobs of one user start and end at once with no failure or leak" {
    start_and_end_jobs 300
}

# Kills a step just as its slurmstepd stops Slurm's kill timer.
kill_step_as_it_ends() {
    # shellcheck disable=SC2016,SC2034 # The inner shell expands these, and the library reads the wrapper.
    SLURMD_WRAPPER=(sh -c 'LD_PRELOAD="$LD_PRELOAD $0" exec "$@"' "$FIXTURES/slow_timer_stop.so")
    slurm_conf "UnkillableStepTimeout=$(scaled 5)"
    cluster_start "$1"
    job=$(submit --wrap 'srun true; sleep infinity')
    wait_for_file stopping
    scancel --signal=KILL "$job.0"
    wait_until prints_nothing step_daemons "$job.0"
}

@test "a SIGKILL that comes just as a step ends drains nothing" {
    ! slurm_at_least 25.05 || skip "needs Slurm before 25.05"
    kill_step_as_it_ends ours
    not log_has 'Kill task failed' slurmctld
}

# bats test_tags=slow
@test "stock: a SIGKILL that comes just as a step ends drains a clean node" {
    ! slurm_at_least 25.05 || skip "needs Slurm before 25.05"
    kill_step_as_it_ends stock
    wait_until output_has 'Kill task failed' node_reason
}

@test "the cgroup of a slurmstepd that was killed before it took a lease goes with its job" {
    needs_cgroup v2
    cluster_start
    job=$(idle_job)
    mkdir -p "$(step_cgroup "$job" batch)"/../step_0/{slurm,user}
    scancel "$job"
    assert_clean
}
