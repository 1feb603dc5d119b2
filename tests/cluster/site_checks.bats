#!/usr/bin/env bats
# What a site's scripts and checks mean for a node's return.
# shellcheck disable=SC2016 # Scripts expand their own variables.
# bats file_tags=long

load lib/cluster
load lib/scenarios
load lib/recovery

hang_all() {
    for node in $(node_names); do JOBS[${node#n}]=$(hang_leftover "$node"); done
    for node in $(node_names); do wait_until is_explained "$node"; done
}

@test "with a Prolog and an Epilog and no check, a node returns if the epilog succeeds, and only then" {
    write_script "$WORK/epilog" '[[ $SLURMD_NODENAME != n2 ]] || exit 3'
    slurm_conf Prolog=/bin/true "Epilog=$WORK/epilog"
    hang_cluster --nodes 2
    hang_all
    hangfs_release all
    comes_back n1
    stays_drained "epilog $WORK/epilog of job ${JOBS[2]} failed with status 3" n2
}

@test "a SPANK epilog that fails during the incident keeps the node out, even if ResumeCheck passes" {
    plugstack_conf "required $FIXTURES/spank_epilog.so $WORK/fails"
    cleanstep_conf ResumeCheck=/bin/true
    hang_cluster
    touch fails
    hang_all
    release
    wait_until is_settled
    reason_has "stays drained: the SPANK epilog of job ${JOBS[1]} failed with "
    wait_until node_is drained
}

@test "a HealthCheckProgram's success proves nothing until the site names it as ResumeCheck" {
    write_script "$WORK/health" "exit 0"
    write_script "$WORK/epilog" '[[ $SLURMD_NODENAME != n2 ]] || exit 3'
    slurm_conf "HealthCheckProgram=$WORK/health" "Epilog=$WORK/epilog"
    hang_cluster --nodes 2
    hang_all
    hangfs_release all
    waits_drained "if HealthCheckProgram exits with an error on a sick node, write ResumeCheck=$WORK/health in cleanstep.conf"
    stays_drained "epilog $WORK/epilog of job ${JOBS[2]} failed with status 3" n2
    wait_until node_is drained

    cleanstep_conf "ResumeCheck=$WORK/health"
    cleanstep sweep --node n1
    comes_back
}

@test "a ResumeCheck that fails is tried again, with its arguments" {
    write_script "$WORK/check" '[[ -e $1 ]] || { echo "$SLURMD_NODENAME has no scratch"; exit 3; }'
    cleanstep_conf "ResumeCheck=$WORK/check '$WORK/all is well'"
    hang_cluster
    hang_all
    release
    waits_drained "ResumeCheck failed, and is tried again"
    timeline_has "failed: status 3: n1 has no scratch"
    touch "all is well"
    comes_back
}

@test "NHC needs no cleanstep.conf, and a node returns once it passes" {
    printf '%s\n' '#!/bin/bash' '#' '# LBNL Node Health Check Script' "test -e $WORK/well" >"$WORK/nhc"
    chmod 755 "$WORK/nhc"
    slurm_conf "HealthCheckProgram=$WORK/nhc" Prolog=/bin/true Epilog=/bin/true
    hang_cluster
    hang_all
    release
    waits_drained "NHC failed, and is tried again"
    touch well
    comes_back
}
