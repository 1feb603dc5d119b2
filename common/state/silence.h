#pragma once

#include <sys/types.h>

#include <map>

#include "common/state/directory.h"

namespace cleanstep::state {

// Each slurmstepd that keeps slurmd waiting for an answer, and since when. Only the warden writes it.
using Silences = std::map<pid_t, sys::Deadline>;

Result<> save_silences(const Directory& state, const Silences& silences);
Silences read_silences(const Directory& state);

}  // namespace cleanstep::state
