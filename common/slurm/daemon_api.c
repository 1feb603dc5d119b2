#include "common/slurm/daemon_api.h"

#include <slurm/slurm.h>
#include <stdlib.h>
#include <string.h>

#include "common/slurm/since.h"
#include "src/common/read_config.h"
#include "src/common/xmalloc.h"
#include "src/common/xstring.h"
#include "src/slurmd/slurmd/slurmd.h"

bool cs_slurmd_will_daemonize(void) {
    if (SINCE(24, 11)) return false;
    // From 23.11 a reconfigure executes slurmd anew, already in the background.
    const bool reconfigured = SINCE(23, 11) && getenv("SLURMD_RECONF") != NULL;
    return conf->daemonize && !reconfigured;
}

bool cs_scripts_run_in_job(void) {
#ifdef PROLOG_FLAG_RUN_IN_JOB
    return (slurm_conf.prolog_flags & PROLOG_FLAG_RUN_IN_JOB) != 0;
#else
    return false;
#endif
}

bool cs_leaks_descriptors(void) {
    return !SINCE(26, 5);
}

bool cs_reconfigures_in_place(void) {
    return !SINCE(23, 11);
}

#if SINCE(24, 5)
static char** make_stand_in(void) {
    return xcalloc(1, sizeof(char*));
}

bool cs_is_epilog_stand_in(void) {
    return slurm_conf.epilog != NULL && slurm_conf.epilog_cnt == 0;
}
#else
// Slurm runs it if there is a SPANK epilog. No site spells it so.
static const char stand_in[] = "/bin/./true";

static char* make_stand_in(void) {
    return xstrdup(stand_in);
}

bool cs_is_epilog_stand_in(void) {
    return slurm_conf.epilog != NULL && strcmp(slurm_conf.epilog, stand_in) == 0;
}
#endif

// The old one is not freed, since another thread may be reading it.
void cs_force_epilog_hook(bool is_forced) {
    if (is_forced && slurm_conf.epilog == NULL) slurm_conf.epilog = make_stand_in();
    if (!is_forced && cs_is_epilog_stand_in()) slurm_conf.epilog = NULL;
}
