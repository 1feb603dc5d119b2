#!/usr/bin/env bats
# A job's own FUSE mounts neither hold its processes nor outlive it, and nobody else's are touched.

load lib/cluster
load lib/scenarios
load lib/recovery

setup() {
    needs_commands fusermount3 squashfuse mksquashfs
    mkdir "$WORK/files"
    echo hello >"$WORK/files/greeting"
    mksquashfs "$WORK/files" "$WORK/image" -quiet -no-progress
    for name in mine live dead; do install -d -o jobuser "$WORK/$name"; done
}

kernel_names_connections() { printf '%s\n' 6.16 "$(uname -r)" | sort --version-sort --check=quiet; }
is_mounted() { grep -q " $WORK/$1 " /proc/self/mountinfo; }
is_readable() { output_is hello as_user cat "$WORK/$1/greeting"; }
is_dead() { fails_saying "not connected" as_user cat "$WORK/$1/greeting"; }

# squashfuse_job MOUNT: prints the id of a job that has mounted the image there, and runs until it is cancelled.
squashfuse_job() {
    local job
    job=$(submit --wrap "squashfuse image $1 && touch $1.ready && exec sleep infinity")
    wait_for_file "$WORK/$1.ready" && echo "$job"
}

# A hung mount of root's, and a live one of another job of the same user.
start_with_bystanders() {
    # Long enough that no timer can be what ends the job.
    UNKILLABLE=$(scaled 180) hang_cluster
    cat "$HANG/read.root" &>/dev/null 3>&- &
    reader=$!
    hangfs_wait read.root
    squashfuse_job live
}

assert_bystanders_untouched() { is_alive "$reader" && is_readable live && assert_not_drained; }

@test "a job's deadlock on its own mount ends with no drain, through fusermount3 and in a user namespace" {
    kernel_names_connections || skip "needs Linux 6.16"
    start_with_bystanders
    for wrapper in '' 'unshare --user --map-root-user --mount'; do
        for call in read close; do
            rm -f mine.ready
            job=$(submit --wrap "$wrapper own_fuse $WORK/mine $call & until [ -e mine.ready ]; do sleep 0.05; done")
            wait_until job_is "$job" COMPLETED
            wait_until log_has "step $job.batch: aborted FUSE connection [0-9]+ of $WORK/mine \(fuse.own own\)"
            wait_until output_has "aborted FUSE connection" cleanstep history "$job"
            not is_mounted mine
        done
    done
    # The task itself is the one that waits.
    rm mine.ready
    job=$(submit --wrap "exec own_fuse $WORK/mine read")
    wait_for_file mine.ready
    scancel "$job"
    wait_until job_is "$job" CANCELLED
    not is_mounted mine
    assert_bystanders_untouched
    prints_nothing timelines
}

@test "where the kernel does not tell whose a connection is, it is left, and the incident says what to run" {
    ! kernel_names_connections || skip "needs Linux before 6.16"
    hang_cluster
    job=$(submit --wrap "own_fuse $WORK/mine read & until [ -e mine.ready ]; do sleep 0.05; done")
    wait_until reason_has "$WORK/mine fuse.own own blocks own_fuse"
    wait_until timeline_has "if the job did, run: "
    eval "$(timelines | sed -n 's/.*if the job did, run: //p')"
    comes_back
    not is_mounted mine
}

@test "a process that hangs on another job's mount does not get that mount aborted" {
    hang_cluster
    server=$(submit --wrap "exec own_fuse $WORK/live close")
    wait_for_file live.ready
    # That server never answers a close, so this one hangs inside exit, where its descriptors cannot be seen.
    submit --wrap "sh -c 'exec 3<live/file; : >opened; exec sleep 300' & until [ -e opened ]; do sleep 0.05; done"
    wait_until reason_has " - cleanstep"
    as_user stat live
    job_is "$server" RUNNING
    not log_has aborted
    cancel_all_jobs
    comes_back
}

@test "a squashfuse mount goes with its job, so the next job can mount there again" {
    start_with_bystanders
    other=$(squashfuse_job dead)
    for _ in 1 2; do
        rm -f mine.ready
        job=$(squashfuse_job mine)
        is_readable mine
        scancel "$job"
        wait_until job_is "$job" CANCELLED
        not is_mounted mine
    done
    log_has "step $job.batch: detached the dead mount $WORK/mine \(fuse.squashfuse\)"
    assert_contains "$(cleanstep history "$job")" "detached the dead mount"
    assert_bystanders_untouched

    # One that dies under a job that runs on is that job's, even if it is newer than the job that ends.
    job=$(idle_job)
    scancel "$other"
    wait_until not is_mounted dead
    rm dead.ready
    squashfuse_job dead
    pkill --signal KILL --full 'squashfuse image dead'
    wait_until is_dead dead
    scancel "$job"
    wait_until job_is "$job" CANCELLED
    is_mounted dead
    cancel_all_jobs
    not is_mounted dead
}

@test "a mount goes with a job whose slurmstepd has died" {
    hang_cluster
    job=$(squashfuse_job mine)
    kill -KILL "$(step_daemons "$job")"
    scancel "$job"
    wait_until is_settled
    not is_mounted mine
}

@test "a job can still unmount what its step has left, and what it leaves goes at its end" {
    start_with_bystanders
    job=$(submit --wrap "set -e; srun squashfuse image mine; fusermount3 -u mine; srun squashfuse image mine")
    wait_until job_has_ended "$job"
    job_is "$job" COMPLETED
    not is_mounted mine
    assert_bystanders_untouched
}

@test "a mount goes from the job's own mount namespace too" {
    use_private_tmp
    use_spank_hook
    UNKILLABLE=$(scaled 180) hang_cluster
    job=$(squashfuse_job mine)
    nsenter --mount --target="$(pgrep --exact squashfuse)" sleep 300 3>&- &
    wait_until grep -q " $WORK/mine " "/proc/$!/mountinfo"
    # The extern step could otherwise end first, and take the way to the namespace with it.
    touch "$job.exit.sleeps"
    scancel "$job"
    wait_until not grep " $WORK/mine " "/proc/$!/mountinfo"
    [[ -e /proc/$!/mountinfo ]]
}

# bats test_tags=slow
@test "stock: a job's deadlock on its own mount drains the node, and a squashfuse mount stays dead" {
    slurm_conf "UnkillableStepTimeout=$UNKILLABLE" JobRequeue=0
    cluster_start stock
    job=$(squashfuse_job dead)
    scancel "$job"
    wait_until job_is "$job" CANCELLED
    is_mounted dead
    is_dead dead
    submit --wrap "own_fuse $WORK/mine read & until [ -e mine.ready ]; do sleep 0.05; done"
    wait_until reason_has "Kill task failed"
}
