#pragma once

#include <hwloc.h>

#include <memory>

namespace cleanstep::tool {

using Hardware = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

// The whole machine, as slurmd counts it, even if the command runs in a cpuset. Null on failure.
// Loading it moves the calling thread from CPU to CPU.
Hardware load_hardware();

}  // namespace cleanstep::tool
