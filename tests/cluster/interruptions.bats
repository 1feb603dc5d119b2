#!/usr/bin/env bats
# An incident ends in the right state whatever is killed, lost or absent on the way.
# shellcheck disable=SC2016,SC2034 # Jobs and scripts expand their own variables, and the cluster reads SLURMD_WRAPPER.

load lib/cluster
load lib/scenarios
load lib/recovery

teardown() {
    unwrap_command
    cluster_teardown
}

# bats test_tags=slow
@test "slurmd may be killed or reconfigured at any stage" {
    hang_cluster --nodes 4
    for node in n1 n2 n3 n4; do hang_leftover "$node"; done
    # n1: absent from the kill until Slurm has drained the node.
    wait_until lease_is killing n1
    slurmd_kill n1
    # n2: absent from Slurm's timer until then.
    wait_until compgen -G "$(state_folder n2)/timers/*"
    slurmd_kill n2
    for node in n1 n2; do
        wait_until reason_has "Kill task failed" "$node"
        slurmd_start "$node"
    done
    for node in n1 n2 n3 n4; do wait_until is_explained "$node"; done
    scontrol reconfigure
    release n4
    comes_back n4

    # n3: absent while the survivor exits.
    slurmd_wait n3
    slurmd_kill n3
    hangfs_release all
    assert_no_job_processes
    slurmd_start n3
    for node in n1 n2 n3; do comes_back "$node"; done
    assert_no_job_cgroups
}

@test "the sweep may be killed before any change that it makes" {
    needs_commands strace
    hang_cluster --nodes 2
    # Each sweep is killed at the first call of one kind, the next at the second, and so on until one ends.
    wrap_command 'calls=renameat; [[ $* != *n2* ]] || calls=connect,unlinkat,rmdir' \
        'for ((nth = 1; ; ++nth)); do' \
        '    strace -o /dev/null -e trace=$calls -e inject=$calls:signal=KILL:when=$nth "$real" "$@"' \
        "    ((\$? == 137)) && echo >>$WORK/kills || exit" \
        'done'
    for node in n1 n2; do hang_leftover "$node"; done
    for node in n1 n2; do wait_until is_explained "$node"; done
    hangfs_release all
    for node in n1 n2; do comes_back "$node"; done
    assert_equal "$(counter 'recent_resumes_ms | length')" 1
    (($(wc -l <kills) > 10))
    assert_clean
}

# bats test_tags=slow
@test "a node returns after a reboot, a sweep that died, and on a kernel without pidfds" {
    SLURMD_WRAPPER=(without_pidfds)
    hang_cluster --nodes 2
    for node in n1 n2; do hang_leftover "$node"; done
    for node in n1 n2; do wait_until is_explained "$node"; done
    wait_until prints_nothing squeue --noheader
    wait_until prints_nothing step_daemons

    slurmd_kill n1
    wrap_command "[ -e $WORK/died ] || { touch $WORK/died; kill -KILL \$\$; }" 'exec "$real" "$@"'
    hangfs_release all
    comes_back n2
    wait_until log_has "a sweep ended before its work was done" n2

    # After a reboot the path and the pids in the lease may be anyone's.
    cgroup=$(sed -n 's/^CgroupDirectory=//p' "$(state_folder)"/leases/*)
    [[ $CLUSTER_CGROUP == v1 ]] || cgroup+=/user/bystander
    mkdir -p "$cgroup"
    sleep 300 3>&- &
    echo $! >"$cgroup/cgroup.procs"
    cat /proc/sys/kernel/random/uuid >boot_id
    mount --bind boot_id /proc/sys/kernel/random/boot_id
    slurmd_start n1
    wait_until is_settled n1 || true
    umount /proc/sys/kernel/random/boot_id
    comes_back n1
    timeline_has "the node has rebooted"
    is_alive $!
}

@test "damaged records, a full spool and an absent controller are reported, and lose no job" {
    # Only our part of the spool, since slurmd has a drain of its own for the rest.
    mkdir -p "$SPOOL/n4/cleanstep"
    mount -t tmpfs -o size=1m,mode=700 full "$SPOOL/n4/cleanstep"
    hang_cluster --nodes 5
    healthy=$(submit --nodelist=n4 --output=/dev/null --wrap 'until [ -e go ]; do sleep 0.1; done')
    wait_until job_is "$healthy" RUNNING
    for node in n1 n2 n3 n5; do hang_leftover "$node"; done
    submit --nodelist=n4 --wrap "$(leave_hung read.n4); until [ -e full ]; do sleep 0.1; done"
    hangfs_wait read.n4
    fails_saying "No space left" cp /dev/zero "$SPOOL/n4/cleanstep/filler"
    touch full
    for node in $(node_names); do wait_until is_explained "$node"; done
    wait_until reason_has ", will stay drained: its records cannot be saved" n4
    wait_until log_has "cannot save records.*No space left" n4
    touch go
    wait_until prints_nothing squeue --noheader
    job_is "$healthy" COMPLETED
    wait_until prints_nothing step_daemons

    damage() { flock "$(state_folder "$1")" sh -c "truncate --size=40 $(state_folder "$1")/$2"; }
    damage n1 'leases/*'
    damage n2 'open/*'
    damage n3 custody.json
    cleanstep sweep --node n2 || true
    for node in n1 n2 n3 n4; do release "$node"; done
    for node in n1 n2; do comes_back "$node"; done
    stays_drained "cannot tell whether an admin also drained it" n3
    for node in n1 n3; do wait_until log_has "a record is damaged" "$node"; done
    for node in n1 n2 n3; do assert_equal "$(counter damaged_records "$node")" 1; done
    wait_until is_settled n4
    reason_has "its records cannot be saved" n4

    slurmctld_stop
    release n5
    wait_until log_has "the controller did not show the node" n5
    assert_no_job_cgroups
    slurmctld_start
    comes_back n5
}

# bats test_tags=slow
@test "a diagnosis that ran out of time is made again, and corrects the reason" {
    needs_commands strace
    hang_cluster
    wrap_command 'delay=inject=openat:delay_enter=1200000:when=1' \
        'exec strace -f -o /dev/null -P syscall -e trace=openat -e $delay "$real" "$@"'
    hang_leftover
    wait_until -t 20 timeline_has "examined again: $HANG"
    wait_until is_explained
    release
    comes_back
}

# bats test_tags=slow
@test "a configless node returns, and the command finds its records" {
    slurm_conf SlurmctldParameters=enable_configless
    SLURMD_WRAPPER=(unshare --mount sh -ec 'mount -t tmpfs none /etc/slurm; exec "$@" --conf-server n1' sh)
    # Before slurmd gets a mount namespace of its own.
    hangfs_mount
    slurm_conf "UnkillableStepTimeout=$UNKILLABLE"
    cluster_start ours --foreground
    hang_leftover
    wait_until is_explained
    assert_contains "$(nsenter --target "$(slurmd_pid)" --mount cleanstep sweep --dry-run)" "watch: "
    release
    comes_back
}
