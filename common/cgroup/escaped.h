#pragma once

#include <vector>

#include "common/cgroup/location.h"
#include "common/sys/proc.h"

// Descendants of a step that were moved out of its cgroup, as systemd does for a scope or for rootless
// Podman. They are still below the step's reaper.
namespace cleanstep::cgroup {

struct Lineage {
    pid_t reaper;
    pid_t manager;  // slurmstepd; 0 once it is gone
    uid_t user;
    Location step;
};

// Those that run as the job's user, or in a user namespace of that user's. What is root's, another account's
// or in another step is passed over, with all that is below it.
Result<std::vector<pid_t>> list_escaped(const Lineage& lineage);

// Does not wait. One that forks meanwhile leaves work for another call, so only an empty result is proof.
Result<std::vector<sys::Sighted>> kill_escaped(const Lineage& lineage);

}  // namespace cleanstep::cgroup
