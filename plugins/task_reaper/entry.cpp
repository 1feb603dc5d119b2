// Slurm's task interface, of every release. A failure is logged and goes no further: Slurm would fail the
// step, skip the task plugins after this one, or take the code for a task's status.
#include "common/slurm/entry.h"

#include "plugins/task_reaper/slurmd/launch.h"
#include "plugins/task_reaper/slurmstepd/docker_relay.h"
#include "plugins/task_reaper/slurmstepd/step.h"

using namespace cleanstep;

namespace {

template <typename Body>
int never_failing(Body&& body) noexcept {
    slurm::guarded(std::forward<Body>(body));
    return slurm::success;
}

}  // namespace

extern "C" {

extern const char plugin_name[] = "cleanstep: orphans, prologs and epilogs";
extern const char plugin_type[] = "task/reaper";

int init() {
    return never_failing([] { return cs_in_slurmd() ? reaper::start_in_slurmd() : Result<>{}; });
}

void fini() {
    never_failing(reaper::close_relay);
}

int task_p_slurmd_batch_request() {
    return never_failing(reaper::prepare_for_launch);
}

int task_p_slurmd_launch_request() {
    return never_failing(reaper::prepare_for_launch);
}

int task_p_pre_setuid(cs_step* step) {
    never_failing([&] { return reaper::begin_step(step); });
    // The job is none the worse for it, so its output gets no error.
    return never_failing([&] {
        if (const auto opened = reaper::open_relay(step); !opened)
            slurm::log_info("containers of this step may outlive its job: {}", opened.error().message);
        return Result<>{};
    });
}

int task_p_pre_launch(cs_step* step) {
    return never_failing([&] { return reaper::offer_relay(step); });
}

int task_p_post_step(cs_step* /*step*/) {
    never_failing(reaper::close_relay);
    return never_failing(reaper::end_step);
}

// Slurm requires these, and passes arguments that they need not name.
// clang-format off
int task_p_slurmd_suspend_job() { return slurm::success; }
int task_p_slurmd_resume_job() { return slurm::success; }
int task_p_pre_set_affinity() { return slurm::success; }
int task_p_set_affinity() { return slurm::success; }
int task_p_post_set_affinity() { return slurm::success; }
int task_p_pre_launch_priv() { return slurm::success; }
int task_p_post_term() { return slurm::success; }
int task_p_add_pid() { return slurm::success; }
int task_p_update_mem_limit() { return slurm::success; }
// clang-format on

}  // extern "C"
