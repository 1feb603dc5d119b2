#pragma once

#include "tools/cleanstep/sweep/pass.h"

namespace cleanstep::sweep {

enum class Tenure {
    held,
    free,
    removed,  // only an incident or a fired timer remembers the step
};

struct FoundStep {
    state::Lease lease;
    Tenure tenure;
    state::Incident* incident;  // its own, if it has one that has not cleared
};

// Whether Pass::blocked_managers must cover it. They are watched together, since that takes half a second.
bool may_have_blocked_manager(Pass& pass, const FoundStep& step);

Result<> tend_step(Pass& pass, const FoundStep& step);

}  // namespace cleanstep::sweep
