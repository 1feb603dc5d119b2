#!/usr/bin/env bats
# What an installation holds besides the programs: examples, man pages and completion.

load lib/cluster

setup() { share=$(dirname "$(command -v cleanstep)")/../share; }

# man_page SECTION NAME: its text, with hyphens as they are typed.
man_page() { gzip --decompress --stdout --force "$share/man/man$1/$2.$1"* | sed 's/\\-/-/g'; }

# completions WORD...: what Tab offers after "cleanstep WORD...".
completions() {
    # shellcheck source=packaging/completion/cleanstep
    source "$share/bash-completion/completions/cleanstep"
    # shellcheck disable=SC2317 # The real one works only at a prompt.
    compopt() { COMPREPLY=("$2"); }
    COMP_WORDS=(cleanstep "$@") COMP_CWORD=$#
    _cleanstep cleanstep "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
}

@test "the example lines turn all three plugins on, and a job's leftovers are cleaned up" {
    cp "$share"/doc/cleanstep/examples/{slurm,plugstack}.conf /etc/slurm
    cluster_start stock
    local plugin
    for plugin in proctrack_lockedcgroup task_reaper spank_x11guard; do
        grep -q "/$plugin.so" "/proc/$(slurmd_pid)/maps"
    done
    job=$(submit --wrap 'setsid sleep 300 & (sleep 300 &); until [ -e go ]; do sleep 0.1; done')
    has_leftovers() { assert_equal "$(pgrep --count --uid jobuser --full '^sleep 300')" 2; }
    wait_until has_leftovers
    touch go
    wait_until job_is "$job" COMPLETED
    assert_clean
    cleanstep check
}

@test "the installed NHC example finds the command, whatever NHC's PATH" {
    cluster_start
    # shellcheck source=examples/cleanstep.nhc
    source "$share/doc/cleanstep/examples/cleanstep.nhc"
    # shellcheck disable=SC2317 # The example calls it.
    die() { echo "$2"; }
    # shellcheck disable=SC2119 # With no argument, as in nhc.conf.
    PATH=/nowhere check_cleanstep
    assert_contains "$(declare -f check_cleanstep)" "folder=$(dirname "$(command -v cleanstep)");"
}

@test "a mistyped subcommand gets the nearest one, and help is one" {
    run cleanstep stauts
    assert_equal "$status" 2
    assert_contains "$output" "the nearest is status"
    assert_contains "$(cleanstep help)" incidents
    assert_contains "$(cleanstep help history)" --since
}

@test "completion offers subcommands, their own options, and files" {
    assert_equal "$(completions '')" "check status incidents history nodes sweep metrics"
    assert_equal "$(completions s)" "status sweep"
    assert_equal "$(completions --v)" --version
    assert_equal "$(completions sweep --d)" --dry-run
    assert_equal "$(completions check --d)" ""
    assert_equal "$(completions check --json --no)" --no-local
    assert_equal "$(completions check -f '')" default
    assert_equal "$(completions metrics --output = /v)" default
    assert_equal "$(completions status --state-dir '')" dirnames
}

@test "cleanstep(8) names every subcommand and option" {
    local page subcommand option
    page=$(man_page 8 cleanstep)
    subcommands=$(completions '')
    assert_contains "$subcommands" status
    for subcommand in $subcommands; do
        assert_contains "$page" "cleanstep $subcommand"
        for option in $(completions "$subcommand" --); do assert_contains "$page" "\\fB$option\\fR"; done
    done
}
