# shellcheck shell=bash
# A file system whose callers outlive SIGKILL. tests/fixtures/hangfs.cpp says which file names hang in which call.
# MOUNT is $HANG unless given, and must lie below $CLUSTER to be unmounted with the cluster.

HANG=$CLUSTER/hang

# [HANG_SECONDS=N] hangfs_mount [MOUNT [SUBTYPE]]
hangfs_mount() {
    local mount=${1:-$HANG}
    [[ -c /dev/fuse ]] || skip_outside_ci "needs /dev/fuse" || return
    mkdir -p "$mount" "$mount.control"/{hung,released}
    _detached hangfs hangfs "$mount" "$mount.control" "${HANG_SECONDS:-$(scaled 300)}" "${@:2}"
}

# hangfs_wait NAME [MOUNT]: until a caller hangs on that file.
hangfs_wait() { wait_for_file "${2:-$HANG}.control/hung/$1"; }

# hangfs_release [NAME|all] [MOUNT]: answers its callers, now and from now on.
hangfs_release() { touch "${2:-$HANG}.control/released/${1:-all}"; }

# hangfs_play_dead [MOUNT]: until `hangfs_release all`, any look at the mount hangs, as with a dead file server.
hangfs_play_dead() { touch "${1:-$HANG}.control/dead"; }
