#!/usr/bin/env bats
# The plugins installed on a machine whose systemd runs Slurm from Debian's own units.
# This changes the machine, so it runs in a throwaway guest only: tests/matrix/run --cgroup v2-systemd <this file>.

export CLUSTER_CGROUP=v2
WORK=/tmp/work
LOGS=/var/log/slurm

load ../cluster/lib/wait
load ../cluster/lib/assert
load ../cluster/lib/config
load ../cluster/lib/jobs
load ../cluster/lib/scenarios

setup_file() {
    if [[ -z ${CLEANSTEP_GUEST-} || ! -d /run/systemd/system ]]; then
        fail "needs a guest that systemd has booted" || return
    fi
    cp --recursive "$CLEANSTEP_BUILD/stage/usr" /
    find "$BATS_TEST_DIRNAME/../fixtures" -type f -executable -exec install -t /usr/local/bin {} +
    useradd --create-home jobuser
    useradd otheruser
    install -d -m 1777 $WORK
    hostname n1
    ip address add 127.0.0.2/8 dev lo
    echo "127.0.0.1 localhost n1" >/etc/hosts

    write_script /etc/slurm/prolog "[[ ! -e $WORK/hold ]] || setsid --fork sleep infinity"
    slurm_conf ClusterName=test SlurmctldHost=n1 SlurmUser=slurm MpiDefault=none MailProg=/bin/true \
        StateSaveLocation=/var/lib/slurm/slurmctld SlurmdSpoolDir=/var/lib/slurm/slurmd \
        SlurmctldPidFile=/run/slurmctld.pid SlurmdPidFile=/run/slurmd.pid MessageTimeout=60 ReturnToService=2 \
        SelectType=select/cons_tres SchedulerParameters=batch_sched_delay=0 "$(slurmd -C | head -n 1)" \
        "PartitionName=all Nodes=ALL Default=YES" Prolog=/etc/slurm/prolog PrologFlags=Contain \
        ProctrackType=proctrack/lockedcgroup TaskPlugin=task/reaper,task/cgroup JobAcctGatherType=jobacct_gather/cgroup
    slurm_conf SlurmdLogFile=$LOGS/n1.log
    cgroup_conf ConstrainCores=yes
    cleanstep_conf DaemonGrace=1
    plugstack_conf "required spank_x11guard.so"
    systemctl start munge slurmctld slurmd
    wait_until node_is idle
}

setup() { cd $WORK && rm -rf ./*; }

teardown() {
    [[ -n ${BATS_TEST_COMPLETED-} ]] || tail -n 40 $LOGS/n1.log
    cancel_all_jobs
}

@test "under systemd, a job outlasts a stop, a restart and a reload of slurmd, and leaves nothing behind" {
    job=$(submit --wrap 'leave_behind daemon; sleep infinity')
    assert_contains "$(cgroup_of "$(pid_of daemon)")" slurmstepd.scope/
    assert_equal "$(parent_of "$(pid_of daemon)")" "$(reaper_of "$job.batch")"
    systemctl stop slurmd
    prints_nothing find /sys/fs/cgroup/system.slice -name slurmd.service
    for action in start restart reload; do
        systemctl $action slurmd
        wait_until scontrol show slurmd
        as_user srun --jobid="$job" --overlap true
    done
    assert_equal "$(parent_of "$(pid_of daemon)")" "$(reaper_of "$job.batch")"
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
    loginctl enable-linger jobuser
    runtime=/run/user/$(id -u jobuser)
    wait_until test -S "$runtime/bus"
    install -D "$(command -v busybox)" box/bin/sleep
    chown -R jobuser: box
    session="env HOME=/home/jobuser XDG_RUNTIME_DIR=$runtime"
    XDG_RUNTIME_DIR=$runtime as_user systemd-run --user --unit=own-service sleep 3001
    job=$(submit --wrap "leave_behind scope $session systemd-run --user --scope sleep 3002
        $session podman run --detach --network none --user 5 --rootfs $WORK/box /bin/sleep 3003; touch started; exec sleep infinity")
    wait_until -t 120 test -e started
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
