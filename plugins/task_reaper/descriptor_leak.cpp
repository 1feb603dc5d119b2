#include "plugins/task_reaper/descriptor_leak.h"

#include <atomic>

#include "common/slurm/entry.h"
#include "common/slurm/thread.h"
#include "common/sys/detachment.h"
#include "common/sys/file.h"

namespace cleanstep::reaper {
namespace {

constexpr int first_leaked = 256;

// Off until slurmd has become a daemon, which takes the same forks as a launch.
std::atomic<bool> is_serving;
sys::Detachment launch;

void close_on_exec_if_launching() {
    if (!is_serving || !launch.completes_with_this_fork()) return;
    slurm::guarded([]() -> Result<> {
        const auto names = sys::list_directory(AT_FDCWD, "/proc/self/fd");
        if (!names) return {};
        for (const std::string& name : *names) {
            const int fd = sys::parse_number<int>(name).value_or(0);
            if (fd >= first_leaked) fcntl(fd, F_SETFD, FD_CLOEXEC);
        }
        return {};
    });
}

}  // namespace

Result<> stop_descriptor_leak() {
    static bool installed = false;
    if (std::exchange(installed, true)) return {};
    // Ahead of the handler that run_in_slurmd() may install, so that the daemon's own fork is not counted.
    const int code = pthread_atfork(nullptr, nullptr, close_on_exec_if_launching);
    if (code != 0) return fail_with_cause(code, "cannot install a fork handler");
    return slurm::run_in_slurmd([] {
        is_serving = true;
        return Result<>{};
    });
}

}  // namespace cleanstep::reaper
