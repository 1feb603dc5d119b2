#pragma once

#include <span>

#include "tools/reaper/hold_report.h"

namespace cleanstep::reaper {

// KIND PATH JOB PID DEADLINE STATE_DIRECTORY
Result<ExitedScript> parse_exited_script(std::span<char*> arguments);

// The script's output is our standard input, and Slurm reads our standard output. Tells it when to stop
// waiting, and from then on reads the output in its place, so that the holders can go on writing.
Result<> attend_holders(const ExitedScript& script);

}  // namespace cleanstep::reaper
