#!/usr/bin/env bats
# Prologs and epilogs that are slow, hang or fail, and what the node says of each.
# shellcheck disable=SC2016 # Scripts expand their own variables.
# bats file_tags=long

bats_require_minimum_version 1.5.0
load lib/cluster
load lib/scenarios
load lib/recovery

# script_cluster NODES: the prolog or epilog of a node runs the file NODE.prolog or NODE.epilog, if there is one.
script_cluster() {
    for kind in prolog epilog; do
        write_script "$WORK/$kind" "cd $WORK" "[[ ! -e \$SLURMD_NODENAME.$kind ]] || source ./\$SLURMD_NODENAME.$kind"
    done
    slurm_conf "Prolog=$WORK/prolog" "Epilog=$WORK/epilog"
    hang_cluster --nodes "$1"
}

job_on() { submit --nodelist="$1" --wrap true; }
reason_is() { output_is "$2 - cleanstep" listed %E "$1"; }

@test "a script that hangs on a mount drains the node with the cause, and it returns only if the script succeeds" {
    script_cluster 4
    echo "cat $HANG/read.n1" >n1.epilog
    echo "cat $HANG/read.n2" >n2.prolog
    echo "cat $HANG/read.n3; echo scratch is gone; exit 3" >n3.epilog
    echo "cat $HANG/read.n4" >n4.epilog
    for node in 1 2 3; do assert_equal "$(job_on n$node)" $node; done
    idle_job --nodelist=n4
    scontrol update nodename=n4 state=drain reason="new cable"
    scancel 4

    wait_until reason_is n1 "Epilog hangs: $HANG fuse.hangfs hangfs blocks cat, job 1"
    wait_until reason_is n2 "Prolog hangs: $HANG fuse.hangfs hangfs blocks cat, job 2"
    wait_until reason_has "Epilog hangs" n3
    wait_until timeline_has "it has been blocked" n4
    report_has 1 "$HANG/read.n1"
    run -1 cleanstep status
    assert_contains "$output" "epilog $WORK/epilog of job 1 is stuck: $HANG (fuse.hangfs hangfs) blocks cat"

    hangfs_release all
    for node in n1 n2; do comes_back $node; done
    stays_drained "epilog $WORK/epilog of job 3 failed with status 3: scratch is gone" n3
    reason_has "Epilog error: " n3
    wait_until is_settled n4
    wait_until is_listed_as "drained new cable" n4
    job_is 2 COMPLETED
}

@test "a node stays out while a process that a successful script left still hangs" {
    script_cluster 1
    echo "cat $HANG/read.n1 &>/dev/null & until [[ -e go ]]; do sleep 0.1; done" >n1.epilog
    job=$(job_on n1)
    wait_until reason_has "Epilog hangs"
    touch go
    wait_until job_has_ended "$job"
    holds_for 3 reason_has "blocks cat, job $job - cleanstep"
    release
    comes_back
}

@test "scripts and SPANK epilogs that work or wait for five timeouts are explained, and never drained for" {
    use_spank_hook
    script_cluster 4
    echo "until [ -e go ]; do head -c 1 $HANG/read.slowly; sleep 0.2; done; touch n1.done" >n1.epilog
    hangfs_release read.slowly
    echo "flock lock touch n2.done" >n2.prolog
    touch 3.job_epilog.sleeps
    echo "until [ -e n4.enough ]; do :; done" >n4.epilog
    flock lock sh -c 'touch locked; until [ -e go ]; do sleep 0.1; done' 3>&- &
    wait_for_file locked
    before=$(sweep_messages)
    for node in 1 2 3 4; do assert_equal "$(job_on n$node)" $node; done

    wait_until slow_has "epilog $WORK/epilog of job 1: " n1
    wait_until slow_has "prolog $WORK/prolog of job 2: flock waits for a lock on $WORK/lock" n2
    wait_until slow_has "the SPANK epilog of job 3: slurmstepd waits in the plugin spank_hook.so (slurm_spank_job_epilog)" n3
    wait_until slow_has "epilog $WORK/epilog of job 4: epilog is at work" n4
    touch n4.enough
    wait_until log_has "prolog $WORK/prolog of job 2: after [0-9]+ s, flock waits for a lock on $WORK/lock \(pid [0-9]+\)" n2
    cleanstep metrics --node n2 | grep -F "cleanstep_slow{node=\"n2\",kind=\"prolog\",script=\"$WORK/prolog\",cause=\"lock\""
    assert_equal "$(cleanstep status --node n2 --json | jq '.slow[0].process')" "$(pgrep --full '^flock lock touch')"
    # A health check would drain the node for any other exit code.
    run -0 cleanstep status --node n2
    assert_contains "$output" "a job is waiting"

    holds_for $((5 * UNKILLABLE)) assert_not_drained
    touch go
    rm 3.job_epilog.sleeps
    assert_clean
    [[ -e n1.done && -e n2.done ]]
    for node in $(node_names); do
        wait_until is_settled "$node"
        prints_nothing timelines "$node"
    done
    assert_equal "$(sweep_messages)" "$before"
}

@test "a failed script's reason gains its cause and stays, and an admin's reason is never replaced" {
    # A script is examined after half of this, which leaves a busy machine the other half to find the cause.
    timeout=$(scaled 10)
    slurm_conf "PrologEpilogTimeout=$timeout"
    UNKILLABLE=$((2 * timeout)) script_cluster 5
    echo 'echo starting; echo "no GPU \$(3)" >&2; exit 3' >n1.epilog
    echo 'echo no scratch; exit 4' >n2.prolog
    echo 'flock lock true' >n3.epilog
    echo 'exit 3' >n4.epilog
    echo "cat $HANG/read.n5; true" >n5.epilog
    flock lock sh -c 'touch locked; exec sleep 300' 3>&- &
    wait_for_file locked
    for node in 1 2 3; do assert_equal "$(job_on n$node)" $node; done
    idle_job --nodelist=n4
    scontrol update nodename=n4 state=drain reason="new cable"
    scancel 4
    job_on n5

    wait_until reason_is n1 "Epilog error: epilog $WORK/epilog of job 1 failed with status 3: no GPU _3"
    wait_until reason_is n2 "Prolog error: prolog $WORK/prolog of job 2 failed with status 4: no scratch"
    wait_until reason_is n3 "Epilog error: epilog $WORK/epilog of job 3 ran out of time after $timeout s: flock waits for a lock on $WORK/lock"
    wait_until reason_is n5 "Epilog error: epilog $WORK/epilog of job 5 ran out of time after $timeout s: $HANG fuse.hangfs hangfs blocks cat"
    wait_until log_has "cleanstep: epilog $WORK/epilog of job 4 failed with status 3" n4
    hangfs_release all
    for node in $(node_names); do
        wait_until is_settled "$node"
        cleanstep sweep --node "$node"
        wait_until node_is drained "$node"
    done
    assert_equal "$(listed %E n4)" "new cable"

    # Some releases leave the old reason on a node that is resumed, and then keep it.
    scontrol update nodename=n1 state=resume
    wait_until reason_is n1 "Epilog error: epilog $WORK/epilog of job $(job_on n1) failed with status 3: no GPU _3"
}
