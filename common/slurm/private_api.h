// What the plugins need of slurmd and slurmstepd beyond Slurm's public headers. The layouts behind it
// change between releases and their headers are not valid C++, hence this narrow C interface.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct cs_step;  // stepd_step_rec_t
struct cs_task;  // stepd_step_task_info_t

struct cs_step_facts {
    uint32_t job;
    char job_name[24];  // "5_1" or "7+1"; empty for a plain job, and in an extern step of an array
    char name[32];      // "0", "batch", "extern", "0+1": what follows "step_" in its cgroup
    char sluid[16];     // the name of the job's v2 cgroup from 26.05; empty before
    uid_t user;
    bool is_extern;
    bool kills_on_bad_exit;
    uint32_t task_count;
};

struct cs_groups {
    gid_t primary;
    const gid_t* others;
    size_t count;
};

struct cs_task_facts {
    struct cs_task* record;
    pid_t pid;
    uint32_t cgroup_number;  // the N of its task_N
    bool reported;           // Slurm knows that it has ended
};

// False if the record does not look like this process's, as when Slurm was built with another layout.
bool cs_step_is_ours(const struct cs_step* step);
// Its tasks have ended, and Slurm has taken their last accounting sample.
bool cs_step_is_ending(const struct cs_step* step);
struct cs_step_facts cs_step_describe(struct cs_step* step);
struct cs_groups cs_step_groups(struct cs_step* step);
// The environment of its tasks. NULL stands for a variable that is not set.
const char* cs_step_variable(struct cs_step* step, const char* name);
void cs_step_set_variable(struct cs_step* step, const char* name, const char* value);
void cs_step_set_container(struct cs_step* step, uint64_t id);
struct cs_task_facts cs_step_task(struct cs_step* step, uint32_t index);
void cs_task_set_status(struct cs_task* task, int status, const struct rusage* usage);

// Slurm's cgroup layer, for the tracking controller. True on success.
bool cs_cgroup_initialize(void);
bool cs_cgroup_create_step(struct cs_step* step);
bool cs_cgroup_add_to_step(pid_t pid);
bool cs_cgroup_destroy_step(void);

// An array that Slurm may xfree.
pid_t* cs_allocate_pids(size_t count);

// The configuration in force. Strings may be NULL, and belong to Slurm.
bool cs_in_slurmd(void);
const char* cs_node_name(void);
const char* cs_spool_directory(void);
const char* cs_slurm_conf_path(void);
const char* cs_cgroup_plugin(void);
const char* cs_cgroup_mountpoint(void);  // never NULL
const char* cs_tracker_name(void);       // never NULL
bool cs_tracks_with_cgroups(void);
bool cs_jobs_have_private_shm(void);
const char* cs_unkillable_program(void);
unsigned cs_kill_wait(void);
unsigned cs_unkillable_timeout(void);
bool cs_signals_children(void);

// For slurmstepd, which reads it when it starts its timer. The text is copied.
void cs_set_unkillable_program(const char* path);

// Whether, on cgroup v2, this release's own tracker sends SIGKILL to what slurmstepd itself runs.
bool cs_sigkill_reaches_step_scripts(void);

// Whether slurmstepd may start its kill timer anew while it is stopping it.
bool cs_timer_stop_can_race(void);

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
