# shellcheck shell=bash
# Assertions. Each says what it saw when it fails. As with grep, the status 1 means "no" and any higher one "cannot tell".

fail() {
    echo "$*" >&2
    return 1
}

cannot_tell() {
    echo "cannot tell: $*" >&2
    return 2
}

# not COMMAND...: it answers "no". Unlike `!`, this fails a test, and can be given to wait_until.
not() {
    local _status=0
    "$@" || _status=$?
    case $_status in
    0) fail "succeeded, and should not have: $*" ;;
    1) ;;
    *) cannot_tell "status $_status from: $*" ;;
    esac
}

# fails_saying PART COMMAND...: for a program whose status does not tell why it failed.
fails_saying() {
    local _said
    if _said=$("${@:2}" 2>&1); then fail "succeeded, and should not have: ${*:2}"; else assert_contains "$_said" "$1"; fi
}

# assert_equal ACTUAL EXPECTED
assert_equal() { [[ $1 == "$2" ]] || fail "expected '$2', got '$1'"; }

# assert_contains TEXT PART
assert_contains() {
    [[ -n $2 ]] || cannot_tell "nothing to look for in '$1'" || return
    [[ $1 == *"$2"* ]] || fail "expected '$2' in '$1'"
}

# output_is TEXT COMMAND..., and output_has PART COMMAND...: unlike "$(COMMAND)", these notice that it failed, and run
# it anew each time under wait_until.
output_is() { _judge_output assert_equal "$@"; }
output_has() { _judge_output assert_contains "$@"; }
prints_nothing() { output_is '' "$@"; }

_judge_output() {
    local _said
    _said=$("${@:3}") || cannot_tell "status $? from: ${*:3}" || return
    "$1" "$_said" "$2"
}

# pids_matching PGREP_ARGUMENT...: there may be none.
pids_matching() { pgrep "$@" || (($? == 1)); }

# thread_states PID: prints a letter for each thread, and nothing once the process is gone.
thread_states() {
    [[ $1 =~ ^[1-9][0-9]*$ ]] || cannot_tell "'$1' is not a pid" || return
    sed -n 's/^State:\s*\(.\).*/\1/p' "/proc/$1"/task/*/status 2>/dev/null | tr -d '\n' || true
}

_states_match() {
    local states
    states=$(thread_states "$1") || return
    [[ $states =~ $2 ]] || fail "the threads of process $1 are: ${states:-gone}"
}

# is_alive PID: a zombie counts as dead, unless it has other threads.
is_alive() { _states_match "$1" '[^ZX]'; }

# is_in_state LETTERS PID: each of its threads is in one of those states of ps.
is_in_state() { _states_match "$2" "^[$1]+\$"; }

# stop_processes PID...: returns once they have stopped, which kill does not wait for.
stop_processes() {
    local pid
    kill -STOP "$@" || return
    for pid in "$@"; do wait_until is_in_state Tt "$pid" || return; done
}

# sleeps_through SECONDS STATUS_FILE: that thread of /proc does not wake. Under wait_until, it may first come to rest.
sleeps_through() {
    local switches
    switches=$(grep ctxt_switches "$2") && holds_for "$1" output_is "$switches" grep ctxt_switches "$2"
}

# log_has REGEX [NODE|slurmctld]
log_has() { grep -qE -- "$1" "$LOGS/${2:-n1}".*; }

# Under Slurm's own tracker, an extern step now and then has no right to remove its cgroups, since another of its
# threads has dropped root. That happens with none of our plugins too, and is not always logged.
_cgroups_to_answer_for() { grep -qx ProctrackType=proctrack/cgroup /etc/slurm/slurm.conf || job_cgroups; }

assert_no_job_processes() { wait_until prints_nothing job_processes; }
assert_no_job_cgroups() { wait_until prints_nothing _cgroups_to_answer_for; }
assert_not_drained() { prints_nothing sinfo --noheader --list-reasons --format='%N: %E'; }

# Every job has ended, with no process, slurmstepd or cgroup left and no node drained.
assert_clean() {
    wait_until prints_nothing squeue --noheader &&
        assert_no_job_processes &&
        wait_until prints_nothing step_daemons &&
        assert_no_job_cgroups &&
        assert_not_drained
}
