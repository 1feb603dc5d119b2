#pragma once

#include "common/cgroup/location.h"

namespace cleanstep::cgroup {

// What the job of this step is charged for in tmpfs, /dev/shm and System V segments. 0 if the job has no
// memory cgroup, or if the amount is within the kernel's error.
uint64_t measure_shared_kib(const Location& step);

}  // namespace cleanstep::cgroup
