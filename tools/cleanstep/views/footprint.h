#pragma once

#include <span>

#include "tools/cleanstep/diagnose/diagnosis.h"

namespace cleanstep::tool {

// The hardware that stuck processes were given. Lists are written "0-3,8".
struct Footprint {
    std::string cpus;        // the kernel's numbers
    std::string cores;       // hwloc's logical numbers; empty if this machine lacks those CPUs
    std::string numa_nodes;  // the kernel's numbers of the nodes beside those CPUs
    int core_count = 0;
    int cores_on_node = 0;
    uint64_t resident_kib = 0;
};

Footprint measure_footprint(std::span<const diagnose::Diagnosis> processes);

}  // namespace cleanstep::tool
