#!/usr/bin/env bats
# cleanstep status, incidents and metrics, on a running node.
# shellcheck disable=SC2016 # jq and the jobs expand what is in single quotes.

load lib/cluster
load lib/diagnosis
load lib/scenarios

STATE=$SPOOL/n1/cleanstep/n1
TIMEOUT=$((3 + CLEANSTEP_SLOWNESS))

setup() { hide_other_fuse_mounts; }

status_says() { assert_equal "$(cleanstep status --json | jq -r "$1")" "$2"; }
report_says() { assert_equal "$(cleanstep incidents "$1" --json | jq -r ".incidents[0] | $2")" "$3"; }
metrics_have() { output_has $'\n'"$1" cleanstep metrics; }

# on_terminal COLUMNS COMMAND: its output on a terminal of that width.
on_terminal() { TERM=xterm script --quiet --command "stty cols $1; $2" /dev/null </dev/null | tr -d '\r'; }

is_plain_text() { [[ -n $1 ]] && not env LC_ALL=C grep '[^ -~]' <<<"$1"; }

# nhc_check: runs the example as NHC does, whose `die` takes an exit code and a message, and evaluates the message.
nhc_check() (
    # shellcheck disable=SC2317 # The example calls it.
    die() { eval "echo '$2'" && exit "$1"; }
    # shellcheck source=examples/cleanstep.nhc
    source "$CLUSTER_SOURCE/examples/cleanstep.nhc"
    # shellcheck disable=SC2119 # With no argument, as in nhc.conf.
    check_cleanstep
)

@test "status shows steps, a held script and each setting's source, and a typo is only a warning" {
    write_script "$WORK/prolog" '[[ $SLURM_JOB_USER != otheruser ]] || { sleep infinity & }'
    slurm_conf "Prolog=$WORK/prolog"
    cleanstep_conf DaemonGrace=7
    cluster_start
    job=$(idle_job)
    held=$(JOB_USER=otheruser submit --wrap true)
    wait_until status_says '.held_scripts[] | "\(.job) \(.kind) \(.holder_name)"' "$held prolog sleep"
    wait_until status_says '.steps[] | "\(.job).\(.step) \(.state) \(.slurmstepd)"' "$job.batch running $(step_daemons "$job")"

    run cleanstep status
    assert_equal "$status" 0
    grep -E "^  $job.batch +jobuser .* running$" <<<"$output"
    grep -E "^  $held +prolog .* $WORK/prolog, held by sleep" <<<"$output"
    grep -E '^  DaemonGrace=7 +/etc/slurm/cleanstep.conf:1$' <<<"$output"
    grep -E '^  AutoResume=yes +default$' <<<"$output"
    metrics_have 'cleanstep_steps{node="n1",state="running"} 1'
    metrics_have 'cleanstep_oldest_held_script_timestamp_seconds{node="n1"} '
    assert_equal "$(cleanstep incidents)" "No incident is on record on n1."

    cleanstep_conf AutoResum=no
    echo nonsense >"$STATE/leases/98.0"
    wait_until status_says '.warnings | map(test("AutoResum|damaged/leases-98.0"))' "$(jq -n '[true, true]')"
    nhc_check

    slurmd_kill
    wait_until not pgrep --exact cleanstep
    echo nonsense >"$STATE/leases/99.0"
    echo '{' >"$STATE/counters.json"
    run cleanstep status
    assert_contains "$output" "damaged record $STATE/leases/99.0"
    assert_contains "$output" "damaged record $STATE/counters.json"
    not metrics_have cleanstep_drains_total
    run nhc_check
    assert_equal "$status" 1
    assert_contains "$output" "check_cleanstep: the warden is not running"
    metrics_have 'cleanstep_warden_up{node="n1"} 0'
}

@test "a node with task/reaper alone is healthy without a warden" {
    cluster_start
    as_user srun true
    slurm_conf ProctrackType=proctrack/cgroup
    slurmd_restart
    status_says '"\(.warden) \(.healthy)"' "unused true"
}

@test "each kind of hang is reported with its mount or as unknown, while the mount is dead" {
    write_script "$WORK/health" 'cleanstep status >/dev/null && touch "$0.passed"'
    cleanstep_conf "ResumeCheck=$WORK/health"
    slurm_conf "UnkillableStepTimeout=$TIMEOUT"
    cluster_start
    hangfs_mount
    mount="$HANG (fuse.hangfs hangfs)"
    mkdir -m 777 inside
    ln -s "$HANG/open_link" link
    declare -A jobs=(
        [read_plain]=$(submit --wrap "dd if=$HANG/read_plain")
        [flush_plain]=$(submit --wrap "cat $HANG/flush_plain")
        [open_link]=$(submit --wrap "cat link")
        [read_thread]=$(submit --wrap "get_stuck thread $HANG/read_thread")
        [open_inside]=$(sbatch --parsable --wrap \
            "unshare --mount sh -c 'mount --bind $HANG inside && umount $HANG && exec cat inside/open_inside'")
    )
    traced=$(submit --wrap 'leave_behind traced; sleep infinity')
    victim=$(pid_of traced)
    wait_until grep -qx sleep "/proc/$victim/comm"
    get_stuck trace "$victim" 3>&- &
    tracer=$!
    wait_until grep -q "^TracerPid:.$tracer$" "/proc/$victim/status"
    for name in "${!jobs[@]}"; do hangfs_wait "$name"; done
    hangfs_play_dead
    scancel "${jobs[@]}" "$traced"

    wait_until status_says '[.steps[] | select(.state == "stuck")] | length' 6
    wait_until report_says "${jobs[read_plain]}" .summary "$mount blocks dd"
    wait_until report_says "${jobs[flush_plain]}" .summary "an unknown fuse mount blocks cat"
    wait_until report_says "${jobs[open_link]}" .summary "$mount blocks cat"
    wait_until report_says "${jobs[read_thread]}" .summary "$mount blocks get_stuck"
    wait_until report_says "${jobs[open_inside]}" .summary "$WORK/inside (fuse.hangfs hangfs) blocks cat"
    wait_until report_says "$traced" .summary "a tracer holds sleep"
    report_says "$traced" '.tied_up | [.cpus, .cores, .numa_nodes] | all(test("^[0-9]"))' true
    assert_contains "$(cleanstep incidents "$traced")" "End the debugger or tracer (pid $tracer)"
    report=$(cleanstep incidents "${jobs[read_plain]}")
    for part in Timeline jobuser "$HANG/read_plain" fuse_ "NUMA nodes" "umount -f"; do assert_contains "$report" "$part"; done
    metrics_have "cleanstep_stuck{node=\"n1\",cause=\"fuse\",subsystem=\"fuse\",mount=\"$HANG\"} 3"
    run nhc_check
    assert_equal "$status" 1
    assert_contains "$output" "is stuck: "
    [[ ! -e $HANG.control/hung/root ]]

    hangfs_release all
    kill "$tracer"
    wait_until status_says '"\(.healthy) \(.open_incidents)"' "true []"
    wait_until output_is 6 eval "cleanstep incidents | grep -c ' closed '"
    not output_has "End the debugger" cleanstep incidents "$traced"
    wait_until metrics_have 'cleanstep_stuck_steps_total{node="n1"} 6'
    wait_until node_is idle
    [[ -e health.passed ]]
}

@test "a core dump that hangs is reported, of a leftover and of a cancelled task" {
    [[ $(</proc/sys/kernel/core_pattern) == core* ]] || skip "needs a kernel that writes cores to ./core"
    slurm_conf "UnkillableStepTimeout=$TIMEOUT"
    ulimit -c unlimited
    cluster_start
    hangfs_mount
    hangfs_mount "$HANG.2"
    crash="sh -c 'kill -SEGV \$\$'"
    leaver=$(submit --wrap "cd $HANG; setsid --fork $crash; until ls $HANG.control/hung/core*; do sleep 0.1; done")
    crasher=$(submit --wrap "cd $HANG.2; exec $crash")
    wait_until compgen -G "$HANG.2.control/hung/core*"
    scancel "$crasher"
    wait_until report_says "$leaver" .summary "a path through $HANG (fuse.hangfs hangfs) blocks the core dump of sh"
    wait_until report_says "$crasher" .summary "a path through $HANG.2 (fuse.hangfs hangfs) blocks the core dump of sh"
}

@test "hostile names stay text in every output, which fits the terminal and has colour only there" {
    needs_commands script
    slurm_conf "UnkillableStepTimeout=$TIMEOUT"
    cluster_start
    mount=$'/run/a "b\\ \e[2J\n%s\xff'
    name=$'x) D\n"\e]0;\a%n\\\xfe'
    mkdir "$mount"
    hangfs_mount
    mount --bind "$HANG" "$mount"
    cp "$FIXTURES/get_stuck" "$name"
    job=$(NAME=$name MOUNT=$mount submit --wrap 'exec "./$NAME" thread "$MOUNT/read1"')
    hangfs_wait read1
    scancel "$job"
    summary='/run/a "b\\ \x1b[2J\x0a%s\xff (fuse.hangfs hangfs) blocks x) D\x0a"\x1b]0;\x07%...'
    wait_until report_says "$job" .summary "$summary"
    report_says "$job" '.processes[0].name' 'x) D\x0a"\x1b]0;\x07%n\\\xfe'
    metrics_have 'cleanstep_stuck{node="n1",cause="fuse",subsystem="fuse",mount="/run/a \"b\\\\ \\x1b[2J\\x0a%s\\xff"} 1'

    for command in status "status --json" incidents "incidents $job" "incidents $job --json" metrics; do
        # shellcheck disable=SC2086 # It is a subcommand with its arguments.
        is_plain_text "$(cleanstep $command)"
    done
    for command in status incidents "incidents $job"; do
        assert_contains "$(on_terminal 80 "cleanstep $command")" $'\e[1;31m'
        narrow=$(on_terminal 40 "NO_COLOR=1 cleanstep $command")
        assert_contains "$narrow" blocks
        is_plain_text "$narrow"
        not grep -E '.{41}' <<<"$narrow"
    done
}

@test "a process's name cannot make NHC run a command" {
    slurm_conf "UnkillableStepTimeout=$TIMEOUT"
    cluster_start
    hangfs_mount
    job=$(NAME="';>ran;'" submit --wrap 'printf %s "$NAME" >/proc/self/comm; read line <'"$HANG/read1")
    hangfs_wait read1
    scancel "$job"
    wait_until report_says "$job" '.summary | contains(" blocks ")' true
    run nhc_check
    [[ ! -e ran ]]
    assert_contains "$output" 'blocks \x27;>ran;\x27 '
}

@test "without root the command says what it needs, and metrics replaces only regular files" {
    cluster_start
    for command in status incidents metrics; do
        run as_user cleanstep "$command"
        assert_equal "$status" 2
        assert_contains "$output" "run this as root"
    done

    echo old >node.prom
    ln node.prom old.prom
    (umask 077 && prints_nothing cleanstep metrics --output node.prom)
    assert_equal "$(<node.prom)" "$(cleanstep metrics)"
    assert_equal "$(<old.prom) $(stat -c %a node.prom) $(echo node.prom*)" "old 644 node.prom"
    mkfifo pipe
    fails_saying "regular file" cleanstep metrics --output pipe
    [[ -p pipe ]]
    run cleanstep metrics --output missing/node.prom
    assert_equal "$status" 2
    assert_contains "$output" "No such file or directory"
}

@test "the command gives up on a dead mount that holds its own files, and names it" {
    cluster_start
    hangfs_mount
    hangfs_play_dead
    cleanstep status --state-dir "$HANG/a" &>said.1 3>&- &
    pids=($!)
    hangfs_wait a
    cleanstep incidents --file "$HANG/b" &>said.2 3>&- &
    pids+=($!)
    cleanstep metrics --output "$HANG/c" &>said.3 3>&- &
    pids+=($!)
    cleanstep check --file "$HANG/d" &>said.4 3>&- &
    pids+=($!)
    cleanstep sweep --state-dir "$HANG/e" &>said.5 3>&- &
    for pid in "${pids[@]}" $!; do
        wait "$pid" || code=$?
        assert_equal "$code" 2
        code=0
    done
    assert_contains "$(<said.1)" "gave up after 10 s: $HANG (fuse.hangfs hangfs) blocks cleanstep"
    assert_equal "$(grep -l 'gave up after 10 s' said.* | wc -l)" 5
}

# Kept out of CI: promtool comes only with the Prometheus server.
# bats test_tags=slow
@test "Prometheus accepts the metrics, and the example alerts fire on them" {
    needs_commands promtool
    cluster_start
    cleanstep metrics >node.prom
    promtool check metrics <node.prom
    promtool test rules "$BATS_TEST_DIRNAME/alerts_test.yml"
    grep -oE '\bcleanstep_[a-z_]+' "$CLUSTER_SOURCE/examples/alerts.yml" | while read -r metric; do
        grep -q "^# TYPE $metric " node.prom
    done
}
