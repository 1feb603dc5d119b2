#pragma once

#include "common/sys/clock.h"
#include "tools/cleanstep/diagnose/diagnosis.h"

namespace cleanstep::diagnose {

// For a slurmstepd that the kernel does not hold, says from its user-space stack what does. It then keeps
// only the first thread, or all in a deadlock. Any other process is left as it is.
void look_inside_slurmstepd(Diagnosis& process, sys::Deadline deadline);

}  // namespace cleanstep::diagnose
