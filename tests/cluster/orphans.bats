#!/usr/bin/env bats
# The reaper above slurmstepd adopts and reaps the orphans of a step, and nothing that Slurm reports changes for it.

load lib/cluster
load lib/scenarios

# assert_adopted_and_reaped NAME JOB.STEP
assert_adopted_and_reaped() {
    local orphan
    orphan=$(pid_of "$1")
    assert_equal "$(parent_of "$orphan")" "$(reaper_of "$2")"
    kill -KILL "$orphan"
    wait_until test ! -e "/proc/$orphan"
}

until_told_to_end='until [ -e end ]; do sleep 0.1; done'

@test "orphans of a batch script and of a task are reaped by their steps' reapers, whose exit codes stand" {
    cluster_start
    write_script step "leave_behind of-task" "$until_told_to_end" "exit 3"
    job=$(submit --wrap 'leave_behind of-shell; srun step; echo "srun: $?"; exit 5')
    wait_for_file of-task.pid
    assert_adopted_and_reaped of-shell "$job.batch"
    assert_adopted_and_reaped of-task "$job.0"
    job_is "$job" RUNNING
    touch end
    assert_clean
    grep -x "srun: 3" "$job.out"
    assert_contains "$(scontrol show job "$job")" "ExitCode=5:0"
}

@test "orphans are adopted under Slurm's own tracker too" {
    slurm_conf ProctrackType=proctrack/cgroup
    cluster_start
    job=$(submit --wrap 'leave_behind orphan; sleep infinity')
    assert_adopted_and_reaped orphan "$job.batch"
}

@test "stock: the orphan of a task goes to init" {
    cluster_start stock
    submit --wrap 'leave_behind orphan; sleep infinity'
    assert_equal "$(parent_of "$(pid_of orphan)")" 1
}

@test "orphans of TaskProlog and TaskEpilog are reaped by the step's reaper" {
    # Task 0 ends at once, so that its epilog runs while task 1 keeps the step going.
    write_script "$WORK/prolog" "leave_behind $WORK/of-prolog\$SLURM_PROCID" "echo export FROM_PROLOG=4"
    write_script "$WORK/epilog" "[[ -e $WORK/end ]] || leave_behind $WORK/of-epilog"
    slurm_conf "TaskProlog=$WORK/prolog" "TaskEpilog=$WORK/epilog"
    cluster_start
    as_user srun --ntasks=2 bash -c "((SLURM_PROCID == 0)) && exit; $until_told_to_end; exit \$FROM_PROLOG" &
    wait_for_file of-{prolog0,prolog1,epilog}.pid
    job=$(squeue --noheader --format=%i)
    assert_adopted_and_reaped of-prolog0 "$job.0"
    assert_adopted_and_reaped of-epilog "$job.0"
    touch end
    wait $! && status=0 || status=$?
    assert_equal "$status" 4
    assert_clean
}

@test "a task's death by signal is reported among many orphans that fail" {
    cluster_start
    # shellcheck disable=SC2016 # The task expands it.
    run as_user srun bash -c 'for _ in {1..100}; do (exit 9 &); done; kill -USR1 $$'
    assert_equal "$status" $((128 + $(kill -l USR1)))
    # shellcheck disable=SC2016
    as_user srun --kill-on-bad-exit bash -c 'for _ in {1..100}; do (exit 9 &); done; sleep 0.3'
    assert_clean
}

# accounting_under PLUGINS: sets "accounted" to what sstat says of a step whose tasks and orphans hold memory.
accounting_under() {
    slurm_conf JobAcctGatherType=jobacct_gather/linux
    cluster_start "$1"
    # shellcheck disable=SC2016 # The script expands these.
    write_script hold 'dd if=/dev/zero bs="$1" count=1 | { head -c 1 >/dev/null; touch "$2"; sleep infinity; }'
    # shellcheck disable=SC2016
    write_script step 'leave_behind "brief$SLURM_PROCID" true' \
        'leave_behind "orphan$SLURM_PROCID" ./hold 128M "orphan$SLURM_PROCID.holds"' \
        './hold 64M "task$SLURM_PROCID.holds"'
    job=$(submit --ntasks=2 --wrap 'srun step')
    wait_for_file {orphan,task}{0,1}.holds
    accounted=$(sstat --noheader --parsable2 --noconvert --jobs="$job.0" --format=NTasks,MaxRSS,AveRSS |
        awk -F'|' '{ unit = 64 * 2 ^ 20; printf "%d tasks, at most %d and on average %d blocks", $1, $2 / unit, $3 / unit }')
    cluster_stop
}

@test "accounting is the same as under stock" {
    accounting_under stock
    expected=$accounted
    [[ $expected == "2 tasks, at most "[13]* ]] || fail "stock: $expected"
    accounting_under ours
    assert_equal "$accounted" "$expected"
}
