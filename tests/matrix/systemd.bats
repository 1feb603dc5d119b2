#!/usr/bin/env bats
# The plugins installed on a machine whose systemd runs Slurm from Debian's own units.
# This changes the machine, so it runs in a throwaway guest only: tests/matrix/run --cgroup v2-systemd <this file>.

load ../cluster/lib/systemd
load ../cluster/lib/scenarios

setup_file() {
    install_build
    write_script /etc/slurm/prolog "[[ ! -e $WORK/hold ]] || setsid --fork sleep infinity"
    slurm_conf Prolog=/etc/slurm/prolog PrologFlags=Contain JobAcctGatherType=jobacct_gather/cgroup
    cgroup_conf ConstrainCores=yes
    cleanstep_conf DaemonGrace=1
    systemd_cluster_start ours task/cgroup
}

setup() { cd "$WORK" && rm -rf ./*; }

teardown() {
    [[ -n ${BATS_TEST_COMPLETED-} ]] || tail -n 40 "$LOGS/n1.log"
    cancel_all_jobs
}

@test "under systemd, a job outlasts a stop, a restart and a reload of slurmd, and leaves nothing behind" {
    job=$(submit --wrap 'leave_behind daemon; sleep infinity')
    assert_contains "$(cgroup_of "$(pid_of daemon)")" slurmstepd.scope/
    reaper=$(reaper_of "$job.batch")
    output_is "$reaper" parent_of "$(pid_of daemon)"
    systemctl stop slurmd
    wait_until prints_nothing find /sys/fs/cgroup/system.slice -name slurmd.service
    for action in start restart reload; do
        systemctl $action slurmd
        wait_until scontrol show slurmd
        as_user srun --jobid="$job" --overlap true
    done
    output_is "$reaper" parent_of "$(pid_of daemon)"
    job_is "$job" RUNNING
    scancel "$job"
    assert_clean
}

@test "under systemd, a daemon that a prolog starts does not hold up the job" {
    touch hold
    job=$(submit --wrap true)
    wait_until job_is "$job" COMPLETED
    pgrep --uid root --full '^sleep infinity$'
    assert_clean
}

@test "under systemd, the processes of a killed slurmstepd end with their job" {
    job=$(submit --wrap 'leave_behind daemon; sleep infinity')
    wait_for_file daemon.pid
    kill -KILL "$(step_daemons "$job.batch")"
    scancel "$job"
    assert_clean
}

@test "under systemd, a scope and a rootless container that a job has started end with it" {
    usermod --add-subuids 100000-165535 --add-subgids 100000-165535 jobuser
    loginctl enable-linger jobuser
    runtime=/run/user/$(id -u jobuser)
    wait_until test -S "$runtime/bus"
    install -D "$(command -v busybox)" box/bin/sleep
    chown -R jobuser: box
    # Podman cannot keep its storage on a tmpfs.
    install -d -o jobuser /home/jobuser
    session="env HOME=/home/jobuser XDG_RUNTIME_DIR=$runtime"
    XDG_RUNTIME_DIR=$runtime as_user systemd-run --user --unit=own-service sleep 3001
    job=$(submit --wrap "leave_behind scope $session systemd-run --user --scope sleep 3002
        $session podman run --detach --network none --user 5 --rootfs $WORK/box /bin/sleep 3003
        echo \$? >status; exec sleep infinity")
    wait_until -t 120 test -s status
    assert_equal "$(<status)" 0 || fail "$(<"$job.out")"
    for seconds in 3002 3003; do
        wait_until pgrep --full "^[/a-z]*sleep $seconds"
        assert_contains "$(cgroup_of "$(pgrep --full "^[/a-z]*sleep $seconds")")" /user.slice/
    done
    scancel "$job"
    wait_until job_has_ended "$job"
    not pgrep --list-full --full 'sleep 300[23]|conmon'
    pgrep --full 'sleep 3001'
    loginctl disable-linger jobuser
    systemctl stop "user@$(id -u jobuser)"
    assert_clean
}

@test "under systemd, the guard's refusal stops the unit and is in slurmd's log" {
    cleanstep_conf DaemonGrace=soon
    systemctl restart slurmd || true # Whether this waits for slurmd depends on the unit's type.
    wait_until systemctl is-failed slurmd
    log_has 'refused.*DaemonGrace'
}
