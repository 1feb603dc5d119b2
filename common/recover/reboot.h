#pragma once

#include "common/recover/pass.h"

namespace cleanstep::recover {

// What RebootAfter means for a node that we have drained, as far as the node itself can tell.
Reboot judge_reboot(Pass& pass);

}  // namespace cleanstep::recover
