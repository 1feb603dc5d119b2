#include "common/slurm/prep_api.h"

#include <slurm/slurm.h>
#include <slurm/spank.h>
#include <string.h>
#include <sys/wait.h>

#include "common/slurm/private_api.h"
#include "common/slurm/since.h"
#include "src/common/log.h"
#include "src/common/plugin.h"
#include "src/common/read_config.h"
#include "src/common/xmalloc.h"
#include "src/common/xstring.h"
#include "src/slurmd/slurmd/slurmd.h"
#if SINCE(23, 2)
#include "src/common/spank.h"
#include "src/interfaces/prep.h"
#else
#include "src/common/plugstack.h"
#include "src/common/prep.h"
#endif

static plugin_context_t* stock_context;
static const char* stock_symbols[] = {"prep_p_prolog", "prep_p_epilog", "prep_p_register_callbacks",
                                      "prep_p_required"};
static struct {
    int (*run[2])(job_env_t* job, void* credential);
    void (*register_callbacks)(void* callbacks);
    void (*required)(int call, bool* required);
} stock;

void cs_prep_prefer_folder(const char* folder) {
    cs_lock_configuration();
    char* before = slurm_conf.plugindir;
    slurm_conf.plugindir = xstrdup_printf("%s:%s", folder, before);
    xfree(before);
    cs_unlock_configuration();
}

bool cs_prep_reload(void) {
#if SINCE(24, 5)
    return prep_g_fini() == SLURM_SUCCESS && prep_g_init(NULL) == SLURM_SUCCESS;
#else
    return false;
#endif
}

bool cs_prep_load_stock(const char* folder) {
    const size_t length = strlen(folder);
    char* folders = slurm_conf.plugindir;
    // Otherwise a site has listed the folder itself, and this plugin would load itself without end.
    if (strncmp(folders, folder, length) != 0 || folders[length] != ':') return false;
    cs_lock_configuration();
    memmove(folders, folders + length + 1, strlen(folders) - length);
    cs_unlock_configuration();
    stock_context =
        plugin_context_create("prep", "prep/script", (void**)&stock, stock_symbols, sizeof stock_symbols);
    return stock_context != NULL;
}

void cs_prep_unload_stock(void) {
    if (stock_context != NULL) plugin_context_destroy(stock_context);
    stock_context = NULL;
}

int cs_prep_stock_run(bool is_epilog, struct cs_job_environment* opaque, void* credential, char* one,
                      char* other) {
    job_env_t job = *(const job_env_t*)opaque;
    size_t count = 0;
    while (job.gres_job_env != NULL && job.gres_job_env[count] != NULL) ++count;
    char** variables = xcalloc(count + 3, sizeof(char*));
    for (size_t index = 0; index < count; ++index) variables[index] = job.gres_job_env[index];
    variables[count] = one;
    variables[count + 1] = other;
    job.gres_job_env = variables;
    const int outcome = stock.run[is_epilog](&job, credential);
    xfree(variables);
    return outcome;
}

void cs_prep_stock_register_callbacks(void* callbacks) {
    stock.register_callbacks(callbacks);
}

void cs_prep_stock_required(int call, bool* required) {
    stock.required(call, required);
}

uint32_t cs_prep_job_id(const struct cs_job_environment* opaque) {
#if SINCE(25, 11)
    return ((const job_env_t*)opaque)->step_id.job_id;
#else
    return ((const job_env_t*)opaque)->jobid;
#endif
}

uid_t cs_prep_job_user(const struct cs_job_environment* opaque) {
    return ((const job_env_t*)opaque)->uid;
}

bool cs_has_spank_hook(bool is_epilog) {
    return is_epilog ? spank_has_epilog() : spank_has_prolog();
}

unsigned cs_script_timeout(bool is_epilog) {
#if SINCE(25, 5)
    const uint16_t seconds = is_epilog ? slurm_conf.epilog_timeout : slurm_conf.prolog_timeout;
#else
    (void)is_epilog;
    const uint16_t seconds = slurm_conf.prolog_epilog_timeout;
#endif
    return seconds == NO_VAL16 ? 0 : seconds;
}

void cs_lock_configuration(void) {
    slurm_conf_lock();
}

void cs_unlock_configuration(void) {
    slurm_conf_unlock();
}

struct cs_scripts cs_scripts_in_force(bool is_epilog) {
#if SINCE(24, 5)
    return is_epilog ? (struct cs_scripts){slurm_conf.epilog, slurm_conf.epilog_cnt}
                     : (struct cs_scripts){slurm_conf.prolog, slurm_conf.prolog_cnt};
#else
    char** pattern = is_epilog ? &slurm_conf.epilog : &slurm_conf.prolog;
    return (struct cs_scripts){pattern, *pattern != NULL && !(is_epilog && cs_is_epilog_stand_in())};
#endif
}

void cs_set_scripts_in_force(bool is_epilog, const char* const* patterns, uint32_t count) {
#if SINCE(24, 5)
    uint32_t* count_in_force = is_epilog ? &slurm_conf.epilog_cnt : &slurm_conf.prolog_cnt;
    char** copies = xcalloc(count, sizeof(char*));
    for (uint32_t index = 0; index < count; ++index) copies[index] = xstrdup(patterns[index]);
    // No reader may find a count that is larger than the list.
    if (count < *count_in_force) __atomic_store_n(count_in_force, count, __ATOMIC_SEQ_CST);
    __atomic_store_n(is_epilog ? &slurm_conf.epilog : &slurm_conf.prolog, copies, __ATOMIC_SEQ_CST);
    __atomic_store_n(count_in_force, count, __ATOMIC_SEQ_CST);
#else
    (void)count;
    *cs_scripts_in_force(is_epilog).patterns = xstrdup(patterns[0]);
#endif
}

// Slurm's logging macros name the plugin.
extern const char plugin_type[];

void cs_log_script_outcome(const char* kind, int status, const char* output) {
    if (status == 0) {
        debug2("%s success rc:0 output:%s", kind, output);
    } else if (WIFSIGNALED(status)) {
        slurm_error("%s killed by signal %d output:%s", kind, WTERMSIG(status), output);
    } else {
        slurm_error("%s failed: rc:%d output:%s", kind, WEXITSTATUS(status), output);
    }
}
