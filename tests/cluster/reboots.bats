#!/usr/bin/env bats
# RebootAfter. The RebootProgram only leaves word, and the test then restarts that node.
# shellcheck disable=SC2016 # Scripts expand their own variables.

load lib/cluster
load lib/scenarios
load lib/recovery

reboot_cluster() {
    write_script "$WORK/reboot" "echo >>$WORK/rebooted.\$(hostname)"
    write_script "$WORK/epilog" "[[ ! -e $WORK/hangs.\$SLURM_JOB_ID ]] || exec cat $HANG/read.\$SLURMD_NODENAME"
    slurm_conf "RebootProgram=$WORK/reboot" "Epilog=$WORK/epilog" ResumeTimeout=600
    cleanstep_conf RebootAfter=1
    hang_cluster --nodes "$1"
}

# restart_node NODE: nothing of it survives.
restart_node() {
    local namespace
    namespace=$(readlink "/proc/$(slurmd_pid "$1")/ns/uts")
    wait_until kill_all_in "$namespace" "$1"
    # Slurm knows the time of a boot only to a second or so, and ignores one that seems to precede its request.
    sleep 2
    boot_anew "$1"
}

kill_all_in() {
    local pids
    mapfile -t pids < <(find /proc/[0-9]*/ns/uts -lname "${1//[][]/?}" 2>/dev/null | cut -d/ -f3)
    ((${#pids[@]})) || return 0
    kill -KILL "${pids[@]}"
    release "$2"
    return 1
}

requests() { timelines "$1" | grep -c 'asked Slurm to reboot'; }
has_asked() { timeline_has 'asked Slurm to reboot' "$1"; }

@test "one reboot is asked for once the other jobs have ended, even under a completing job, and the node returns" {
    reboot_cluster 2
    other=$(idle_job --nodelist=n1)
    hang_leftover n1
    touch hangs.3
    submit --nodelist=n2 --wrap true
    wait_until is_explained n1
    wait_until reason_has "Epilog hangs" n2

    wait_for_file rebooted.n2
    timeline_has "set the node down" n2
    holds_for 3 job_is "$other" RUNNING
    not has_asked n1
    scancel "$other"
    wait_for_file rebooted.n1

    for node in n1 n2; do
        cleanstep sweep --node $node
        restart_node $node
        comes_back $node
        assert_equal "$(requests $node) $(wc -l <rebooted.$node)" "1 1"
    done
    as_user srun --nodes=2 true
}

@test "no reboot is asked for over an admin's drain, for a file server, beside a suspended job, or a second time" {
    reboot_cluster 4
    hangfs_mount "$HANG.remote" sshfs
    submit --nodelist=n1 --wrap "$(leave_hung read.n1); until [ -e go ]; do sleep 0.05; done"
    hangfs_wait read.n1
    scontrol update nodename=n1 state=drain reason="new cable"
    touch go
    HANG=$HANG.remote hang_leftover n2
    # It has no step, so only the controller knows of it.
    suspended=$(salloc --no-shell --nodelist=n3 2>&1 | grep -oP 'allocation \K\d+' | head -n 1)
    scontrol suspend "$suspended"
    hang_leftover n3
    hang_leftover n4

    wait_for_file rebooted.n4
    scontrol update nodename=n4 state=resume
    scontrol update nodename=n4 state=drain reason="$(jq -r '.reasons[-1]' "$(state_folder n4)/custody.json")"
    wait_until reason_has "fuse.sshfs" n2
    wait_until is_explained n3
    wait_until timeline_has "put back the reason" n1
    sleep 2
    for node in $(node_names); do cleanstep sweep --node "$node"; done
    for node in n1 n2 n3; do not has_asked $node; done
    assert_equal "$(requests n4)" 1
    job_is "$suspended" SUSPENDED
}
