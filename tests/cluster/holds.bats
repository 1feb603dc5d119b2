#!/usr/bin/env bats
# Each condition against returning to service. Six nodes hang once, and each test takes one of them further.
# shellcheck disable=SC2016 # Jobs and scripts expand their own variables.

load lib/cluster
load lib/scenarios
load lib/recovery

setup_file() {
    hang_cluster --nodes 6
    for node in $(node_names); do hang_leftover "$node"; done
    hang_leftover n3 read.second
    for node in $(node_names); do wait_until is_explained "$node"; done
    wait_until prints_nothing squeue --noheader
}

setup() { rm -f /etc/slurm/cleanstep.conf; }

# release_anew NODE: once any sweep that has read the files as they were has ended.
release_anew() { between_sweeps "$1" release "$1"; }

@test "a node stays drained with AutoResume=no" {
    cleanstep_conf AutoResume=no
    release_anew n1
    stays_drained AutoResume=no n1
}

@test "a node stays drained if cleanstep.conf has an error" {
    cleanstep_conf AutoResume=noo
    release_anew n2
    stays_drained "cleanstep.conf has errors" n2
    wait_until log_has "cleanstep.conf:1" n2
}

@test "a node stays drained if ResumeCheck drains it, even though it passes" {
    write_script "$WORK/check" 'scontrol update nodename=$SLURMD_NODENAME state=drain reason="NHC: no GPU"'
    cleanstep_conf "ResumeCheck=$WORK/check"
    release_anew n4
    wait_until is_settled n4
    is_listed_as "drained NHC: no GPU" n4
}

@test "a node stays drained while it is down" {
    scontrol update nodename=n6 state=down reason="$(listed %E n6)"
    release_anew n6
    waits_drained "it is down" n6
    assert_contains "$(scontrol show node n6)" DOWN+DRAIN
}

@test "a node stays drained while another incident is open, and then returns if ResumeCheck passes" {
    cleanstep_conf ResumeCheck=/bin/true
    release_anew n3
    wait_until timeline_has "its processes are gone" n3
    cleanstep sweep --node n3
    is_explained n3

    hangfs_release read.second
    comes_back n3
    timeline_has "the check /bin/true passed" n3
}

# bats test_tags=slow
@test "a node stays drained once MaxResumesPerDay is used up" {
    cleanstep_conf MaxResumesPerDay=1
    release_anew n5
    comes_back n5
    rm "$(state_folder n5)"/incidents/*
    hang_leftover n5 read.again
    wait_until is_explained n5
    hangfs_release read.again
    stays_drained "MaxResumesPerDay is used up" n5
}
