// Slurm's prep interface. task/reaper has slurmd, or under RunInJob the extern step, load this plugin in
// place of Slurm's own prep/script. slurmctld never does.
#include "common/slurm/entry.h"

#include "common/slurm/programs.h"
#include "plugins/prep_script/containers.h"
#include "plugins/prep_script/job_scripts.h"

using namespace cleanstep;

namespace {

int run(state::ScriptKind kind, cs_job_environment* job, void* credential) {
    int outcome = slurm::failure;
    slurm::guarded([&]() -> Result<> {
        outcome = TRY(prep::run_job_scripts({kind, job, credential}));
        return {};
    });
    return outcome;
}

}  // namespace

extern "C" {

extern const char plugin_name[] = "cleanstep: prologs and epilogs";
extern const char plugin_type[] = "prep/script";

// If this fails, Slurm goes on to the next folder of PluginDir, and so to its own plugin.
int init() {
    return slurm::guarded([]() -> Result<> {
        if (!cs_prep_load_stock(slurm::prep_folder)) return fail(EINVAL, "cannot load Slurm's prep/script");
        prep::open_reaper();
        return {};
    });
}

void fini() {
    slurm::guarded([] {
        prep::leave_scripts_to_slurm();
        prep::await_stock_calls();
        cs_prep_unload_stock();
        return Result<>{};
    });
}

int prep_p_prolog(cs_job_environment* job, void* credential) {
    return run(state::ScriptKind::prolog, job, credential);
}

int prep_p_epilog(cs_job_environment* job, void* credential) {
    // First, so that the site's epilog finds the job's GPUs free.
    const int of_containers =
        slurm::guarded([&] { return prep::await_end_of_containers(cs_prep_job_id(job)); });
    const int of_scripts = run(state::ScriptKind::epilog, job, credential);
    return of_scripts != slurm::success ? of_scripts : of_containers;
}

void prep_p_register_callbacks(void* callbacks) {
    cs_prep_stock_register_callbacks(callbacks);
}

void prep_p_required(int call, bool* required) {
    cs_prep_stock_required(call, required);
}

// Slurm requires these, and calls them only in slurmctld.
// clang-format off
int prep_p_prolog_slurmctld() { return slurm::failure; }
int prep_p_epilog_slurmctld() { return slurm::failure; }
// clang-format on

}  // extern "C"
