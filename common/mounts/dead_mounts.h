#pragma once

#include <span>

#include "common/mounts/fuse.h"
#include "common/state/lease_file.h"

namespace cleanstep::mounts {

struct Unmount {
    std::string words;  // printable
    bool is_done;
};

// For a step whose processes are gone. Its job's are the dead FUSE mounts that its user made while it ran;
// where another job of that user could have made one, it must also have been alive `at_first_signal`. The
// job's last step on the node detaches them, in the node's and the jobs' mount namespaces.
Result<std::vector<Unmount>> detach_dead_mounts(const state::Directory& state, const state::Lease& lease,
                                                std::span<const FuseConnection> at_first_signal);

}  // namespace cleanstep::mounts
