#!/usr/bin/env bats
# A prolog or epilog has exited, and something still holds its output.
# shellcheck disable=SC2016 # The scripts expand their own variables.
# bats file_tags=long

load lib/cluster
load lib/scripts

setup() {
    cp "$(command -v held_script)" "$WORK/held"
    cleanstep_conf "ScriptIdleGrace=$(scaled 2)" DaemonGrace=1
}

# assert_policy KIND SCRIPT
assert_policy() {
    local kind=$1 script=$2 name
    for name in idle daemon bare-daemon logger; do wait_until is_past "$name" "$kind"; done
    is_alive "$(holder_of idle "$kind")"
    is_alive "$(holder_of bare-daemon "$kind")"
    assert_still_writes "$kind"
    assert_equal "$(<"logger.$kind.log")" logged
    for name in idle bare-daemon; do
        local about="$kind $script of job ${JOB_OF[$name]}" holder
        holder="\(pid $(holder_of "$name" "$kind")\)"
        log_has "$about has exited, but .* $holder holds its output"
        wait_until log_has "ended the wait for $about after [0-9]+ s: sleep $holder"
    done

    # Both graces have run out by now.
    holds_for 1 not is_past working "$kind" 2>/dev/null
    not is_past delegating "$kind"
    touch {working,delegating}."$kind".go
    for name in working delegating; do
        wait_until is_past "$name" "$kind"
        test -e "$name.$kind.done"
    done
}

# assert_policy_for_both SCRIPT
assert_policy_for_both() {
    submit_cases idle daemon bare-daemon logger working delegating
    assert_policy prolog "$1"
    touch end
    assert_policy epilog "$1"
    assert_clean
    assert_still_writes epilog
    # With RunInJob, what a prolog started may have ended with the job.
    cat {idle,daemon,bare-daemon}.*.pid | xargs kill || true
    assert_no_script_remains
}

@test "work is waited for, and an idle holder and a daemon live on, among several scripts" {
    mkdir "$WORK/scripts"
    mv "$WORK/held" "$WORK/scripts/2"
    write_script "$WORK/scripts/1" 'echo "$SLURM_JOB_ID $0" >>'"$WORK/others"
    cp "$WORK/scripts/1" "$WORK/scripts/3"
    slurm_conf "Prolog=$WORK/scripts/*" "Epilog=$WORK/scripts/*"
    cluster_start
    assert_policy_for_both "$WORK/scripts/2"
    assert_equal "$(wc -l <others)" $((6 * 2 * 2))
}

@test "the same holds under slurmd -D after a reconfigure, with Contain and Slurm's own tracker" {
    slurm_conf "Prolog=$WORK/held" "Epilog=$WORK/held" PrologFlags=Contain ProctrackType=proctrack/cgroup
    cluster_start --foreground
    as_user srun true
    reconfigure
    assert_policy_for_both "$WORK/held"
}

@test "the same holds with RunInJob, and with several Prolog and Epilog lines" {
    needs_slurm 24.05
    slurm_conf "Prolog=$WORK/held" Prolog=/bin/true Epilog=/bin/true "Epilog=$WORK/held" PrologFlags=RunInJob
    cluster_start
    assert_policy_for_both "$WORK/held"
    log_has "\.extern\] .*ended the wait for epilog"
}

@test "stock: the script stays defunct and its job does not start" {
    slurm_conf "Prolog=$WORK/held"
    cluster_start stock
    submit_cases idle
    wait_until pgrep --parent "$(slurmd_pid)" --runstates Z --exact held
    holds_for 3 not is_past idle prolog
}

@test "an epilog right after a restart or a reconfigure is watched, and its daemon outlives reconfigure and restart" {
    slurm_conf "Epilog=$WORK/held"
    cluster_start
    submit_cases daemon
    wait_for_file daemon.ran
    slurmd_restart
    touch end
    assert_clean
    assert_still_writes epilog

    reconfigure
    submit_cases idle
    assert_clean
    assert_still_writes epilog
    slurmd_restart
    assert_still_writes epilog
}

# failures_under PLUGINS BACKGROUND: sets "reported" to Slurm's words on three failed prologs.
failures_under() {
    write_script "$WORK/prolog" "$2" 'case $SLURMD_NODENAME in' \
        'n1) echo why; echo "why not" >&2; exit 3 ;;' \
        'n2) echo dying; kill -USR1 $$ ;;' \
        'n3) seq --separator=, 300000; exit 200 ;;' 'esac'
    slurm_conf "Prolog=$WORK/prolog"
    cleanstep_conf ScriptIdleGrace=1 DaemonGrace=1
    cluster_start "$1" --nodes 3
    for node in n1 n2 n3; do submit --nodelist="$node" --no-requeue --wrap true >/dev/null; done
    for node in n1 n2 n3; do wait_until log_has 'prolog failed status=' "$node"; done
    reported=$(grep -hv '] cleanstep: ' "$LOGS"/n?.log | grep -oE '(prolog (failed|killed)|why not).*')
    cluster_stop
}

@test "exit codes, death by signal and large output reach Slurm as on stock" {
    failures_under stock :
    expected=$reported
    for part in 'rc:3 output:why' 'why not' 'signal 10 output:dying' 'rc:200 output:1,2,' ',299999,300000'; do
        [[ $expected == *"$part"* ]] || fail "stock did not report $part"
    done
    for background in 'sleep infinity &' 'setsid sleep infinity &'; do
        failures_under ours "$background"
        cmp <(echo "$reported") <(echo "$expected")
    done
}

@test "what a released script left in its group ends when the last holder does, or at Slurm's timeout" {
    write_script "$WORK/epilog" "sleep infinity &>/dev/null & echo \$! >$WORK/member.\$SLURM_JOB_ID" \
        "sleep infinity & echo \$! >$WORK/holder.\$SLURM_JOB_ID"
    slurm_conf "Epilog=$WORK/epilog"
    cleanstep_conf ScriptIdleGrace=1
    cluster_start
    job=$(submit --wrap true)
    wait_until job_is "$job" COMPLETED
    is_alive "$(<"member.$job")"
    kill "$(<"holder.$job")"
    wait_until not is_alive "$(<"member.$job")"

    slurm_conf "PrologEpilogTimeout=$(scaled 10)"
    slurmd_restart
    job=$(submit --wrap true)
    wait_until log_has "ended the wait for epilog .* of job $job"
    wait_until not is_alive "$(<"holder.$job")"
    wait_until not is_alive "$(<"member.$job")"
    assert_clean
    assert_no_script_remains
}

@test "Slurm's timeout is for each script, and ends one that has closed its output with its own status" {
    mkdir "$WORK/prologs"
    write_script "$WORK/prologs/1" "sleep $(scaled 2)"
    for copy in 2 3 4; do cp "$WORK"/prologs/{1,$copy}; done
    write_script "$WORK/epilog" 'exec &>/dev/null' 'exec sleep infinity'
    slurm_conf "Prolog=$WORK/prologs/*" "Epilog=$WORK/epilog" "PrologEpilogTimeout=$(scaled 7)" "BatchStartTimeout=$(scaled 60)"
    cluster_start
    submit --wrap 'touch ran'
    wait_until log_has 'epilog failed status=0:15'
    test -e ran
}

@test "a reconfigure does not wait for a running epilog, whose result still counts" {
    write_script "$WORK/epilog" "touch $WORK/started" "until [[ -e $WORK/go ]]; do sleep 0.1; done" 'exit 3'
    slurm_conf "Epilog=$WORK/epilog"
    if slurm_at_least 23.11; then skip "from 23.11 slurmd executes itself anew, and loses a script that outlasts it"; fi
    cluster_start
    submit --wrap true
    wait_for_file started
    reconfigure
    touch go
    wait_until log_has 'epilog failed status=3:0'
}

@test "a script that is missing, or a pattern that matches nothing, fails the job's prolog as on stock" {
    write_script "$WORK/prolog" true
    slurm_conf "Prolog=$WORK/prolo[g]"
    cluster_start --nodes 2
    chmod a-x prolog
    submit --nodelist=n1 --no-requeue --wrap 'touch ran'
    wait_until node_is drained n1
    log_has "cannot run $WORK/prolog: Permission denied"
    rm prolog
    submit --nodelist=n2 --no-requeue --wrap 'touch ran'
    wait_until node_is drained n2
    log_has 'no file matches' n2
    for node in n1 n2; do [[ $(node_reason $node) == "Prolog error"* ]]; done
    test ! -e ran
}

@test "the node knows each script's start, end, status and last line, and the outcome of SPANK's hooks" {
    write_script "$WORK/prolog" 'printf "first\nlast \e\n\n"'
    write_script "$WORK/epilog" "until [[ -e $WORK/go ]]; do sleep 0.1; done"
    slurm_conf "Prolog=$WORK/prolog" "Epilog=$WORK/epilog"
    plugstack_conf "required $FIXTURES/spank_epilog.so $WORK/spank-fails"
    cluster_start
    touch spank-fails
    submit --wrap true
    wait_until eval '[[ $(script_runs ".ended_ms == null" .name) == "all $WORK/epilog" ]]'
    assert_equal "$(script_runs '.kind == "prolog" and .ended_ms >= .started_ms' '.name, .exit_code, .last_line')" \
        "all 0  $WORK/prolog 0 last \\x1b"
    touch go
    wait_until node_is drained
    wait_until output_is "all 1 $WORK/epilog 0 spank 1" script_runs '.kind == "epilog"' '.name, .exit_code'
}

@test "a grace of 0, a refused settings file and a wait in the kernel all keep Slurm waiting" {
    hangfs_mount
    # A FUSE request waits uninterruptibly once it has had a signal.
    write_script "$WORK/prolog" "[[ \$SLURMD_NODENAME == n2 ]] || exec $WORK/held" \
        "{ trap : USR1; : <$HANG/open; touch $WORK/opened; } &" "until [[ -e $HANG.control/hung/open ]]; do sleep 0.05; done" \
        'kill -USR1 $!' 'until grep -q "^State:.D" /proc/$!/status; do sleep 0.05; done'
    slurm_conf "Prolog=$WORK/prolog"
    cleanstep_conf ScriptIdleGrace=0 DaemonGrace=0
    cluster_start --nodes 2
    scontrol update nodename=n2 state=drain reason=later
    submit_cases idle daemon
    wait_until awk '/has exited, but/ { seen++ } END { exit seen != 2 }' "$LOGS/n1.log"

    cleanstep_conf ScriptIdleGrace=1 DaemonGrace=1
    chmod o+w /etc/slurm/cleanstep.conf
    submit_cases bare-daemon
    wait_until log_has "job ${JOB_OF["bare-daemon"]} has exited"
    wait_until log_has "cleanstep.conf: refused"

    chmod o-w /etc/slurm/cleanstep.conf
    cleanstep_conf "ScriptIdleGrace=$(scaled 2)"
    scontrol update nodename=n2 state=resume
    job=$(submit --nodelist=n2 --wrap true)
    wait_until log_has 'has exited, but' n2
    holds_for "$(scaled 3)" not log_has 'ended the wait' n2
    not is_past idle prolog
    not is_past daemon prolog
    hangfs_release
    wait_until job_is "$job" COMPLETED
    test -e opened

    # A daemon that was never released outlives slurmd too.
    slurmd_kill
    assert_still_writes prolog
}

@test "Slurm's own timeout still ends work, and other scripts are left to Slurm" {
    write_script "$WORK/check" "[[ ! -e $WORK/arm ]] || { sleep infinity & echo \$! >>$WORK/check.pid; }"
    slurm_conf "Prolog=$WORK/held" "PrologEpilogTimeout=$(scaled 4)" "HealthCheckProgram=$WORK/check" \
        HealthCheckInterval=1
    cleanstep_conf ScriptIdleGrace=1
    cluster_start
    touch arm
    wait_until test -s check.pid
    check=$(head -n 1 check.pid)
    submit_cases working
    wait_until is_past working prolog
    log_has 'poll timeout'
    wait_until not is_alive "$(holder_of working prolog)"
    not log_has 'ended the wait'
    is_alive "$check"
}
