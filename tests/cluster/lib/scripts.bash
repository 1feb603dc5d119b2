# shellcheck shell=bash
# Prologs and epilogs whose output is held, as played by tests/fixtures/held_script.

declare -gA JOB_OF

# submit_cases CASE...: starts a job for each. It makes CASE.ran, and runs until the file "end" exists.
submit_cases() {
    local name jobs=()
    for name in "$@"; do
        JOB_OF[$name]=$(submit --hold --wrap "touch $name.ran; until [ -e end ]; do sleep 0.1; done")
        echo "$name" >"${JOB_OF[$name]}.case"
        jobs+=("${JOB_OF[$name]}")
    done
    scontrol release "$(IFS=, && echo "${jobs[*]}")"
}

# holder_of CASE KIND
holder_of() { wait_for_file "$1.$2.pid" && cat "$1.$2.pid"; }

# is_past CASE KIND: Slurm has finished with that job's prolog or epilog.
is_past() { if [[ $2 == prolog ]]; then test -e "$1.ran"; else job_is "${JOB_OF[$1]}" COMPLETED; fi; }

# assert_still_writes KIND: the daemon of that kind of script.
assert_still_writes() {
    rm -f "daemon.$1.ticks"
    wait_until awk 'END { exit NR < 3 }' "daemon.$1.ticks"
}

reconfigure() {
    slurm_conf SlurmdDebug=debug2
    scontrol reconfigure && wait_until log_has 'debug2: ' && slurmd_wait
}

reapers() { pids_matching --full '^cleanstep-(reaper|holders)'; }

# No child of slurmd's, reaper or record of a held script is left.
assert_no_script_remains() {
    wait_until slurmd_has_no_child &&
        wait_until prints_nothing reapers &&
        wait_until prints_nothing find "$SPOOL" -path '*/cleanstep/*/scripts/*'
}

# script_runs CONDITION EXPRESSION: in jq's language, about the runs that the node knows of. Prints one line.
script_runs() { cleanstep status --json | jq --raw-output "[.script_runs[] | select($1) | $2] | join(\" \")"; }
