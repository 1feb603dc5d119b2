#!/usr/bin/env bats
# A slurmstepd that is stopped, deadlocked, busy or waiting is named, and is helped only where that can harm no work.
# shellcheck disable=SC2016 # Jobs expand their own variables.
# bats file_tags=long

bats_require_minimum_version 1.5.0
load lib/cluster
load lib/scenarios
load lib/recovery

setup() { use_spank_hook; }

# task_of JOB: for an idle_job.
task_of() { pgrep --parent "$(step_daemons "$1.batch")"; }

# is_named JOB TEXT NODE: the node names that cause, whether or not this release's timer has drained it.
is_named() { report_has "$1" "Cause   $2" "$3"; }

# ends_in_service NODE: Slurm's timer may have drained it meanwhile, and then left an incident.
ends_in_service() {
    wait_until is_settled "$1" && wait_until node_is idle "$1" || return
    if log_has 'STEPD TERMINATED' "$1"; then assert_equal "$(outcomes "$1")" "returned to service"; fi
}

@test "a stopped slurmstepd is continued once its job has ended, and not before" {
    # The task must have time to note SIGTERM.
    slurm_conf "KillWait=$(scaled 30)"
    hang_cluster
    job=$(submit --wrap 'trap "touch got.TERM; exit" TERM; touch running; sleep infinity & wait')
    wait_for_file running
    stepd=$(step_daemons "$job")
    stop_processes "$stepd"
    run -0 cleanstep status
    assert_contains "$output" "the slurmstepd of step $job.batch is stopped"
    scancel --signal=CONT --batch "$job"
    wait_until slow_has "step $job.batch: slurmstepd is stopped"
    # A thread whose stack is being read runs for a moment.
    holds_for 2 output_has T thread_states "$stepd"

    scancel "$job"
    wait_until job_is "$job" CANCELLED
    [[ -e got.TERM ]]
    assert_clean
    wait_until is_settled
    timeline_has "slurmstepd was stopped, and has been continued"
    not grep -i drain "$LOGS/slurmctld.log"
}

@test "a traced slurmstepd is left to its tracer, and its job's processes still die" {
    needs_commands strace
    hang_cluster
    job=$(idle_job)
    task=$(task_of "$job")
    stepd=$(step_daemons "$job")
    strace --follow-forks --output=/dev/null --attach="$stepd" 2>attached 3>&- &
    tracer=$!
    wait_until grep -q attached attached
    stop_processes "$tracer"
    # Each thread stops at its next system call.
    kill -STOP "$stepd"
    wait_until output_has t thread_states "$stepd"
    scancel "$job"
    wait_until not is_alive "$task"
    wait_until is_named "$job" "a tracer holds slurmstepd" n1
    holds_for $((2 * UNKILLABLE)) is_alive "$stepd"
    assert_not_drained

    kill -KILL "$tracer"
    wait_until job_is "$job" CANCELLED
    wait_until is_settled
    assert_clean
}

@test "a SPANK hook that waits or spins for five timeouts is named with its stack, and runs to its end" {
    hang_cluster --nodes 5
    touch 1.task_exit.sleeps 2.exit.sleeps 3.exit.spins 4.exit.delegates 5.exit.listens
    for node in $(node_names); do idle_job --nodelist="$node"; done
    mapfile -t stepds < <(step_daemons '[1245]')
    scancel --partition=all
    wait_until is_named 1 "slurmstepd waits in the plugin spank_hook.so (slurm_spank_task_exit)" n1
    wait_until is_named 2 "slurmstepd waits in the plugin spank_hook.so (slurm_spank_exit)" n2
    wait_until is_named 3 "slurmstepd is busy in the plugin spank_hook.so (slurm_spank_exit)" n3
    rm 3.exit.spins
    wait_until is_named 4 "slurmstepd waits in the plugin spank_hook.so" n4
    # Its thread is not stopped for the look, and on arm64 the caller's address is then out of reach in a register.
    listener='the plugin spank_hook.so'
    [[ $(uname -m) != aarch64 ]] || listener=do_epoll_wait
    wait_until is_named 5 "slurmstepd waits in $listener" n5
    wait_until report_has 2 "slurm_spank_exit [spank_hook.so]" n2
    report_has 2 "job_manager [slurmstepd" n2
    wait_until log_has "step 2.batch: .*its stack: .*slurm_spank_exit \[spank_hook.so\]" n2

    sleep $((4 * UNKILLABLE))
    assert_equal "${#stepds[@]}" 4
    for stepd in "${stepds[@]}"; do is_alive "$stepd"; done
    [[ ! -e interrupted ]]
    for node in n1 n2 n4 n5; do
        place='the plugin spank_hook.so'
        [[ $node != n5 ]] || place=$listener
        if log_has 'STEPD TERMINATED' $node; then
            wait_until reason_has "Kill task failed: slurmstepd waits in $place" $node
        else
            not output_has drain listed %T $node
        fi
    done
    rm ./*.sleeps ./*.delegates
    for node in n1 n2 n3 n4; do ends_in_service $node; done
}

@test "an extern step that waits for another step's hook is not taken for a deadlock" {
    slurm_conf PrologFlags=Contain
    hang_cluster
    job=$(idle_job)
    stepd=$(step_daemons "$job.batch")
    touch "$job.task_exit.sleeps"
    scancel "$job"
    wait_until is_named "$job" "slurmstepd waits in the plugin spank_hook.so" n1
    holds_for $((3 * UNKILLABLE)) is_alive "$stepd"
    rm "$job.task_exit.sleeps"
    ends_in_service n1
    not log_has deadlocked
}

@test "a deadlocked slurmstepd is named and ended, but only once its job has ended" {
    hang_cluster --nodes 3
    touch 1.task_exit.deadlocks 2.exit.deadlocks 3.exit.deadlocks
    submit --nodelist=n1 --wrap 'leave_behind one; touch running.1; exec sleep infinity'
    idle_job --nodelist=n2
    submit --nodelist=n3 --wrap true
    wait_for_file running.1
    scancel 1 2
    wait_until is_named 1 "slurmstepd is deadlocked in the plugin spank_hook.so (slurm_spank_task_exit)" n1
    for node in n1 n2; do
        wait_until timeline_has "slurmstepd has stayed deadlocked, and has been killed" $node
        ends_in_service $node
    done
    not is_alive "$(pid_of one)"

    wait_until slow_has "slurmstepd is deadlocked in the plugin spank_hook.so (slurm_spank_exit)" n3
    job_is 3 RUNNING
    scancel 3
    ends_in_service n3
    assert_clean
}

@test "a step that waits for a slow node or a slow reader for five timeouts is explained, and left alone" {
    # In a smaller step each node reports straight to the controller.
    hang_cluster --nodes 8
    before=$(sweep_messages)
    mkfifo -m 666 output0
    exec {keep}<>output0
    job=$(submit --nodes=8 --wrap 'srun sh -c "[ \$SLURM_NODEID != 7 ] || until [ -e go ]; do sleep 0.1; done"')
    as_user srun --nodelist=n3 --label --output=output%t head -c 100000 /dev/zero 3>&- &
    wait_until slow_has "step $job.0: slurmstepd waits in " n1
    wait_until slow_has ".0: slurmstepd waits in " n3
    holds_for $((4 * UNKILLABLE)) assert_not_drained
    touch go
    head -c 100000 <&"$keep" >/dev/null
    exec {keep}<&-
    wait $!
    assert_clean
    assert_equal "$(sweep_messages)" "$before"
    job_is "$job" COMPLETED
}

# bats test_tags=slow
@test "jobs that are requeued over and over on a busy node never stay completing" {
    slurm_conf PrologFlags=Contain AuthInfo=cred_expire=5 "UnkillableStepTimeout=$(scaled 10)"
    cluster_start
    write_script job "trap '' TERM" 'for _ in 1 2 3; do setsid --fork sleep 3000; done' \
        'srun bash -c "trap \"\" TERM; touch running.$SLURM_JOB_ID; exec sleep 3000" &' 'sleep 3000'
    for _ in $(seq 8); do submit job; done
    # The scheduler shares the CPUs out by session.
    for _ in $(seq $((7 * $(nproc)))); do setsid --fork timeout "$BATS_TEST_TIMEOUT" sh -c 'while :; do :; done' 3>&-; done
    for _ in $(seq "${CLEANSTEP_REQUEUE_ROUNDS:-10}"); do
        wait_for_file running.{1..8}
        rm running.*
        scontrol requeue 1,2,3,4,5,6,7,8
    done
    # A job runs again only once it has completed.
    wait_for_file running.{1..8}
    echo "# $(timelines | grep -c 'has been killed') slurmstepds were ended" >&3
    cancel_all_jobs
    assert_clean
}
