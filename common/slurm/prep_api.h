// Slurm's own prep/script plugin, and the settings that it reads. In C for the same reason as private_api.h.
#pragma once

#include "common/slurm/private_api.h"

#ifdef __cplusplus
extern "C" {
#endif

struct cs_job_environment;  // job_env_t

// Has Slurm take its next prep/script plugin from this folder, if one there fits. Unlike a new name in
// PrEpPlugins, this does not make 22.05 and 23.02 wait for every running script at each reconfigure.
void cs_prep_prefer_folder(const char* folder);

// For slurmstepd from 24.05, which has loaded its prep plugins before any task plugin.
bool cs_prep_reload(void);

// For the plugin in that folder: takes it out of PluginDir again, and loads the one that it stands in for.
bool cs_prep_load_stock(const char* folder);
void cs_prep_unload_stock(void);

// The stock plugin's operations. It runs SPANK's hooks and then the scripts of slurm.conf, which all get the
// two variables, as NAME=VALUE. It has finished with `job` and `credential` when the first script starts.
int cs_prep_stock_run(bool is_epilog, struct cs_job_environment* job, void* credential, char* one,
                      char* other);
void cs_prep_stock_register_callbacks(void* callbacks);
void cs_prep_stock_required(int call, bool* required);

uint32_t cs_prep_job_id(const struct cs_job_environment* job);
uid_t cs_prep_job_user(const struct cs_job_environment* job);
bool cs_has_spank_hook(bool is_epilog);

// Seconds for each script; 0 is no limit.
unsigned cs_script_timeout(bool is_epilog);

// The Prolog or Epilog lines in force. Hold the lock: up to 23.02 a reconfigure replaces them in place.
struct cs_scripts {
    char** patterns;
    uint32_t count;
};
void cs_lock_configuration(void);
void cs_unlock_configuration(void);
struct cs_scripts cs_scripts_in_force(bool is_epilog);

// Copies them. Those that they replace are never freed, since another thread may be reading them.
void cs_set_scripts_in_force(bool is_epilog, const char* const* patterns, uint32_t count);

// In Slurm's own words, which sites search their logs for. `status` is a wait status.
void cs_log_script_outcome(const char* kind, int status, const char* output);

#ifdef __cplusplus
}
#endif
