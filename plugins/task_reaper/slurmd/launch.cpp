#include "plugins/task_reaper/slurmd/launch.h"

#include <unistd.h>

#include <atomic>

#include "common/cgroup/tree.h"
#include "common/slurm/daemon.h"
#include "common/slurm/log.h"
#include "common/slurm/prep_api.h"
#include "common/slurm/private_api.h"
#include "common/slurm/programs.h"
#include "common/state/held_script.h"
#include "common/state/settings.h"
#include "common/sys/detachment.h"
#include "common/sys/kernel.h"
#include "plugins/task_reaper/slurmd/split.h"

namespace cleanstep::reaper {
namespace {

// Off until slurmd has become a daemon, which takes the same forks as a launch.
std::atomic<bool> is_serving;
sys::Detachment launch;

// Among those that slurmd would pass on to the job are the pipes of other jobs' prologs.
void stop_descriptor_leak() {
    constexpr int first_leaked = 256;
    sys::for_each_descriptor([](int fd) {
        if (fd >= first_leaked) fcntl(fd, F_SETFD, FD_CLOEXEC);
    });
}

void before_fork() {
    if (is_serving) launch.before_fork();
}

void in_child() {
    if (!is_serving || !launch.completes_with_this_fork()) return;
    put_reaper_above();
    if (cs_leaks_descriptors()) stop_descriptor_leak();
}

Result<> watch_launches() {
    static bool installed = false;
    if (std::exchange(installed, true)) return {};
    // Ahead of the handler that run_in_slurmd() may install, so that the daemon's own fork is not counted.
    const int code = pthread_atfork(before_fork, nullptr, in_child);
    if (code != 0) return fail_with_cause(code, "cannot install a fork handler");
    return slurm::run_in_slurmd([] {
        is_serving = true;
        return Result<>{};
    });
}

}  // namespace

Result<> start_in_slurmd() {
    if (access(slurm::reaper_path, X_OK) != 0) {
        slurm::log_error("{}, so orphans, prologs and epilogs are handled as on stock Slurm",
                         fail_errno("cannot run {}", slurm::reaper_path).value().message);
    }
    for (const auto& problem : state::load_settings().problems) slurm::log_error("{}", problem.describe());
    cs_prep_prefer_folder(slurm::prep_folder);
    TRY(watch_launches());
    const auto directory =
        state::Directory::open(state::Directory::path_for(cs_spool_directory(), cs_node_name()));
    return directory ? state::prune_held_scripts(*directory) : Result<>{};
}

Result<> prepare_for_launch() {
    if (!cs_tracks_with_cgroups()) return {};
    return slurm::start_thread("launch", [mountpoint = std::string(cs_cgroup_mountpoint())]() -> Result<> {
        const auto stay_in_place = [&]() -> Result<> {
            const cgroup::Location own = TRY(cgroup::locate_self(TRY(cgroup::find_hierarchy(mountpoint))));
            return TRY(cgroup::Tree::open(own)).adopt(getpid());
        };
        // A failure costs only that time.
        std::ignore = stay_in_place();
        return {};
    });
}

}  // namespace cleanstep::reaper
