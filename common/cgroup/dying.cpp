#include "common/cgroup/dying.h"

#include <csignal>

#include "common/sys/proc.h"

namespace cleanstep::cgroup {
namespace {

enum class Life { alive, dying, over };

Result<Life> life_of_thread(pid_t thread) {
    const auto status = sys::read_status(thread);
    if (!status) return status.error().is_gone() ? Result<Life>(Life::over) : Failure(status.error());
    if (status->has_thread_exited()) return Life::over;
    if (status->has_sigkill_pending) return Life::dying;
    // A thread gives up its memory early in its exit. Only then is stat sure not to block.
    if (status->resident_kib) return Life::alive;
    const auto stat = sys::read_stat(thread);
    if (!stat) return stat.error().is_gone() ? Result<Life>(Life::over) : Failure(stat.error());
    return stat->is_exiting() ? Life::dying : Life::alive;
}

// One of the threads, if all that are left are dying; else 0.
Result<pid_t> find_dying_thread(pid_t pid) {
    if (TRY(life_of_thread(pid)) == Life::alive) return 0;
    pid_t dying = 0;
    for (const pid_t thread : TRY(empty_if_gone(sys::list_threads(pid)))) {
        const Life life = TRY(life_of_thread(thread));
        if (life == Life::alive) return 0;
        if (life == Life::dying) dying = thread;
    }
    return dying;
}

}  // namespace

Result<bool> is_dying(pid_t pid) {
    return TRY(find_dying_thread(pid)) != 0;
}

Result<std::vector<pid_t>> list_dying_children(pid_t parent) {
    std::vector<pid_t> dying;
    for (const pid_t child : TRY(sys::list_children(parent, parent))) {
        if (TRY(is_dying(child))) dying.push_back(child);
    }
    return dying;
}

Result<std::vector<Dying>> list_dying(Version version) {
    std::vector<Dying> found;
    for (const pid_t pid : TRY(sys::list_processes())) {
        const pid_t thread = TRY(find_dying_thread(pid));
        if (thread == 0) continue;
        const std::string membership = read_membership(thread, version).value_or("");
        found.push_back({pid, !traits_of(version).has_events && membership == "/" ? "" : membership});
    }
    return found;
}

}  // namespace cleanstep::cgroup
