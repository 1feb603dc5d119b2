#!/usr/bin/env bats
# `cleanstep check`: files as people type them get slurmd's verdict, and the command needs nothing but the files.

load lib/cluster
load lib/verdicts

setup() {
    slurm_conf PrologEpilogTimeout=600 UnkillableStepTimeout=600 TaskPlugin=task/none
    cluster_start --no-slurmd
    grep -v ^ProctrackType /etc/slurm/slurm.conf >base.conf
}

# typed TEXT: slurm.conf is the base and then this, with its backslash escapes resolved.
typed() { { cat base.conf && printf '%b\n' "$1"; } >/etc/slurm/slurm.conf; }

@test "case, spaces, comments, continued lines, CRLF, quotes and repeats give slurmd's verdict" {
    for text in \
        'proctracktype=proctrack/pgid\nPROLOGFLAGS=alloc,x11' \
        '  ProctrackType = proctrack/pgid  \n\tPrologFlags\t=\tX11 # for the desktops' \
        'ProctrackType=proctrack/\\\npgid\nPrologFlags=Alloc,\\  # and\nX11' \
        'ProctrackType=proctrack/pgid\r\nPrologFlags=Alloc,\\\r\nX11\r\n\r' \
        'ProctrackType="proctrack/pgid"\nPrologFlags="X11"' \
        'ProctrackType=proctrack/cgroup\nPrologFlags=X11\nProctrackType=proctrack/pgid'; do
        typed "$text"
        guard_refuses x11-tracker
    done
    for text in \
        'ProctrackType=proctrack/pgid\n#PrologFlags=X11\nPrologFlags=Alloc#,X11' \
        'ProctrackType=proctrack/pgid\nPrologFlags=X11\nPrologFlags=Alloc'; do
        typed "$text"
        slurmd_starts_with half-rollout weak-tracker
    done
    write_script 'my #1 epilog' true
    typed "Epilog=\"$WORK/my \\\\#1 epilog\""
    slurmd_starts_with half-rollout
}

@test "each of several epilogs counts from 24.05, and the last one before" {
    typed 'ProctrackType=proctrack/lockedcgroup\nTaskPlugin=task/reaper\nEpilog=/missing\nEpilog=/bin/true'
    if slurm_at_least 24.05; then only_check_refuses script-unusable; else slurmd_starts_with; fi
}

@test "what Slurm's parser will not take is a refusal, with its place" {
    line=$(($(wc -l <base.conf) + 2))
    for text in 'Prologue=/bin/true' 'Prolog=' 'KillWait=3 WaitTime=4' ' Include base.conf'; do
        typed "# A comment\n$text"
        slurmd_fails slurm-rejects
        assert_contains "$output" "/etc/slurm/slurm.conf:$line"
    done
    typed ''
    cgroup_conf ConstrainRAM=yes
    slurmd_fails slurm-rejects
    assert_contains "$output" "/etc/slurm/cgroup.conf:"
}

@test "a key that Slurm has retired has its line, and no advice to ignore it" {
    typed ''
    cgroup_conf CgroupReleaseAgentDir=/etc/slurm/cgroup
    slurmd_fails slurm-rejects
    assert_contains "$output" "/etc/slurm/cgroup.conf:$(grep -n ^CgroupRelease /etc/slurm/cgroup.conf | cut -d: -f1)"
    not grep IgnoreRules <<<"$output"
}

@test "check says which of the three lines are in force, and --strict passes with all or none" {
    typed 'ProctrackType=proctrack/cgroup'
    plugstack_conf
    check_exits 0 --strict
    assert_contains "$output" "cleanstep is off"
    assert_contains "$output" "note [shared-shm]"
    typed 'ProctrackType=proctrack/lockedcgroup'
    check_exits 1 --strict
    assert_contains "$output" "Not in force: reaper, guard."
    assert_equal "$(cleanstep check --json | jq '[.findings[] | select(.id == "half-rollout" and .line)] | length')" 2
    typed 'ProctrackType=proctrack/lockedcgroup\nTaskPlugin=task/reaper'
    plugstack_conf "required spank_x11guard.so"
    check_exits 0 --strict
    assert_contains "$output" "guard (/etc/slurm/plugstack.conf:1)."
    typed 'ProctrackType=proctrack/locked_cgroup'
    for scope in --no-local --strict; do
        check_exits 1 $scope
        assert_contains "$output" "Write proctrack/lockedcgroup in its place."
    done
}

@test "nested Includes are found where slurmd finds them" {
    mkdir /etc/slurm/test
    typed 'PrologFlags=X11\nINCLUDE %c/first.conf'
    echo "include second.conf" >/etc/slurm/test/first.conf
    echo "ProctrackType=proctrack/pgid" | tee /etc/slurm/{,test/}second.conf
    if slurm_at_least 23.02; then used=/etc/slurm/second.conf; else used=/etc/slurm/test/second.conf; fi
    guard_refuses x11-tracker
    assert_contains "$output" "$used:1: ProctrackType"
    echo "ProctrackType=proctrack/cgroup" >"$used"
    slurmd_starts_with half-rollout
}

@test "a file that is missing, or an Include that is missing or cyclic, is named" {
    check_exits 2 --file absent.conf
    assert_contains "$output" "absent.conf: No such file"
    typed 'Include nodes.conf'
    check_exits 2
    assert_contains "$output" "slurm.conf:$(wc -l </etc/slurm/slurm.conf): cannot include: cannot open /etc/slurm/nodes.conf"
    echo "Include ./slurm.conf" >/etc/slurm/nodes.conf
    check_exits 2
    assert_contains "$output" "nodes.conf:1: cannot include: /etc/slurm/./slurm.conf leads back"
}

# bats test_tags=slow
@test "an Include on a dead mount ends the command, which names the mount" {
    hangfs_mount
    hangfs_play_dead
    typed "Include $HANG/nodes.conf"
    check_exits 2
    assert_contains "$output" "gave up"
    assert_contains "$output" "$HANG"
    hangfs_release all
}

@test "warnings fail only with --strict, and JSON says the same as text" {
    plugstack_conf
    typed ''
    check_exits 0 --strict
    typed 'ProctrackType=proctrack/pgid'
    check_exits 0
    assert_contains "$output" "0 refusals, 1 warning."
    check_exits 1 --strict --json
    assert_equal "$(jq -c '[.format, .refusals, .warnings, (.findings[0] | .id, .file, .line, .setting, .fix)]' <<<"$output")" \
        "[1,0,1,\"weak-tracker\",\"/etc/slurm/slurm.conf\",$(wc -l </etc/slurm/slurm.conf),\"ProctrackType=proctrack/pgid\",\"Write ProctrackType=proctrack/lockedcgroup.\"]"
    cleanstep_conf IgnoreRules=weak-tracker
    check_exits 0 --strict
}

@test "control characters in a file reach neither the terminal nor the JSON" {
    typed 'Epilog=/\033[2J\xff%s\n\033]0;title\a'
    for format in "" --json; do
        check_exits 1 $format
        assert_contains "$output" "x1b[2J"
        not env LC_ALL=C grep -q '[^[:print:]]' <<<"$output"
    done
}

@test "another site's files are judged without root, its users, its paths or any network call" {
    needs_commands strace
    mkdir site
    printf '%s\n' ClusterName=far "SlurmctldHost=head(head-ib)" AccountingStorageHost=accounts SlurmUser=unknown \
        PluginDir=/opt/absent Epilog=/opt/absent/epilog PrologEpilogTimeout=60 ProctrackType=proctrack/lockedcgroup \
        TaskPlugin=task/reaper "NodeName=c[1-9] NodeAddr=c[1-9]-ib" "NodeName=n1 NodeAddr=n1-ib" >site/slurm.conf
    cp /etc/slurm/plugstack.conf site
    assert_equal "$(as_user cleanstep check --no-local --strict --file site/slurm.conf | tail -n 1)" \
        "site/slurm.conf (files only): 0 refusals, 0 warnings."

    echo SlurmdUser=unknown >>site/slurm.conf
    echo AutoResume=perhaps >site/cleanstep.conf
    assert_equal "$(findings refuse --no-local --file site/slurm.conf)" "settings-invalid slurmd-user"

    sed -i '/User=\|PluginDir/d' site/slurm.conf
    for scope in "" --no-local; do
        strace --follow-forks --trace=%network,openat --output=calls cleanstep check $scope -f site/slurm.conf || (($? == 1))
        grep -q /proc/self/fd/0 calls
        not grep -E 'AF_INET|/etc/hosts|/etc/resolv.conf' calls
    done
}

@test "what only root can see is not refused when a user asks" {
    plugstack_conf
    mkdir -m 700 secret
    write_script secret/prolog true
    write_script epilog true && chmod 700 epilog
    typed "Prolog=$WORK/secret/prolog\nEpilog=$WORK/epilog"
    run as_user cleanstep check
    assert_contains "$output" "[path-unchecked]"
    assert_contains "$output" "0 refusals, 1 warning."

    install -m 600 /dev/null /etc/slurm/cleanstep.conf
    run as_user cleanstep check
    assert_equal "$status: $output" "2: cleanstep: cannot open /etc/slurm/cleanstep.conf: Permission denied"
}

@test "this host's NodeName line is held against its processors" {
    plugstack_conf
    sed -i '/^NodeName\|^SlurmdParameters/d' base.conf
    export HWLOC_SYNTHETIC="package:2 core:4 pu:2"
    defaults='NodeName=DEFAULT Sockets=2 ThreadsPerCore=2\nNodeName=n[2-4] CoresPerSocket=64'
    typed "$defaults\nNodeName=other NodeHostname=n1 CoresPerSocket=4"
    check_exits 0 --strict
    typed "$defaults\nNodeName=n[0-1] CoresPerSocket=8"
    assert_equal "$(findings warn)" node-topology
    check_exits 1 --strict
    assert_contains "$output" "Write CPUs=16 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2"
    check_exits 0 --strict --no-local
}

@test "Slurm's defaults draw no finding" {
    mkdir bare
    printf '%s\n' ClusterName=bare SlurmctldHost=n1 >bare/slurm.conf
    check_exits 0 --strict --file bare/slurm.conf
}

@test "docs/rules.md lists the rules of the table, at their levels" {
    assert_equal "$(awk -F'`' '/^## / { level = /Refusals/ ? "refuse" : /Warnings/ ? "warn" : "" }
            level && /^\| `/ { print $2, level }' "$CLUSTER_SOURCE/docs/rules.md")" \
        "$(sed -nE 's/^ +\{"([a-z0-9-]+)", (refuse|warn),.*/\1 \2/p' "$CLUSTER_SOURCE/common/rules/table.cpp")"
}
