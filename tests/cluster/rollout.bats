#!/usr/bin/env bats
# What docs/rollout.md promises about a cluster that is partly or newly switched.
# shellcheck disable=SC2034 # The library reads SLURMD_WRAPPER.

load lib/cluster
load lib/scenarios
load lib/recovery

TRIAL=/run/cluster/trial

# start_trial FOLDER: restarts n2 with our plugins, from its own copy of FOLDER.
start_trial() {
    cp -aL "$1" "$TRIAL"
    use_example_lines "$TRIAL"
    SLURMD_WRAPPER=(env "SLURM_CONF=$TRIAL/slurm.conf")
    slurmd_restart n2
}

# reconfigure NODE: until its slurmd has read the configuration again.
reconfigure() {
    : >"$LOGS/$1.log"
    scontrol reconfigure
    wait_until grep -E 'CPUs=[0-9:()hw]+ Boards=' "$LOGS/$1.log"
}

# Prints the node and the tracker of each task of a step.
trackers() {
    # shellcheck disable=SC2016 # The task expands these.
    srun "$@" sh -c 'echo $SLURMD_NODENAME $(grep -om 1 "proctrack_[a-z]*" /proc/$PPID/maps)' | sort | xargs
}

# Starts a job that runs a further step, with a leftover, once the file go exists.
submit_waiting_job() {
    job=$(submit --wrap 'touch started; until [ -e go ]; do sleep 0.1; done; srun sh -c "setsid sleep 300 <&- >&- 2>&- &"')
    wait_for_file started
}

@test "a trial node runs the plugins beside stock nodes, and only the hash is remarked on" {
    cluster_start stock --nodes 2
    start_trial /etc/slurm
    assert_equal "$(trackers --nodes=2)" "n1 proctrack_cgroup n2 proctrack_lockedcgroup"
    wait_until log_has 'Node n2 appears to have a different slurm.conf' slurmctld
    assert_clean
}

@test "a trial node of a configless cluster keeps its copy through a reconfigure" {
    slurm_conf SlurmctldParameters=enable_configless
    cluster_start stock --nodes 2 --no-slurmd
    SLURMD_WRAPPER=(sh -c 'exec "$@" --conf-server n1' sh)
    slurmd_start n1
    slurmd_start n2
    start_trial /run/slurm/conf
    reconfigure n2
    assert_equal "$(trackers --nodes=2)" "n1 proctrack_cgroup n2 proctrack_lockedcgroup"
    assert_clean
}

@test "a running job lives through the rollout" {
    cluster_start stock
    submit_waiting_job
    use_plugins ours
    slurmctld_restart
    slurmd_restart
    assert_equal "$(trackers)" "n1 proctrack_lockedcgroup"
    touch go
    wait_until job_is "$job" COMPLETED
    assert_clean
}

@test "a running job lives through the rollback" {
    cluster_start ours
    submit_waiting_job
    use_plugins stock
    slurmctld_restart
    slurmd_restart
    assert_equal "$(trackers)" "n1 proctrack_cgroup"
    touch go
    wait_until job_is "$job" COMPLETED
    assert_clean
}

# bats test_tags=slow
@test "after the rollback a node that cleanstep drained stays drained, until a sweep by hand" {
    hang_cluster
    hang_leftover
    wait_until is_explained
    wait_until prints_nothing squeue --noheader
    use_plugins stock
    slurmctld_restart
    slurmd_restart
    release
    assert_no_job_processes
    holds_for 1 is_explained
    wait_until eval 'cleanstep sweep && is_settled'
    comes_back
    assert_clean
}

@test "a reconfigure loads the plugins into slurmd only from Slurm 23.11" {
    cluster_start stock
    use_plugins ours
    reconfigure n1
    slurmd_has_plugins() { grep -q task_reaper "/proc/$(slurmd_pid)/maps"; }
    if slurm_at_least 23.11; then
        wait_until slurmd_has_plugins
    else
        holds_for 1 not slurmd_has_plugins
    fi
}
