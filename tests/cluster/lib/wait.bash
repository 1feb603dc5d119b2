# shellcheck shell=bash
# Waiting for conditions. Every bound grows with CLEANSTEP_SLOWNESS.

# scaled SECONDS: for a timeout or grace that must not expire early on a slow machine.
scaled() { echo $(($1 * CLEANSTEP_SLOWNESS)); }

# wait_until [-t SECONDS] COMMAND...: repeats it until it succeeds, for 60 s unless told. Shows its last output if not.
wait_until() {
    local _seconds=60 _pauses=(0.01 0.02 0.04 0.08 0.1 0.1 0.2) _round=0 _deadline _said=/run/wait_until.$BASHPID
    if [[ $1 == -t ]]; then
        _seconds=$2
        shift 2
    fi
    _deadline=$((SECONDS + _seconds * CLEANSTEP_SLOWNESS))
    until "$@" &>"$_said"; do
        if ((SECONDS > _deadline)); then
            cat "$_said" >&2
            fail "gave up waiting for: $*"
            return
        fi
        sleep "${_pauses[_round++]:-0.3}"
    done
}

# wait_for_file FILE...: until each exists.
wait_for_file() {
    local file
    for file in "$@"; do wait_until test -e "$file" || return; done
}

# holds_for SECONDS COMMAND...: it must succeed throughout, to show that something does not happen. The last try comes
# after that time, however slow the machine.
holds_for() {
    local _end=$((${EPOCHREALTIME/./} + $1 * 1000000)) _tried
    shift
    while _tried=${EPOCHREALTIME/./} && "$@"; do
        ((_tried < _end)) || return 0
        sleep 0.2
    done
    fail "stopped holding: $*"
}
