// How slurmd and slurmstepd start up and run scripts. In C for the same reason as private_api.h.
#pragma once

#include "common/slurm/private_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// True in a plugin's init() if slurmd has yet to fork itself into the background.
bool cs_slurmd_will_daemonize(void);

// PrologFlags=RunInJob: the extern step runs the prolog and the epilog.
bool cs_scripts_run_in_job(void);

#ifdef __cplusplus
}
#endif
