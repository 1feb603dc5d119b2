#!/usr/bin/env bats
# `cleanstep nodes`, and what `status` finds on demand.
# shellcheck disable=SC2016 # Jobs and scripts expand their own variables.

load lib/cluster
load lib/recovery
load lib/scenarios

# groups FIELDS: those of each group, as an ordinary user sees them.
groups() { as_user cleanstep nodes --json | jq --raw-output ".groups[] | [$1] | flatten | join(\" \")" | sort | paste -s -d '|'; }
groups_are() { assert_equal "$(groups "$1")" "$2"; }

messages() { sdiag | sed -n '/by user/,$p' | awk -F 'count:' '/jobuser/ { print $2 + 0 }'; }

@test "an ordinary user learns which of two mounts holds which of eight nodes, with two messages" {
    hang_cluster --nodes 8
    hangfs_mount "$CLUSTER/other"
    first=$(submit --nodelist='n[1-5]' --wrap "srun bash -c '$(leave_hung 'read.$SLURMD_NODENAME')'")
    second=$(JOB_USER=otheruser submit --nodelist='n[5-8]' \
        --wrap "srun bash -c '$(HANG=$CLUSTER/other leave_hung 'read-b.$SLURMD_NODENAME')'")
    wait_until groups_are '.cause, .nodes, .jobs, .users, .needs_human' \
        "$HANG fuse.hangfs hangfs n[1-5] $first jobuser false|$CLUSTER/other fuse.hangfs hangfs n[5-8] $second otheruser false"
    # The jobs' sruns send messages as that user too, until their steps have ended.
    costs_two_messages() {
        before=$(messages) && output=$(as_user cleanstep nodes) && assert_equal $(($(messages) - before)) 2 &&
            assert_contains "$output" "5 nodes  n[1-5]"
    }
    wait_until costs_two_messages
    assert_contains "$output" "returns by itself once the hang is over"

    slurm_conf PrivateData=jobs
    slurmctld_restart
    wait_until groups_are .nodes "n[1-5]|n[5-8]"
    as_user cleanstep nodes --json >private.json
    jq --raw-output '.groups[] | .jobs[], .users[]' private.json >shown
    not grep -xE "$second|otheruser" shown
    slurm_conf PrivateData=nodes
    slurmctld_restart
    run as_user cleanstep nodes
    assert_equal "$status" 2
    assert_contains "$output" "denied"
}

@test "nodes that need a human, and those that have been completing for long, are told apart" {
    write_script "$WORK/epilog" 'case $SLURMD_NODENAME in n[12]) exit 3 ;; n3) sleep 300 ;; esac'
    slurm_conf "Epilog=$WORK/epilog"
    cleanstep_conf MaxResumesPerDay=0
    hang_cluster --nodes 5
    assert_contains "$(as_user cleanstep nodes)" "No node is drained"
    for node in 1 2 3; do assert_equal "$(submit --nodelist=n$node --wrap true)" $node; done
    scontrol update NodeName=n4 State=drain Reason=$'fan \e[31m'
    hang_leftover n5
    wait_until is_explained n5
    wait_until reason_has "will stay drained: MaxResumesPerDay is used up" n5
    release n5
    wait_until groups_are '.nodes, .state, .needs_human, .jobs, .hold' \
        "n3 completing false 3 |n4 drained true |n5 drained true 4 MaxResumesPerDay is used up|n[1-2] drained true 1 2 "
    wait_until output_has "Epilog error: epilog $WORK/epilog failed with status 3" groups .cause
    assert_contains "$(as_user cleanstep nodes)" 'fan \x1b[31m'
    wait_until output_has "stays drained until an admin resumes it: MaxResumesPerDay is used up" cleanstep status --node n5
}

@test "a running job that is blocked on a mount shows in status and the metrics, and drains nothing" {
    hang_cluster
    idle_job
    job=$(submit --wrap "cat $HANG/read.n1")
    hangfs_wait read.n1
    wait_until output_has "step $job.batch is running, but $HANG (fuse.hangfs hangfs) blocks cat" cleanstep status
    output_has "Health   a job is blocked" cleanstep status
    assert_contains "$(cleanstep metrics)" "cleanstep_blocked{node=\"n1\",cause=\"fuse\",subsystem=\"fuse\",mount=\"$HANG\"} 1"
    assert_equal "$(cleanstep status --json | jq '.blocked[].job')" "$job"
    assert_not_drained
    release
    wait_until job_is "$job" COMPLETED
    assert_contains "$(cleanstep status)" healthy
}
