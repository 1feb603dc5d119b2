#!/usr/bin/env bats
# The same ordinary jobs on stock Slurm and on cleanstep. CLEANSTEP_DIFFERENTIAL_JOBS says how many, and
# CLEANSTEP_SOAK_SEED which. docs/compatibility.md lists what is meant to differ.

load lib/cluster
load lib/differential

@test "exit codes, output, signal recipients, script runs and states agree with stock" {
    local seed=${CLEANSTEP_SOAK_SEED:-1} count=${CLEANSTEP_DIFFERENTIAL_JOBS:-33} plugins
    echo "# seed $seed, $count jobs" >&3
    for plugins in stock ours; do
        cluster_stop
        run_planned $plugins "$seed" "$count" >"$BATS_TEST_TMPDIR/$plugins"
    done
    # On stock, orphans count against a process limit until init gets round to them.
    sed -i '/: fork: retry: Resource temporarily unavailable$/d' "$BATS_TEST_TMPDIR/stock"
    diff --unified=8 "$BATS_TEST_TMPDIR"/{stock,ours}
    for sign in 'said reused' 'said entered' 'said done' 'reached: task$' 'parent: slurmd' '/node:.*log error'; do
        grep -q "$sign" "$BATS_TEST_TMPDIR/ours" || fail "no job got as far as '$sign'"
    done
    not grep 'was not killed' "$BATS_TEST_TMPDIR/ours"
    assert_clean
}
