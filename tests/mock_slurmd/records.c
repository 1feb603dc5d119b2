#include "tests/mock_slurmd/records.h"

#include <slurm/slurm.h>

#include "src/common/read_config.h"
#include "src/common/xstring.h"
#include "src/slurmd/slurmd/slurmd.h"
#include "src/slurmd/slurmstepd/slurmstepd_job.h"
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
#include "src/interfaces/cgroup.h"
#else
#include "src/common/cgroup.h"
#endif

static slurmd_conf_t daemon_config;
slurmd_conf_t* conf = &daemon_config;
cgroup_conf_t slurm_cgroup_conf;

void mock_configure(const struct mock_config* config) {
    conf->node_name = (char*)config->node;
    conf->spooldir = (char*)config->spool;
    slurm_conf.slurm_conf = "/etc/slurm/slurm.conf";
    if (slurm_conf.plugindir == NULL) slurm_conf.plugindir = xstrdup("/plugins");
    slurm_conf.proctrack_type = (char*)config->proctrack_type;
    slurm_conf.task_plugin = (char*)config->task_plugin;
    slurm_conf.unkillable_timeout = config->unkillable_timeout;
    slurm_conf.msg_timeout = 10;
    slurm_conf.prolog_flags = config->contain ? PROLOG_FLAG_CONTAIN | PROLOG_FLAG_ALLOC : 0;
    slurm_cgroup_conf.cgroup_plugin = (char*)config->cgroup_plugin;
    slurm_cgroup_conf.cgroup_mountpoint = (char*)config->cgroup_mountpoint;
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0)
    slurm_cgroup_conf.signal_children_processes = config->signal_children;
#endif
}

struct mock_step* mock_make_step(uint32_t job, uint32_t step, uid_t user, pid_t manager) {
    static stepd_step_rec_t record;
    record = (stepd_step_rec_t){
        .step_id = {.job_id = job, .step_id = step, .step_het_comp = NO_VAL},
        .uid = user,
        .gid = user,
        .jmgr_pid = manager,
        .het_job_task_offset = NO_VAL,
    };
    return (struct mock_step*)&record;
}

uint64_t mock_container_of(const struct mock_step* step) {
    return ((const stepd_step_rec_t*)step)->cont_id;
}

static pthread_mutex_t configuration_mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock_configuration(void) {
    pthread_mutex_lock(&configuration_mutex);
}

// Slurm's own would first wait a minute for a slurm.conf.
slurm_conf_t* slurm_conf_lock(void) {
    lock_configuration();
    return &slurm_conf;
}

void slurm_conf_unlock(void) {
    pthread_mutex_unlock(&configuration_mutex);
}

__attribute__((constructor)) static void keep_lock_out_of_children(void) {
    pthread_atfork(lock_configuration, slurm_conf_unlock, slurm_conf_unlock);
}

void mock_forget_hook(void) {
    xfree(slurm_conf.unkillable_program);
}
