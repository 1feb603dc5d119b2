# Turns one TAP file per cell, named <release>/<layout>.tap, into a table and a total.
# A test that was planned and never reported counts as failed.

FNR == 1 {
    parts = split(FILENAME, path, "/")
    sub(/\.tap$/, "", path[parts])
    cell[++cells] = sprintf("%-11s %-11s", path[parts - 1], path[parts])
}
FNR == 1 && /^# did not run: / { not_run[cells] = substr($0, 3); all_not_run++ }
/^1\.\.[0-9]+$/ { planned[cells] += substr($0, 4) + 0 }
/^ok [0-9]+ .* # skip/ { skipped[cells]++; next }
/^ok [0-9]+ / { passed[cells]++ }
/^not ok / { failed[cells]++; failures = failures cell[cells] " " $0 "\n" }

END {
    printf "\n%s%s%-11s %-11s %6s %6s %7s\n", failures, failures ? "\n" : "", "Slurm", "cgroup", "passed", "failed", "skipped"
    for (i = 1; i <= cells; i++) {
        if (i in not_run) { print cell[i], not_run[i]; continue }
        missing = planned[i] - passed[i] - skipped[i]
        if (missing > failed[i]) failed[i] = missing
        printf "%s %6d %6d %7d\n", cell[i], passed[i], failed[i], skipped[i]
        all_passed += passed[i]; all_failed += failed[i]; all_skipped += skipped[i]
    }
    printf "%d passed, %d failed, %d skipped", all_passed, all_failed, all_skipped
    print all_not_run ? sprintf("; %d of %d cells did not run", all_not_run, cells) : ""
    exit all_failed > 0
}
