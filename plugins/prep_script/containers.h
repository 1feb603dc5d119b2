#pragma once

#include <cstdint>

#include "common/sys/result.h"

namespace cleanstep::prep {

// Has the sweep kill the job's containers, and waits until they are gone or the node is drained for them.
Result<> await_end_of_containers(uint32_t job);

}  // namespace cleanstep::prep
