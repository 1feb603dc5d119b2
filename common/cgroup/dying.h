#pragma once

#include <vector>

#include "common/cgroup/location.h"

// Processes that have been killed or have begun to exit, and are not gone. cgroup.procs leaves out one whose
// first thread has exited while its last is stuck in exit, and recent kernels leave out every one that is
// stuck there.
namespace cleanstep::cgroup {

// False for one that is gone, or only waits to be reaped.
Result<bool> is_dying(pid_t pid);

// Of the process's first thread. Once all that can die has died, each dying descendant is, or is below, one
// of these.
Result<std::vector<pid_t>> list_dying_children(pid_t parent);

struct Dying {
    pid_t pid;
    std::string membership;  // empty on v1 once it has begun to exit
};

// Of the whole machine.
Result<std::vector<Dying>> list_dying(Version version);

}  // namespace cleanstep::cgroup
