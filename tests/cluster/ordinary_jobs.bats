#!/usr/bin/env bats
# Jobs that work on stock Slurm, and that a subreaper or a watcher of scripts could easily break.
# shellcheck disable=SC2016 # The tasks and scripts expand their own variables.

load lib/cluster
load lib/scenarios
load lib/scripts

@test "a task runs on when its orphan gets the pid of a task that has ended" {
    cluster_start
    run timeout "$(scaled 30)" srun --ntasks=2 ordinary_job task_reuses 0
    assert_equal "$status: $output" "0: said reused"
    assert_clean
}

@test "a step ends although a process of its own has entered its pid namespace" {
    slurm_conf "UnkillableStepTimeout=$(scaled 10)"
    cluster_start
    job=$(JOB_USER=root submit --no-requeue --wrap 'exec ordinary_job task_contains 0')
    wait_until job_has_ended "$job"
    job_is "$job" COMPLETED
    assert_clean
}

@test "a TaskEpilog sees the end of the daemon that TaskProlog started" {
    write_script "$WORK/prolog" "leave_behind $WORK/daemon"
    write_script "$WORK/epilog" "daemon=\$(<$WORK/daemon.pid)" 'kill $daemon' \
        'while kill -0 $daemon; do sleep 0.05; done' "touch $WORK/seen"
    slurm_conf "TaskProlog=$WORK/prolog" "TaskEpilog=$WORK/epilog"
    cluster_start
    job=$(submit --wrap true)
    wait_until job_is "$job" COMPLETED
    test -e seen
}

# Unlike bash, dash does not try a fork again.
orphan_children='ulimit -p 300; n=0; while [ $n -lt $0 ]; do (: &) || exit; n=$((n + 1)); done'

@test "orphans do not use up the process limit during another task's TaskEpilog" {
    write_script "$WORK/epilog" "touch $WORK/in-epilog" "until [[ -e $WORK/done ]]; do sleep 0.1; done"
    write_script "$WORK/task" '((SLURM_PROCID == 0)) || exit 0' 'until [[ -e in-epilog ]]; do sleep 0.05; done' \
        'trap "touch done" EXIT' "dash -c '$orphan_children' 1500"
    slurm_conf "TaskEpilog=$WORK/epilog"
    cluster_start
    run as_user srun --ntasks=2 task
    assert_equal "$status: $output" "0: "
}

@test "orphans do not use up the process limit when 256 tasks make them at once" {
    NODE_CPUS=256 cluster_start
    run as_user srun --ntasks=256 dash -c "${orphan_children/300/1500}" 20
    assert_equal "$status: $output" "0: "
}

@test "an epilog's delayed work is done, although Slurm stops waiting for it" {
    write_script "$WORK/epilog" "mkfifo $WORK/alarm" "(read -r <$WORK/alarm; echo late; touch $WORK/done) &"
    slurm_conf "Epilog=$WORK/epilog"
    cleanstep_conf ScriptIdleGrace=1
    cluster_start
    job=$(submit --wrap true)
    wait_until job_is "$job" COMPLETED
    timeout "$(scaled 10)" sh -c 'echo >alarm'
    wait_for_file ./done
    assert_no_script_remains
}

@test "a job waits for the data that its prolog stages under timeout" {
    write_script "$WORK/stage" "until [[ -e $WORK/go ]]; do sleep 0.1; done" "echo staged >$WORK/data"
    write_script "$WORK/prolog" "timeout 1h $WORK/stage &"
    slurm_conf "Prolog=$WORK/prolog"
    cleanstep_conf DaemonGrace=1
    cluster_start
    job=$(submit --wrap 'cat data')
    wait_until log_has 'has exited, but'
    holds_for 3 test ! -e "$job.out"
    touch go
    wait_until job_is "$job" COMPLETED
    assert_equal "$(<"$job.out")" staged
}

@test "slurmd starts before the file system of its scripts and programs is mounted" {
    slurm_conf {Prolog,Epilog,TaskProlog,UnkillableStepProgram}"=$CLUSTER/late/script"
    cluster_start
    log_has 'warning \[script-unusable\]'
    log_has 'warning \[program-unusable\]'
    run cleanstep check
    assert_equal "$status" 1

    mount --mkdir -t tmpfs tmpfs "$CLUSTER/late"
    write_script "$CLUSTER/late/script" true
    as_user srun true
    assert_clean
}
