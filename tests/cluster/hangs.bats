#!/usr/bin/env bats
# A node with a process that will not die says why, and returns by itself.
# shellcheck disable=SC2016 # Jobs and scripts expand their own variables.
# bats file_tags=long

load lib/cluster
load lib/scenarios
load lib/recovery

@test "eight nodes hang on one mount together, name it and the process, and all return" {
    hang_cluster --nodes 8
    before=$(sweep_messages)
    job=$(submit --nodes=8 --wrap "srun bash -c '$(leave_hung 'read.$SLURMD_NODENAME')'")
    for node in $(node_names); do wait_until is_explained "$node"; done
    wait_until reason_has " blocks cat, job $job - cleanstep"
    hangfs_play_dead
    wait_until prints_nothing squeue --noheader

    hangfs_release all
    for node in $(node_names); do comes_back "$node"; done
    looks=$(($(sweep_messages) - before))
    echo "# the controller counted $looks looks from 8 nodes" >&3
    ((looks <= 8 * 20))
    assert_equal "$(counter stuck_steps) $(counter drains) $(counter resumes)" "1 1 1"
    assert_clean
    as_user srun --nodes=8 true
    # The sweeps were never slurmd's children.
    wait_until slurmd_has_no_child
}

@test "a node returns from a hung task, a hung slurmstepd, and hangs in open, in close and behind a symlink" {
    slurm_conf PrologFlags=Contain
    hang_cluster --nodes 6
    ln -s "$HANG/read.link" link
    task=$(submit --nodelist=n1 --wrap "exec cat $HANG/read.task")
    as_user sbatch --nodelist=n2 --output="$HANG/open.output" --wrap true
    as_user srun --nodelist=n3 --label --output="$HANG/write.%t" echo hello &>/dev/null 3>&- &
    for name in read.task open.output write.0; do hangfs_wait "$name"; done
    scancel --partition=all
    hang_leftover n4 open.leftover
    hang_leftover n5 flush.leftover
    submit --nodelist=n6 --wrap "leave_behind link cat link; until [ -e $HANG.control/hung/read.link ]; do sleep 0.05; done"

    for node in n1 n2 n3 n4 n6; do wait_until is_explained "$node"; done
    wait_until reason_has " blocks cat, job $task " n1
    wait_until reason_has " blocks slurmstepd, " n2
    wait_until reason_has " blocks slurmstepd, " n3
    # The kernel has let go of the descriptor by then, so only the kind of file system is certain.
    wait_until reason_has " blocks cat, " n5
    wait_until reason_has fuse n5

    hangfs_release all
    for node in $(node_names); do comes_back "$node"; done
    assert_clean
}

# bats test_tags=slow
@test "a node returns from a task whose core dump hangs" {
    [[ $(</proc/sys/kernel/core_pattern) == core* ]] || skip "needs core files in the working folder"
    hang_cluster
    job=$(submit --propagate=NONE --wrap "cd $HANG; ulimit -c unlimited; exec sh -c 'kill -SEGV \$\$'")
    wait_until eval "compgen -G '$HANG.control/hung/core*'"
    scancel "$job"
    wait_until reason_has "- cleanstep"
    wait_until reason_has "$HANG"
    hangfs_release all
    comes_back
    assert_clean
}

@test "an admin's drain, mark or reboot request outlasts Slurm's timer and the incident" {
    slurm_conf RebootProgram=/bin/true
    hang_cluster --nodes 5
    # Keeps the reboot pending.
    idle_job --nodelist=n4
    for node in $(node_names); do
        submit --nodelist="$node" --wrap "$(leave_hung "read.$node"); until [ -e go ]; do sleep 0.05; done"
    done
    for node in $(node_names); do hangfs_wait "read.$node"; done
    words=$'r\xe9parer le ventilateur: 100%s'
    scontrol update nodename=n1 state=drain reason="$words"
    scontrol update nodename=n2 state=fail reason="bad DIMM"
    touch go

    for node in n3 n4 n5; do wait_until is_explained "$node"; done
    wait_until prints_nothing step_daemons "[2-6]"
    scontrol update nodename=n3 state=drain reason="new cable"
    scontrol reboot n4
    scontrol update nodename=n5 state=resume
    wait_until eval "[[ \$(counter reasons_restored n1) -gt 0 && \$(counter reasons_restored n2) -gt 0 ]]"
    cleanstep sweep --node n5
    wait_until output_has idle listed %T n5

    hangfs_release all
    for node in n1 n2 n3 n5; do wait_until is_settled "$node"; done
    LC_ALL=C wait_until is_listed_as "drained $words" n1
    wait_until is_listed_as "fail bad DIMM" n2
    wait_until is_listed_as "drained new cable" n3
    waits_drained "a reboot is pending" n4
    assert_contains "$(scontrol show node n4)" REBOOT_REQUESTED
    assert_equal "$(outcomes n5)" "in service already"
}

# bats test_tags=slow
@test "UnkillableStepProgram runs to its end, and the drain that follows it is explained too" {
    write_script "$WORK/unkillable" "touch $WORK/began.\$SLURM_JOB_ID" "until [ -e $WORK/go ]; do sleep 0.05; done" \
        "touch $WORK/ended.\$SLURM_JOB_ID"
    slurm_conf "UnkillableStepProgram=$WORK/unkillable"
    hang_cluster --nodes 2
    late=$(hang_leftover n1)
    early=$(hang_leftover n2)
    wait_for_file "began.$late" "began.$early"
    for node in n1 n2; do wait_until is_explained "$node"; done

    # Slurm will drain this node although nothing is stuck by then.
    release n2
    wait_until not is_alive "$(pid_of read.n2)"
    holds_for 1 is_explained n2
    touch go
    wait_for_file "ended.$late" "ended.$early"
    wait_until timeline_has "set the reason" n1
    wait_until is_explained n1
    release n1
    for node in n1 n2; do comes_back "$node"; done
    assert_clean
}

@test "healthy jobs, however slow to start or end, are not drained and cost the controller nothing" {
    hang_cluster
    wrap_command "echo >>$WORK/sweeps" 'exec "$real" "$@"'
    before=$(sweep_messages)
    for _ in 1 2 3; do as_user srun leave_behind quick sleep 300; done
    [[ ! -e sweeps ]]

    # slurmstepd opens the output before the task starts, and waits for a reader: once to open, once to drain.
    mkfifo -m 666 at_start at_end0
    as_user sbatch --output=at_start --wrap 'echo started'
    exec {keep}<>at_end0
    as_user srun --label --output=at_end%t head -c 100000 /dev/zero 3>&- &
    wait_until eval "[[ \$(grep -ls 'Phase=\(starting\|ending\)' $(state_folder)/leases/* | wc -l) == 2 ]]"
    sleep "$UNKILLABLE"
    wait_for_file sweeps
    holds_for 2 assert_not_drained
    assert_equal "$(cat at_start)" started
    head -c 100000 <&"$keep" >/dev/null
    exec {keep}<&-
    assert_clean
    assert_equal "$(sweep_messages)" "$before"
    wait_until prints_nothing timelines
}

@test "the warden does not wake while a job just runs" {
    hang_cluster
    idle_job
    status=$(grep -l '^Name:.warden$' "/proc/$(slurmd_pid)"/task/*/status)
    wait_until sleeps_through 2 "$status"
}

teardown() {
    unwrap_command
    cluster_teardown
}
