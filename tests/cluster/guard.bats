#!/usr/bin/env bats
# The guard in a real slurmd, and `cleanstep check` on the same files: each refusal, then its near miss.

load lib/cluster
load lib/verdicts

setup() {
    slurm_conf PrologEpilogTimeout=600 UnkillableStepTimeout=600
    cluster_start --no-slurmd
}

@test "X11 with pgid stops slurmd, as a daemon or not, and the log names the line to change" {
    slurm_conf ProctrackType=proctrack/pgid PrologFlags=X11
    guard_refuses x11-tracker
    line=$(grep -n ^ProctrackType /etc/slurm/slurm.conf | cut -d: -f1)
    log_has "slurm.conf:$line: ProctrackType=proctrack/pgid: .* Write ProctrackType=proctrack/lockedcgroup"
    SLURMD_MODE=foreground guard_refuses x11-tracker

    for tracker in lockedcgroup cgroup_locked; do
        slurm_conf ProctrackType=proctrack/$tracker
        slurmd_starts_with
    done
}

@test "X11 with linuxproc, on which Slurm's parser exits, is still reported with all else" {
    slurm_conf ProctrackType=proctrack/linuxproc PrologFlags=X11 Epilog=/missing
    slurmd_fails script-unusable slurm-rejects x11-tracker
}

@test "Contain needs a cgroup tracker, and Alloc does not" {
    slurm_conf TaskPlugin=task/none
    for tracker in linuxproc pgid; do
        slurm_conf ProctrackType=proctrack/$tracker PrologFlags=Contain
        guard_refuses contain-tracker
    done
    slurm_conf PrologFlags=Alloc
    slurmd_starts_with half-rollout weak-tracker
}

@test "RunInJob implies Contain, and undoes Serial" {
    needs_slurm 24.05
    slurm_conf ProctrackType=proctrack/pgid PrologFlags=RunInJob
    guard_refuses contain-tracker
    slurm_conf ProctrackType=proctrack/lockedcgroup PrologFlags=Serial,RunInJob
    guard_refuses serial-in-job
    slurm_conf PrologFlags=Serial,Contain
    slurmd_starts_with
}

@test "every script and program that cannot run is named at once" {
    write_script good true
    install -m 644 good plain
    sed 's/$/\r/' good >crlf && chmod 755 crlf
    ln -s nowhere dangling
    mount --mkdir -t tmpfs -o noexec tmpfs "$CLUSTER/noexec"
    cp good "$CLUSTER/noexec"
    slurm_conf "Prolog=$WORK/missing" "Epilog=$WORK/plain" "TaskProlog=$WORK/crlf" "TaskEpilog=$WORK" \
        "UnkillableStepProgram=$WORK/dangling"
    cleanstep_conf "ResumeCheck=$CLUSTER/noexec/good"
    only_check_refuses program-unusable script-unusable
    for cause in "missing does not exist" "plain is not executable" "CRLF line ends" "work is not a file" \
        "dangling does not exist" "on a noexec mount"; do
        log_has "$cause"
    done

    slurm_conf {Prolog,Epilog,TaskProlog,TaskEpilog,UnkillableStepProgram}"=$WORK/good"
    cleanstep_conf "ResumeCheck=$WORK/good"
    slurmd_starts_with
}

@test "a pattern is judged by what it matches" {
    slurm_conf "Prolog=$WORK/prolog.d/*"
    slurmd_starts_with script-pattern
    mkdir prolog.d
    write_script prolog.d/first true
    slurmd_starts_with
    touch prolog.d/README
    only_check_refuses script-unusable
}

@test "a relative prolog lies beside slurm.conf from 23.11, and cannot run before" {
    write_script /etc/slurm/prolog true
    slurm_conf Prolog=prolog
    if slurm_at_least 23.11; then
        slurmd_starts_with
        rm /etc/slurm/prolog
    fi
    only_check_refuses script-unusable
}

@test "scripts on a dead mount hang neither slurmd nor the command" {
    hangfs_mount
    hangfs_play_dead
    slurm_conf "Prolog=$HANG/prolog" "Epilog=$HANG/epilog.d/*"
    slurmd_starts_with path-unchecked
    log_has "$HANG/prolog does not answer"
    hangfs_release all
}

@test "a cgroup tracker needs cgroups, of the version that is mounted" {
    cgroup_conf CgroupPlugin=disabled
    slurmd_fails cgroup-disabled
    log_has disabled
    cgroup_conf "CgroupPlugin=cgroup/v$((3 - ${CLUSTER_CGROUP#v}))"
    slurmd_fails cgroup-hierarchy
    assert_contains "$output" "Write CgroupPlugin=cgroup/$CLUSTER_CGROUP."
}

@test "a cgroup tracker needs the freezer at CgroupMountpoint" {
    needs_cgroup v1
    cgroup_conf "CgroupMountpoint=$WORK"
    slurmd_fails cgroup-hierarchy
    cgroup_conf CgroupMountpoint=/sys/fs/cgroup/
    slurmd_starts_with
}

@test "a cgroup tracker needs root" {
    slurm_conf ProctrackType=proctrack/cgroup
    run_slurmd_as_user
    slurmd_fails slurmd-user
    log_has "slurmd-user|error: .*cgroup.*(denied|not permitted)"
}

@test "a tracker without cgroups does not need root" {
    needs_cgroup v1
    run_slurmd_as_user
    slurm_conf ProctrackType=proctrack/pgid TaskPlugin=task/none
    slurmd_starts_with half-rollout weak-tracker
}

@test "the stock tracker is refused Contain and cgroup accounting on a shared freezer mount" {
    [[ /sys/fs/cgroup/freezer -ef /sys/fs/cgroup/cpuacct ]] || skip "needs the freezer and cpuacct on one v1 mount"
    slurm_conf PrologFlags=Contain JobAcctGatherType=jobacct_gather/cgroup
    slurmd_starts_with
    slurm_conf ProctrackType=proctrack/cgroup
    guard_refuses shared-freezer
}

@test "two memory enforcers stop slurmd" {
    slurm_conf TaskPlugin=task/cgroup JobAcctGatherType=jobacct_gather/linux JobAcctGatherParams=OverMemoryKill
    cgroup_conf ConstrainRAMSpace=yes
    slurmd_fails memory-enforcers
    log_has "two incompatible memory enforcement"
    slurm_conf TaskPlugin=task/none
    slurmd_starts_with constrain-unused half-rollout
}

@test "a cleanstep.conf with a mistake stops slurmd" {
    cleanstep_conf AutoResume=never
    guard_refuses settings-invalid
    log_has "cleanstep.conf:1: .*AutoResume"
    cleanstep_conf AutoResume=no
    slurmd_starts_with
}

@test "IgnoreRules silences one rule, as each refusal says" {
    slurm_conf ProctrackType=proctrack/pgid TaskPlugin=task/none PrologFlags=X11
    cleanstep_conf DaemonGrace=soon
    guard_refuses settings-invalid x11-tracker
    log_has "the 2 reasons above"
    log_has "IgnoreRules=x11-tracker in /etc/slurm/cleanstep.conf"
    cleanstep_conf IgnoreRules=x11-tracker
    guard_refuses settings-invalid
    cleanstep_conf IgnoreRules=X11-Tracker,settings-invalid,x12-tracker
    slurmd_starts_with half-rollout unknown-rule
}

@test "a plugin that is missing, misspelt or built for another release stops slurmd" {
    slurm_conf TaskPlugin=task/nothing
    slurmd_fails plugin-missing
    log_has task/nothing
    slurm_conf TaskPlugin=task/none ProctrackType=proctrack/LockedCgroup
    slurmd_fails plugin-name
    slurm_conf ProctrackType=proctrack/lockedcgroup
    plugstack_conf $'required spank_x11guard.so\r'
    slurmd_fails plugin-name
    assert_contains "$(as_user srun --immediate true 2>&1)" "Failed to load plugin"

    # The same tracker, but for Slurm 21.08.8.
    plugstack_conf "required spank_x11guard.so"
    installed=(/usr/lib/*/slurm-wlm/proctrack_lockedcgroup.so)
    mkdir old plugins
    cp --recursive --symbolic-link "${installed[0]%/*}"/* plugins
    mv plugins/proctrack_{lockedcgroup,cgroup_locked}.so old
    cp "${installed[0]}" plugins
    address=$(nm --dynamic "${installed[0]}" | awk '$3 == "plugin_version" { print $1 }')
    printf '\x08\x08\x15\x00' | dd of=plugins/proctrack_lockedcgroup.so bs=1 seek=$((16#$address)) conv=notrunc status=none
    slurm_conf "PluginDir=$WORK/plugins"
    slurmd_fails plugin-version
    log_has "[iI]ncompatible"
    assert_contains "$output" "built for Slurm 21.08.8, and slurmd $(slurm_version) will"
    slurm_conf "PluginDir=$WORK/plugins:$WORK/old"
    slurmd_starts_with half-rollout
}

@test "an optional guard warns that Slurm will ignore it, and Slurm does" {
    cleanstep_conf DaemonGrace=soon
    mkdir /etc/slurm/plugstack.d
    plugstack_conf "include plugstack.d/*.conf"
    echo "optional spank_x11guard.so" >/etc/slurm/plugstack.d/guard.conf
    slurmd_start
    assert_equal "$(logged refused) $(logged warning)" "settings-invalid guard-optional"
    log_has plugstack.d/guard.conf:1
}

@test "warnings about timeouts, PAM and a private task prolog let slurmd start" {
    sed -i /^PrologEpilogTimeout/d /etc/slurm/slurm.conf
    write_script private true && chmod 700 private
    slurm_conf MessageTimeout=30 UnkillableStepTimeout=149 Epilog=/bin/true "TaskProlog=$WORK/private"
    printf '%s\n' "-account required pam_slurm_adopt.so" "@include sessions" >/etc/pam.d/sshd
    echo "session optional pam_systemd.so" >/etc/pam.d/sessions
    slurmd_starts_with adopt-contain adopt-systemd adopt-task-cgroup script-private script-timeout unkillable-timeout

    chmod 755 private
    rm /etc/pam.d/sshd
    slurm_conf UnkillableStepTimeout=150 PrologEpilogTimeout=600
    slurmd_starts_with
}

@test "slurmd as process 1 is warned of" {
    slurmd_as_process_1
    SLURMD_MODE=foreground slurmd_launch
    wait_until log_has "warning \[no-init\]"
}

@test "a configless slurmd is judged by the controller's files" {
    mkdir served && mv /etc/slurm/* served
    export SLURM_CONF=$WORK/served/slurm.conf
    printf '%s\n' SlurmctldParameters=enable_configless "Include scripts.conf" >>"$SLURM_CONF"
    echo "Epilog=$WORK/epilog" >served/scripts.conf
    slurmctld_restart
    # shellcheck disable=SC2016,SC2034 # The inner shell expands it; slurmd_launch reads the array.
    SLURMD_WRAPPER=(env --unset=SLURM_CONF sh -c 'exec "$@" --conf-server n1' sh)
    slurmd_start
    log_has "warning \[script-unusable\] .*conf-cache/scripts.conf:1: Epilog="
}

@test "a reconfigure that is refused leaves the running daemon in charge" {
    needs_slurm 23.11
    slurmd_start
    daemon=$(slurmd_pid)
    cleanstep_conf DaemonGrace=soon
    kill -HUP "$daemon"
    wait_until log_has "refused \[settings-invalid\]"
    wait_until as_user srun true
    is_alive "$daemon"
}

@test "a reconfigure that is refused ends a slurmd that runs in the foreground" {
    needs_slurm 23.11
    SLURMD_MODE=foreground slurmd_start
    daemon=$(slurmd_pid)
    cleanstep_conf DaemonGrace=soon
    kill -HUP "$daemon"
    wait_until log_has "refused \[settings-invalid\]"
    wait_until not is_alive "$daemon"
}

@test "srun, sbatch and salloc work with the guard required and nothing else of cleanstep, whatever it would refuse" {
    slurmd_start
    wait_until node_is idle
    mkdir login && cp /etc/slurm/* login
    echo "TaskEpilog=/missing" >>login/slurm.conf
    cleanstep_conf Nonsense=1
    guard=(/usr/lib/*/slurm-wlm/spank_x11guard.so)
    readelf --dynamic "${guard[0]}" >dynamic
    grep NEEDED dynamic >needed
    grep 'libc\.so' needed
    not grep -vE 'lib(c|m|pthread)\.so|ld-linux' needed
    LD_PRELOAD=${guard[0]%/*}/libslurmfull.so ldd --function-relocs "${guard[0]}" &>resolved
    grep 'libc\.so' resolved
    not grep undefined resolved

    # shellcheck disable=SC2016 # The inner shell expands these.
    on_login_host() {
        SLURM_CONF=$WORK/login/slurm.conf unshare --mount bash -ec '
            for file in /usr/lib/*/slurm-wlm/{proctrack_lockedcgroup,task_reaper}.so /usr/lib/*/libcgroup.so.* \
                "$(command -v cleanstep)"; do [[ ! -e $file ]] || mount --bind /dev/null "$file"; done
            exec as_user "$@" 2>&1' bash "$@"
    }
    on_login_host env LD_DEBUG=files srun --export=NONE /bin/true >loader.log
    grep -q "calling init: .*spank_x11guard.so" loader.log
    assert_equal "$(on_login_host srun --export=NONE /bin/echo ran)" ran
    assert_equal "$(on_login_host salloc --quiet echo allocated)" allocated
    job=$(on_login_host sbatch --parsable --export=NONE --wrap true)
    wait_until job_is "$job" COMPLETED
}
