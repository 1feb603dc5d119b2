#!/usr/bin/env bats
# The first release's packages are installed, and $NEW_PACKAGES holds the current ones. tests/packaging/run sees to both.

load ../cluster/lib/cluster
load ../cluster/lib/scenarios
load ../cluster/lib/recovery

# The first release wrote the mount in brackets, and ended the reason otherwise.
is_explained_by_first_release() { reason_has "Kill task failed: $HANG (fuse.hangfs hangfs) blocks cat, job $1 [cleanstep]"; }

# is_installed FILE.deb: by its files, since apt passes over a package whose version it has.
is_installed() { dpkg-deb --info "$1" md5sums | env --chdir=/ md5sum --check --quiet --ignore-missing; }

listed_by_status() { cleanstep status --json | jq --raw-output "[$1 | \"\(.job).\(.step) \(.state)\"] | sort | join(\", \")"; }

@test "an upgrade from the first release keeps a running job and an open incident, and the node returns" {
    hang_cluster
    running=$(submit --wrap 'leave_behind before; until [ -e go ]; do sleep 0.1; done; srun leave_behind after && echo finished')
    wait_for_file before.pid
    stuck=$(hang_leftover)
    wait_until job_has_ended "$stuck"
    wait_until prints_nothing step_daemons "$stuck"
    wait_until is_explained_by_first_release "$stuck"
    grep -x Format=1 "$(state_folder)/leases/$running".*

    apt-get install "$NEW_PACKAGES"/cleanstep{,-guard}_*.deb
    for package in "$NEW_PACKAGES"/cleanstep{,-guard}_*.deb; do is_installed "$package"; done
    slurmd_restart
    grep -q cleanstep/prep_script.so "/proc/$(slurmd_pid)/maps"
    cleanstep sweep
    output_is "$running.batch running, $stuck.batch stuck" listed_by_status '.steps[]'
    output_is "$stuck.batch open" listed_by_status '.open_incidents[]'
    report_has "$stuck" "$HANG/read.n1"
    output_has "returns by itself once the hang is over" as_user cleanstep nodes
    node_is draining

    # The job's first step has the old code, and its second the new.
    is_alive "$(pid_of before)"
    touch go
    wait_until job_has_ended "$running"
    job_is "$running" COMPLETED
    assert_equal "$(<"$running.out")" finished
    for name in before after; do not is_alive "$(pid_of $name)"; done
    wait_until node_is drained

    release
    comes_back
    output_is 0 counter damaged_records
    output_has "the node returned to service by itself" cleanstep history "$stuck"
    as_user srun true
    assert_clean
}
