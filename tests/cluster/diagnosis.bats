#!/usr/bin/env bats
# What a process is stuck on, asked of the real kernel. These need no Slurm; command.bats has the whole way.

load lib/cluster
load lib/diagnosis
load lib/scenarios

MOUNT="$HANG (fuse.hangfs hangfs)"

setup() {
    cd "$WORK" || return
    hide_other_fuse_mounts
    hangfs_mount
}

# stick NAME COMMAND...: starts it, and kills it once it hangs on that file. Sets $stuck.
stick() {
    "${@:2}" &>/dev/null 3>&- &
    stuck=$!
    hangfs_wait "$1"
    kill -KILL "$stuck"
}

# look PID...: examines them, for `seen FILTER`, which asks jq about the result.
look() { examine "$(scaled 20)" "$@" >seen.json; }
seen() { jq -r "$1" seen.json; }
first_thread() { seen ".processes[0].threads[0] | $1"; }

# looks_like PID SUMMARY: for wait_until, where nothing else tells that the process has come to rest.
looks_like() { look "$1" && assert_equal "$(seen .summary)" "$2"; }

@test "a read, a write, an open and a lookup name the mount and the file, without touching the mount" {
    stick read1 dd "if=$HANG/read1"
    reader=$stuck
    stick write1 dd if=/etc/hosts "of=$HANG/write1"
    writer=$stuck
    stick open1 env -C "$HANG" dd if=../hang/./open1
    opener=$stuck
    stick lookup1 stat "$HANG/lookup1"
    hangfs_play_dead

    for case in "$reader dd read read1" "$writer dd write write1" "$opener dd openat open1" "$stuck stat statx lookup1"; do
        read -r pid name call file <<<"$case"
        wait_until grep -q '^State:.D' "/proc/$pid/status"
        looks_like "$pid" "$MOUNT blocks $name"
        assert_equal "$(first_thread '"\(.state) \(.cause) \(.system_call) \(.file)"')" "D fuse $call $HANG/$file"
        assert_contains "$(first_thread '.stack | join(" ")')" fuse_
    done
    assert_equal "$(cd "$HANG.control/hung" && echo *)" "lookup1 open1 read1 write1"
}

@test "close and exit give the type and the candidates, since the descriptor is gone" {
    hangfs_mount "$CLUSTER/healthy"
    for way in close exit; do
        stick "flush_$way" get_stuck "$way" "$HANG/flush_$way"
        wait_until looks_like "$stuck" "an unknown fuse mount blocks get_stuck"
        assert_equal "$(first_thread '"\(.mount) [\(.file)]"')" "null []"
        assert_contains "$(first_thread '[.candidates[].point] | join(" ")')" "$HANG $CLUSTER/healthy"
    done
}

@test "links are followed up to the mount" {
    mkdir folder
    ln -s "$HANG" folder/far
    ln -s folder/far/open1 near
    stick open1 cat near
    wait_until looks_like "$stuck" "$MOUNT blocks cat"
    assert_equal "$(first_thread .file)" "$HANG/open1"
}

@test "beside a second mount of the type, a descriptor is sure and a path says that it may lead on" {
    hangfs_mount "$CLUSTER/healthy"
    stick read1 dd "if=$HANG/read1"
    wait_until looks_like "$stuck" "$MOUNT blocks dd"
    stick open1 cat "$HANG/open1"
    wait_until looks_like "$stuck" "a path through $MOUNT blocks cat"
    assert_contains "$(first_thread '.candidates[].point')" "$CLUSTER/healthy"
}

@test "one thread is found, both among sleeping ones and under a zombie leader" {
    get_stuck thread "$HANG/read1" &>/dev/null 3>&- &
    hangfs_wait read1
    wait_until looks_like $! "$MOUNT blocks get_stuck"
    assert_equal "$(seen '[.processes[0].threads[].count] | add')" 5
    wait_until examine --blocked $!

    kill -KILL $!
    wait_until grep -q '^Threads:.2$' "/proc/$!/status"
    wait_until grep -q '^State:.Z' "/proc/$!/status"
    wait_until looks_like $! "$MOUNT blocks get_stuck"
    assert_equal "$(seen '.processes[0].threads | length')" 1
    [[ $(first_thread .id) != "$!" ]]
}

@test "the mount is named as the process sees it, in its own namespace or a chroot" {
    mkdir inside jail
    stick open1 unshare --mount sh -c "mount --bind $HANG inside && umount $HANG && exec cat inside/open1"
    wait_until looks_like "$stuck" "$WORK/inside (fuse.hangfs hangfs) blocks cat"
    stick open2 unshare --mount sh -c "mount --rbind / jail && exec chroot jail env -C $HANG cat open2"
    wait_until looks_like "$stuck" "$MOUNT blocks cat"
}

@test "a mount that was detached is not mistaken for the one now in its place" {
    stick read1 dd "if=$HANG/read1"
    umount --lazy --no-canonicalize --internal-only "$HANG"
    hangfs_mount
    wait_until looks_like "$stuck" "an unknown fuse mount blocks dd"
}

@test "a page fault is not blamed on the file that the call writes" {
    hangfs_mount "$CLUSTER/healthy"
    get_stuck fault "$HANG/read1" >"$CLUSTER/healthy/output" 3>&- &
    hangfs_wait read1
    wait_until looks_like $! "an unknown fuse mount blocks get_stuck"
    assert_equal "$(first_thread '"\(.mount) [\(.file)]"')" "null []"
}

# Linux 6.1 closes the file under the lock. On a kernel that does not, nothing here blocks.
@test "a process that locks its /proc files costs only its own details" {
    stick read1 dd "if=$HANG/read1"
    reader=$stuck
    wait_until looks_like "$reader" "$MOUNT blocks dd"
    stick flush1 get_stuck exec "$HANG/flush1"
    wait_until grep -q '^State:.D' "/proc/$stuck/status"
    look_briefly() { examine "$(scaled 2)" "$stuck" "$reader" >seen.json && seen .summary; }
    wait_until output_is "$MOUNT blocks dd" look_briefly
    assert_equal "$(seen '.processes[1] | "\(.pid) \(.threads[0].state) \(.threads[0].mount)"')" "$stuck D null"
}

@test "a core dump names the mount that it is written to" {
    [[ $(</proc/sys/kernel/core_pattern) == core* ]] || skip "needs a kernel that writes cores to ./core"
    (ulimit -c unlimited && cd "$HANG" && exec sh -c 'kill -SEGV $$') &>/dev/null 3>&- &
    wait_until compgen -G "$HANG.control/hung/core*"
    wait_until looks_like $! "$MOUNT blocks the core dump of sh"
}

@test "a killed process that its tracer holds is called traced" {
    sleep "$(scaled 300)" 3>&- &
    victim=$!
    wait_until grep -qx sleep "/proc/$victim/comm"
    get_stuck trace "$victim" 3>&- &
    wait_until grep -q "^TracerPid:.$!$" "/proc/$victim/status"
    kill -KILL "$victim"
    wait_until looks_like "$victim" "a tracer holds sleep"
    assert_equal "$(seen '.processes[0].tracer')" "$!"
}

@test "ordinary waits are not called blocked, nor given a cause" {
    mkfifo pipe
    sleep "$(scaled 300)" 3>&- &
    sleeper=$!
    cat pipe 3>&- &
    wait_until is_asleep_in sleep "$sleeper"
    wait_until is_asleep_in cat $!
    for pid in "$sleeper" $! $$ "$(pgrep --exact hangfs)" 4000000; do
        run examine --blocked "$pid"
        assert_equal "$status" 1
    done
    look "$sleeper" $! 4000000
    assert_equal "$(seen '[.processes[].threads[0].cause] | join(" ")')" "unknown unknown"
}

@test "the one stuck process among a hundred is found, and the result is capped" {
    for _ in {1..100}; do sleep "$(scaled 300)" 3>&- & done
    stick read1 dd "if=$HANG/read1"
    wait_until grep -q '^State:.D' "/proc/$stuck/status"
    mapfile -t pids < <(jobs -p)
    look "${pids[@]}"
    assert_equal "$(seen '"\(.processes | length) \(.summary)"')" "64 $MOUNT blocks dd"
}

@test "a dead NFS server is named" {
    [[ -n ${CLEANSTEP_GUEST-} ]] || skip "needs the guest, whose kernel serves NFS"
    mkdir "$CLUSTER"/{export,data}
    mount -t tmpfs tmpfs "$CLUSTER/export"
    echo content | tee "$CLUSTER"/export/{one,two}
    mount -t tmpfs tmpfs /var/lib/nfs
    touch /var/lib/nfs/{etab,rmtab}
    mount -t nfsd nfsd /proc/fs/nfsd
    exportfs -o rw,fsid=0,no_root_squash,insecure "127.0.0.1:$CLUSTER/export"
    rpc.mountd --no-nfs-version 3 3>&-
    rpc.nfsd --no-nfs-version 3 --grace-time 10 --lease-time 10 1
    mount -t nfs4 -o noac 127.0.0.1:/ "$CLUSTER/data"
    mkfifo go
    (exec <"$CLUSTER/data/one" && touch opened && read -r <go && exec dd) &>/dev/null 3>&- &
    reader=$!
    wait_for_file opened

    rpc.nfsd 0
    echo >go
    stat "$CLUSTER/data/two" &>/dev/null 3>&- &
    wait_until looks_like $! "$CLUSTER/data (nfs4 127.0.0.1:/) blocks stat"
    wait_until looks_like "$reader" "$CLUSTER/data (nfs4 127.0.0.1:/) blocks dd"
    assert_equal "$(first_thread '"\(.cause) \(.file)"')" "network_file_system $CLUSTER/data/one"
    wait_until examine --blocked "$reader"

    rpc.nfsd --no-nfs-version 3 --grace-time 10 --lease-time 10 1
    kill -KILL "$reader" $!
    wait_until umount "$CLUSTER/data"
    rpc.nfsd 0
    exportfs -uaf
    umount /proc/fs/nfsd
}
