#include "plugins/task_reaper/fork_hooks.h"

#include <unistd.h>

#include <atomic>

#include "common/slurm/entry.h"
#include "common/slurm/thread.h"
#include "common/sys/kernel.h"
#include "plugins/task_reaper/interrupt.h"
#include "plugins/task_reaper/recent_forks.h"

namespace cleanstep::reaper {
namespace {

// Children inherit the handlers, and must not act as their parent.
std::atomic<pid_t> watched_process;

RecentForks& recent_forks() {
    static RecentForks& instance = *new RecentForks;
    return instance;
}

void after_fork_in_parent() {
    if (getpid() != watched_process) return;
    const int saved = errno;
    slurm::guarded([] {
        recent_forks().note(sys::thread_id());
        return Result<>{};
    });
    errno = saved;
}

Result<> install() {
    static bool installed = false;
    if (std::exchange(installed, true)) return {};
    TRY(enable_interrupts());
    const int code = pthread_atfork(nullptr, after_fork_in_parent, nullptr);
    if (code != 0) return fail_with_cause(code, "cannot install a fork handler");
    return {};
}

Result<> watch_this_process() {
    if (watched_process == getpid()) return {};
    TRY(slurm::start_thread("fork-watch", []() -> Result<> { recent_forks().follow_up(); }));
    watched_process = getpid();
    return {};
}

}  // namespace

Result<> watch_forks_of_slurmd() {
    TRY(install());
    return slurm::run_in_slurmd(watch_this_process);
}

Result<> watch_forks_of_extern_step() {
    TRY(install());
    return watch_this_process();
}

}  // namespace cleanstep::reaper
