#!/usr/bin/env bats
# Everything at once, for CLEANSTEP_SOAK_STEPS steps. CLEANSTEP_SOAK_SEED replays a plan.
# bats file_tags=long

load lib/cluster
load lib/soak

zombies() { ps -e --no-headers -o stat,pid,ppid,comm | awk '/^Z/'; }
leftover_programs() { pids_matching --list-full --exact --full 'sleep 3000|pid_hopper .*'; }
records() { find "$SPOOL/n1/cleanstep/n1" -type f \( -path '*/leases/*' -o -path '*/hooks/*' -o -path '*/open/*' -o -name custody.json \); }
incidents_but_for_killed_stepds() {
    cleanstep incidents --json >incidents.json && jq '.incidents[].trouble | select(. != "abandoned")' incidents.json
}
descriptors() { find "/proc/$(slurmd_pid)/fd" -type l | wc -l; }
has_at_most_descriptors() { (($(descriptors) <= $1)) || fail "$(ls -l "/proc/$(slurmd_pid)/fd")"; }

@test "a seeded mix of abuse leaves nothing behind and touches no bystander" {
    local seed=${CLEANSTEP_SOAK_SEED:-1} steps=${CLEANSTEP_SOAK_STEPS:-400} lanes=8 lane running=() at_start
    echo "# seed $seed, $steps steps" >&3
    shrink_pid_range
    # A requeued job may start again at once only if its old credential is short-lived.
    slurm_conf PrologFlags=Contain JobAcctGatherType=jobacct_gather/linux AuthInfo=cred_expire=5
    cluster_start ours
    HANG_SECONDS=$BATS_TEST_TIMEOUT hangfs_mount
    as_user srun true
    assert_clean
    at_start=$(descriptors)

    install -m 666 /dev/null steps
    setpriv --reuid=jobuser --regid=jobuser --clear-groups bystanders 3>&- &
    release_hangs 3>&- &
    undo_failed_launches 3>&- &
    for lane in $(seq "$lanes"); do
        soak_lane "$seed" "$lane" "$lanes" "$steps" 3>&- &
        running+=($!)
    done
    for lane in "${running[@]}"; do wait "$lane"; done
    hangfs_release
    wait_until assert_not_drained
    touch enough

    assert_clean
    wait_until prints_nothing leftover_programs
    wait_until prints_nothing zombies
    wait_until prints_nothing records
    prints_nothing incidents_but_for_killed_stepds
    wait_until has_at_most_descriptors "$at_start"
    not log_has 'Kill task failed|- cleanstep' slurmctld
    not grep 'error: cleanstep' "$LOGS/n1.log"
    [[ -s rounds ]]
    [[ ! -e harmed ]] || fail "$(<harmed)"
    (($(steps_run) >= steps))
}
