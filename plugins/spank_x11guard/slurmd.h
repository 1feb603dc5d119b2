#pragma once

#include "common/sys/result.h"

namespace cleanstep::guard {

// Logs every finding about the configuration in force, and fails if one is a refusal.
Result<> judge_slurmd();

}  // namespace cleanstep::guard
