#!/usr/bin/env bats
# What the node's reason, its leases and the command say is true, and harmless.
# shellcheck disable=SC2016,SC2034 # Jobs expand their own variables, and the library reads SLURMD_WRAPPER.

load lib/cluster
load lib/scenarios
load lib/recovery

summaries() { jq --raw-output .summary "$(state_folder)"/open/*.json | sort | uniq -c | xargs; }

@test "what a dead slurmstepd left is killed although its job is requeued and runs again at once" {
    cluster_start
    job=$(submit --requeue --wrap 'leave_behind run${SLURM_RESTART_COUNT:-0} sleep 300; sleep 300')
    first=$(pid_of run0)
    # No sweep sees the job between its runs.
    flock "$(state_folder)" sh -c 'touch locked; until [ -e run1.pid ]; do sleep 0.1; done' 3>&- &
    wait_for_file locked
    kill -KILL "$(step_daemons "$job.batch")"
    scontrol requeue "$job"
    wait_until job_is "$job" PENDING
    # slurmd refuses a run that begins in the second in which the last one ended.
    sleep 2
    scontrol update job="$job" starttime=now
    wait_for_file run1.pid
    wait_until not is_alive "$first"
    holds_for 1 is_alive "$(pid_of run1)"
    scancel "$job"
    assert_clean
    wait_until is_settled
}

@test "many jobs whose output is on the dead mount all name it" {
    hang_cluster
    count=${CLEANSTEP_STUCK_JOBS:-12}
    as_user sbatch --array="1-$count" --output="$HANG/open.%a" --wrap true
    for ((index = 1; index <= count; ++index)); do hangfs_wait "open.$index"; done
    scancel --partition=all
    wait_until reason_has " and $((count - 1)) more jobs - cleanstep"
    wait_until is_explained
    wait_until output_is "$count $HANG (fuse.hangfs hangfs) blocks slurmstepd" summaries
    hangfs_release all
    comes_back
}

@test "the reason is harmless in a shell, and counts the other jobs and causes" {
    hang_cluster
    hangfs_mount "$HANG.2"
    first=$(NAME='a'\''$(b);`c`' submit --wrap 'printf %s "$NAME" >/proc/self/comm; read line <'"$HANG/read.1")
    submit --wrap "exec cat $HANG/read.2"
    submit --wrap "exec cat $HANG.2/read.3"
    hangfs_wait read.1
    hangfs_wait read.2
    hangfs_wait read.3 "$HANG.2"
    scancel "$first"
    wait_until is_explained
    scancel --partition=all
    note_reason() { listed %E | tee reason; }
    wait_until output_has "blocks a__b__c_, job $first and 2 more jobs, 1 more cause: " note_reason
    [[ $(<reason) =~ ^[-A-Za-z0-9_.,:/=+@%\ ]+$ ]]
}

@test "a task that outlives SIGTERM from scancel --signal is not overdue" {
    hang_cluster
    job=$(submit --wrap 'exec srun signal_logger task')
    pid_of task
    scancel --signal=TERM "$job"
    wait_until recipients_are TERM task
    holds_for $((UNKILLABLE + 3)) eval '[[ $(cleanstep status --json | jq -r "[.steps[].state] | unique[]") == running ]]'
}

@test "the command finds its node by SLURMD_NODENAME, and by a dotted host name" {
    cluster_start --nodes 2
    node_of() { "$@" cleanstep status --json | jq --raw-output .node; }
    assert_equal "$(node_of env SLURMD_NODENAME=n2)" n2
    assert_equal "$(node_of unshare --uts sh -ec 'hostname n2.cluster.example; exec "$@"' sh)" n2
}

@test "a lease names the host's slurmstepd when the job has a pid namespace of its own" {
    needs_slurm 25.11
    mkdir "$CLUSTER/namespaces"
    cat >/etc/slurm/namespace.yaml <<YAML
defaults:
  auto_base_path: true
  base_path: $CLUSTER/namespaces/%n
  clone_ns_flags: CLONE_NEWPID
YAML
    slurm_conf NamespaceType=namespace/linux PrologFlags=Contain
    spend_namespace_ids
    hang_cluster
    job=$(submit --wrap "echo \$\$ >inner.pid; exec cat $HANG/read.n1")
    hangfs_wait read.n1
    [[ $(pid_of inner) != "$(pgrep --full "^cat $HANG/read.n1")" ]]
    assert_equal "$(cleanstep status --json | jq '.steps[] | select(.step == "batch") | .slurmstepd')" \
        "$(step_daemons "$job.batch")"
    scancel "$job"
    wait_until is_explained
    release
    comes_back
}

# bats test_tags=slow
@test "100 steps stuck on one mount are all named at once" {
    NODE_CPUS=128 hang_cluster
    submit --array=1-100 --wrap "exec cat $HANG/read.\$SLURM_ARRAY_TASK_ID"
    for index in {1..100}; do hangfs_wait "read.$index"; done
    scancel --partition=all
    wait_until reason_has " and 99 more jobs - cleanstep"
    wait_until output_is "100 $HANG (fuse.hangfs hangfs) blocks cat" summaries
    hangfs_release all
    comes_back
}
