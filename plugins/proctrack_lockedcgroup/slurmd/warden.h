#pragma once

#include "common/sys/result.h"

// A thread in slurmd that starts `cleanstep sweep` when a step needs one. It only watches: it sends no
// message, kills nothing, and never wakes while steps just run.
namespace cleanstep::tracker {

Result<> start_warden();
void stop_warden();

}  // namespace cleanstep::tracker
