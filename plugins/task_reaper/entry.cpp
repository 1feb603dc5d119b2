// Slurm's task interface, of every release. A failure is logged and goes no further: Slurm would fail the
// step, skip the task plugins after this one, or take the code for a task's status.
#include "common/slurm/entry.h"

#include "common/slurm/daemon_api.h"
#include "common/slurm/tracker_names.h"
#include "common/state/held_script.h"
#include "common/state/settings.h"
#include "plugins/task_reaper/adoption.h"
#include "plugins/task_reaper/descriptor_leak.h"
#include "plugins/task_reaper/fork_hooks.h"

using namespace cleanstep;

namespace {

// Main thread only.
std::shared_ptr<reaper::Adoption> adoption;

template <typename Body>
int never_failing(Body&& body) noexcept {
    slurm::guarded(std::forward<Body>(body));
    return slurm::success;
}

std::string_view tracker() {
    return cs_proctrack_type() != nullptr ? cs_proctrack_type() : "";
}

// Slurm's own trackers would send an adopted orphan a task's signals, or wait for its zombie.
bool may_adopt() {
    return slurm::is_our_tracker(tracker());
}

Result<> start_in_slurmd() {
    if (!may_adopt()) {
        slurm::log_info(
            "task/reaper adopts no orphans under {}, which would mistake them; it needs "
            "ProctrackType=proctrack/lockedcgroup for that. Prologs and epilogs are still watched",
            sys::printable(tracker()));
    }
    for (const auto& problem : state::load_settings().problems) slurm::log_error("{}", problem.describe());
    TRY(reaper::stop_descriptor_leak());
    TRY(reaper::watch_forks_of_slurmd());
    const auto directory =
        state::Directory::open(state::Directory::path_for(cs_spool_directory(), cs_node_name()));
    return directory ? state::prune_held_scripts(*directory) : Result<>{};
}

int before_task_runs(cs_step* step, uint32_t task) {
    return never_failing([&]() -> Result<> {
        if (!may_adopt()) return {};
        if (!cs_step_is_ours(step)) return fail(EINVAL, "task/reaper was built for another Slurm");
        const cs_step_facts facts = cs_step_describe(step);
        if (!facts.is_extern && task + 1 == facts.task_count) adoption = TRY(reaper::Adoption::begin(step));
        return {};
    });
}

}  // namespace

extern "C" {

extern const char plugin_name[] = "cleanstep: orphan reaper and script watchdog";
extern const char plugin_type[] = "task/reaper";

int init() {
    return never_failing([] { return cs_in_slurmd() ? start_in_slurmd() : Result<>{}; });
}

void fini() {}

int task_p_pre_setuid(cs_step* step) {
    return never_failing([&] {
        const bool runs_scripts =
            cs_scripts_run_in_job() && cs_step_is_ours(step) && cs_step_describe(step).is_extern;
        return runs_scripts ? reaper::watch_forks_of_extern_step() : Result<>{};
    });
}

// 22.05's name for the next.
int task_p_post_set_affinity(cs_step* step, uint32_t task) {
    return before_task_runs(step, task);
}

int task_p_pre_launch_priv(cs_step* step, uint32_t task) {
    return before_task_runs(step, task);
}

int task_p_post_term(cs_step* /*step*/, cs_task* /*task*/) {
    if (adoption) adoption->note_finished_task();
    return slurm::success;
}

int task_p_post_step(cs_step* /*step*/) {
    return never_failing([] { return adoption ? adoption->finish() : Result<>{}; });
}

// Slurm requires these, and passes arguments that they need not name.
// clang-format off
int task_p_slurmd_batch_request() { return slurm::success; }
int task_p_slurmd_launch_request() { return slurm::success; }
int task_p_slurmd_suspend_job() { return slurm::success; }
int task_p_slurmd_resume_job() { return slurm::success; }
int task_p_pre_set_affinity() { return slurm::success; }
int task_p_set_affinity() { return slurm::success; }
int task_p_pre_launch() { return slurm::success; }
int task_p_add_pid() { return slurm::success; }
int task_p_update_mem_limit() { return slurm::success; }
// clang-format on

}  // extern "C"
