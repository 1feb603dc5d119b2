# shellcheck shell=bash
# Assertions. Each says what it saw when it fails.

fail() {
    echo "$*" >&2
    return 1
}

# not COMMAND...: unlike `!`, this fails a test, and can be given to wait_until.
not() { ! "$@" || fail "succeeded, and should not have: $*"; }

# assert_equal ACTUAL EXPECTED
assert_equal() { [[ $1 == "$2" ]] || fail "expected '$2', got '$1'"; }

# assert_contains TEXT PART
assert_contains() { [[ $1 == *"$2"* ]] || fail "expected '$2' in '$1'"; }

# prints_nothing COMMAND...
prints_nothing() {
    local said
    said=$("$@") || return
    [[ -z $said ]] || fail "$*: $said"
}

# is_alive PID: a zombie counts as dead.
is_alive() { grep -qsE '^State:\s+[^ZX[:space:]]' "/proc/$1/status"; }

# log_has REGEX [NODE|slurmctld]
log_has() { grep -qE -- "$1" "$LOGS/${2:-n1}".*; }

# Under Slurm 24.11's own tracker, an extern step now and then has no right to remove its cgroup, since another of its
# threads has dropped root. It logs that, and it happens with none of our plugins too.
_cgroups_to_answer_for() {
    local cgroup
    for cgroup in $(job_cgroups); do
        grep -qx ProctrackType=proctrack/cgroup /etc/slurm/slurm.conf &&
            log_has "\[${cgroup##*_}\.extern\] error: Unable to move pid" || echo "$cgroup"
    done
}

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
