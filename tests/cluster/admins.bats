#!/usr/bin/env bats
# A drain that an admin makes 100 ms or more before a write of Slurm's or of ours is kept, with its reason.

load lib/cluster
load lib/scenarios
load lib/recovery
load lib/admins

setup() { cleanstep_conf MaxResumesPerDay=1000; }

@test "an admin's drain is kept that comes 1.5, 0.9 or 0.3 s before Slurm's timer" {
    hang_cluster --nodes 3
    admins=()
    for lead in 1500 900 300; do
        drain_is_kept_before_timer "n$((${#admins[@]} + 1))" "$lead" 3>&- &
        admins+=($!)
    done
    wait_for_all "${admins[@]}"
}

@test "an admin's drain is kept that comes while UnkillableStepProgram runs" {
    write_script "$WORK/unkillable" "touch $WORK/began.\$SLURM_JOB_ID" "until [ -e $WORK/go ]; do sleep 0.1; done"
    slurm_conf "UnkillableStepProgram=$WORK/unkillable"
    hang_cluster
    job=$(hang_leftover)
    wait_for_file "began.$job"
    wait_until is_explained
    between_sweeps n1 scontrol update nodename=n1 state=drain reason="new cable"
    touch go
    wait_until job_has_ended "$job"
    wait_until prints_nothing step_daemons
    release
    wait_until is_settled
    wait_until is_listed_as "drained new cable"
}

# The 100 ms hold only on a machine with a CPU to spare, so these two are kept out of CI.
# bats test_tags=slow
@test "an admin's drains at seeded moments are kept" {
    hang_cluster --nodes 8
    drain_at_seeded_moments
}

# bats test_tags=slow
@test "an admin's drains at seeded moments are kept at a site with UnkillableStepProgram" {
    write_script "$WORK/unkillable" "sleep 1.2"
    slurm_conf "UnkillableStepProgram=$WORK/unkillable"
    hang_cluster --nodes 8
    drain_at_seeded_moments
}

@test "UnkillableStepProgram gets the environment that stock gives it" {
    # shellcheck disable=SC2016 # The program expands these.
    write_script "$WORK/unkillable" "cd $WORK" 'env | sed "/SLUID\|^PWD\|^OLDPWD/d; /JOB/s/=$SLURM_JOB_ID\$/=JOB/" | sort >new' \
        'echo "$0 $# $UID" >>new' 'mv new "seen.$SLURM_JOB_ID"'
    slurm_conf "UnkillableStepProgram=$WORK/unkillable" "UnkillableStepTimeout=$UNKILLABLE" JobRequeue=0
    cluster_start stock
    hangfs_mount
    stock=$(hang_leftover n1 read.stock)
    wait_until node_is drained
    use_plugins ours
    slurmctld_restart
    slurmd_restart
    scontrol update nodename=n1 state=resume
    ours=$(hang_leftover)
    wait_for_file "seen.$ours"
    diff "seen.$stock" "seen.$ours"
}
