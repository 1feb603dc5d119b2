#include "common/slurm/daemon_api.h"

#include <slurm/slurm.h>
#include <stdlib.h>

#include "src/common/read_config.h"
#include "src/slurmd/slurmd/slurmd.h"

bool cs_slurmd_will_daemonize(void) {
    if (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 11, 0)) return false;
    // From 23.11 a reconfigure executes slurmd anew, already in the background.
    const bool reconfigured =
        SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0) && getenv("SLURMD_RECONF") != NULL;
    return conf->daemonize && !reconfigured;
}

bool cs_scripts_run_in_job(void) {
#ifdef PROLOG_FLAG_RUN_IN_JOB
    return (slurm_conf.prolog_flags & PROLOG_FLAG_RUN_IN_JOB) != 0;
#else
    return false;
#endif
}
