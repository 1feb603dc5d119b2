#!/usr/bin/env bats
# Signals reach exactly the processes that they reach under stock Slurm, whatever a task calls itself.

load lib/cluster
load lib/scenarios

# Time for each recipient to note SIGTERM, on a busy machine too.
setup() { slurm_conf "KillWait=$(scaled 8)"; }

# assert_signal_table [children]: one signal for each way to call scancel, so that late strays are caught too.
assert_signal_table() {
    local below_task=() everyone=(shell task)
    if [[ ${1-} == children ]]; then
        below_task=(task-child task-orphan)
        everyone+=("${below_task[@]}" shell-child shell-daemon)
    fi
    write_script batch 'signal_logger shell-child &' 'leave_behind daemon signal_logger shell-daemon' \
        'exec signal_logger shell'
    write_script step 'signal_logger task-child &' 'leave_behind orphan signal_logger task-orphan' \
        'exec signal_logger task'
    job=$(submit batch)
    wait_for_file shell{,-child,-daemon}.pid
    # From outside the job, since an srun that gets a signal passes it on or ends its step.
    as_user srun --jobid="$job" --overlap step &
    wait_for_file task{,-child,-orphan}.pid

    scancel --signal=USR1 "$job"
    scancel --signal=USR2 "$job.0"
    scancel --signal=ALRM --batch "$job"
    scancel --signal=HUP --full "$job"
    wait_until table_holds
    scancel "$job"
    wait_until recipients_are TERM "${everyone[@]}"
    holds_for 1 table_holds
    recipients_are TERM "${everyone[@]}"
}

table_holds() {
    recipients_are USR1 task "${below_task[@]}" &&
        recipients_are USR2 task "${below_task[@]}" &&
        recipients_are ALRM shell &&
        recipients_are HUP shell shell-child
}

@test "each form of scancel reaches its own recipients, and SIGKILL reaches all" {
    cluster_start
    assert_signal_table
    assert_clean
}

@test "stock: each form of scancel has those same recipients" {
    cluster_start stock
    assert_signal_table
}

@test "SignalChildrenProcesses adds the descendants" {
    needs_slurm 23.11
    cgroup_conf SignalChildrenProcesses=yes
    cluster_start
    assert_signal_table children
}

@test "stock: SignalChildrenProcesses adds those same descendants" {
    needs_slurm 23.11
    cgroup_conf SignalChildrenProcesses=yes
    cluster_start stock
    assert_signal_table children
}

@test "scancel --full reaches a task through the batch script's srun" {
    cluster_start
    job=$(submit --wrap 'srun bash -c "signal_logger task-child & exec signal_logger task" & exec signal_logger shell')
    wait_for_file shell.pid task{,-child}.pid
    scancel --signal=USR1 --full "$job"
    wait_until recipients_are USR1 shell task
    holds_for 1 recipients_are USR1 shell task
}

# signal_tasks_named NAME...: they are task0, task1 and so on.
signal_tasks_named() {
    # shellcheck disable=SC2016 # The task expands these.
    as_user srun --ntasks=$# bash -c 'shift $SLURM_PROCID; exec signal_logger "task$SLURM_PROCID" "$1"' bash "$@" &
    for ((task = 0; task < $#; task++)); do wait_for_file "task$task.pid"; done
    scancel --signal=USR1 --partition=all
}

@test "a task gets its signals whatever its name" {
    cluster_start
    signal_tasks_named solver 'my solver' 'a) S 1 (b' $'two\nlines' '%s%n' $'\xff\xfe'
    wait_until recipients_are USR1 task{0..5}
}

@test "stock: a task with a space in its name gets no signal" {
    cluster_start stock
    signal_tasks_named solver 'my solver'
    wait_until recipients_are USR1 task0
    holds_for 1 recipients_are USR1 task0
}
