#!/usr/bin/env bats
# What a job has started outside its cgroup, and what it has left in shared memory.

load lib/cluster
load lib/recovery
load lib/scenarios

outside() { if [[ $CLUSTER_CGROUP == v2 ]]; then echo /sys/fs/cgroup/elsewhere; else echo /sys/fs/cgroup/freezer/elsewhere; fi; }

# move_out PID: as systemd does for a scope.
move_out() { mkdir -p "$(outside)" && echo "$1" >"$(outside)/cgroup.procs"; }

@test "descendants that have left the cgroup end with their step, however it ends" {
    cluster_start
    for ending in exit cancel kill; do
        write_script family "until [[ -e $ending.moved ]]; do sleep 0.05; done" "leave_behind $ending.child" \
            "pid_hopper 60 3000 &" "touch $ending.ready" "sleep 3000"
        job=$(submit --wrap "leave_behind $ending ./family; echo \$\$ >$ending.shell; until [ -e $ending.go ]; do sleep 0.05; done")
        move_out "$(pid_of $ending)"
        touch $ending.moved
        wait_for_file $ending.ready $ending.shell
        case $ending in
        exit) touch exit.go ;;
        cancel) scancel "$job" ;;
        kill) kill -KILL "$(<kill.shell)" ;;
        esac
        wait_until job_has_ended "$job"
        prints_nothing cat "$(outside)/cgroup.procs"
        log_has "step $job.batch: killed [0-9]+ leftover processes"
    done
    assert_clean
}

# bats test_tags=slow
@test "a descendant that has left the cgroup ends at the job's time limit" {
    cluster_start
    job=$(submit --time=1 --wrap "leave_behind daemon; exec sleep infinity")
    move_out "$(pid_of daemon)"
    wait_until -t 150 job_is "$job" TIMEOUT
    not is_alive "$(pid_of daemon)"
}

@test "a descendant lives on if it is root's, another account's or in another step, and so does the user's login" {
    cluster_start
    install -m 4755 "$(command -v setpriv)" become
    setpriv --reuid=jobuser sleep 300 3>&- &
    login=$!
    move_out $login
    other=$(idle_job)
    job=$(submit --wrap "leave_behind roots ./become --reuid=0 sleep 300; leave_behind service ./become --reuid=otheruser sleep 300
        leave_behind joined; leave_behind own; exec sleep infinity")
    for name in roots service own; do move_out "$(pid_of $name)"; done
    for name in roots service; do wait_until is_asleep_in sleep "$(pid_of $name)"; done
    nest "$(pid_of joined)" "$other" batch
    scancel "$job"
    wait_until job_has_ended "$job"
    not is_alive "$(pid_of own)"
    for pid in "$(pid_of roots)" "$(pid_of service)" "$(pid_of joined)" $login; do is_alive "$pid"; done
}

@test "a descendant with a subordinate id, as in a rootless container, ends too" {
    cluster_start
    job=$(submit --wrap "leave_behind contained unshare --user --keep-caps sh -c \
        'until [ -e mapped ]; do sleep 0.05; done; exec setpriv --reuid=5 sleep 300'; exec sleep infinity")
    pid=$(pid_of contained)
    wait_until eval "echo '5 200005 1' >/proc/$pid/uid_map"
    move_out "$pid"
    touch mapped
    wait_until pgrep --uid 200005
    scancel "$job"
    wait_until job_has_ended "$job"
    not is_alive "$pid"
}

@test "a descendant outside the cgroup ends although its slurmstepd was killed" {
    cluster_start
    job=$(submit --no-requeue --wrap "leave_behind daemon; exec sleep infinity")
    move_out "$(pid_of daemon)"
    kill -KILL "$(step_daemons "$job.batch")"
    scancel "$job"
    assert_clean
}

@test "a descendant outside the cgroup that will not die is an incident, and the node returns after it" {
    hang_cluster
    job=$(submit --wrap "$(leave_hung read.n1); exec sleep infinity")
    hangfs_wait read.n1
    move_out "$(pid_of read.n1)"
    scancel "$job"
    wait_until is_explained
    release
    comes_back
}

# bats test_tags=smoke
@test "what a job leaves in shared memory is recorded once, and stays; what it removes itself is not" {
    needs_controllers memory
    cgroup_conf ConstrainRAMSpace=yes
    slurm_conf PrologFlags=Contain
    cluster_start ours --task task/cgroup
    size=$(($(getconf _NPROCESSORS_ONLN) + 16))
    fill="head -c ${size}M /dev/zero >/dev/shm"
    as_user sbatch --wait --wrap "srun sh -c '$fill/tidied'; rm /dev/shm/tidied"
    job=$(submit --wrap "srun sh -c '$fill/left; touch filled; exec sleep infinity'")
    wait_for_file filled
    scancel "$job"
    assert_clean
    assert_equal "$(grep -o 'step [0-9]*\.[a-z0-9]*: the job has left [0-9]*' "$LOGS/n1.log" | sed -E 's/\..*left//; s/[0-9]+$/N/')" "step $job N"
    log_has "has left ($((size - 1))|$size)\.[0-9] MiB in shared memory"
    rm /dev/shm/left
}
