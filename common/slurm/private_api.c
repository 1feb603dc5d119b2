#include "common/slurm/private_api.h"

#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/slurm/since.h"
#include "src/common/env.h"
#include "src/common/log.h"
#include "src/common/read_config.h"
#include "src/common/run_in_daemon.h"
#include "src/common/xmalloc.h"
#include "src/common/xstring.h"
#include "src/slurmd/slurmd/slurmd.h"
#include "src/slurmd/slurmstepd/slurmstepd_job.h"
#if SINCE(26, 5)
#include "src/common/sluid.h"
#endif
#if SINCE(23, 2)
#include "src/interfaces/cgroup.h"
#else
#include "src/common/cgroup.h"
#endif

bool cs_step_is_ours(const struct cs_step* opaque) {
    const stepd_step_rec_t* record = (const stepd_step_rec_t*)opaque;
    return record != NULL && record->jmgr_pid == getpid();
}

bool cs_step_is_ending(const struct cs_step* opaque) {
    return ((const stepd_step_rec_t*)opaque)->state == SLURMSTEPD_STEP_ENDING;
}

struct cs_step_facts cs_step_describe(struct cs_step* opaque) {
    stepd_step_rec_t* record = (stepd_step_rec_t*)opaque;
    struct cs_step_facts facts = {
        .job = record->step_id.job_id,
        .user = record->uid,
        .is_extern = record->step_id.step_id == SLURM_EXTERN_CONT,
#if SINCE(25, 5)
        .kills_on_bad_exit = (record->flags & LAUNCH_KILL_ON_BAD_EXIT) != 0,
#endif
        .task_count = record->node_tasks,
    };
    log_build_step_id_str(&record->step_id, facts.name, sizeof facts.name,
                          STEP_ID_FLAG_NO_PREFIX | STEP_ID_FLAG_NO_JOB);
#if SINCE(26, 5)
    print_sluid(record->step_id.sluid, facts.sluid, sizeof facts.sluid);
#endif
    // The parts of a heterogeneous step have such an id too, though their job is plain.
    const bool is_heterogeneous =
        record->het_job_id != 0 && record->het_job_id <= facts.job && record->step_id.step_het_comp == NO_VAL;
    if (record->array_job_id != 0 && record->array_task_id != NO_VAL) {
        snprintf(facts.job_name, sizeof facts.job_name, "%u_%u", record->array_job_id, record->array_task_id);
    } else if (is_heterogeneous) {
        snprintf(facts.job_name, sizeof facts.job_name, "%u+%u", record->het_job_id,
                 facts.job - record->het_job_id);
    }
    return facts;
}

struct cs_groups cs_step_groups(struct cs_step* opaque) {
    const stepd_step_rec_t* record = (stepd_step_rec_t*)opaque;
    return (struct cs_groups){record->gid, record->gids, record->gids != NULL ? (size_t)record->ngids : 0};
}

const char* cs_step_variable(struct cs_step* opaque, const char* name) {
    return getenvp(((stepd_step_rec_t*)opaque)->env, name);
}

void cs_step_set_variable(struct cs_step* opaque, const char* name, const char* value) {
    stepd_step_rec_t* record = (stepd_step_rec_t*)opaque;
    if (value != NULL) {
        env_array_overwrite(&record->env, name, value);
    } else {
        unsetenvp(record->env, name);
    }
}

void cs_step_set_container(struct cs_step* opaque, uint64_t id) {
    ((stepd_step_rec_t*)opaque)->cont_id = id;
}

struct cs_task_facts cs_step_task(struct cs_step* opaque, uint32_t index) {
    const stepd_step_rec_t* record = (stepd_step_rec_t*)opaque;
    stepd_step_task_info_t* task = record->task[index];
    const uint32_t offset = record->het_job_task_offset == NO_VAL ? 0 : record->het_job_task_offset;
    return (struct cs_task_facts){
        .record = (struct cs_task*)task,
        .pid = task->pid,
        .cgroup_number = task->gtid + offset,
        .reported = task->exited,
    };
}

void cs_task_set_status(struct cs_task* opaque, int status, const struct rusage* usage) {
    stepd_step_task_info_t* task = (stepd_step_task_info_t*)opaque;
    task->estatus = status;
#if SINCE(25, 5)
    task->rusage = *usage;
#else
    (void)usage;
#endif
}

bool cs_cgroup_initialize(void) {
    return cgroup_g_initialize(CG_TRACK) == SLURM_SUCCESS;
}

bool cs_cgroup_create_step(struct cs_step* opaque) {
    return cgroup_g_step_create(CG_TRACK, (stepd_step_rec_t*)opaque) == SLURM_SUCCESS;
}

bool cs_cgroup_add_to_step(pid_t pid) {
    return cgroup_g_step_addto(CG_TRACK, &pid, 1) == SLURM_SUCCESS;
}

bool cs_cgroup_destroy_step(void) {
    return cgroup_g_step_destroy(CG_TRACK) == SLURM_SUCCESS;
}

pid_t* cs_allocate_pids(size_t count) {
    return xcalloc(count, sizeof(pid_t));
}

bool cs_in_slurmd(void) {
    return running_in_slurmd();
}

const char* cs_node_name(void) {
    return conf->node_name;
}

const char* cs_spool_directory(void) {
    return conf->spooldir;
}

const char* cs_slurm_conf_path(void) {
    return slurm_conf.slurm_conf;
}

const char* cs_cgroup_plugin(void) {
    return slurm_cgroup_conf.cgroup_plugin;
}

const char* cs_cgroup_mountpoint(void) {
    return slurm_cgroup_conf.cgroup_mountpoint != NULL ? slurm_cgroup_conf.cgroup_mountpoint
                                                       : "/sys/fs/cgroup";
}

const char* cs_tracker_name(void) {
    return slurm_conf.proctrack_type != NULL ? slurm_conf.proctrack_type : "";
}

bool cs_tracks_with_cgroups(void) {
    return strstr(cs_tracker_name(), "cgroup") != NULL;
}

bool cs_jobs_have_private_shm(void) {
#if SINCE(25, 11)
    const char* plugin = slurm_conf.namespace_plugin;
#else
    const char* plugin = slurm_conf.job_container_plugin;
#endif
    return plugin != NULL && (strstr(plugin, "tmpfs") != NULL || strstr(plugin, "linux") != NULL);
}

const char* cs_unkillable_program(void) {
    return slurm_conf.unkillable_program;
}

// The old text stays, since another thread may be copying it.
void cs_set_unkillable_program(const char* path) {
    slurm_conf.unkillable_program = xstrdup(path);
}

unsigned cs_kill_wait(void) {
    return slurm_conf.kill_wait;
}

unsigned cs_unkillable_timeout(void) {
    return slurm_conf.unkillable_timeout;
}

bool cs_signals_children(void) {
#if SINCE(23, 11)
    return slurm_cgroup_conf.signal_children_processes;
#else
    return false;
#endif
}

bool cs_timer_stop_can_race(void) {
    return !SINCE(25, 5);
}

bool cs_sigkill_reaches_step_scripts(void) {
    return !SINCE(25, 5);
}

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
