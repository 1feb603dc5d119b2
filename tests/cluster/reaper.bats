#!/usr/bin/env bats
# The reaper as a process: it costs a running job nothing, and no job or status depends on it.
# shellcheck disable=SC2016 # The scripts expand their own variables.

load lib/cluster
load lib/scenarios
load lib/scripts

setup() {
    REAPER=$(compgen -G '/usr/*/cleanstep/cleanstep-reaper' || compgen -G '/usr/local/*/cleanstep/cleanstep-reaper')
    cp "$REAPER" "$BATS_TEST_TMPDIR/reaper"
}

teardown() {
    cp --remove-destination "$BATS_TEST_TMPDIR/reaper" "$REAPER"
    cluster_teardown
}

@test "it holds no descriptor, loads only the C library, is in no job's cgroup, never wakes while a job just runs, and ends with its step" {
    slurm_conf PrologFlags=Contain
    cluster_start
    job=$(idle_job)
    for step in extern batch; do
        reaper=$(reaper_of "$job.$step")
        wait_until prints_nothing ls "/proc/$reaper/fd"
        assert_equal "$(grep -oP '/\Klib[^/]*\.so' "/proc/$reaper/maps" | grep -v libpthread | sort -u)" libc.so
        [[ $CLUSTER_CGROUP == v1 ]] || wait_until output_has slurmstepd.scope/system cgroup_of "$reaper"
        not output_has /job_ cgroup_of "$reaper"
    done
    wait_until sleeps_through 3 "/proc/$reaper/status"
    scancel "$job"
    assert_clean
    wait_until prints_nothing reapers
}

@test "slurmd -d still chooses the slurmstepd" {
    write_script "$WORK/stepd" "touch $WORK/chosen" "exec $(command -v slurmstepd) \"\$@\""
    # shellcheck disable=SC2034 # slurmd_launch reads it.
    SLURMD_WRAPPER=(sh -c "exec \"\$@\" -d $WORK/stepd" sh)
    cluster_start
    job=$(idle_job)
    test -e chosen
    reaper_of "$job.batch"
}

# Two prologs and two epilogs. The last to run fails with the number in the file "status", if there is one.
configure_scripts() {
    mkdir "$WORK/site"
    write_script "$WORK/site/2" "echo first >>$WORK/runs"
    write_script "$WORK/site/1" "echo second >>$WORK/runs" "[[ ! -e $WORK/status ]] || exit \$(<$WORK/status)"
    slurm_conf "Prolog=$WORK/site/*" "Epilog=$WORK/site/*"
}

assert_job_runs_with_its_scripts() {
    rm -f runs
    assert_equal "$(as_user srun echo ran)" ran
    assert_clean
    assert_equal "$(xargs <runs)" "first second first second"
}

assert_failure_is_reported() {
    echo 3 >status
    submit --no-requeue --wrap true
    wait_until log_has 'prolog failed status=3:0'
    wait_until not assert_not_drained
}

@test "without it, jobs and scripts run as on stock, and the log says so" {
    configure_scripts
    rm "$REAPER"
    cluster_start
    log_has 'cannot run .*/cleanstep-reaper: No such file'
    assert_job_runs_with_its_scripts
    log_has 'cleanstep-reaper was missing'
    assert_failure_is_reported
}

@test "one that does not work loses no job" {
    configure_scripts
    cp --remove-destination /bin/false "$REAPER"
    cluster_start
    assert_job_runs_with_its_scripts
    log_has 'cleanstep-reaper did not answer'
    assert_failure_is_reported
}

@test "removing it, or replacing it under a running slurmd and job, loses no job" {
    configure_scripts
    cluster_start
    job=$(submit --wrap 'touch started; until [ -e end ]; do sleep 0.1; done')
    wait_for_file started
    rm "$REAPER"
    touch end
    wait_until job_is "$job" COMPLETED
    assert_job_runs_with_its_scripts
    install /bin/false "$REAPER"
    assert_job_runs_with_its_scripts
    not log_has 'did not answer'
    assert_failure_is_reported
    wait_until output_is "all $WORK/site/1" script_runs '.kind == "prolog" and .exit_code == 3' .name
}

@test "killing it loses neither a step nor the status of a held script" {
    write_script "$WORK/epilog" "until [[ -e $WORK/go ]]; do sleep 0.1; done &" 'exit 3'
    slurm_conf "Epilog=$WORK/epilog"
    cluster_start
    job=$(submit --wrap 'leave_behind orphan; until [ -e end ]; do sleep 0.1; done; exit 5')
    orphan=$(pid_of orphan)
    reaper=$(reaper_of "$job.batch")
    kill -KILL "$reaper"
    wait_until not is_alive "$reaper"
    touch end
    wait_until log_has 'has exited, but'
    log_has 'cleanstep-reaper was missing or has died'
    not is_alive "$orphan"

    wait_until pgrep --full ^cleanstep-holders
    kill -KILL "$(reapers)"
    wait_until log_has 'cleanstep-holders is missing or has died'
    job_is "$job" COMPLETING
    touch go
    wait_until log_has 'epilog failed status=3:0'
    assert_contains "$(scontrol show job "$job")" "ExitCode=5:0"
}

@test "steps in a job's own pid namespace have one too" {
    needs_slurm 25.11
    needs_cgroup v2
    printf '%s\n' defaults: "  base_path: $CLUSTER/namespaces/%n" '  auto_base_path: true' '  clone_ns_flags:' \
        '    - CLONE_NEWPID' >/etc/slurm/namespace.yaml
    slurm_conf NamespaceType=namespace/linux PrologFlags=Contain
    spend_namespace_ids
    cluster_start
    run as_user srun bash -c 'leave_behind orphan; readlink /proc/$$/ns/pid; ps -o comm= $(ps -o ppid= $(<orphan.pid))'
    assert_equal "${lines[1]}" cleanstep-reape
    [[ ${lines[0]} != "$(readlink /proc/self/ns/pid)" ]]
    assert_clean
}
