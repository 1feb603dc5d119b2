# shellcheck shell=bash
# What `cleanstep check` and a real slurmd make of the files in /etc/slurm. Start the cluster with --no-slurmd.

# findings LEVEL [CHECK_ARGUMENT...]: prints the ids that are not ignored, sorted, on one line.
findings() {
    local report
    report=$(cleanstep check --json "${@:2}") || (($? == 1)) || cannot_tell "cleanstep check gave no verdict" || return
    jq --exit-status --raw-output --arg level "$1" \
        '[.findings[] | select(.level == $level and (.ignored | not)).id] | unique | join(" ")' <<<"$report"
}

# check_exits CODE [CHECK_ARGUMENT...]: leaves what it printed in $output.
check_exits() {
    local code=0
    output=$(cleanstep check "${@:2}" 2>&1) || code=$?
    assert_equal "$code" "$1" || fail "$output"
}

# logged refused|warning: prints the ids that the guard gave, likewise.
logged() { sed -nE "s/.*cleanstep: $1 \[([a-z0-9-]+)\].*/\1/p" "$LOGS"/n1.* | sort -u | xargs; }

# slurmd_fails ID...: the command refuses for these rules, and slurmd stops, perhaps before the guard has its turn.
slurmd_fails() {
    rm -f "$LOGS"/n1.*
    output_is "$*" findings refuse && check_exits 1 && slurmd_refuses_to_start n1
}

# guard_refuses ID...: and it is the guard that stops slurmd, for the same rules.
guard_refuses() { slurmd_fails "$@" && assert_equal "$(logged refused)" "$*"; }

# only_check_refuses ID...: the guard warns of them instead, and slurmd starts.
only_check_refuses() {
    rm -f "$LOGS"/n1.*
    output_is "$*" findings refuse && check_exits 1 &&
        slurmd_start n1 && slurmd_kill n1 && assert_equal "$(logged warning)" "$*"
}

# slurmd_starts_with [ID...]: neither refuses, and both give these warnings.
slurmd_starts_with() {
    rm -f "$LOGS"/n1.*
    check_exits 0 && output_is "$*" findings warn &&
        slurmd_start n1 && slurmd_kill n1 && assert_equal "$(logged warning)" "$*"
}
