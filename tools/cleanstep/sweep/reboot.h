#pragma once

#include "tools/cleanstep/sweep/pass.h"

namespace cleanstep::sweep {

// What RebootAfter means for a node that we have drained, as far as the node itself can tell.
Reboot judge_reboot(Pass& pass);

}  // namespace cleanstep::sweep
