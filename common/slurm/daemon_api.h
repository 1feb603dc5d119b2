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

// Whether slurmstepd inherits slurmd's descriptors from 256 upwards.
bool cs_leaks_descriptors(void);

// Otherwise slurmd executes itself anew.
bool cs_reconfigures_in_place(void);

// slurmd calls the epilog hook of a job whose steps are gone only if there is an epilog. Where there is none,
// this puts in a stand-in that runs nothing, or takes it out. Call it under Slurm's lock on the
// configuration.
void cs_force_epilog_hook(bool is_forced);
bool cs_is_epilog_stand_in(void);

#ifdef __cplusplus
}
#endif
