#pragma once

#include <span>

#include "common/state/lease.h"
#include "tools/cleanstep/diagnose/diagnosis.h"

namespace cleanstep::tool {

// A running step with a thread that has not moved on a mount or device for a second.
struct BlockedStep {
    state::Lease lease;
    diagnose::Diagnosis process;
};

// Takes that second only if some thread is in such a wait.
std::vector<BlockedStep> find_blocked(std::span<const state::Lease> running);

}  // namespace cleanstep::tool
