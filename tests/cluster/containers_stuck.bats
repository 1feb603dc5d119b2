#!/usr/bin/env bats
# A job's containers that cannot be killed keep the node out, and the site's epilog comes after them.
# bats file_tags=docker

load lib/cluster
load lib/docker
load lib/recovery
load lib/scenarios

setup() {
    needs_docker
    dockerd_start
}

@test "a dockerd that does not answer keeps the node out, also through a restart of slurmd" {
    hang_cluster
    job=$(container_job waiting)
    next=$(submit --exclusive --wrap true)
    stop_processes "$(dockerd_pid)"
    scancel "$job"
    wait_until reason_has "Kill task failed: dockerd does not answer, job $job - cleanstep"
    wait_until job_has_ended "$job"
    report_has "$job" "its containers could not be killed"
    slurmd_restart
    holds_for 2 job_is "$next" PENDING
    kill -CONT "$(dockerd_pid)"
    comes_back
    container_is waiting exited
}

@test "a container that hangs on a mount keeps the node out, and the reason names the mount" {
    write_script "$WORK/epilog" "touch $WORK/epilog.ran"
    slurm_conf "Epilog=$WORK/epilog"
    hang_cluster
    job=$(submit --wrap "docker run --detach --network none --name hung --volume $HANG:$HANG box sh -c '/bin/dd if=$HANG/read.n1; true'
        until [ -e $HANG.control/hung/read.n1 ]; do sleep 0.05; done")
    wait_until is_explained
    wait_until reason_has "blocks dd, job $job"
    wait_for_file epilog.ran
    release
    comes_back
    container_is hung exited
    wait_until output_is 1 grep -c 'killed 1 container' "$LOGS/n1.log"
}

@test "the site's epilog finds the containers gone, also under RunInJob" {
    write_script "$WORK/epilog" "docker inspect --format '{{.State.Status}}' early >$WORK/seen"
    slurm_conf "Epilog=$WORK/epilog"
    ! slurm_at_least 24.05 || slurm_conf PrologFlags=RunInJob
    cluster_start
    job=$(container_job early)
    scancel "$job"
    assert_clean
    assert_equal "$(<seen)" exited
}
