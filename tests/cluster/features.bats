#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031 # A helper runs in the shell of the test that calls it.
# Slurm's other features work as before.

load lib/cluster
load lib/scenarios

run_job_on_two_nodes() {
    # shellcheck disable=SC2016 # The tasks expand it.
    job=$(submit --nodes=2 --wrap 'srun sh -c "leave_behind \$SLURMD_NODENAME; hostname" | sort | xargs')
    wait_until job_is "$job" COMPLETED
    assert_equal "$(<"$job.out")" "n1 n2"
    assert_clean
}

@test "a job of two nodes runs and is cleaned up on both, with slurmd daemonised" {
    slurm_conf PrologFlags=Contain
    cluster_start --nodes 2
    run_job_on_two_nodes
}

@test "a job of two nodes runs and is cleaned up on both, under slurmd -D" {
    slurm_conf PrologFlags=Contain
    cluster_start --nodes 2 --foreground
    run_job_on_two_nodes
}

@test "four PMI-2 ranks on two nodes exchange values" {
    cluster_start --nodes 2
    as_user srun --mpi=pmi2 --nodes=2 --ntasks=4 pmi2_ring >ring
    assert_equal "$(sort ring | xargs)" "0<1 1<2 2<3 3<0"
    assert_clean
}

@test "srun --pty gives a shell with job control, whose background jobs end with it" {
    needs_commands script
    cluster_start
    mkfifo keyboard
    exec {keyboard}<>keyboard
    as_user script --quiet --return --command 'srun --pty bash --norc' /dev/null <keyboard >screen &
    echo 'nohup sleep infinity & tty >terminal; sh -c "echo \$\$ >front.pid; exec sleep infinity"' >&"$keyboard"
    wait_until test -s front.pid
    assert_contains "$(<terminal)" /dev/pts/
    printf '\003' >&"$keyboard"
    wait_until not is_alive "$(<front.pid)"
    echo 'exit 7' >&"$keyboard"
    wait $! && status=0 || status=$?
    assert_equal "$status" 7
    assert_clean
}

@test "sattach shows a running step's output, and ends with it" {
    cluster_start
    write_script step 'echo first' 'leave_behind daemon' 'until [[ -e end ]]; do sleep 0.1; done' 'echo last'
    job=$(submit --wrap 'srun step')
    wait_for_file daemon.pid
    as_user sattach "$job.0" </dev/null >attached &
    wait_until grep -x first attached
    touch end
    wait $!
    grep -x last attached
    assert_clean
}

private_folders() { find "$CLUSTER/private" -type d -name "$job" -prune; }

@test "job_container/tmpfs gives a job its own /tmp, and takes it away" {
    use_private_tmp
    cluster_start
    job=$(submit --wrap 'echo secret >/tmp/own; srun cp /tmp/own seen; leave_behind daemon tail -f /tmp/own; sleep infinity')
    wait_for_file daemon.pid
    assert_equal "$(<seen)" secret
    [[ ! -e /tmp/own ]]
    wait_until not prints_nothing private_folders
    scancel "$job"
    assert_clean
    wait_until prints_nothing private_folders
}

switch_to() {
    use_plugins "$1"
    slurmctld_restart
    slurmd_restart
    assert_contains "$(scontrol show config | grep ProctrackType)" "$2"
}

# start_job NAME: sets jobs[NAME] to a job that has a batch step, a numbered step and leftovers.
start_job() {
    jobs[$1]=$(submit --wrap "srun sh -c 'leave_behind $1; until [ -e $1.end ]; do sleep 0.1; done' && echo finished")
    wait_for_file "$1.pid"
}

# finish_job NAME: a new step joins it first, tracked by whichever plugins are in use by then.
finish_job() {
    as_user srun --jobid="${jobs[$1]}" --overlap leave_behind "$1-later"
    is_alive "$(pid_of "$1")"
    touch "$1.end"
    wait_until job_is "${jobs[$1]}" COMPLETED
    assert_equal "$(<"${jobs[$1]}.out")" finished
}

@test "switching from stock to ours and back loses no running job" {
    declare -A jobs
    slurm_conf PrologFlags=Contain
    cluster_start stock
    start_job stock1
    start_job stock2
    switch_to ours proctrack/lockedcgroup
    start_job ours1
    start_job ours2
    grep -q proctrack_lockedcgroup "/proc/$(step_daemons "${jobs[ours1]}.0")/maps"
    finish_job stock1
    finish_job ours1
    switch_to stock proctrack/cgroup
    finish_job stock2
    finish_job ours2
    assert_clean
}
