#pragma once

#include "plugins/prep_script/stock_call.h"

namespace cleanstep::prep {

// A job's whole prolog or epilog. Yields what Slurm's own plugin would have returned.
Result<int> run_job_scripts(const Request& request);

}  // namespace cleanstep::prep
