#pragma once

#include "common/sys/fd.h"

namespace cleanstep::relay {

// Passes the client's requests to dockerd. A container that it creates gets the job's label, and one that it
// starts is first written to standard output.
void serve_in_background(sys::Fd client, uint32_t job);

}  // namespace cleanstep::relay
