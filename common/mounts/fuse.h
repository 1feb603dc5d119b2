#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

#include "common/sys/result.h"

// The kernel's list of FUSE connections. Nothing here sends a server a request, so nothing can hang with one.
namespace cleanstep::mounts {

inline constexpr const char* fuse_control = "/sys/fs/fuse/connections";

struct FuseConnection {
    uint32_t id;   // the minor number of its mounts' device
    int64_t made;  // seconds since 1970
    bool is_dead;
    bool has_waiters;
};

// Those that this user has mounted, in any namespace. None if the list is not mounted.
std::vector<FuseConnection> list_fuse_connections(uid_t user);

// Fails every call that waits on it, and all later ones.
Result<> abort_fuse_connection(uint32_t id);

// systemd does this too. It changes nothing if the list is there already, or the kernel has no FUSE.
void mount_fuse_control();

}  // namespace cleanstep::mounts
