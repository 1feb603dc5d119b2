#!/usr/bin/env bats
# What stock Slurm does with the settings that the rules object to. A rule stays only while its harm is real.

load lib/cluster
load lib/logins
load lib/scenarios

@test "stock: a missing prolog or epilog, or a pattern that matches nothing, drains the node" {
    cluster_start stock
    for line in Prolog=/missing Epilog=/missing "Prolog=$WORK/prolog.d/*"; do
        sed -i '/^Prolog\|^Epilog/d' /etc/slurm/slurm.conf
        slurm_conf "$line"
        slurmd_restart
        submit --no-requeue --wrap true
        wait_until node_is drained
        assert_contains "$(node_reason)" "${line%=*} error"
        cancel_all_jobs
        scontrol update nodename=n1 state=undrain
    done
}

@test "stock: a task prolog that is missing or private fails the task, and a missing task epilog is only logged" {
    slurm_conf "TaskProlog=$WORK/prolog" TaskEpilog=/missing
    cluster_start stock
    fails_saying "No such file" as_user srun true
    write_script prolog true && chmod 700 prolog
    fails_saying "Permission denied" as_user srun true
    chmod 755 prolog
    as_user srun true
    wait_until log_has "(/missing|task.epilog).*(No such file|failed)"
}

@test "stock: an epilog that hangs holds the node unless it has a timeout" {
    write_script "$WORK/epilog" "touch $WORK/begun" "exec sleep infinity"
    slurm_conf "Epilog=$WORK/epilog"
    cluster_start stock
    as_user srun true
    wait_for_file begun
    holds_for 2 job_is 1 COMPLETING
}

@test "stock: a daemon outlives its job under linuxproc and pgid" {
    cluster_start stock
    for tracker in linuxproc pgid; do
        slurm_conf ProctrackType=proctrack/$tracker
        slurmd_restart
        as_user srun leave_behind $tracker
        wait_until prints_nothing step_daemons
        is_alive "$(pid_of $tracker)"
    done
}

# login_outlives_job TRACKER FLAG
login_outlives_job() {
    slurm_conf "ProctrackType=proctrack/$1" "PrologFlags=$2"
    cluster_start stock
    sshd_start
    job=$(idle_job)
    log_in adopted
    wait_for_file adopted.pid
    wait_until grep --null-data -x "SLURM_JOB_ID=$job" "/proc/$(<adopted.pid)/environ"
    scancel "$job"
    wait_until job_has_ended "$job"
    is_alive "$(<adopted.pid)"
}

@test "stock: with X11 and pgid, an adopted login outlives its job" { login_outlives_job pgid X11; }

@test "stock: with Contain and linuxproc, an adopted login outlives its job" { login_outlives_job linuxproc Contain; }

@test "stock: Serial beside RunInJob lets prologs overlap" {
    needs_slurm 24.05
    write_script "$WORK/prolog" "touch $WORK/in.\$SLURM_JOB_ID" "until [ -e $WORK/go ]; do sleep 0.1; done"
    slurm_conf PrologFlags=Serial,RunInJob "Prolog=$WORK/prolog"
    cluster_start stock
    jobs=("$(submit --wrap true)" "$(submit --wrap true)")
    wait_for_file "${jobs[@]/#/in.}"
    touch go
}

@test "stock: a slurmd that is not root runs no step under proctrack/cgroup" {
    slurm_conf SlurmdUser=jobuser
    cluster_start stock --no-slurmd
    run_slurmd_as_user
    if slurmd_start; then
        wait_until node_is idle
        fails_saying "launch failed" as_user srun touch ran
    fi
    [[ ! -e ran ]]
    log_has "error: .*cgroup"
}

@test "stock: a node with fewer CPUs than its line claims is drained" {
    slurm_conf SlurmdParameters=shutdown_on_reboot
    NODE_CPUS=$(($(nproc --all) * 2)) cluster_start stock --no-slurmd
    slurmd_start
    wait_until is_short_of_cpus
}

is_short_of_cpus() { [[ $(node_reason) == *Low* ]]; }

@test "stock: slurmd as process 1 leaves each slurmstepd a zombie" {
    slurmd_as_process_1
    slurm_conf ProctrackType=proctrack/pgid
    cluster_start stock --foreground
    as_user srun true
    wait_until pgrep --runstates Z slurmstepd
    holds_for 1 pgrep --runstates Z slurmstepd
}
