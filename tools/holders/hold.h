#pragma once

#include <span>

#include "tools/holders/hold_report.h"

namespace cleanstep::holders {

// PROGRAM KIND PATH JOB PID DEADLINE STATE_DIRECTORY
Result<ExitedScript> parse_exited_script(std::span<char*> arguments);

// The script's output is our standard input, and Slurm reads our standard output. Tells it when to stop
// waiting, and from then on reads the output in its place, so that the holders can go on writing.
Result<> attend(const ExitedScript& script);

}  // namespace cleanstep::holders
